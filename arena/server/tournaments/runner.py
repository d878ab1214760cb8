"""Keeps one tournament going. What is stored is the whole truth, so a restart is only a `sync`."""

import asyncio
import time
from collections import Counter
from itertools import islice

from sqlite_utils import Database

from arena.competition.formats.progress import draw_fixtures, is_over
from arena.competition.formats.tournament import Fixture, TournamentState
from arena.queries.uploads import awaiting_trial
from arena.referee.causes import RUNNER_FAILED
from arena.server.core import Core
from arena.server.matches.absence import AbsenceTimeout
from arena.server.matches.scheduler import Scheduler
from arena.server.sources.house_list import house_keys
from arena.server.tasks import log, steady_time, wait_until
from arena.server.tournaments import entry_rules
from arena.server.tournaments.attendance import Attendance
from arena.server.tournaments.bookings import Booked, Bookings
from arena.storage import tournaments
from arena.storage.accounts.registry import BotKind
from arena.storage.matches.match_log import Purpose
from arena.storage.tournaments import Stored, TournamentSummary, summary_of
from engine import InputError
from engine.text import listed, quote

WINDOW = 256
"""The most fixtures that are booked at once."""
VOID_LIMIT = 5
"""A fixture that is void this often pauses the tournament, since something is broken."""
_LOOK_AHEAD = 2_000
TRIAL_WAIT = 300.0
_TICK = 0.25
_SLEEP_FACTOR = 10
"""After booking, it sleeps so many times as long as that took, to leave time for play."""
_AFTER_A_FAULT = 5.0


