"""How long a bot is left out after it has kept others from playing. Times are in seconds."""

import math
from dataclasses import dataclass, replace

_HALF_LIFE = 1_800.0
"""The time without trouble after which the next rest is half as long."""


@dataclass(frozen=True, slots=True)
class Rest:
    """The latest rest. Each is twice as long as the one before, unless that has been eased."""

    until: float = -math.inf
    seconds: float = 0.0
    cause: str = ""
    """As a sentence."""

    def again(self, cause: str, now: float, shortest: float, longest: float) -> "Rest":
        """The rest for doing it once more."""
        seconds = min(max(shortest, 2 * self.remembered(now)), longest)
        return Rest(max(self.until, now + seconds), seconds, cause)

    def remembered(self, now: float) -> float:
        """How much of it still counts towards the next."""
        return self.seconds * math.pow(0.5, max(0.0, now - self.until) / _HALF_LIFE)

    def eased(self) -> "Rest":
        """After a clean match."""
        return replace(self, seconds=self.seconds / 2)

    def shifted(self, seconds: float) -> "Rest":
        """As a clock that is so many seconds ahead tells it."""
        return replace(self, until=self.until + seconds)
