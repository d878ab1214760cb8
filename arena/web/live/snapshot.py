"""A match at one moment, from the referee while it lasts and from the file afterwards."""

from dataclasses import dataclass
from typing import Any

from arena.protocol.wire import terms_from_proto
from arena.records import packing
from arena.referee.results import DealRecord, MatchRecord
from arena.referee.terms import Terms
from arena.v1 import site_pb2 as pb
from arena.web.replay.frames import SPECTATOR, DealFrames
from arena.web.replay.pages import told_apart
from engine import Record

STEPS_AT_ONCE = 40
_STEPS_BEHIND = 8
"""Someone who joins a deal in the middle is shown this many of its last moves."""


@dataclass(frozen=True)
class MatchSnapshot:
    """It holds the deal's seed, so only `to_json` may leave this process."""

    match_id: str
    terms: Terms
    names: list[str]
    points: list[float]
    deals_played: int
    number: int
    deal: DealRecord | None
    """None if the match was called off before any deal ended."""
    over: bool = False
    void_reason: str | None = None

    @classmethod
    def under_way(cls, look: pb.GetTableResponse) -> "MatchSnapshot":
        table, [deal] = look.table, packing.unpack(look.packed)
        terms, names = terms_from_proto(table.terms), told_apart(table.entrants[:])
        return cls(
            table.match_id, terms, names, table.points[:], table.deals_played, look.deal, deal
        )

    @classmethod
    def finished(cls, match: MatchRecord, wanted: int | None) -> "MatchSnapshot":
        number = max(0, min(wanted or 0, len(match.deals) - 1))
        return cls(
            match_id=match.id,
            terms=match.terms,
            names=told_apart([entrant.bot for entrant in match.entrants]),
            points=[entrant.points for entrant in match.entrants],
            deals_played=len(match.deals),
            number=number,
            deal=match.deals[number] if match.deals else None,
            over=True,
            void_reason=match.void_reason,
        )

    def to_json(self, first: int | None, entrant: int | None = None) -> dict[str, Any]:
        """For static/follow.js: the deal from step `first`, as an entrant or a watcher sees it."""
        steps: list[dict[str, Any]] = []
        deal, moves = self.deal, len(self.deal.moves) if self.deal else 0
        if first is None:
            first = 0 if self.over else max(0, moves - _STEPS_BEHIND)
        if deal:
            viewer = SPECTATOR if entrant is None else deal.seats.index(entrant)
            record = Record(self.terms.setup, deal.seed, deal.moves)
            reel = DealFrames(record, [self.names[seated] for seated in deal.seats], viewer, deal)
            steps = reel.part(first, STEPS_AT_ONCE) if first <= moves else []
        return {
            "match": self.match_id,
            "scores": [
                {"name": n, "points": p} for n, p in zip(self.names, self.points, strict=True)
            ],
            "deals": self.terms.deals,
            "deals_played": self.deals_played,
            "deal": self.number,
            "moves": moves,
            "first": first,
            "steps": steps,
            "over": self.over,
            "void_reason": self.void_reason,
        }
