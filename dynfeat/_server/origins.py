"""Keeps web pages from calling a server on their reader's machine."""

from __future__ import annotations

import contextlib
import ipaddress
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.requests import Request

from dynfeat._server.requests import StatusError


def name_in(address: str) -> str:
    """Of a URL, or of a host and its port."""
    with contextlib.suppress(ValueError):
        return (urlsplit(address if "//" in address else f"//{address}").hostname or "").rstrip(".")
    return ""


def is_loopback(name: str) -> bool:
    with contextlib.suppress(ValueError):
        return name.split(".")[-1] == "localhost" or ipaddress.ip_address(name).is_loopback
    return False


class Origins(NamedTuple):
    hosts: Collection[str]  # besides loopback's
    cors: bool

    def check(self, request: Request) -> None:
        host, origin = request.headers.get("host", "localhost"), request.headers.get("origin")
        # A page can point its own name at this machine, and is then of the same origin.
        if not is_loopback(name_in(host)) and name_in(host) not in self.hosts:
            raise StatusError(
                403, f"the host {host!r:.80} is not served; name it with --allow-host"
            )
        if origin is not None:
            foreign = origin.partition("://")[2] != host and name_in(origin) not in self.hosts
        else:
            is_link = request.method == "GET" and not request.scope["query_string"]
            site = request.headers.get("sec-fetch-site")
            foreign = site in ("cross-site", "same-site") and not is_link
        if foreign and not self.cors:
            raise StatusError(403, "pages from other origins may call the server only with --cors")
