"""Rates, as token buckets that are handed the time."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Bucket:
    """Allows `burst` at once, and `rate` a second in the long run."""

    rate: float
    burst: float
    spent: float = field(default=0.0, init=False)
    _since: float = field(default=0.0, init=False)

    def take(self, cost: float, now: float) -> bool:
        """Spend `cost`, if there is that much."""
        self.spent = max(0.0, self.spent - (now - self._since) * self.rate)
        self._since = now
        if self.spent + cost > self.burst:
            return False
        self.spent += cost
        return True
