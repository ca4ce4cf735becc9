"""Runs the server."""

from __future__ import annotations

import socket
import sys
from collections.abc import Iterable

from dynfeat._base.errors import Error, require
from dynfeat._base.names import StrPath
from dynfeat._server.models import Given, Models

MAX_BYTES = 4 << 20
_MOST_CONNECTIONS = 1000


def serve(
    models: Given = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8001,
    cors: bool = False,
    max_bytes: int = MAX_BYTES,
    rules: StrPath | None = None,
    encoding: str | None = None,
    allow_host: str | Iterable[str] = (),
) -> None:
    """Answers HTTP requests until Ctrl-C or SIGTERM. See docs/server.md.

    `models` are names or files, or a dictionary from names to pipelines. The first is the default.
    """
    uvicorn = require("uvicorn", "serve")
    for module in ("starlette", "httptools", "python_multipart"):
        require(module, "serve")
    from dynfeat._server.app import make_app
    from dynfeat._server.connection import Connection
    from dynfeat._server.origins import Origins, is_loopback, name_in

    served = Models(models, rules=rules, encoding=encoding)
    hosts = {*map(name_in, [allow_host] if isinstance(allow_host, str) else allow_host)}
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise Error(f"cannot listen on {host}, port {port}: {cause}") from None
    with listener:
        is_guarded = hosts or is_loopback(listener.getsockname()[0])
        origins = Origins(hosts, cors) if is_guarded else None
        app = make_app(served, max_bytes, cors, origins)
        # Else a reply's body waits for the client to acknowledge its head.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        shown = f"[{host}]" if ":" in host else host
        print(f"serving on http://{shown}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
        config = uvicorn.Config(
            app,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            http=Connection,
            limit_concurrency=_MOST_CONNECTIONS,
        )
        uvicorn.Server(config).run([listener])
