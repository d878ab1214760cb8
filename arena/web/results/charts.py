"""The arithmetic of charts. Templates draw them as SVG, with lengths in per cent of the box."""

import math
from collections.abc import Collection
from dataclasses import dataclass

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
