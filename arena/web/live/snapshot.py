"""A match at one moment, from the referee while it lasts and from the file afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from arena.protocol.codec import find_codec
from arena.protocol.sights import sights_from_proto
from arena.protocol.wire import terms_from_proto
from arena.referee.results import MatchRecord
from arena.referee.sights import DealSights, deal_sights
from arena.referee.terms import Terms
from arena.v1 import site_pb2 as pb
from arena.web.replay.frames import StepWriter
from arena.web.replay.pages import told_apart

NO_STEPS = 10_000_000
"""A first step that no deal reaches, for asking only how a match stands."""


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
        return {
            "match": self.match_id,
            "scores": [
                {"name": n, "points": p} for n, p in zip(self.names, self.points, strict=True)
            ],
            "deals": self.terms.deals,
            "deals_played": self.deals_played,
            "deal": self.number,
            "moves": seen.moves if seen else 0,
            "first": seen.first if seen else 0,
            "steps": list(StepWriter(game, self.names, seen).steps()) if seen else [],
            "over": self.over,
            "void_reason": self.void_reason,
        }
