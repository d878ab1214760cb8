"""Time, as values that are handed the time. Everything is in seconds."""

from typing import NamedTuple

BEAT = 0.025
_LATE_BY = 1.2


class Leeway(NamedTuple):
    """Time that a bot is not charged for, since it may be the network's doing."""

    round_trip: float = 0.25
    """The most of its measured round trip that is taken off each move."""
    grace: float = 30.0
    """How long its clock stands still while it is disconnected, in all of a match."""


USUAL_LEEWAY = Leeway()


class Clock(NamedTuple):
    """One bot's time in one match. (A named tuple, since two are made for every move.)"""

    allowance: float
    bank: float
    grace: float = USUAL_LEEWAY.grace
    """How much longer the clock may stand still while the bot is disconnected."""
    since: float = 0.0
    used: float = 0.0
    """Charged to this move before `since`. It starts below zero, by the round trip's credit."""
    stopped: bool = False

    def start(self, now: float, credit: float) -> "Clock":
        """Begin a move, whose first `credit` seconds are free."""
        return Clock(self.allowance, self.bank, self.grace, now, -credit)

    def stop(self, now: float) -> "Clock":
        """The bot is disconnected: stand still for as long as the grace lasts."""
        return self._at(now)._replace(stopped=True)

    def resume(self, now: float) -> "Clock":
        """The bot is back. Time used stays used."""
        return self._at(now)._replace(stopped=False)

    def finish(self, now: float) -> "Clock":
        """End a move, paying any overrun from the bank."""
        overrun = self.spent(now) - self.allowance
        if overrun <= 0 and not self.stopped:
            return self
        return self.resume(now)._replace(bank=max(0.0, self.bank - max(0.0, overrun)))

    def spent(self, now: float) -> float:
        """What this move has been charged so far."""
        spent = self.used + now - self.since - (self._waited(now) if self.stopped else 0.0)
        return spent if spent > 0 else 0.0

    def left(self, now: float) -> float:
        """What is left of the allowance and the bank."""
        return self.allowance + self.bank - self.spent(now)

    @property
    def deadline(self) -> float:
        """When the move runs out of time, unless the bot leaves or returns first."""
        grace = self.grace if self.stopped else 0.0
        return self.since + grace + self.allowance + self.bank - self.used

    def _waited(self, now: float) -> float:
        return min(self.grace, now - self.since) if self.stopped else 0.0

    def _at(self, now: float) -> "Clock":
        waited = self._waited(now)
        used = self.used + now - self.since - waited
        return self._replace(grace=self.grace - waited, since=now, used=used)


class ArenaTime(NamedTuple):
    """Turns a machine's time into arena time, which stands still while the arena is stalled.

    The arena calls `beat` `every` so many seconds. However late a beat comes, little more than that
    has passed in arena time, so no clock runs out before the waiting answers have been read.
    """

    last_beat: float
    stalled: float = 0.0
    every: float = BEAT

    def beat(self, real: float) -> "ArenaTime":
        late = max(0.0, real - self.last_beat - self.every * _LATE_BY)
        return ArenaTime(real, self.stalled + late, self.every)

    def now(self, real: float) -> float:
        return min(real, self.last_beat + self.every * _LATE_BY) - self.stalled
