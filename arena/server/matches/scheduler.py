"""The one scheduler. Booked matches get their seats first, and the ladder has what is left."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from arena.protocol.errors import Reason, Refusal
from arena.referee.results import MatchRecord
from arena.server.core import Core
from arena.server.matches.absence import AbsenceTimeout
from arena.server.matches.participants import MatchRequest, OpenMatch, Participant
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

    def __init__(self, absent: Mapping[Participant, str]) -> None:
        causes = (f"{participant.contestant.bot} {cause}" for participant, cause in absent.items())
        super().__init__(Reason.WRONG_STATE, "; ".join(causes))
        self.absent = absent
        """Each with its cause, as a phrase that follows "It"."""


def lendable_from(participant: Participant) -> float:
    """When another owner's challenge may next have a bot."""
    return participant.lent_until - LENT_AT_ONCE / LENT_SHARE


def _owns(request: MatchRequest, participant: Participant) -> bool:
    return participant.version is not None and participant.version.owner.id == request.asked_by


def _borrows(request: MatchRequest, participant: Participant) -> bool:
    is_submitted = participant.version is not None and participant.version.kind is BotKind.SUBMITTED
    return is_submitted and request.asked_by is not None and not _owns(request, participant)


def _charge(request: MatchRequest, participant: Participant, since: float, now: float) -> None:
    """Count one seat's time towards what a bot has lent to challenges."""
    if _borrows(request, participant):
        seconds = (now - since) / max(1, participant.capacity)
        participant.lent_until = max(participant.lent_until, since) + seconds / LENT_SHARE


@dataclass(eq=False)
class _Wait:
    request: MatchRequest
    participants: list[Participant]
    timeout: AbsenceTimeout
    forfeit: bool
    since: float
    not_before: float = 0.0
    held_out: Collection[Participant] = ()
    """Those who failed its last offer."""
    given_up: dict[Participant, str] = field(default_factory=dict)
    """Those who have failed one too many, and how."""
    seated: asyncio.Future[OpenMatch] = field(default_factory=asyncio.Future)
    held: Collection[Participant] = ()
    held_since: float = 0.0

    def absent(self, now: float) -> dict[Participant, str]:
        away = {s: s.absence for s in self.participants if self.timeout.gives_up_on(s, now)}
        return self.given_up | away

    def offer_failed(self, table: OpenMatch, now: float) -> None:
        for participant, failure in table.offer_failures().items():
            since = table.held_up_since(now) - ASK_AGAIN * (participant in self.held_out)
            if self.timeout.gives_up_after_offer(participant, since, now):
                self.given_up[participant] = failure.detail
        self.held_out, self.not_before = table.offer_failures(), now + ASK_AGAIN
        self.seated = asyncio.Future()

    def can_be_offered(self, coming: Collection[Participant], now: float) -> bool:
        """Whether it lacks nothing but free seats."""
        return now >= self.not_before and all(
            participant.present
            and not (_borrows(self.request, participant) and now < lendable_from(participant))
            for participant in coming
        )

    def worth_holding(self, coming: Collection[Participant]) -> Collection[Participant]:
        """If some are in matches that an entrant could drag out, the rest play on meanwhile."""
        slow = {Purpose.FRIENDLY}
        if self.request.purpose is Purpose.FRIENDLY:
            slow = set(Purpose) - {Purpose.LADDER}
        every = set(Purpose)
        busy = [s for s in coming if s.is_busy_with(every if _owns(self.request, s) else slow)]
        return busy or coming

    def hold(self, participants: Collection[Participant], now: float) -> None:
        """Keep a seat of these, and only these, from the ladder."""
        for participant in self.held:
            participant.due -= 1
            if participant.free:
                _charge(self.request, participant, self.held_since, now)
        for participant in participants:
            participant.due += 1
        self.held, self.held_since = participants, now


class Scheduler:
    """Its `run` must be running."""

    def __init__(self, core: Core, ladder: Ladder) -> None:
        self._open_matches, self._ladder = core.open_matches, ladder
        self._waits: list[_Wait] = []
        self._wake = asyncio.Event()
        core.lobby.on_change.append(lambda player: self._wake.set())
        core.open_matches.on_result.append(self._after_match)

    async def play(
        self,
        request: MatchRequest,
        timeout: AbsenceTimeout,
        forfeit: bool = False,
        on_offer: Callable[[OpenMatch], None] = lambda table: None,
    ) -> MatchRecord:
        """Play a match once all its participants are free, and return it when it is stored.

        If patience with someone runs out it raises `NotSeated`; but with `forfeit`, the match goes
        ahead without them so long as two have come. Cancelling voids a match that is not yet over.
        """
        participants = [*filter(None, request.participants)]
        wait = _Wait(request, participants, timeout, forfeit, self._open_matches.now())
        self._waits.append(wait)
        try:
            while True:
                self._wake.set()
                on_offer(table := await wait.seated)
                record = await table.result()
                if not table.match.offer_failures:
                    for participant in filter(None, table.participants):
                        timeout.renew(participant)
                    return record
                wait.offer_failed(table, self._open_matches.now())
        except asyncio.CancelledError:
            if not wait.seated.cancel() and not wait.seated.cancelled():
                self._call_off(wait.seated)
            raise
        finally:
            self._waits.remove(wait)
            wait.hold((), self._open_matches.now())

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

    def _after_match(self, table: OpenMatch, changed: object) -> None:
        for participant in filter(None, table.participants):
            _charge(table.request, participant, table.offered_at, self._open_matches.now())

    def _call_off(self, seated: asyncio.Future[OpenMatch]) -> None:
        if not seated.exception():
            self._open_matches.abort(seated.result(), "it was called off")

    def _seat_bookings(self) -> None:
        now, room = self._open_matches.now(), self._open_matches.room()
        first_claim: Collection[Participant] = ()
        for wait in self._waits:
            wait.hold((), now)
            if wait.seated.done():
                continue
            absent = wait.absent(now)
            coming = [participant for participant in wait.participants if participant not in absent]
            if absent and not (wait.forfeit and len(coming) >= 2):
                # A walkover is only for a bot that is there to take it.
                is_settled = not wait.forfeit or all(participant.present for participant in coming)
                if is_settled and not self._open_matches.stopping:
                    wait.seated.set_exception(NotSeated(absent))
            elif room <= 0 or not wait.can_be_offered(coming, now):
                continue
            elif all(participant.free > (participant in first_claim) for participant in coming):
                wait.seated.set_result(self._open_matches.open(wait.request, absent))
                room -= 1
            else:
                wait.hold(wait.worth_holding(coming), now)
                if not first_claim and now - wait.since > _HOLD_AFTER:
                    first_claim = wait.held