class TournamentRunner:
    """Its `run` must be running. Change the tournament only under `lock`, and then `sync`."""

    def __init__(self, summary: TournamentSummary, core: Core, scheduler: Scheduler) -> None:
        self.id = summary.id
        self.summary = summary
        """As of the last `sync`."""
        self.lock = asyncio.Lock()
        self.hosted = False
        self.users = 0
        """How many requests are using it. It keeps running for them, even if it has ended."""
        self.window = WINDOW
        self.attendance = Attendance(core)
        self.bookings = Bookings(core, scheduler, self._ended)
        self._core, self._store = core, core.store
        self._pending: dict[str, Fixture] = {}
        """The due fixtures that are not booked, earliest first."""
        self._stale = True
        self._has_news = False
        """A result has come since the last `sync`."""
        self._halted = True
        self._voids: Counter[str] = Counter()
        self._fault: str | None = None
        self._wake = asyncio.Event()

    @property
    def needs_host(self) -> bool:
        if self.hosted or self.summary.state.ended:
            return False
        kinds = (player.version.kind for player in self.attendance.players.values())
        return self._core.hosted_only or BotKind.LOCAL in kinds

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

    @property
    def obstacle(self) -> str | None:
        """Why the arena's settings no longer let it be played, if they do not."""
        name, game = self.summary.pool, self.summary.terms.setup.game.id
        pool = self._core.config.all_pools.get(name)
        if pool and pool.terms.setup.game.id == game:
            return None
        return f"the settings no longer have its pool, {name}, for {game}; put that back"

    async def run(self) -> None:
        """Until it has ended, and nothing of it is in use."""
        while not self.summary.state.ended or self._stale or self.users or self.bookings.open:
            await wait_until(self._wake, _TICK)
            self._wake.clear()
            try:
                async with self.lock:
                    await self._advance()
                    began = steady_time()
                    self._book()
                await asyncio.sleep(min((steady_time() - began) * _SLEEP_FACTOR, _TICK))
            except Exception:
                log.exception("tournament %s is held up", self.id)
                self._stale = True
                await asyncio.sleep(_AFTER_A_FAULT)
        self.attendance.reserve(())

    async def sync(self) -> None:
        """Read the tournament, draw what can be drawn, and finish it if nothing is left."""
        self._stale = self._has_news = False
        # One of these may end during the read. If it ends without a result, it asks for a sync.
        booked = set(self.bookings.open)
        stored, drawn, due, is_done = await self._store.read(_read_and_draw, self.id)
        if drawn:
            await self._store.write(tournaments.add_fixtures, self.id, drawn)
        self.summary, state = stored.summary, stored.summary.state
        if state is TournamentState.RUNNING and is_done and not booked:
            await self._set_state(TournamentState.FINISHED, self.summary.note)
        self._pending = {fixture.key: fixture for fixture in due if fixture.key not in booked}
        members = list(stored.members.values())
        if self.summary.state.ended:
            members = []
        elif self.summary.started_at is None:
            members = [member for member in members if member.is_local]
        self.attendance.pin(members)
        self._wake.set()

    async def draw(self) -> entry_rules.OpeningDraw:
        """What `store_draw` stores. Raises `InputError` if it cannot start."""
        if self.obstacle:
            raise InputError(self.obstacle)
        return await self._store.read(entry_rules.draw, self.id, house_keys(self._core.config))

    async def _advance(self) -> None:
        if self._stale or (self._has_news and not self._pending):
            await self.sync()
        state = self.summary.state
        if self._fault and state is TournamentState.RUNNING:
            await self._set_state(TournamentState.PAUSED, self._fault)
        elif self.obstacle and state in (TournamentState.WAITING, TournamentState.RUNNING):
            await self._set_state(TournamentState.PAUSED, f"It is paused because {self.obstacle}.")
        summary, self._fault = self.summary, None
        is_time = summary.starts_at is not None and summary.starts_at <= time.time()
        if summary.state is TournamentState.WAITING and is_time and not self.needs_host:
            if await self._waits_for_trials():
                return
            try:
                await self._store.write(entry_rules.store_draw, self.id, await self.draw())
            except InputError as error:
                note = f"It could not start: {error}."
                await self._store.write(tournaments.put_off, self.id, note)
            await self.sync()

    async def _waits_for_trials(self) -> bool:
        """An upload that came before the set time counts, so the start waits a while for it."""
        set_time = self.summary.settings.starts_at
        if not set_time or time.time() > set_time.timestamp() + TRIAL_WAIT:
            return False
        untried = await self._store.read(awaiting_trial, self.summary.pool)
        return any(version.created_at <= set_time.timestamp() for version in untried)

    def _book(self) -> None:
        """Book only what can be played soon, so that the scheduler's queue stays short."""
        attendance, bookings = self.attendance, self.bookings
        is_running = self.summary.state is TournamentState.RUNNING
        if not is_running or self.needs_host or self._core.open_matches.stopping:
            bookings.stop(lambda booked: not booked.under_way)
            attendance.reserve(())
            attendance.waiting_for = []
            self._halted = True
            return
        if self._halted:  # time spent paused does not count against a bot that is away
            attendance.timeout = AbsenceTimeout(self.summary.settings.absent_wait)
            self._halted = False
        upcoming = list(islice(self._pending.values(), _LOOK_AHEAD))
        fixtures = [*(booked.fixture for booked in bookings.open.values()), *upcoming]
        needed = {bot for fixture in fixtures for bot in fixture.bots}
        if (awaited := attendance.awaited(needed)) is None:
            attendance.reserve(())
            return
        # Nobody is kept for a table that these bots hold up.
        late = awaited.union(*(booked.offer_failures for booked in bookings.open.values()))
        slow = late | {
            b for b in needed if attendance.participant(b).is_busy_with({Purpose.FRIENDLY})
        }
        attendance.reserve(slow.union(*(f.bots for f in fixtures if slow.isdisjoint(f.bots))))
        seats, moving = Counter[str](), 0
        for booked in bookings.open.values():
            is_moving = booked.under_way or slow.isdisjoint(booked.fixture.bots)
            seats.update(bot for bot in booked.fixture.bots if is_moving or bot in slow)
            moving += is_moving
        for fixture in upcoming:
            if moving >= self.window:
                break
            if not awaited.isdisjoint(fixture.bots):
                continue
            participants = {bot: attendance.participant(bot) for bot in fixture.bots}
            if all(not s.present or seats[bot] < s.capacity for bot, s in participants.items()):
                del self._pending[fixture.key]
                bookings.book(self.summary, fixture, attendance)
                seats.update(fixture.bots)
                moving += 1

    def _ended(self, booked: Booked) -> None:
        key = booked.fixture.key
        self._has_news = True
        self._stale |= not booked.counted
        if booked.void_reason and booked.void_reason != RUNNER_FAILED:
            self._voids[key] += 1
            if self._voids[key] % VOID_LIMIT == 0:
                bots = listed(map(quote, booked.fixture.bots), "and")
                how = f"void {VOID_LIMIT} times: {booked.void_reason}"
                self._fault = f"A match of {bots} was {how}."
        self._wake.set()

    async def _set_state(self, state: TournamentState, note: str = "") -> None:
        await self._store.write(tournaments.set_state, self.id, state, note)
        self.summary = summary_of(self._store.reader, self.id)


def _read_and_draw(db: Database, id: int) -> tuple[Stored, list[Fixture], list[Fixture], bool]:
    """The tournament, the fixtures that it can add now, those then due, and whether it is over."""
    stored = tournaments.load(db, id)
    if stored.summary.started_at is None or stored.summary.state.ended:
        return stored, [], [], False
    tournament = draw_fixtures(stored.tournament)
    added = tournament.fixtures[len(stored.tournament.fixtures) :]
    return stored, list(added), list(tournament.due), is_over(tournament)
