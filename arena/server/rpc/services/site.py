"""What the site's process asks. It gets views that are built for it, and never a seed."""

from collections.abc import Sequence
from itertools import islice

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.rate_limits import Bucket, Rate
from arena.protocol.sights import sights_to_proto
from arena.protocol.wire import terms_to_proto
from arena.queries.lookups import find_pool
from arena.queries.reader import Role
from arena.referee.results import deal_points
from arena.referee.sights import deal_sights
from arena.server.app import Arena
from arena.server.matches.participants import OpenMatch
from arena.server.ops.bot_status import status_of
from arena.server.rpc.service import Service, rpc
from arena.server.tasks import steady_time
from arena.storage.accounts.registry import BotKind
from arena.storage.matches.match_log import Purpose
from arena.v1 import site_pb2 as pb
from arena.v1.accounts_pb2 import BOT_STATUS_UNSPECIFIED
from engine import Record

TABLES_LISTED = 100
LOOKS_A_SECOND = 100
"""At tables, by all watchers together, so that no crowd can take the referee's time. One viewer may
have half of them."""
_DEALS_A_LOOK = 200
"""Adding up this many deals costs as much as one more look."""
_MOVES_A_LOOK, _STEPS_A_LOOK = 500, 20
"""So does playing this many moves again, or building this many views."""


class SiteService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["SiteService"]

    def __init__(self, arena: Arena) -> None:
        super().__init__(arena)
        self._looks = Bucket(LOOKS_A_SECOND, 2 * LOOKS_A_SECOND)
        self._viewers = Rate(LOOKS_A_SECOND, 2, f"{LOOKS_A_SECOND // 2} looks at tables a second")

    @rpc(Role.SITE)
    async def get_presence(self, request: pb.GetPresenceRequest) -> pb.GetPresenceResponse:
        pool = find_pool(self.reader, request.pool).name
        players = self.arena.lobby.online[pool].values()
        versions = [p.version for p in players if p.version.kind is not BotKind.LOCAL]
        status = status_of(self.arena, request.bot_id) if request.bot_id else None
        is_open = pool in self.arena.config.all_pools
        return pb.GetPresenceResponse(
            status=status.kind if status else BOT_STATUS_UNSPECIFIED,
            status_ends_at=status.ends_at if status else None,
            online=[version.bot for version in versions if version.current],
            ladder_stopped=self.arena.ladder.stopped or "" if is_open else "the pool is closed",
        )

    @rpc(Role.SITE)
    async def list_tables(self, request: pb.ListTablesRequest) -> pb.ListTablesResponse:
        shown = (
            table
            for table in self.arena.open_matches.by_id.values()
            if table.match.deal
            and table.request.purpose is not Purpose.TRIAL
            and (request.private_too or not table.request.private)
        )
        tables = list(islice(shown, TABLES_LISTED))
        self._take(_adding_up(tables))
        return pb.ListTablesResponse(tables=map(_summary, tables))

    @rpc(Role.SITE)
    async def get_table(self, request: pb.GetTableRequest) -> pb.GetTableResponse:
        table = self.arena.open_matches.by_id.get(request.match_id)
        if not table or not table.match.deal:
            raise Refusal(Reason.NOT_FOUND, "no match with that id is under way")
        if request.viewer:
            self._viewers.take(request.viewer, self.arena.open_matches.now())
        self._take(0)
        deal = request.deal if request.HasField("deal") else None
        look = _look(table, deal, (), request.first if request.HasField("first") else None)
        more = _adding_up([table])
        if steps := look.seen.steps:
            more += steps[-1].made / _MOVES_A_LOOK + len(steps) / _STEPS_A_LOOK
        self._looks.spent += more
        self._viewers.correct(request.viewer, more)
        return look

    @rpc(Role.SITE)
    async def sit(self, request: pb.SitRequest) -> pb.SitResponse:
        pool, owner_id = self.arena.config.pool(request.pool), request.owner_id or None
        if owner_id:
            self.arena.quotas.guest_tables.take(owner_id, steady_time())
        key = self.arena.guests.seat(
            pool, request.seat, request.opponents, owner_id, request.address
        )
        return pb.SitResponse(key=key)

    @rpc(Role.SITE)
    async def get_seat(self, request: pb.GetSeatRequest) -> pb.GetSeatResponse:
        guest = self.arena.guests.find(request.key)
        table, turn_id = guest.table, guest.turn_id
        now, on_turn = self.arena.open_matches.now(), turn_id is not None
        first = request.first if request.HasField("first") else None
        return pb.GetSeatResponse(
            pool=guest.pool,
            match_id=guest.match_id,
            playing=_look(table, None, [guest.sits_in], first) if table else None,
            turn_id=turn_id,
            seconds_left=table.match.deadline - now if table and on_turn else 0,
            failure=guest.failure,
            replaced=guest.replaced,
            seat=guest.sits_in,
        )

    @rpc(Role.SITE)
    async def make_move(self, request: pb.MakeMoveRequest) -> pb.MakeMoveResponse:
        guest = self.arena.guests.find(request.key)
        if request.match_id not in ("", guest.match_id):
            raise Refusal(Reason.WRONG_STATE, "that move is for a table that you have left")
        guest.move(request.turn_id, request.move)
        return pb.MakeMoveResponse()

    @rpc(Role.SITE)
    async def leave(self, request: pb.LeaveRequest) -> pb.LeaveResponse:
        self.arena.guests.find(request.key).close(Refusal(Reason.WRONG_STATE, "you left the table"))
        return pb.LeaveResponse()

    def _take(self, more: float) -> None:
        if not self._looks.take(min(1 + more, LOOKS_A_SECOND), self.arena.open_matches.now()):
            raise Refusal(Reason.LIMIT_REACHED, "too many matches are being watched at once")


def _adding_up(tables: list[OpenMatch]) -> float:
    return sum(len(table.match.deals) for table in tables) / _DEALS_A_LOOK


def _summary(table: OpenMatch) -> pb.OpenTable:
    request, match = table.request, table.match
    nothing = [0.0] * len(match.states)
    return pb.OpenTable(
        match_id=match.id,
        pool=request.pool,
        terms=terms_to_proto(request.terms),
        purpose=request.purpose,
        tournament=request.tournament or "",
        private=request.private,
        entrants=[state.who.bot for state in match.states],
        points=map(sum, zip(nothing, *map(deal_points, match.deals), strict=True)),
        deals_played=len(match.deals),
    )


def _look(
    table: OpenMatch, wanted: int | None, shown: Sequence[int], first: int | None
) -> pb.GetTableResponse:
    finished, deal = table.match.deals, table.match.deal
    assert deal
    number = deal.number if wanted is None else min(wanted, deal.number)
    record = finished[number] if number < len(finished) else deal.record()
    moves = Record(table.match.terms.setup, record.seed, record.moves)
    seen = sights_to_proto(deal_sights(moves, record, shown, first), table.codec)
    return pb.GetTableResponse(table=_summary(table), deal=number, seen=seen)
