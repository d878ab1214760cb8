"""A test that may be looked at after every result, and stopped as soon as it is sure.

For differences d that are symmetric about m, with S = Σ(d − m) and V = Σ(d − m)², the value
exp(λS − λ²V/2) is a supermartingale for every λ (de la Peña). So is its mean over a normal λ,

    √(ρ / (V + ρ)) · exp(S² / 2(V + ρ)),

and by Ville's inequality that ever reaches 1/α with probability at most α. The interval holds each
m for which it has not. Between equal bots d is symmetric about 0 whatever the game, so they leave
the interval upwards with probability at most α/2. No variance has to be known or estimated.
"""

from dataclasses import dataclass
from enum import StrEnum
from math import log

ALPHA = 0.10
RHO = 0.5
"""Sets where the interval is tightest: after some tens of matches. Any value is valid."""
_HALVINGS = 30


class Verdict(StrEnum):
    STRONGER = "stronger"
    NOT_STRONGER = "not-stronger"
    UNDECIDED = "undecided"


@dataclass(frozen=True, slots=True)
class Evidence:
    """The differences seen so far, each from −`most` to `most`."""

    most: float
    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    """Summed about the mean."""

    def add(self, difference: float) -> "Evidence":
        mean = self.mean + (difference - self.mean) / (self.count + 1)
        squares = self.squares + (difference - self.mean) * (difference - mean)
        return Evidence(self.most, self.count + 1, mean, squares)

    def verdict(self, margin: float) -> Verdict:
        """Stronger once the interval lies above 0; not stronger once it lies below `margin`."""
        if self._rules_out(self.mean):
            return Verdict.STRONGER
        return Verdict.NOT_STRONGER if self._rules_out(margin - self.mean) else Verdict.UNDECIDED

    def interval(self) -> tuple[float, float]:
        """Holds the true mean, at every count at once, with probability 1 − `ALPHA`."""
        near, far = 0.0, 2 * self.most
        for _ in range(_HALVINGS):
            middle = (near + far) / 2
            near, far = (near, middle) if self._rules_out(middle) else (middle, far)
        return max(-self.most, self.mean - far), min(self.most, self.mean + far)

    def _rules_out(self, distance: float) -> bool:
        """Whether the true mean is surely nearer than `distance` to the one seen."""
        # The surprise rises with the distance and at last falls, so both ends must be checked.
        least = min(self._surprise(distance), self._surprise(2 * self.most))
        return distance > 0 and least >= -log(ALPHA)

    def _surprise(self, distance: float) -> float:
        spread = self.squares + self.count * distance**2 + RHO
        return ((self.count * distance) ** 2 / spread - log(spread / RHO)) / 2
