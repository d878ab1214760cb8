"""The arithmetic of charts. Templates draw them as SVG, with lengths in per cent of the box."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from heapq import merge
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from arena.storage.ratings.history import History, Point

_MOST_STEPS = 6


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def covering(cls, values: Collection[float]) -> "Axis":
        """An axis with a little room beyond the values."""
        low, high = min(values, default=0.0), max(values, default=0.0)
        room = (high - low) / 30 or 1.0
        return cls(low - room, high + room)

    @property
    def ticks(self) -> list[float]:
        """A few round values, none so near an end that its label would be cut."""
        span = self.high - self.low
        unit = 10.0 ** math.floor(math.log10(span / _MOST_STEPS))
        step = next(unit * n for n in (1, 2, 5, 10, 20) if span / (unit * n) <= _MOST_STEPS)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [round(n * step, 6) for n in multiples if 3 <= self.at(n * step) <= 97]

    def at(self, value: float) -> float:
        """How far along a value lies, in per cent."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)


class _Run(NamedTuple):
    season: int
    version: int


@dataclass(frozen=True)
class Stretch:
    """One version's part of a chart, within one season. Each line is the `points` of a shape."""

    start: float
    rating: str
    mu: str
    band: str
    label: str
    """Empty if it would run into the next one."""


@dataclass(frozen=True)
class RatingChart:
    """Ratings against matches played, since a burst of matches would be a cliff against time."""

    across: Axis
    up: Axis
    stretches: Sequence[Stretch]
    first: Point
    last: Point
    seasons: int

    @classmethod
    def of(
        cls, histories: Sequence[History], seasons_closed: Sequence[float]
    ) -> "RatingChart | None":
        """None until there is a rated match to draw."""
        runs: list[tuple[_Run, list[tuple[int, Point]]]] = []
        played, counted = 0, Counter[_Run]()
        # A version that was rolled back to has a run on each side of the one that it replaced.
        by_version = (
            [(_Run(bisect(seasons_closed, p.at), h.version), p) for p in h.points]
            for h in histories
        )
        timed = merge(*by_version, key=lambda pair: pair[1].at)
        for key, its_points in groupby(timed, itemgetter(0)):
            runs.append((key, run := []))
            for _, point in its_points:
                played += point.matches - counted[key]  # a new season counts from 0 again
                counted[key] = point.matches
                run.append((played, point))
        if not played:
            return None
        points = [point for _, run in runs for _, point in run]
        across = Axis(0, played)
        # The band is very wide at a version's start, and is cut off there.
        top = points[-1].mu + 3 * points[-1].sigma
        up = Axis.covering([top, *(value for p in points for value in (p.rating, p.mu))])

        def line(pairs: Iterable[tuple[int, float]]) -> str:
            return " ".join(f"{across.at(x)},{100 - up.at(y):.2f}" for x, y in pairs)

        starts = [across.at(run[0][0]) for _, run in runs]
        stretches, season = [], runs[0][0].season
        for (key, run), start, end in zip(runs, starts, [*starts[1:], 200], strict=True):
            low = line((x, p.rating) for x, p in run)
            high = line((x, p.mu + 3 * p.sigma) for x, p in reversed(run))
            mu = line((x, p.mu) for x, p in run)
            label, room = (f"v{key.version}", 6) if key.season == season else ("new season", 20)
            stretches.append(Stretch(start, low, mu, f"{low} {high}", label * (end - start > room)))
            season = key.season
        return cls(across, up, stretches, points[0], points[-1], season - runs[0][0].season + 1)
