"""The routes, and how many requests are worked on at once."""

from __future__ import annotations

import asyncio
import itertools
import json
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from dynfeat._base.errors import Error
from dynfeat._base.threads import available_cores
from dynfeat._server import page, records, search, udpipe
from dynfeat._server.models import Models
from dynfeat._server.origins import Origins
from dynfeat._server.requests import Bodies, StatusError, form_of, json_of

# A smaller request is answered in less time than it takes to hand it to a thread.
_WORTH_A_THREAD = 8192
_SLOW = ("/", "/search")  # however small
_BYTES_A_WRITE = 1 << 20
_NO_SNIFFING = {"x-content-type-options": "nosniff"}
_JSON = {"content-type": "application/json"}
_HTML = {"content-type": "text/html; charset=utf-8", "content-security-policy": page.POLICY}

# An answer comes in pieces, and raises any error before the first.
_Answer = Callable[[Any], Iterator[bytes]]
_Reader = Callable[[Request, bytes], Awaitable[Any]]


def _in_writes(pieces: Iterator[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        for at in range(0, len(piece), _BYTES_A_WRITE):
            yield piece[at : at + _BYTES_A_WRITE]


class _Endpoint:
    """A large request keeps its turn until its answer is sent, and is annotated as that is read."""

    def __init__(
        self,
        read: _Reader,
        answer: _Answer,
        headers: dict[str, str],
        bodies: Bodies,
        turns: asyncio.Semaphore,
        origins: Origins | None,
    ) -> None:
        self._read, self._answer, self._headers = read, answer, headers
        self._bodies, self._turns, self._origins = bodies, turns, origins

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        request = Request(scope, receive)
        try:
            if self._origins:
                self._origins.check(request)
            async with self._bodies.of(request) as body:
                size = len(body) + len(scope["query_string"])
                if size < _WORTH_A_THREAD and scope["path"] not in _SLOW:
                    whole = b"".join(self._answer(await self._read(request, body)))
                    await Response(whole, headers=self._headers)(scope, receive, send)
                    return
                async with self._turns:
                    if await request.is_disconnected():
                        return
                    pieces = _in_writes(self._answer(await self._read(request, body)))
                    first = await run_in_threadpool(next, pieces)
                    response = StreamingResponse(
                        itertools.chain([first], pieces), 200, self._headers
                    )
                    await response(scope, receive, send)
        except Error as error:
            status = error.status if isinstance(error, StatusError) else 400
            message = f"{error}\n".encode(errors="backslashreplace")
            await PlainTextResponse(message, status, _NO_SNIFFING)(scope, receive, send)
        except ClientDisconnect:
            pass


def make_app(models: Models, max_bytes: int, cors: bool, origins: Origins | None) -> Any:
    def constant(value: object) -> _Answer:
        return lambda _: iter([json.dumps(value, ensure_ascii=False).encode()])

    async def nothing(*_: object) -> None:
        pass

    def home(fields: dict[str, str]) -> Iterator[bytes]:
        yield page.render(models, fields).encode()

    both = ["GET", "POST"]
    routes: dict[str, tuple[list[str], _Reader, _Answer]] = {
        "/annotate": (["POST"], json_of, lambda given: records.annotate(models, given)),
        "/search": (["POST"], json_of, lambda given: search.search(models, given)),
        "/process": (both, form_of, lambda fields: udpipe.process(models, fields)),
        "/models": (both, nothing, constant(udpipe.list_models(models))),
        "/health": (["GET"], nothing, constant({"status": "ok", "models": [*models.by_name]})),
        "/": (both, form_of, home),
    }
    shared = Bodies(max_bytes), asyncio.Semaphore(available_cores() + 2), origins
    anyone = Middleware(
        CORSMiddleware, allow_origins=["*"], allow_methods=["*"], allow_headers=["*"]
    )
    return Starlette(
        routes=[
            Route(
                path, _Endpoint(read, answer, _HTML if path == "/" else _JSON, *shared), methods=x
            )
            for path, (x, read, answer) in routes.items()
        ],
        middleware=[anyone] * cors,
    )
