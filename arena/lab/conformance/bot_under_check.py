"""A bot under check: its stream intercepted, and matches for it that stop at its first fault."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from itertools import chain
from time import monotonic
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from arena.competition.names import distinct_names
from arena.lab.arenas.local_arena import local_arena
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import MAX_REQUEST_BYTES
from arena.protocol.network.servers import Context, metadata_of, on_loopback, stream_server
from arena.protocol.network.streams import Stream
from arena.referee import causes
from arena.referee.results import Incident, IncidentKind
from arena.referee.terms import Terms
from arena.sdk.bot_process import start_bot
from arena.sdk.loading.sources import Source
from arena.sdk.transport.dial import PLAY
from arena.server.app import Arena
from arena.server.matches.connection import Connection
from arena.server.matches.participants import MatchRequest, OpenMatch, Player
from arena.storage.accounts.registry import BotKind
from arena.storage.matches.match_log import Purpose
from arena.v1 import play_pb2 as pb
from engine import Setup

AT_ONCE = 3
_POLL_INTERVAL = 0.01

_ADVICE = {
    IncidentKind.ILLEGAL: "Answer with one of the turn's `legal` moves, exactly as written.",
    IncidentKind.TIMEOUT: (
        "Answer every turn within its time. Over gRPC, copy the turn's match_id and turn_id into"
        " the Move. Over stdio, print a whole line and flush it."
    ),
    IncidentKind.ERROR: "Its own error is printed above.",
    IncidentKind.DISCONNECT: "Keep the stream open. Look above for an error of its own.",
}
_OFFER_ADVICE = (
    "Answer each Offer within 10 s with Ready: its match_id, and 64 random lower-case hex digits."
    " A Python bot declines if its constructor or on_match_start raises an exception."
)


class Interceptor:
    """A `PlayService` for one bot."""

    def __init__(self, arena: Arena, player: Player, token: str) -> None:
        self.on_move: Callable[[pb.Move], object] = lambda move: None
        """Sees each move first, and may change it. True loses it, and the connection too."""
        self.turns: list[pb.Turn] = []
        self.pongs: set[int] = set()
        self.hellos = 0
        self.complaint: str | None = None
        """Why the arena last refused the bot or hung up on it."""
        self._arena, self._player, self._token = arena, player, token

    async def serve(self, context: Context) -> None:
        try:
            if metadata_of(context).get("authorization", "").split()[-1:] != [self._token]:
                why = "its call lacks the metadata `authorization: Bearer $ARENA_TOKEN`"
                raise Refusal(Reason.BAD_TOKEN, why)
            await Connection(self._arena, self._player).converse(_InterceptedStream(self, context))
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
        for message in request.messages:
            self._interceptor.hellos += message.HasField("hello")
            if message.HasField("pong"):
                self._interceptor.pongs.add(message.pong.id)
            elif message.HasField("ready"):
                message.ready.skip_forced_moves = False  # so that it meets every kind of turn
            elif message.HasField("move") and self._interceptor.on_move(message.move):
                return grpc.aio.EOF
        return request.SerializeToString()

    async def write(self, data: bytes, /) -> None:
        messages = pb.PlayResponse.FromString(data).messages
        self._interceptor.turns += [each.turn for each in messages if each.HasField("turn")]
        await self._stream.write(data)


class Failed(Exception):
    """What the bot did, and how to mend it."""

    def __init__(self, detail: str, advice: str) -> None:
        self.detail, self.advice = detail, advice


@dataclass(frozen=True)
class BotUnderCheck:
    arena: Arena
    player: Player
    interceptor: Interceptor
    terms: Terms
    process: "asyncio.Future[int]"
    """Done when the bot's process has ended."""

    @asynccontextmanager
    async def matches(
        self, count: int = 1, setup: Setup | None = None
    ) -> AsyncIterator[list[OpenMatch]]:
        """Offer matches of two deals among stand-ins. Any that are open afterwards are ended."""
        open_matches, pool = self.arena.open_matches, self.player.version.pool
        terms = replace(self.terms, setup=setup or self.terms.setup, deals=2)
        participants = (self.player, *[None] * (terms.setup.players - 1))
        request = MatchRequest(pool, terms, participants, Purpose.FRIENDLY)
        self.interceptor.turns.clear()
        tables = [open_matches.open(request) for _ in range(count)]
        try:
            yield tables
        finally:
            self.interceptor.on_move = lambda move: None
            for table in tables:
                open_matches.abort(table, "the check has seen enough")
        for table in tables:
            await table.result()

    async def play(
        self,
        tables: Sequence[OpenMatch],
        enough: Callable[[], object] = lambda: False,
        excused: Callable[[Incident], bool] = lambda incident: False,
    ) -> None:
        """Wait until the matches end, or `enough` has been seen. Raises `Failed`."""

        def settled() -> bool:
            for table in tables:
                _raise_first_fault(table, excused)
            return bool(enough()) or all(table.match.result for table in tables)

        await self.until(settled)

    async def until(self, condition: Callable[[], object], seconds: float = float("inf")) -> bool:
        """Whether a condition came true in time. Raises `Failed` if the bot's process ends."""
        deadline = monotonic() + seconds
        while not condition():
            if self.process.done():
                complaint = self.interceptor.complaint
                why = f" The arena had told it: {complaint}." if complaint else ""
                raise Failed(f"Its process ended.{why}", "Look above for an error of its own.")
            if monotonic() > deadline:
                return False
            await asyncio.sleep(_POLL_INTERVAL)
        return True


@asynccontextmanager
async def start_under_check(source: Source, terms: Terms) -> AsyncIterator[BotUnderCheck]:
    """Start a bot. It has not connected yet."""
    async with local_arena() as arena:
        pool, [name] = arena.config.pool(terms.setup.game.name).name, distinct_names([source.name])
        player, token = await arena.enter_own(pool, name, BotKind.LOCAL, source.text)
        interceptor = Interceptor(arena, player, token)
        async with on_loopback(
            stream_server(PLAY, interceptor.serve, MAX_REQUEST_BYTES)
        ) as address:
            child = await start_bot(name, source, address, [token], AT_ONCE)
            process = asyncio.ensure_future(child.wait())
            try:
                yield BotUnderCheck(arena, player, interceptor, terms, process)
            finally:
                await child.stop()
                process.cancel()


def _raise_first_fault(table: OpenMatch, excused: Callable[[Incident], bool]) -> None:
    match = table.match
    if match.fault:  # the game's, which the bot cannot mend
        raise match.fault
    if match.result and match.result.void_reason:
        raise Failed(f"The match is void: {match.result.void_reason}.", _OFFER_ADVICE)
    deals = [deal.incidents for deal in match.deals]
    for incident in chain(*deals, match.deal.incidents if match.deal else ()):
        if not excused(incident):
            detail = incident.detail.removesuffix(" It may try again.")
            if detail.startswith(causes.DROPPED):
                detail = f"{causes.DROPPED}."
            raise Failed(detail, _ADVICE[incident.kind])
