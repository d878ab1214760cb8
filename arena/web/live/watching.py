"""Watching. All who watch a deal share one question to the referee, a few times a second.

A match's snapshot comes from the referee while it lasts, and from the file afterwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import JSONResponse

from arena.protocol.codec import find_codec
from arena.protocol.errors import Reason, Refusal
from arena.protocol.sights import sights_from_proto
from arena.protocol.wire import terms_from_proto
from arena.queries.matches import find_match, page
from arena.queries.paging import Pager
from arena.referee.results import MatchRecord
from arena.referee.sights import DealSights, deal_sights
from arena.referee.terms import MAX_DEALS, Terms
from arena.v1 import site_pb2 as pb
from arena.web.replay.frames import StepWriter
from arena.web.replay.pages import told_apart
from arena.web.site import Page
from arena.web.visits import TheVisit, Visit

NO_STEPS = 10_000_000
"""A first step that no deal reaches, for asking only how a match stands."""
_JUST_FINISHED = 6

Step = Annotated[int | None, Query(ge=0, le=NO_STEPS)]

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class MatchSnapshot:
    """It holds only what its viewer may see."""

    match_id: str
    terms: Terms
    names: list[str]
    points: list[float]
    deals_played: int
    number: int
    seen: DealSights | None
    """None if the match was called off before any deal ended."""
    over: bool = False
    void_reason: str | None = None

    @classmethod
    def under_way(cls, reply: pb.GetTableResponse) -> "MatchSnapshot":
        table = reply.table
        terms, names = terms_from_proto(table.terms), told_apart(table.entrants[:])
        seen = sights_from_proto(reply.seen, find_codec(terms.setup.game.id))
        return cls(
            table.match_id, terms, names, table.points[:], table.deals_played, reply.deal, seen
        )

    @classmethod
    def finished(
        cls, match: MatchRecord, wanted: int | None, first: int, shown: Sequence[int] = ()
    ) -> "MatchSnapshot":
        number = max(0, min(wanted or 0, len(match.deals) - 1))
        deal = match.deals[number] if match.deals else None
        return cls(
            match_id=match.id,
            terms=match.terms,
            names=told_apart([each.bot for each in match.entrants]),
            points=[each.points for each in match.entrants],
            deals_played=len(match.deals),
            number=number,
            seen=deal_sights(match.record(deal), deal, shown, first) if deal else None,
            over=True,
            void_reason=match.void_reason,
        )

    def to_json(self) -> dict[str, Any]:
        """For static/follow.js."""
        seen, game = self.seen, self.terms.setup.game
        scores = zip(self.names, self.points, strict=True)
        return {
            "match": self.match_id,
            "scores": [{"name": name, "points": points} for name, points in scores],
            "deals": self.terms.deals,
            "deals_played": self.deals_played,
            "deal": self.number,
            "moves": seen.moves if seen else 0,
            "first": seen.first if seen else 0,
            "steps": list(StepWriter(game, self.names, seen).steps()) if seen else [],
            "over": self.over,
            "void_reason": self.void_reason,
        }


def open_tables(visit: Visit) -> list[pb.OpenTable]:
    request = pb.ListTablesRequest(private_too=visit.visitor.is_staff)
    return list(visit.backend.ask_for_all(visit.backend.referee.ListTables, request).tables)


@router.get("/live")
def tables(visit: TheVisit) -> Response:
    recent, _ = page(visit.reader, Pager(_JUST_FINISHED))
    context = {"tables": open_tables(visit), "recent": recent}
    return visit.show(Page("live", "live.html", context | {"pools": visit.config.all_pools}))


@router.get("/live/{match_id}")
def table(visit: TheVisit, match_id: str) -> Response:
    snapshot = _snapshot(visit, match_id, None, NO_STEPS)
    context = {"game": snapshot.terms.setup.game, "names": snapshot.names}
    return visit.show(Page(f"live/{snapshot.match_id}", "watch.html", context))


@router.get("/live/{match_id}/steps.json")
def steps(
    visit: TheVisit,
    match_id: str,
    deal: Annotated[int | None, Query(ge=0, le=MAX_DEALS)] = None,
    first: Step = None,
) -> Response:
    return JSONResponse(_snapshot(visit, match_id, deal, first).to_json())


def _snapshot(visit: Visit, match_id: str, deal: int | None, first: int | None) -> MatchSnapshot:
    backend, visitor = visit.backend, visit.visitor
    viewer = f"owner {visitor.owner.id}" if visitor.owner else visitor.network
    request = pb.GetTableRequest(match_id=match_id[:100], deal=deal, first=first, viewer=viewer)

    def look() -> pb.GetTableResponse:
        try:
            return backend.ask(backend.referee.GetTable, request)
        except Refusal as refusal:
            if refusal.reason is Reason.LIMIT_REACHED:  # which must not be kept for other viewers
                raise HTTPException(429, str(refusal), {"Retry-After": "1"}) from None
            raise

    try:
        reply = backend.replies.get((request.match_id, deal, first), look)
        if visitor.is_staff or not reply.table.private:
            return MatchSnapshot.under_way(reply)
    except Refusal as refusal:
        if refusal.reason is not Reason.NOT_FOUND:
            raise
    # A table stays open until its match is stored, so no match falls between the two.
    return MatchSnapshot.finished(find_match(visit.reader, match_id), deal, first or 0)
