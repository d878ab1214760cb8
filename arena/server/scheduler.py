"""The one scheduler. Booked matches get their seats first, and the ladder has what is left."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from time import monotonic

from arena.protocol.errors import Reason, Refusal
from arena.referee.results import MatchRecord
from arena.server.hall import Booking, Hall, Table
from arena.server.ladder import Ladder
from arena.server.lobby import Lobby
from arena.server.players import Sitter
from arena.server.tasks import log, wait_until
from arena.storage.matches import Purpose
from engine.errors import listed

ASK_AGAIN = 2.0
"""Seconds before a match is offered again to a bot that was not ready."""
_IDLE_TICK = 0.25
_REST = 10
"""After each pass the scheduler rests this many times as long as the pass took."""
_HOLD_AFTER = 10.0
"""Seconds after which the oldest booking holds its seats, so that later ones cannot starve it."""


class NotSeated(Refusal):
    """A booked match could not be played, because the `absent` did not come."""

    def __init__(self, absent: Collection[Sitter], why: str | None) -> None:
        names = listed([sitter.contestant.bot for sitter in absent], "and")
        super().__init__(Reason.WRONG_STATE, why or f"not online and taking matches: {names}")
        self.absent = absent


class Patience:
    """How long a bot that is away, or not ready, is waited for.

    Bookings that share one, as a tournament's do, wait for each absence only once.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._away: dict[Sitter, float] = {}
        self._unready: dict[Sitter, float] = {}

    def gives_up_on(self, sitter: Sitter, held_out: bool, now: float) -> bool:
        if not sitter.present:
            since = self._away.setdefault(sitter, now)
            return not sitter.may_return or now - since >= self._seconds
        self._away.pop(sitter, None)
        return held_out and now - self._unready.setdefault(sitter, now) >= self._seconds

    def renew(self, sitter: Sitter) -> None:
        """It has played."""
        self._unready.pop(sitter, None)


@dataclass(eq=False)
class _Wait:
    booking: Booking
    sitters: list[Sitter]
    patience: Patience
    forfeit: bool
    since: float
    not_before: float = 0.0
    held_out: set[Sitter] = field(default_factory=set)
    why: str | None = None
    """What became of the last offer."""
    seated: asyncio.Future[Table] = field(default_factory=asyncio.Future)
    reserved: bool = False

    def reserve(self, wanted: bool) -> None:
        """Keep its sitters out of new ladder matches, or let them in again."""
        for sitter in self.sitters:
            sitter.due += wanted - self.reserved
        self.reserved = wanted


class Scheduler:
    """Its `run` must be running."""

    def __init__(self, lobby: Lobby, hall: Hall, ladder: Ladder) -> None:
        self._hall, self._ladder = hall, ladder
        self._waits: list[_Wait] = []
        self._wake = asyncio.Event()
        lobby.on_change.append(lambda player: self._wake.set())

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
        wait.reserve(True)
        self._waits.append(wait)
        try:
            while True:
                self._wake.set()
                on_offer(table := await wait.seated)
                # A person's deal takes minutes, and must not keep its bots off the ladder.
                wait.reserve(booking.purpose is not Purpose.FRIENDLY)
                record = await table.result()
                wait.reserve(True)
                if not table.match.holdouts:
                    for sitter in filter(None, table.sitters):
                        patience.renew(sitter)
                    return record
                wait.held_out.update(table.holdouts())
                wait.why, wait.not_before = record.void_reason, self._hall.now() + ASK_AGAIN
                wait.seated = asyncio.Future()
        except asyncio.CancelledError:
            if not wait.seated.cancel() and not wait.seated.cancelled():
                self._call_off(wait.seated)
            raise
        finally:
            self._waits.remove(wait)
            wait.reserve(False)

    async def run(self) -> None:
        while True:
            await wait_until(self._wake, _IDLE_TICK)
            self._wake.clear()
            began = monotonic()
            try:
                self._seat_bookings()
                self._ladder.start_matches()
            except Exception:
                log.exception("scheduling failed")
                await asyncio.sleep(_IDLE_TICK)
            await asyncio.sleep(min((monotonic() - began) * _REST, 1.0))

    def _call_off(self, seated: asyncio.Future[Table]) -> None:
        if not seated.exception():
            self._hall.abort(seated.result(), "it was called off")

    def _seat_bookings(self) -> None:
        now, room = self._hall.now(), self._hall.room()
        held: Collection[Sitter] = ()
        for wait in self._waits:
            if wait.seated.done():
                continue
            patience = wait.patience
            absent = [s for s in wait.sitters if patience.gives_up_on(s, s in wait.held_out, now)]
            coming = [sitter for sitter in wait.sitters if sitter not in absent]
            if absent and not (wait.forfeit and len(coming) >= 2):
                if not self._hall.stopping:
                    wait.seated.set_exception(NotSeated(absent, wait.why))
            elif room <= 0 or now < wait.not_before:
                continue
            elif all(sitter.free > (sitter in held) for sitter in coming):
                wait.seated.set_result(self._hall.open(wait.booking, absent))
                room -= 1
            elif not held and now - wait.since > _HOLD_AFTER and all(s.present for s in coming):
                held = coming
