"""The routes."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from dynfeat._errors import Error
from dynfeat._server import page, records, udpipe
from dynfeat._server.models import Models
from dynfeat._server.requests import StatusError, body_of, form_of, json_of
from dynfeat._threads import available_cores

# A smaller request is answered in less time than it takes to hand it to a thread.
_WORTH_A_THREAD = 8192
_NO_SNIFFING = {"x-content-type-options": "nosniff"}

_Answer = Callable[[Request, bytes], Response]


def _json(value: object) -> Response:
    data = value if isinstance(value, bytes) else json.dumps(value, ensure_ascii=False).encode()
    return Response(data, media_type="application/json")


def make_app(models: Models, max_bytes: int, cors: bool) -> Any:
    # Each large request holds many times its size, so only a few are worked on at once.
    turns = asyncio.Semaphore(available_cores() + 1)

    def endpoint(answer: _Answer, slow: bool = False) -> Callable[[Request], Awaitable[Response]]:
        async def respond(request: Request) -> Response:
            try:
                body = await body_of(request, max_bytes)
                if len(body) < _WORTH_A_THREAD and not slow:
                    return answer(request, body)
                async with turns:
                    return await run_in_threadpool(answer, request, body)
            except Error as error:
                status = error.status if isinstance(error, StatusError) else 400
                message = f"{error}\n".encode(errors="backslashreplace")
                return PlainTextResponse(message, status, _NO_SNIFFING)
            except ClientDisconnect:
                return Response(status_code=400)

        return respond

    def home(request: Request, body: bytes) -> Response:
        headers = {"content-security-policy": page.POLICY}
        return HTMLResponse(page.render(models, form_of(request, body)), headers=headers)

    answers: dict[str, tuple[list[str], _Answer]] = {
        "/annotate": (["POST"], lambda *x: _json(records.annotate(models, json_of(*x)))),
        "/process": (["GET", "POST"], lambda *x: _json(udpipe.process(models, form_of(*x)))),
        "/models": (["GET", "POST"], lambda *_: _json(udpipe.list_models(models))),
        "/health": (["GET"], lambda *_: _json({"status": "ok", "models": [*models.by_name]})),
        "/": (["GET", "POST"], home),
    }
    routes = [
        Route(path, endpoint(answer, slow=path == "/"), methods=methods)
        for path, (methods, answer) in answers.items()
    ]
    anyone = Middleware(
        CORSMiddleware, allow_origins=["*"], allow_methods=["*"], allow_headers=["*"]
    )
    return Starlette(routes=routes, middleware=[anyone] * cors)
