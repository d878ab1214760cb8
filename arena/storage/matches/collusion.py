"""The collusion report, over a pool's stored matches."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from sqlite_utils import Database

from arena.competition.ratings.suspicion import (
    FALSE_ALARMS,
    MatchPoints,
    Suspicion,
    suspicious_pairs,
)

MATCH_LIMIT = 50_000
DECLINES_SHOWN = 3
CREDIT_SHOWN_MS = 100
AWAY_SHOWN_MS = 1_000
"""A bot's habits are listed from so many declines, or so much credit a move, or wait a match."""
HABITS_LIMIT = 100


@dataclass(frozen=True, slots=True)
class Habits:
    """`Habits` in rating_admin.proto describes the fields."""

    bot: str
    matches: int
    declines: int
    partner: str
    with_partner: int
    credit_ms: float
    away_ms: float


@dataclass(frozen=True, slots=True)
class CollusionReport:
    matches: int
    """How many were examined."""
    pairs: list[Suspicion[str]]
    habits: list[Habits]


class _Seat(NamedTuple):
    seq: int
    deals: int
    bot: str
    points: float
    forfeits: int
    is_bot: bool
    moves: int
    credited_ms: int
    away_ms: int


def collusion_report(db: Database, pool: str) -> CollusionReport:
    """The pairs and the bots to look into. This can take many seconds.

    It takes the newest rated or tournament matches that bots alone played. A bot's versions count
    as one, or resubmitting would wipe the slate.
    """
    rows = db.execute(
        """select m.seq, m.deals, e.bot, e.points, e.forfeits, e.bot_id is not null,
            e.moves, ifnull(e.credited_ms, 0), ifnull(e.away_ms, 0)
        from (
            select seq, deals from matches
            where pool = ? and void_reason is null and (rated or tournament is not null)
            order by seq desc limit ?
        ) m join entrants e on e.match_seq = m.seq order by m.seq""",
        [pool, MATCH_LIMIT],
    )
    tables = [list(seats) for _, seats in groupby(map(_Seat._make, rows), lambda seat: seat.seq)]
    tables = [table for table in tables if all(seat.is_bot for seat in table)]
    sql = "select name, count from declines join bots on id = bot_id where pool = ?"
    return CollusionReport(
        len(tables), _pairs(tables), _habits(tables, dict(db.execute(sql, [pool])))
    )


def _pairs(tables: Sequence[list[_Seat]]) -> list[Suspicion[str]]:
    """Crashes blur the figures, but a friend can also help by forfeiting. So it looks twice."""
    tables = _on_the_scale_of_places(tables)
    clean = [table for table in tables if not any(seat.forfeits for seat in table)]
    looks = [clean, tables] if len(clean) < len(tables) else [clean]
    found: dict[tuple[str, str], Suspicion[str]] = {}
    for look in looks:
        matches = [
            MatchPoints(tuple(s.bot for s in table), tuple(s.points for s in table), table[0].deals)
            for table in look
        ]
        for pair in suspicious_pairs(matches, FALSE_ALARMS / len(looks)):
            found.setdefault((pair.gainer, pair.partner), pair)
    return sorted(found.values(), key=lambda pair: pair.chance)


def _on_the_scale_of_places(tables: Sequence[list[_Seat]]) -> Sequence[list[_Seat]]:
    """A game's own points, such as chips, are scaled to fit the range that places would give."""

    def even(table: list[_Seat]) -> float:
        return table[0].deals * (len(table) - 1) / 2

    def mean(table: list[_Seat]) -> float:
        return sum(seat.points for seat in table) / len(table)

    if all(mean(t) == even(t) and all(0 <= s.points <= 2 * even(t) for s in t) for t in tables):
        return tables
    widest = max(abs(s.points - mean(t)) / even(t) for t in tables for s in t) or 1
    return [
        [s._replace(points=even(t) * (1 + (s.points - mean(t)) / even(t) / widest)) for s in t]
        for t in tables
    ]


def _habits(tables: Sequence[list[_Seat]], declines: dict[str, int]) -> list[Habits]:
    seats: dict[str, list[_Seat]] = {bot: [] for bot in declines}
    met: dict[str, Counter[str]] = defaultdict(Counter)
    for table in tables:
        for seat in table:
            seats.setdefault(seat.bot, []).append(seat)
            met[seat.bot].update(other.bot for other in table if other is not seat)
    found = []
    for bot, own in seats.items():
        [(partner, with_partner)] = met[bot].most_common(1) or [("", 0)]
        habits = Habits(
            bot=bot,
            matches=len(own),
            declines=declines.get(bot, 0),
            partner=partner,
            with_partner=with_partner,
            credit_ms=sum(seat.credited_ms for seat in own) / (sum(s.moves for s in own) or 1),
            away_ms=sum(seat.away_ms for seat in own) / (len(own) or 1),
        )
        if _prominence(habits) >= 1:
            found.append(habits)
    return sorted(found, key=_prominence, reverse=True)[:HABITS_LIMIT]


def _prominence(habits: Habits) -> float:
    return max(
        habits.declines / DECLINES_SHOWN,
        habits.credit_ms / CREDIT_SHOWN_MS,
        habits.away_ms / AWAY_SHOWN_MS,
    )
