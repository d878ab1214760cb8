"""`grpc://HOST:PORT` as a `BOT`: calls a bot that listens, and dials in to an arena for it."""

import asyncio
import os
import secrets
from contextlib import suppress
from pathlib import Path
from time import monotonic

import grpc
from google.protobuf.message import DecodeError

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network import handshake
from arena.protocol.network.channels import Address, host_port
from arena.protocol.network.streams import Outbox, Stream, abandon, until_one_ends
from arena.sdk.loading.sources import Source
from arena.sdk.session import Closed
from arena.v1 import play_pb2 as pb
from engine import InputError

PATIENCE = 5.0
"""Seconds to keep calling a bot that has never answered. It may be starting."""
_CLOSE_TIMEOUT = 2.0


class Relay:
    """Stands in for a `Session`. When either stream ends, so does the other."""

    def __init__(self, source: Source) -> None:
        ca, token = os.environ.get("ARENA_ENDPOINT_CA"), os.environ.get("ARENA_ENDPOINT_TOKEN")
        self.welcome: pb.Welcome | None = None
        self.over = asyncio.Event()
        self._bot = Address.parse(source.target, Path(ca) if ca else None)
        self._key = handshake.key_of(token) if token else None
        self._name = secrets.token_hex(8)
        self._give_up_at: float | None = monotonic() + PATIENCE
        self._open: set[str] = set()
        self._leaving = False
        self._to_arena: Outbox[bytes] | None = None

    async def converse(self, stream: Stream) -> None:
        self.welcome = None
        async with self._bot.aio_channel() as channel:
            call = handshake.call_on(channel)
            try:
                await self._greet(call)
                await self._carry(stream, call)
            finally:
                call.cancel()

    def leave(self) -> None:
        self._leaving = True
        self._say(pb.BotMessage(capacity=pb.Capacity(matches_at_once=0)))
        if not self._open:
            self.quit()

    def quit(self) -> None:
        self._say(pb.BotMessage(goodbye=pb.Goodbye()))
        self.over.set()

    async def close(self) -> None:
        """There is nothing to stop: the bot serves on."""

    async def _greet(self, call: Stream) -> None:
        endpoint = host_port(self._bot.host, self._bot.port)
        try:
            async with asyncio.timeout(handshake.HANDSHAKE_TIME):
                await handshake.open_call(call, self._key, endpoint, self._name)
            self._give_up_at = None
            return
        except Refusal as refusal:
            raise InputError(f"cannot play the bot at {endpoint}: {refusal}") from None
        except grpc.RpcError as error:
            why = handshake.why_unanswered(error)
        except (TimeoutError, asyncio.InvalidStateError):
            why = "it did not answer"
        if self._give_up_at is not None and monotonic() > self._give_up_at:
            raise InputError(f"cannot reach the bot at {endpoint}: {why}")
        raise Refusal(Reason.UNAVAILABLE, f"cannot reach the bot at {endpoint}: {why}")

    async def _carry(self, arena: Stream, bot: Stream) -> None:
        to_arena, to_bot = Outbox[bytes](list), Outbox[bytes](list)
        hearing = asyncio.create_task(self._hear_arena(arena, to_bot))
        telling = asyncio.create_task(to_bot.write_to(bot))
        writing = asyncio.create_task(to_arena.write_to(arena))
        passing = asyncio.create_task(self._hear_bot(bot, to_arena))
        over = asyncio.create_task(self.over.wait())
        try:
            await until_one_ends(hearing, passing, over)
        finally:
            self._to_arena = None
            to_arena.close()
            to_bot.close()
            try:
                await asyncio.wait([telling, writing], timeout=_CLOSE_TIMEOUT)
                if self.over.is_set():
                    await asyncio.wait([hearing], timeout=_CLOSE_TIMEOUT)
            finally:
                abandon(hearing, telling, writing, passing, over)

    async def _hear_bot(self, bot: Stream, to_arena: Outbox[bytes]) -> None:
        with suppress(grpc.RpcError):
            while (data := await bot.read()) is not grpc.aio.EOF:
                to_arena.put(data)
                if self._to_arena is None:  # that was its Hello
                    self._to_arena = to_arena
                    if self._leaving:
                        self.leave()

    async def _hear_arena(self, arena: Stream, to_bot: Outbox[bytes]) -> None:
        with suppress(DecodeError):
            while (data := await arena.read()) is not grpc.aio.EOF:
                to_bot.put(data)
                for message in pb.PlayResponse.FromString(data).messages:
                    self._follow(message)

    def _follow(self, message: pb.ArenaMessage) -> None:
        match message.WhichOneof("kind"):
            case "welcome":
                self.welcome, self._open = message.welcome, set(message.welcome.open_match_ids)
            case "offer":
                self._open.add(message.offer.match_id)
            case "match_end":
                self._open.discard(message.match_end.match_id)
            case "closing":
                raise Closed(message.closing)
        if self._leaving and self.welcome and not self._open:
            self.quit()

    def _say(self, message: pb.BotMessage) -> None:
        if self._to_arena:
            self._to_arena.put(pb.PlayRequest(messages=[message]).SerializeToString())
