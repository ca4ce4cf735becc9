"""Ends the connections of clients that stall, which uvicorn would keep for ever."""

from __future__ import annotations

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

SECONDS_TO_STALL = 10
_LEAST_BYTES = 8192  # that a client must send in that time
_LARGEST_HEAD = 1 << 19


class Connection(HttpToolsProtocol):  # type: ignore[misc]
    _head: int | None = 0  # the bytes of a head that is still arriving
    _progress = 0
    _is_ours = _stopping = False  # the first, from a request's end to its answer's

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._timer = asyncio.get_running_loop().call_later(SECONDS_TO_STALL, self._check)

    def _check(self) -> None:
        waits = not self._is_ours or self.transport.get_write_buffer_size() > 0
        if self._stopping or (waits and self._progress < _LEAST_BYTES):
            self.transport.abort()
        self._progress = 0 if waits else _LEAST_BYTES
        self._timer = asyncio.get_running_loop().call_later(SECONDS_TO_STALL, self._check)

    def connection_lost(self, error: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(error)

    def data_received(self, data: bytes) -> None:
        self._progress += len(data)
        self._head = None if self._head is None else self._head + len(data)
        super().data_received(data)
        if (self._head or 0) > _LARGEST_HEAD:
            self.transport.abort()

    def on_headers_complete(self) -> None:
        self._head = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head, self._is_ours = 0, not self.cycle.response_complete
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._progress, self._is_ours = _LEAST_BYTES, bool(self.pipeline)
        super().on_response_complete()

    def resume_writing(self) -> None:
        self._progress = _LEAST_BYTES
        super().resume_writing()

    def shutdown(self) -> None:
        """A request that has arrived gets a while to finish."""
        super().shutdown()
        self._stopping = True
        self._timer.cancel()
        is_answered = self._is_ours or self.transport.get_write_buffer_size() > 0
        delay = SECONDS_TO_STALL if is_answered else 0
        self._timer = asyncio.get_running_loop().call_later(delay, self._check)
