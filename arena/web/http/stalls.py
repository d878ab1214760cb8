"""Hangs up on a client that stalls, which would keep a connection or a download from others.

Uvicorn itself only times out a connection that is idle between requests.
"""

import asyncio
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

STALL_TIME = 30.0
"""Seconds to send a whole request, or to go without reading any of an answer."""
MOST_CHUNKS = 1024
"""In one request. Each takes the event loop about as long to read, however small it is."""


class _FewChunks(h11.Connection):
    _chunks = 0

    def next_event(self) -> Any:
        event = super().next_event()
        if isinstance(event, h11.Request):
            self._chunks = 0
        elif isinstance(event, h11.Data) and event.chunk_start:
            self._chunks += 1
            if self._chunks > MOST_CHUNKS:
                raise h11.RemoteProtocolError(f"the limit is {MOST_CHUNKS:,} chunks a request")
        return event


class StallTimeoutProtocol(H11Protocol):
    """A timer runs whenever the next step is the client's, and never while a route works."""

    _timer: asyncio.TimerHandle | None = None
    _upgraded = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.conn = _FewChunks(h11.SERVER)
        self._review()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._review()

    def handle_websocket_upgrade(self, event: Any) -> None:
        self._upgraded = True  # from here on, pings find a stalled client
        super().handle_websocket_upgrade(event)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._stop_timer()
        self._review()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._review()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._review()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop_timer()

    def _review(self) -> None:
        answering = self.cycle and not self.cycle.more_body and not self.cycle.response_complete
        if self._upgraded or (answering and not self.flow.write_paused):
            self._stop_timer()
        elif self._timer is None:
            self._start_timer()

    def _start_timer(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(STALL_TIME, self._hang_up_unless_reading, unsent)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _hang_up_unless_reading(self, unsent_before: int) -> None:
        if self.transport.get_write_buffer_size() < unsent_before:
            self._start_timer()
        else:
            self.transport.abort()  # `close` would wait for the client to read the rest
