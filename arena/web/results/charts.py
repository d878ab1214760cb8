"""The arithmetic of charts. Templates draw them as SVG, with lengths in per cent of the box."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from heapq import merge
from itertools import groupby
from operator import itemgetter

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


@dataclass(frozen=True)
class Stretch:
    """One version's part of a chart. Each line is the `points` of an SVG shape."""

    version: int
    start: float
    rating: str
    mu: str
    band: str
    labelled: bool
    """False if its label would run into the next one."""


@dataclass(frozen=True)
class RatingChart:
    """Ratings against matches played, since a burst of matches would be a cliff against time."""

    across: Axis
    up: Axis
    stretches: Sequence[Stretch]
    first: Point
    last: Point

    @classmethod
    def of(cls, histories: Sequence[History]) -> "RatingChart | None":
        """None until there is a rated match to draw."""
        runs: list[tuple[int, list[tuple[int, Point]]]] = []
        played, counted = 0, Counter[int]()
        # A version that was rolled back to has a run on each side of the one that it replaced.
        by_version = ([(h.version, p) for p in h.points] for h in histories)
        timed = merge(*by_version, key=lambda pair: pair[1].at)
        for version, run_of_version in groupby(timed, itemgetter(0)):
            runs.append((version, run := []))
            for _, point in run_of_version:
                # A new season counts from 0 again.
                played += point.matches - counted[version] * (point.matches >= counted[version])
                counted[version] = point.matches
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
        stretches = []
        for (version, run), start, end in zip(runs, starts, [*starts[1:], 200], strict=True):
            low = line((x, p.rating) for x, p in run)
            high = line((x, p.mu + 3 * p.sigma) for x, p in reversed(run))
            mu = line((x, p.mu) for x, p in run)
            stretches.append(Stretch(version, start, low, mu, f"{low} {high}", end - start > 6))
        return cls(across, up, stretches, points[0], points[-1])
