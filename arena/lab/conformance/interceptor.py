"""Stands between a bot under check and its arena, to record messages and to change moves."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import MAX_REQUEST_BYTES, Address
from arena.protocol.network.servers import Context, metadata_of, on_loopback, stream_server
from arena.protocol.network.streams import Stream
from arena.sdk.transport.dial import PLAY
from arena.server.app import Arena
from arena.server.matches.connection import Connection
from arena.server.matches.participants import Player
from arena.v1 import play_pb2 as pb


class Cut(Exception):
    """Raised by `Interceptor.on_move` to lose the move, and the connection with it."""


class Interceptor:
    """A `PlayService` for one bot."""

    def __init__(self, arena: Arena, player: Player, token: str) -> None:
        self.on_move: Callable[[pb.Move], None] = lambda move: None
        """Sees each move before the referee does, and may change it."""
        self.turns: list[pb.Turn] = []
        self.pongs: set[int] = set()
        self.hellos = 0
        self.complaint: str | None = None
        """Why the arena last refused the bot or hung up on it."""
        self._arena, self._player, self._token = arena, player, token

    def listening(self) -> AbstractAsyncContextManager[Address]:
        return on_loopback(stream_server(PLAY, self._serve, MAX_REQUEST_BYTES))

    async def _serve(self, context: Context) -> None:
        arena = self._arena
        try:
            if metadata_of(context).get("authorization", "").split()[-1:] != [self._token]:
                why = "its call lacks the metadata `authorization: Bearer $ARENA_TOKEN`"
                raise Refusal(Reason.BAD_TOKEN, why)
            connection = Connection(
                self._player, arena.lobby, arena.open_matches, arena.config.limits
            )
            await connection.converse(_InterceptedStream(self, context))
        except Refusal as refusal:
            self.complaint = str(refusal)
            raise
        context.set_code(grpc.StatusCode.UNAVAILABLE)  # as a broken link looks to a client
        context.set_details("the connection was dropped")


class _InterceptedStream:
    def __init__(self, interceptor: Interceptor, stream: Stream) -> None:
        self._interceptor, self._stream = interceptor, stream

    async def read(self) -> Any:
        if (data := await self._stream.read()) is grpc.aio.EOF:
            return data
        try:
            request = pb.PlayRequest.FromString(data)
        except DecodeError:
            return data  # for the arena to refuse
        with suppress(Cut):
            for message in request.messages:
                self._interceptor.hellos += message.HasField("hello")
                if message.HasField("pong"):
                    self._interceptor.pongs.add(message.pong.id)
                elif message.HasField("ready"):
                    message.ready.skip_forced_moves = False  # so that it meets every kind of turn
                elif message.HasField("move"):
                    self._interceptor.on_move(message.move)
            return request.SerializeToString()
        return grpc.aio.EOF

    async def write(self, data: bytes, /) -> None:
        messages = pb.PlayResponse.FromString(data).messages
        self._interceptor.turns += [each.turn for each in messages if each.HasField("turn")]
        await self._stream.write(data)
