"""The collusion report, over a pool's stored matches."""

from dataclasses import dataclass
from itertools import groupby

from sqlite_utils import Database

from arena.competition.collusion import MatchPoints, Suspicion, suspicious_pairs

MATCH_LIMIT = 50_000


@dataclass(frozen=True, slots=True)
class Report:
    matches: int
    """How many were examined."""
    pairs: list[Suspicion[str]]


def collusion_report(db: Database, pool: str) -> Report:
    """The pairs to look into. This can take many seconds.

    It takes the newest rated or tournament matches that bots alone played, without a forfeit. A
    bot's versions count as one, or resubmitting would wipe the slate.
    """
    rows = db.execute(
        """select m.seq, m.deals, e.bot, e.points, e.forfeits = 0 and e.bot_id is not null
        from (
            select seq, deals from matches
            where pool = ? and void_reason is null and (rated or tournament is not null)
            order by seq desc limit ?
        ) m join entrants e on e.match_seq = m.seq order by m.seq""",
        [pool, MATCH_LIMIT],
    ).fetchall()
    matches = []
    for (_, deals), entrants in groupby(rows, key=lambda row: row[:2]):
        _, _, bots, points, clean = zip(*entrants, strict=True)
        if all(clean):
            matches.append(MatchPoints(bots, points, deals))
    return Report(len(matches), suspicious_pairs(matches))
