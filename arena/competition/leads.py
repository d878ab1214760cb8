"""How far one bot is ahead of each other over some matches, and how sure that is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, stdev

# Student's t for a 95% interval, by degrees of freedom. A missing one takes the next below it.
_T_95 = {
    1: 12.71,
    2: 4.31,
    3: 3.19,
    4: 2.78,
    5: 2.58,
    6: 2.45,
    7: 2.37,
    9: 2.27,
    14: 2.15,
    29: 2.05,
}


@dataclass(frozen=True)
class Lead:
    """Points a match, less those of `other`. One match gives no interval."""

    other: str
    matches: int
    lead: float
    low: float | None
    high: float | None


def leads(bot: str, matches: Iterable[Mapping[str, float]]) -> list[Lead]:
    """Each match has the points by name. The closest rival comes first."""
    gaps = defaultdict[str, list[float]](list)
    for points in matches:
        for other in points.keys() - {bot}:
            gaps[other].append(points[bot] - points[other])
    return sorted((_lead(*item) for item in gaps.items()), key=lambda one: (one.lead, one.other))


def _lead(other: str, gaps: list[float]) -> Lead:
    mean, count = fmean(gaps), len(gaps)
    if count < 2:
        return Lead(other, count, mean, None, None)
    margin = _T_95[max(known for known in _T_95 if known < count)] * stdev(gaps) / sqrt(count)
    return Lead(other, count, mean, mean - margin, mean + margin)
