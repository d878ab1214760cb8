"""A gRPC port on loopback that leads to an arena's site, for a `cmd:` bot that is given a URL."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from arena.protocol.network.channels import Address
from arena.protocol.network.servers import Context, metadata_of, on_loopback, stream_server
from arena.protocol.network.streams import Stream, abandon
from arena.protocol.network.web import WebAddress
from arena.sdk.transport.dial import PLAY
from arena.sdk.transport.websocket import open_socket

_CLOSE_TIMEOUT = 1.0


@asynccontextmanager
async def grpc_port_for(server: Address) -> AsyncIterator[Address]:
    """Where a gRPC client can play. It brings its own token, so the port gives nothing away."""
    if not isinstance(server, WebAddress):
        yield server
        return

    async def play(bot: Context) -> None:
        token = metadata_of(bot).get("authorization", "").rpartition(" ")[2]
        async with open_socket(server, PLAY, token) as arena:
            ways = asyncio.create_task(_copy(bot, arena)), asyncio.create_task(_copy(arena, bot))
            try:
                await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
            finally:
                abandon(*ways)

    async with on_loopback(stream_server(PLAY, play), _CLOSE_TIMEOUT) as address:
        yield address


async def _copy(source: Stream, sink: Stream) -> None:
    while isinstance(data := await source.read(), bytes):
        await sink.write(data)
