"""The one scheduler. Booked matches get their seats first, and the ladder has what is left."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from arena.protocol.errors import Reason, Refusal
from arena.referee.results import MatchRecord
from arena.server.matches.absence import Patience
from arena.server.matches.lobby import Lobby
from arena.server.matches.open_matches import Booking, Hall, Table
from arena.server.matches.participants import Sitter
from arena.server.sources.ladder import Ladder
from arena.server.tasks import log, steady_time, wait_until
from arena.storage.accounts.registry import BotKind
from arena.storage.matches.match_log import Purpose

ASK_AGAIN = 2.0
"""Seconds before a match is offered again to a bot that was not ready."""
LENT_SHARE = 0.1
LENT_AT_ONCE = 60.0
"""A bot gives other owners' challenges this share of its time, or so many seconds on end."""
_IDLE_TICK = 0.25
_REST = 10
"""After each pass the scheduler rests this many times as long as the pass took."""
_HOLD_AFTER = 10.0
"""Seconds after which the oldest booking also holds its seats against later bookings."""


class NotSeated(Refusal):
    """A booked match could not be played, because of the `absent`."""

    def __init__(self, absent: Mapping[Sitter, str]) -> None:
        causes = (f"{sitter.contestant.bot} {cause}" for sitter, cause in absent.items())
        super().__init__(Reason.WRONG_STATE, "; ".join(causes))
        self.absent = absent
        """Each with its cause, as a phrase that follows "It"."""


def lendable_from(sitter: Sitter) -> float:
    """When another owner's challenge may next have a bot."""
    return sitter.lent_until - LENT_AT_ONCE / LENT_SHARE


def _owns(booking: Booking, sitter: Sitter) -> bool:
    return sitter.version is not None and sitter.version.owner.id == booking.asked_by


def _borrows(booking: Booking, sitter: Sitter) -> bool:
    is_submitted = sitter.version is not None and sitter.version.kind is BotKind.SUBMITTED
    return is_submitted and booking.asked_by is not None and not _owns(booking, sitter)


def _charge(booking: Booking, sitter: Sitter, since: float, now: float) -> None:
    """Count one seat's time towards what a bot has lent to challenges."""
    if _borrows(booking, sitter):
        seconds = (now - since) / max(1, sitter.capacity)
        sitter.lent_until = max(sitter.lent_until, since) + seconds / LENT_SHARE


@dataclass(eq=False)
class _Wait:
    booking: Booking
    sitters: list[Sitter]
    patience: Patience
    forfeit: bool
    since: float
    not_before: float = 0.0
    held_out: Collection[Sitter] = ()
    """Those who failed its last offer."""
    given_up: dict[Sitter, str] = field(default_factory=dict)
    """Those who have failed one too many, and how."""
    seated: asyncio.Future[Table] = field(default_factory=asyncio.Future)
    held: Collection[Sitter] = ()
    held_since: float = 0.0

    def absent(self, now: float) -> dict[Sitter, str]:
        away = {s: s.absence for s in self.sitters if self.patience.gives_up_on(s, now)}
        return self.given_up | away

    def offer_failed(self, table: Table, now: float) -> None:
        for sitter, holdout in table.holdouts().items():
            since = table.held_up_since(now) - ASK_AGAIN * (sitter in self.held_out)
            if self.patience.gives_up_after_offer(sitter, since, now):
                self.given_up[sitter] = holdout.detail
        self.held_out, self.not_before = table.holdouts(), now + ASK_AGAIN
        self.seated = asyncio.Future()

    def can_be_offered(self, coming: Collection[Sitter], now: float) -> bool:
        """Whether it lacks nothing but free seats."""
        return now >= self.not_before and all(
            sitter.present and not (_borrows(self.booking, sitter) and now < lendable_from(sitter))
            for sitter in coming
        )

    def worth_holding(self, coming: Collection[Sitter]) -> Collection[Sitter]:
        """If some are in matches that an entrant could drag out, the rest play on meanwhile."""
        slow = {Purpose.FRIENDLY}
        if self.booking.purpose is Purpose.FRIENDLY:
            slow = set(Purpose) - {Purpose.LADDER}
        busy = [
            s for s in coming if s.is_busy_with(set(Purpose) if _owns(self.booking, s) else slow)
        ]
        return busy or coming

    def hold(self, sitters: Collection[Sitter], now: float) -> None:
        """Keep a seat of these, and only these, from the ladder."""
        for sitter in self.held:
            sitter.due -= 1
            if sitter.free:
                _charge(self.booking, sitter, self.held_since, now)
        for sitter in sitters:
            sitter.due += 1
        self.held, self.held_since = sitters, now


