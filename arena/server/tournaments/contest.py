"""Keeps one tournament going. What is stored is the whole truth, so a restart is only a `sync`."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from sqlite_utils import Database

from arena.competition.formats import Fixture, next_fixtures, preview
from arena.server.hall import Hall
from arena.server.lobby import Lobby
from arena.server.scheduler import Patience, Scheduler
from arena.server.tasks import Tasks, log, wait_until
from arena.server.tournaments.attendance import Attendance
from arena.server.tournaments.bookings import Booked, Bookings
from arena.storage import tournaments
from arena.storage.accounts import BotKind
from arena.storage.store import Store
from arena.storage.tournaments import State, Stored, Summary, changes
from arena.storage.tournaments.queries import summary_of
from engine import InputError

WINDOW = 256
"""The most fixtures that are booked at once."""
VOID_LIMIT = 5
"""A fixture that is void this often pauses the tournament, since something is broken."""
_LOOK_AHEAD = 2_000
_TICK = 0.25
_REST = 10
_AFTER_A_FAULT = 5.0


@dataclass(frozen=True)
class Venue:
    """The parts of the arena that a contest uses."""

    store: Store
    lobby: Lobby
    hall: Hall
    scheduler: Scheduler
    tasks: Tasks
    hosted_only: bool
    """Whether even a tournament with no local entrants waits for a host."""


class Contest:
    """Its `run` must be running. Change the tournament only under `lock`, and then `sync`."""

    def __init__(self, summary: Summary, venue: Venue) -> None:
        self.id = summary.id
        self.summary = summary
        """As of the last `sync`."""
        self.lock = asyncio.Lock()
        self.hosted = False
        self.window = WINDOW
        self.attendance = Attendance(venue.lobby, venue.hall)
        self.bookings = Bookings(venue.store, venue.scheduler, venue.tasks, self._ended)
        self._venue, self._store = venue, venue.store
        self._pending: dict[str, Fixture] = {}
        """The due fixtures that are not booked, earliest first."""
        self._stale = True
        self._has_news = False
        """A result has come since the last `sync`."""
        self._resting = True
        self._voids: Counter[str] = Counter()
        self._fault: str | None = None
        self._wake = asyncio.Event()

    @property
    def needs_host(self) -> bool:
        if self.hosted or self.summary.state.ended:
            return False
        kinds = (player.version.kind for player in self.attendance.players.values())
        return self._venue.hosted_only or BotKind.LOCAL in kinds

    def lose_host(self) -> None:
        """Void the open matches, which its bots would otherwise forfeit."""
        self.hosted, self.window = False, WINDOW
        if self.needs_host:
            self.bookings.stop(lambda booked: True)
        self.nudge()

    def nudge(self) -> None:
        """Have it `sync` soon."""
        self._stale = True
        self._wake.set()

    async def run(self) -> None:
        while True:
            if self.summary.state.ended and not self._stale:
                await self._wake.wait()
            await wait_until(self._wake, _TICK)
            self._wake.clear()
            try:
                async with self.lock:
                    await self._advance()
                    began = time.monotonic()
                    self._book()
                await asyncio.sleep(min((time.monotonic() - began) * _REST, _TICK))
            except Exception:
                log.exception("tournament %s is held up", self.id)
                self._stale = True
                await asyncio.sleep(_AFTER_A_FAULT)

    async def sync(self) -> None:
        """Read the tournament, draw what can be drawn, and finish it if nothing is left."""
        self._stale = self._has_news = False
        # One of these may end during the read. If it ends without a result, it asks for a sync.
        booked = set(self.bookings.open)
        stored, drawn, due = await self._store.read(_look, self.id)
        if drawn:
            await self._store.write(changes.add_fixtures, self.id, drawn)
        self.summary, state = stored.summary, stored.summary.state
        if state is State.RUNNING and not due and not booked:
            await self._set_state(State.FINISHED)
        self._pending = {fixture.key: fixture for fixture in due if fixture.key not in booked}
        members = list(stored.members.values())
        if self.summary.state.ended:
            members = []
        elif self.summary.started_at is None:
            members = [member for member in members if member.is_local]
        self.attendance.pin(members)
        self._wake.set()

    async def start(self) -> None:
        """Make the draw, or raise `InputError`."""
        draw = await self._store.read(_draw, self.id)
        await self._store.write(changes.start, self.id, *draw)

    async def _advance(self) -> None:
        if self._stale or (self._has_news and not self._pending):
            await self.sync()
        summary = self.summary
        if self._fault and summary.state is State.RUNNING:
            await self._set_state(State.PAUSED, self._fault)
        self._fault = None
        is_time = summary.starts_at is not None and summary.starts_at <= time.time()
        if summary.state is State.WAITING and is_time and not self.needs_host:
            try:
                await self.start()
            except InputError as error:
                await self._store.write(changes.put_off, self.id, f"It could not start: {error}.")
            await self.sync()

    def _book(self) -> None:
        """Book only what can be played soon, so that the scheduler's queue stays short."""
        attendance, bookings = self.attendance, self.bookings
        if self.summary.state is not State.RUNNING or self.needs_host or self._venue.hall.stopping:
            bookings.stop(lambda booked: not booked.under_way)
            attendance.reserve(())
            attendance.waiting_for = []
            self._resting = True
            return
        if self._resting:  # time spent paused does not count against a bot that is away
            attendance.patience = Patience(self.summary.settings.absent_wait)
            self._resting = False
        upcoming = list(islice(self._pending.values(), _LOOK_AHEAD))
        awaited = attendance.call_roll({bot for fixture in upcoming for bot in fixture.bots})
        playable = [] if awaited is None else [f for f in upcoming if awaited.isdisjoint(f.bots)]
        attendance.reserve({bot for f in playable for bot in f.bots}.union(+bookings.seats))
        for fixture in playable:
            if len(bookings.open) >= self.window:
                break
            if all(map(self._has_room, fixture.bots)):
                del self._pending[fixture.key]
                sitters = [attendance.sitter(bot) for bot in fixture.bots]
                bookings.book(self.summary, fixture, sitters, attendance.patience)

    def _has_room(self, bot: str) -> bool:
        sitter = self.attendance.sitter(bot)
        return not sitter.present or self.bookings.seats[bot] < sitter.capacity

    def _ended(self, booked: Booked) -> None:
        key = booked.fixture.key
        self._has_news = True
        self._stale |= not booked.counted
        if booked.void_reason:
            self._voids[key] += 1
            if self._voids[key] % VOID_LIMIT == 0:
                self._fault = f"Fixture {key} was void {VOID_LIMIT} times: {booked.void_reason}."
        self._wake.set()

    async def _set_state(self, state: State, note: str = "") -> None:
        await self._store.write(changes.set_state, self.id, state, note)
        self.summary = summary_of(self._store.reader, self.id)


def _look(db: Database, id: int) -> tuple[Stored, list[Fixture], list[Fixture]]:
    """The tournament, the fixtures that it can add now, and all that are then due."""
    stored = tournaments.load(db, id)
    if stored.summary.started_at is None or stored.summary.state.ended:
        return stored, [], []
    tournament = stored.tournament
    while drawn := next_fixtures(tournament):
        tournament = tournament.with_fixtures(drawn)
    added = tournament.fixtures[len(stored.tournament.fixtures) :]
    return stored, list(added), list(tournament.due)


def _draw(db: Database, id: int) -> tuple[tuple[Fixture, ...], int]:
    """The opening fixtures, and the number of matches to come."""
    tournament = tournaments.load(db, id).tournament
    foreseen = preview(tournament.plan, tournament.entrants)
    return foreseen.fixtures, foreseen.matches
