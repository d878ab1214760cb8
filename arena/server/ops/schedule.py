"""Takes the snapshots and makes the tournaments that arena.toml schedules, each exactly once."""

import asyncio
from datetime import UTC, datetime
from itertools import takewhile

from sqlite_utils import Database

from arena.competition.names import distinct_names
from arena.files.text import explained, source_name
from arena.server.core import Core
from arena.server.ops.news import News
from arena.server.tasks import log
from arena.server.tournaments.commands import TournamentCommands
from arena.settings.schedule import Recurring
from arena.settings.tournament_file import TournamentSettings, read_tournament
from arena.storage import audit_log, schedule, tournaments
from arena.storage.accounts.deadlines import in_words
from arena.storage.ratings import snapshots
from arena.storage.schedule import Coming
from engine import InputError
from engine.text import counted

LATE_AFTER = 60.0
_TICK = 1.0
_STEM_LIMIT, _NAME_LIMIT = 70, 100


class Schedule:
    def __init__(self, core: Core, commands: TournamentCommands, news: News) -> None:
        self.config, self.store, self.clock = core.config, core.store, core.clock
        self.commands, self.news = commands, news

    async def open(self) -> None:
        """Refuse an entry that could not run. Then catch up, before anyone can upload."""
        entries, whats = self.config.schedule, []
        for number, entry in enumerate(entries, 1):
            with explained(f"schedule #{number}"):
                whats.append(await self._what(entry))
        await self.store.write(schedule.keep_only, [entry.key for entry in entries], self.clock())
        done = schedule.done_until(self.store.reader)
        for entry, what in zip(entries, whats, strict=True):
            await self.store.write(_advance, entry, done.get(entry.key, self.clock()), what)
        await self.run_due()

    async def keep(self) -> None:
        while self.config.schedule:
            await asyncio.sleep(_TICK)
            try:
                await self.run_due()
            except Exception:
                log.exception("the schedule is held up")
                await asyncio.sleep(LATE_AFTER)

    async def run_due(self) -> None:
        """Of several runs that an entry has missed, only the last is made: all would be alike."""
        now, done = self.clock(), schedule.done_until(self.store.reader)
        for entry in self.config.schedule:
            if next(entry.times_after(done[entry.key])) <= now:
                times = takewhile(lambda at: at <= now, entry.times_after(done[entry.key]))
                await self._run(entry, await asyncio.to_thread(list, times), now)

    async def _run(self, entry: Recurring, times: list[float], now: float) -> None:
        due, is_late = times[-1], now - times[-1] > LATE_AFTER
        note = f"It is late: it was due at {in_words(due)}. " * is_late
        if skipped := len(times) - 1:
            note += f"Skipped: {counted(skipped, 'earlier run')}, from {in_words(times[0])} on. "

        def record(db: Database, what: str, failure: str = "") -> None:
            _advance(db, entry, due, what)
            act = "schedule failed" if failure else "schedule"
            audit_log.remark(db, act, entry.key, (note + failure).strip())

        def take_snapshot(db: Database, pool: str, what: str) -> None:
            taken = [old.name for old in snapshots.of_pool(db, pool)]
            name = distinct_names([*taken, f"{entry.snapshot} {entry.stamp(due)}"])[-1]
            snapshots.take(db, pool, name, now, due if is_late else None)
            record(db, what)

        what, actor = "", audit_log.actor.set(audit_log.SCHEDULE)
        try:
            what = await self._what(entry)
            if entry.pool:
                await self.store.write(take_snapshot, self.config.pool(entry.pool).name, what)
            else:
                settings = await self._next_of(entry, entry.stamp(due) + " (late)" * is_late)
                await self.commands.create(settings, also=lambda db: record(db, what))
        except InputError as error:
            await self.store.write(record, what, f"It could not run: {error}")
            log.error("the schedule could not run %s: %s", entry.key, error)
            told = "A scheduled run has failed. The organiser's log has the cause."
            self.news.add(f"failed {entry.key} {due}", told)
        else:
            log.info("the schedule has run %s. %s", entry.key, note)
        finally:
            audit_log.actor.reset(actor)

    async def _what(self, entry: Recurring) -> str:
        """What the site says is coming. Raises `InputError` if the entry is not sound."""
        if entry.pool:
            return f"{entry.snapshot}, a snapshot of {self.config.pool(entry.pool).name}"
        settings = await self._read(entry)
        return "" if settings.private else f"{settings.name}, a tournament"

    async def _read(self, entry: Recurring) -> TournamentSettings:
        assert entry.tournament
        settings = await asyncio.to_thread(read_tournament, entry.tournament)
        with explained(source_name(entry.tournament)):
            if settings.starts_at:
                raise InputError("the schedule says when it starts; remove starts_at")
            if settings != settings.without_runs():
                raise InputError("the arena starts no bots; submit each that has a run")
            await self.commands.draft(settings)
        return settings

    async def _next_of(self, entry: Recurring, stamp: str) -> TournamentSettings:
        settings = await self._read(entry)
        wanted = f"{settings.name[:_STEM_LIMIT]} {stamp}"
        name = distinct_names([*tournaments.names(self.store.reader), wanted], _NAME_LIMIT)[-1]
        # With a set time, the start waits for the trials of the uploads that came before it.
        starts_at = None if settings.sign_up else datetime.now(UTC)
        return settings.model_copy(update={"name": name, "starts_at": starts_at})


def _advance(db: Database, entry: Recurring, done_until: float, what: str) -> None:
    schedule.advance(db, entry.key, done_until, Coming(what, next(entry.times_after(done_until))))
