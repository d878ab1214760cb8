"""Stands between a bot under check and its arena, to record messages and to change moves."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeAlias

import grpc
from google.protobuf.message import DecodeError

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import MAX_REQUEST_BYTES, SERVER_OPTIONS, Address, grpc_server
from arena.protocol.network.streams import Stream
from arena.server.app import Arena
from arena.server.matches.connection import Connection
from arena.server.matches.participants import Player
from arena.server.rpc.ports import LOOPBACK
from arena.v1 import play_pb2 as pb

_Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"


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

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[Address]:
        options = [*SERVER_OPTIONS, ("grpc.max_receive_message_length", MAX_REQUEST_BYTES)]
        server = grpc_server(options)
        play: dict[str, Any] = {"Play": grpc.stream_stream_rpc_method_handler(self._serve)}
        service = pb.DESCRIPTOR.services_by_name["PlayService"].full_name
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, play)])
        port = server.add_insecure_port(f"{LOOPBACK}:0")
        await server.start()
        try:
            yield Address(LOOPBACK, port, tls=False)
        finally:
            await asyncio.shield(server.stop(None))

    async def _serve(self, _: object, context: _Context) -> None:
        arena, metadata = self._arena, dict(iter(context.invocation_metadata() or ()))
        try:
            if str(metadata.get("authorization", "")).split()[-1:] != [self._token]:
                why = "its call lacks the metadata `authorization: Bearer $ARENA_TOKEN`"
                raise Refusal(Reason.BAD_TOKEN, why)
            connection = Connection(
                self._player, arena.lobby, arena.open_matches, arena.config.limits
            )
            await connection.converse(_InterceptedStream(self, context))
        except Refusal as refusal:
            self.complaint = str(refusal)
            context.set_code(refusal.code)
            context.set_details(str(refusal))
            context.set_trailing_metadata(refusal.metadata)
        else:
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
