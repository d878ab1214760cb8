"""Dialling in: one stream to the arena, opened again whenever it breaks."""

import asyncio
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Protocol

import grpc

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import Address, bearer
from arena.protocol.network.streams import Stream
from arena.protocol.network.web import WebAddress
from arena.sdk.seat import log
from arena.v1.play_pb2 import Welcome

PLAY = "/arena.v1.PlayService/Play"
FIRST_WAIT = 0.1
LONGEST_WAIT = 2.0
"""Seconds between tries. It is short because an open match waits only 30 s in all."""
PATIENCE = 10.0
"""Seconds to keep trying an arena that has never answered, since its address may be wrong."""


class Dialler(Protocol):
    """What is kept connected."""

    welcome: Welcome | None
    over: asyncio.Event

    async def converse(self, stream: Stream) -> None: ...
    async def close(self) -> None: ...


async def dial(
    session: Dialler, server: Address, token: str, patience: float = PATIENCE, method: str = PLAY
) -> None:
    """Play until the session is over. Raises a `Refusal` that trying again would not mend."""
    clock = asyncio.get_running_loop().time
    give_up_at: float | None = clock() + patience
    wait, reported = FIRST_WAIT, None
    try:
        while not session.over.is_set():
            began = clock()
            refusal = await _call(session, server, token, method)
            if session.over.is_set():
                return
            if session.welcome:
                give_up_at, reported = None, None
            if not refusal.retryable or (give_up_at is not None and clock() > give_up_at):
                raise refusal
            if str(refusal) != reported:
                stop = "" if str(refusal).endswith((".", "?")) else "."
                log.warning("Not connected: %s%s Trying again.", refusal, stop)
                reported = str(refusal)
            lasted = session.welcome and clock() - began > LONGEST_WAIT
            wait = FIRST_WAIT if lasted else min(2 * wait, LONGEST_WAIT)
            with suppress(TimeoutError):
                await asyncio.wait_for(session.over.wait(), wait * random.uniform(0.5, 1))
    finally:
        await session.close()


async def _call(session: Dialler, server: Address, token: str, method: str) -> Refusal:
    """Play over one connection, and say why it ended."""
    session.welcome = None
    try:
        async with _stream(server, token, method) as stream:
            await session.converse(stream)
    except Refusal as refusal:
        return refusal
    except grpc.RpcError as error:
        refused = Refusal.from_rpc(error, server)
        if not session.welcome or refused.reason is not Reason.UNAVAILABLE:
            return refused
    return Refusal(Reason.UNAVAILABLE, f"the connection to {server} was lost")


@asynccontextmanager
async def _stream(server: Address, token: str, method: str) -> AsyncIterator[Stream]:
    if isinstance(server, WebAddress):
        from arena.sdk.transport.websocket import open_socket

        async with open_socket(server, method, token) as stream:
            yield stream
        return
    async with server.aio_channel() as channel:
        call: grpc.aio.StreamStreamCall[bytes, bytes] = channel.stream_stream(method)(
            metadata=bearer(token)
        )
        try:
            yield call
        finally:
            call.cancel()