class Scheduler:
    """Its `run` must be running."""

    def __init__(self, lobby: Lobby, hall: Hall, ladder: Ladder) -> None:
        self._hall, self._ladder = hall, ladder
        self._waits: list[_Wait] = []
        self._wake = asyncio.Event()
        lobby.on_change.append(lambda player: self._wake.set())
        hall.on_result.append(self._after_match)

    async def play(
        self,
        booking: Booking,
        patience: Patience,
        forfeit: bool = False,
        on_offer: Callable[[Table], None] = lambda table: None,
    ) -> MatchRecord:
        """Play a match once all its sitters are free, and return it when it is stored.

        If patience with someone runs out it raises `NotSeated`; but with `forfeit`, the match goes
        ahead without them so long as two have come. Cancelling voids a match that is not yet over.
        """
        wait = _Wait(booking, [*filter(None, booking.sitters)], patience, forfeit, self._hall.now())
        self._waits.append(wait)
        try:
            while True:
                self._wake.set()
                on_offer(table := await wait.seated)
                record = await table.result()
                if not table.match.holdouts:
                    for sitter in filter(None, table.sitters):
                        patience.renew(sitter)
                    return record
                wait.offer_failed(table, self._hall.now())
        except asyncio.CancelledError:
            if not wait.seated.cancel() and not wait.seated.cancelled():
                self._call_off(wait.seated)
            raise
        finally:
            self._waits.remove(wait)
            wait.hold((), self._hall.now())

    async def run(self) -> None:
        while True:
            await wait_until(self._wake, _IDLE_TICK)
            self._wake.clear()
            began = steady_time()
            try:
                self._seat_bookings()
                self._ladder.start_matches()
            except Exception:
                log.exception("scheduling failed")
                await asyncio.sleep(_IDLE_TICK)
            await asyncio.sleep(min((steady_time() - began) * _REST, 1.0))

    def _after_match(self, table: Table, changed: object) -> None:
        for sitter in filter(None, table.sitters):
            _charge(table.booking, sitter, table.offered_at, self._hall.now())

    def _call_off(self, seated: asyncio.Future[Table]) -> None:
        if not seated.exception():
            self._hall.abort(seated.result(), "it was called off")

    def _seat_bookings(self) -> None:
        now, room = self._hall.now(), self._hall.room()
        first_claim: Collection[Sitter] = ()
        for wait in self._waits:
            wait.hold((), now)
            if wait.seated.done():
                continue
            absent = wait.absent(now)
            coming = [sitter for sitter in wait.sitters if sitter not in absent]
            if absent and not (wait.forfeit and len(coming) >= 2):
                # A walkover is only for a bot that is there to take it.
                is_settled = not wait.forfeit or all(sitter.present for sitter in coming)
                if is_settled and not self._hall.stopping:
                    wait.seated.set_exception(NotSeated(absent))
            elif room <= 0 or not wait.can_be_offered(coming, now):
                continue
            elif all(sitter.free > (sitter in first_claim) for sitter in coming):
                wait.seated.set_result(self._hall.open(wait.booking, absent))
                room -= 1
            else:
                wait.hold(wait.worth_holding(coming), now)
                if not first_claim and now - wait.since > _HOLD_AFTER:
                    first_claim = wait.held
