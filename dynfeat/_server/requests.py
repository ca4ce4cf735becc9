"""Reads a request's body, within a limit, as a form or as JSON."""

from __future__ import annotations

import email.parser
import email.policy
import json
from typing import Any
from urllib.parse import parse_qsl

from starlette.requests import Request

from dynfeat._errors import Error

_MOST_FIELDS = 100


class StatusError(Error):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


async def body_of(request: Request, limit: int) -> bytes:
    too_large = StatusError(413, f"the request is larger than the limit of {limit} bytes")
    stated = request.headers.get("content-length", "")
    if stated.isdigit() and int(stated) > limit:
        raise too_large
    pieces, size = [], 0
    async for piece in request.stream():
        if (size := size + len(piece)) > limit:
            raise too_large
        pieces.append(piece)
    return b"".join(pieces)


def _kind(request: Request) -> str:
    return str(request.headers.get("content-type", "")).partition(";")[0].strip().lower()


def form_of(request: Request, body: bytes) -> dict[str, str]:
    """With the fields of its query."""
    try:
        fields = _url_fields(request.scope["query_string"])
        if _kind(request) == "multipart/form-data":
            return fields | _multipart_fields(request.headers["content-type"], body)
        if body and _kind(request) != "application/x-www-form-urlencoded":
            raise StatusError(415, "send application/x-www-form-urlencoded or multipart/form-data")
        return fields | _url_fields(body)
    except UnicodeError:
        raise Error("the request is not UTF-8") from None


def _url_fields(data: bytes) -> dict[str, str]:
    if data.count(b"&") >= _MOST_FIELDS:
        raise Error(f"the request has more than {_MOST_FIELDS} fields; escape each & as %26")
    return dict(parse_qsl(data.decode(), keep_blank_values=True, errors="strict"))


def _multipart_fields(kind: str, body: bytes) -> dict[str, str]:
    if body.count(b"form-data;") > _MOST_FIELDS:
        raise Error(f"the request has more than {_MOST_FIELDS} fields")
    head = f"Content-Type: {kind}\r\n\r\n".encode("latin-1")
    message = email.parser.BytesParser(policy=email.policy.compat32).parsebytes(head + body)
    parts: Any = message.get_payload()
    if message.defects or not isinstance(parts, list) or any(x.is_multipart() for x in parts):
        raise Error("the multipart body is cut short or malformed")
    return {
        str(part.get_param("name", "", "content-disposition")): part.get_payload(
            decode=True
        ).decode()
        for part in parts
    }


def json_of(request: Request, body: bytes) -> dict[str, Any]:
    if _kind(request) != "application/json":
        raise StatusError(415, "send application/json")
    try:
        found = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Error(f"the body is not JSON: {error}") from None
    if not isinstance(found, dict):
        raise Error('expected an object, such as {"text": "It works."}')
    return found
