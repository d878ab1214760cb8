"""The TCP connections under a webhook's requests: where they lead, and how fast they are read."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Any

import httpcore

from arena.protocol.network.rate_limits import Bucket

LINES_A_SECOND = 5_000
"""Of HTTP, from all of one owner's webhooks. An ordinary answer has about ten."""
_BYTES_A_READ = 1024
_CONNECT_TIME = 3.0


class ReadPace:
    """Parsing costs by the line, be it a header, a chunk or an interim answer, and not by size."""

    def __init__(self) -> None:
        self._lines = Bucket(LINES_A_SECOND, 2 * _BYTES_A_READ)
        self._turn = asyncio.Lock()

    async def wait_to_parse(self, data: bytes) -> None:
        lines = 1 + data.count(b"\n")
        async with self._turn:
            while not self._lines.take(lines, monotonic()):  # noqa: ASYNC110
                await asyncio.sleep(lines / LINES_A_SECOND)


@dataclass
class GuardedNetwork(httpcore.AsyncNetworkBackend):
    """How an arena reaches a host that a stranger has chosen."""

    addresses: Callable[[], Awaitable[Sequence[object]]]
    """Checks the host anew. Only these are called."""
    pace: ReadPace
    on_round_trip: Callable[[float], None] = lambda seconds: None
    """Told how long each new connection took, which no code of the bot's can change."""

    async def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> "_PacedStream":
        *first, last = await self.addresses()
        for address in first:
            try:
                return await self._connect(address, port, _CONNECT_TIME)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return await self._connect(last, port, None)

    async def _connect(self, address: object, port: int, seconds: float | None) -> "_PacedStream":
        began = monotonic()
        stream = await httpcore.AnyIOBackend().connect_tcp(str(address), port, seconds)
        self.on_round_trip(monotonic() - began)
        return _PacedStream(stream, self.pace)


class _PacedStream(httpcore.AsyncNetworkStream):
    def __init__(self, stream: httpcore.AsyncNetworkStream, pace: ReadPace) -> None:
        self._stream, self._pace = stream, pace

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        data = await self._stream.read(min(max_bytes, _BYTES_A_READ), timeout)
        await self._pace.wait_to_parse(data)
        return data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        await self._stream.write(buffer, timeout)

    async def aclose(self) -> None:
        await self._stream.aclose()

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> "_PacedStream":
        secure = await self._stream.start_tls(ssl_context, server_hostname, timeout)
        return _PacedStream(secure, self._pace)

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
