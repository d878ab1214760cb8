"""A gRPC port on loopback that leads to an arena's site, for a `cmd:` bot that is given a URL."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import grpc

from arena.protocol.errors import Refusal
from arena.protocol.network.channels import Address, grpc_server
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

    async def play(_: object, bot: "grpc.aio.ServicerContext[bytes, bytes]") -> None:
        header = dict(iter(bot.invocation_metadata() or ())).get("authorization", "")
        try:
            async with open_socket(server, PLAY, str(header).rpartition(" ")[2]) as arena:
                await _join(bot, arena)
        except Refusal as refusal:
            bot.set_code(refusal.code)
            bot.set_details(str(refusal))

    service, method = PLAY[1:].split("/")
    methods: dict[str, Any] = {method: grpc.stream_stream_rpc_method_handler(play)}
    bridge = grpc_server()
    bridge.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, methods)])
    port = bridge.add_insecure_port("127.0.0.1:0")
    await bridge.start()
    try:
        yield Address("127.0.0.1", port, tls=False)
    finally:
        await bridge.stop(_CLOSE_TIMEOUT)


async def _join(one: Stream, other: Stream) -> None:
    ways = [asyncio.create_task(_copy(*ends)) for ends in ((one, other), (other, one))]
    try:
        await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
    finally:
        abandon(*ways)


async def _copy(source: Stream, sink: Stream) -> None:
    while isinstance(data := await source.read(), bytes):
        await sink.write(data)
