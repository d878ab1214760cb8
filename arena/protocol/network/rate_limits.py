"""Rates, as token buckets that are handed the time, and counts of what is under way."""

from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from arena.protocol.errors import Reason, Refusal

MINUTE, HOUR, DAY = 60, 3_600, 86_400
BURST_SECONDS = 10
"""A limit for each second can be saved up for this many seconds."""
KEYS_KEPT = 50_000


@dataclass(slots=True)
class Bucket:
    """Allows `burst` at once, and `rate` a second in the long run."""

    rate: float
    burst: float
    spent: float = field(default=0.0, init=False)
    _since: float = field(default=0.0, init=False)

    def take(self, cost: float, now: float) -> bool:
        """Spend `cost`, if there is that much."""
        self.spent, self._since = self.owed(now), now
        if self.spent + cost > self.burst:
            return False
        self.spent += cost
        return True

    def owed(self, now: float) -> float:
        return max(0.0, self.spent - (now - self._since) * self.rate)


class Rate:
    """Allows each key `most` in `seconds`. `limit` says so in words, for the refusal."""

    def __init__(self, most: int, seconds: float, limit: str) -> None:
        self._most, self._seconds, self._limit = most, seconds, limit
        self._buckets: OrderedDict[Hashable, Bucket] = OrderedDict()

    def __len__(self) -> int:
        """How many keys it remembers."""
        return len(self._buckets)

    def take(self, key: Hashable, now: float) -> None:
        """Spend one, or raise a `Refusal` that says how long to wait."""
        self._forget(now)
        bucket = self._buckets.pop(key, None) or Bucket(self._most / self._seconds, self._most)
        self._buckets[key] = bucket
        if not bucket.take(1, now):
            raise too_soon(self._limit, (bucket.spent + 1 - bucket.burst) / bucket.rate)

    def correct(self, key: Hashable, by: float) -> None:
        """What was just taken turned out to cost more, or less."""
        if bucket := self._buckets.get(key):
            bucket.spent += by

    def _forget(self, now: float) -> None:
        while oldest := next(iter(self._buckets.values()), None):
            if oldest.owed(now) and len(self._buckets) < KEYS_KEPT:
                return
            self._buckets.popitem(last=False)


class ConcurrencyLimit:
    """Allows each key `most` at once. `limit` says so in words, for the refusal."""

    def __init__(self, most: int, limit: str) -> None:
        self._most, self._limit = most, limit
        self._held: Counter[Hashable] = Counter()

    def __len__(self) -> int:
        """How many places are held."""
        return self._held.total()

    @contextmanager
    def hold(self, key: Hashable) -> Iterator[None]:
        if self._held[key] >= self._most:
            raise Refusal(Reason.LIMIT_REACHED, f"the limit is {self._limit}; let one end first")
        self._held[key] += 1
        try:
            yield
        finally:
            self._held[key] -= 1
            if not self._held[key]:
                del self._held[key]


def too_soon(limit: str, wait: float) -> Refusal:
    unit, word = (HOUR, "h") if wait > 2 * HOUR else (MINUTE, "min") if wait > 90 else (1, "s")
    return Refusal(
        Reason.LIMIT_REACHED, f"the limit is {limit}; try again in {-(-wait // unit):.0f} {word}"
    )
