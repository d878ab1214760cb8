"""A round robin's results, pair by pair."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

from arena.competition.formats.plan import Format
from arena.competition.formats.tournament import Tournament

CROSSTABLE_LIMIT = 64
"""A larger field has no crosstable."""


@dataclass(frozen=True)
class CrossCell:
    """How the row's bot did against the column's, in the deals that both played."""

    score: float
    """The share of those deals in which it did better. A tie counts half."""
    matches: int
    deals: int


@dataclass(frozen=True)
class Crosstable:
    bots: tuple[str, ...]
    """The rows, and also the columns, in the order of the standings."""
    cells: tuple[tuple[CrossCell | None, ...], ...]
    """By row and column. None on the diagonal, and for two bots that have not played each other."""


def crosstable(tournament: Tournament, bots: Sequence[str]) -> Crosstable | None:
    """None unless it is a round robin that has started, and is within the limit."""
    is_round_robin = tournament.plan.format is Format.ROUND_ROBIN
    if not (is_round_robin and tournament.fixtures and len(bots) <= CROSSTABLE_LIMIT):
        return None
    halves, matches, deals = (Counter[tuple[str, str]]() for _ in range(3))
    for result in tournament.results.values():
        for a, b in permutations(result.rivals, 2):
            both = list(zip(result.outcomes[a].points, result.outcomes[b].points, strict=True))
            halves[a, b] += sum([(mine > theirs) + (mine >= theirs) for mine, theirs in both])
            matches[a, b] += 1
            deals[a, b] += len(both)

    def cell(pair: tuple[str, str]) -> CrossCell | None:
        played = deals[pair]
        return CrossCell(halves[pair] / (2 * played), matches[pair], played) if played else None

    return Crosstable(tuple(bots), tuple(tuple(cell((a, b)) for b in bots) for a in bots))
