"""Reads a request's body, within a limit, as a form or as JSON."""

from __future__ import annotations

import contextlib
import json
import logging
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import parse_qsl

from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from dynfeat._base.errors import Error

_MOST_FIELDS = 100
_MOST_BODIES = 32  # of the largest size, in memory at once
_ALWAYS_TAKEN = 8192

# It logs what is wrong with a body, which is for the client to hear.
logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


class StatusError(Error):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Bodies:
    """Bounds each body, and all that are in memory together."""

    def __init__(self, limit: int) -> None:
        self._limit, self._held = limit, 0

    @contextlib.asynccontextmanager
    async def of(self, request: Request) -> AsyncIterator[bytes]:
        too_large = StatusError(413, f"the request is larger than the limit of {self._limit} bytes")
        stated = request.headers.get("content-length", "")
        if stated.isdigit() and int(stated) > self._limit:
            raise too_large
        pieces, size = [], 0
        try:
            async for piece in request.stream():
                size, self._held = size + len(piece), self._held + len(piece)
                if size > self._limit:
                    raise too_large
                if size > _ALWAYS_TAKEN and self._held > _MOST_BODIES * self._limit:
                    raise StatusError(503, "too many large requests are waiting; try again soon")
                pieces.append(piece)
            pieces = [b"".join(pieces)]
            yield pieces[0]
        finally:
            self._held -= size


def _kind(request: Request) -> str:
    return str(request.headers.get("content-type", "")).partition(";")[0].strip().lower()


async def form_of(request: Request, body: bytes) -> dict[str, str]:
    """With the fields of its query."""
    try:
        fields = _url_fields(request.scope["query_string"])
        if _kind(request) == "multipart/form-data":
            return fields | await _multipart_fields(request, body)
        if body and _kind(request) != "application/x-www-form-urlencoded":
            raise StatusError(415, "send application/x-www-form-urlencoded or multipart/form-data")
        return fields | _url_fields(body)
    except UnicodeError:
        raise Error("the request is not UTF-8") from None


def _url_fields(data: bytes) -> dict[str, str]:
    if data.count(b"&") >= _MOST_FIELDS:
        raise Error(f"the request has more than {_MOST_FIELDS} fields; escape each & as %26")
    return dict(parse_qsl(data.decode(), keep_blank_values=True, errors="strict"))


async def _multipart_fields(request: Request, body: bytes) -> dict[str, str]:
    async def stream() -> AsyncIterator[bytes]:
        yield body

    limits = dict.fromkeys(("max_files", "max_fields"), _MOST_FIELDS)
    try:
        # The parser would take a part that is cut short for no part, and other bytes for Latin-1.
        if not body.decode().rstrip().endswith("--"):
            raise MultiPartException("it has no last boundary")
        form = await MultiPartParser(
            request.headers, stream(), max_part_size=len(body), **limits
        ).parse()
    except UnicodeError:
        raise
    except (MultiPartException, ValueError) as error:
        raise Error(f"the multipart body is cut short or malformed: {error}") from None
    fields = {k: v if isinstance(v, str) else (await v.read()).decode() for k, v in form.items()}
    await form.close()
    return fields


async def json_of(request: Request, body: bytes) -> dict[str, Any]:
    if _kind(request) != "application/json":
        raise StatusError(415, "send application/json")
    try:
        found = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Error(f"the body is not JSON: {error}") from None
    if not isinstance(found, dict):
        raise Error('expected an object, such as {"text": "It works."}')
    return found
