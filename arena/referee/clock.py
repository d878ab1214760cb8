"""Time, as values that are handed the time. Everything is in seconds."""

from typing import NamedTuple

MAX_CREDIT = 0.25
GRACE = 30.0
BEAT = 0.025
_LONGEST_BEAT = BEAT + 0.005


class Clock(NamedTuple):
    """One bot's time in one match. (A named tuple, since two are made for every move.)"""

    allowance: float
    bank: float
    grace: float = GRACE
    """How much longer the clock may stand still while the bot is disconnected."""
    since: float = 0.0
    used: float = 0.0
    """Charged to this move before `since`. It starts below zero, by the round trip's credit."""
    stopped: bool = False

    def start(self, now: float, round_trip: float) -> "Clock":
        """Begin a move."""
        return Clock(self.allowance, self.bank, self.grace, now, -min(round_trip, MAX_CREDIT))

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


class Pulse(NamedTuple):
    """Turns a machine's time into arena time, which stands still while the arena is stalled.

    The arena calls `beat` every `BEAT` seconds. However late a beat comes, little more than `BEAT`
    has passed in arena time, so no clock runs out before the waiting answers have been read.
    """

    last_beat: float
    stalled: float = 0.0

    def beat(self, real: float) -> "Pulse":
        return Pulse(real, self.stalled + max(0.0, real - self.last_beat - _LONGEST_BEAT))

    def now(self, real: float) -> float:
        return min(real, self.last_beat + _LONGEST_BEAT) - self.stalled
