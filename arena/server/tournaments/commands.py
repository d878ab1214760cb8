"""Carries out what organisers and owners ask of tournaments, one request at a time for each."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager

from sqlite_utils import Database

from arena.competition.formats.tournament import Order, TournamentState
from arena.competition.names import name_key
from arena.protocol.errors import Reason, Refusal
from arena.referee.causes import TEXT_LIMIT
from arena.referee.clock import USUAL_LEEWAY
from arena.server.core import Core
from arena.server.matches.scheduler import Scheduler
from arena.server.tournaments import entry_rules
from arena.server.tournaments.entry_rules import EntryRules, wrong_state
from arena.server.tournaments.replays import Replays
from arena.server.tournaments.runner import WINDOW, TournamentRunner
from arena.settings.drafts import Draft
from arena.settings.tournament_file import TournamentSettings
from arena.storage import audit_log, tournaments
from arena.storage.accounts.owners import Owner
from arena.storage.matches import pool_terms
from arena.storage.tournaments import Stored, summary_of, unfinished
from engine import InputError
from engine.text import printable, quote

OPEN_LIMIT = 100
"""Tournaments that have not ended."""
START_TIME = 60.0
START_TIME_A_BOT = 2.0
"""Seconds that a host's bots have to load and connect, before `absent_wait` begins."""
_REFUSED = {
    Order.START: "and only one that is waiting can be started",
    Order.PAUSE: "so it cannot be paused",
    Order.RESUME: "and only one that is paused can be resumed",
    Order.CANCEL: "so it cannot be cancelled",
}


class TournamentCommands:
    """Each method that takes an `id` returns once its change is stored and in force.

    Only the arena's own end may cancel one, since that could leave it stored but not in force.
    """

    def __init__(self, core: Core, scheduler: Scheduler) -> None:
        self.runners: dict[int, TournamentRunner] = {}
        """By id: the tournaments that have not ended, or that a request is using."""
        self._core, self._store, self._scheduler = core, core.store, scheduler

    async def open(self) -> None:
        """Take up the unfinished tournaments. Their bots have a moment to come back."""
        for id in unfinished(self._store.reader):
            with self._using(id) as runner:
                async with runner.lock:
                    await runner.sync()
                    attendance = runner.attendance
                    attendance.expect(attendance.players.values(), USUAL_LEEWAY.grace)

    async def check(self, draft: Draft, sources: Mapping[str, str], must_be_new: bool) -> None:
        """Refuse what running the tournament would refuse."""
        await self._store.write(self._entry_rules(sources).rehearse, draft, must_be_new)

    async def draft(self, settings: TournamentSettings) -> Draft:
        """Refuses settings that could not start here, whichever bots have been submitted."""
        draft = Draft.of(settings, self._core.config)
        if settings.rated:
            pool_terms.check_edition(self._store.reader, draft.pool, draft.terms.setup.game)
        if not settings.sign_up or (
            len(settings.entrants) >= settings.format.least_entrants and not settings.stages
        ):
            await asyncio.to_thread(draft.preview)
        return draft

    async def create(
        self,
        settings: TournamentSettings,
        sources: Mapping[str, str] | None = None,
        or_continue: bool = False,
        also: Callable[[Database], None] = lambda db: None,
    ) -> int:
        """Make a tournament, and return its id. `sources` names its local entrants.

        `also` is a write to make in the same transaction.
        """
        rules = self._entry_rules(sources)
        old = tournaments.find(self._store.reader, settings.name, as_organiser=True)
        if old and or_continue:
            async with self._changing(old.id):
                await self._store.write(rules.carry_on, await self._load(old.id), settings)
            return old.id
        if len(unfinished(self._store.reader)) >= OPEN_LIMIT:
            why = f"{OPEN_LIMIT} tournaments are open, which is the limit; cancel one first"
            raise Refusal(Reason.LIMIT_REACHED, why)
        draft = await self.draft(settings)

        def store(db: Database) -> int:
            also(db)
            return rules.create(db, draft)

        id = await self._store.write(store)
        self._core.lobby.refresh(lambda version: name_key(version.bot) in rules.sources)
        async with self._changing(id):
            return id

    async def steer(self, id: int, order: Order, reason: str = "") -> None:
        audit_log.check_reason(reason)
        async with self._changing(id) as runner:
            summary = summary_of(self._store.reader, id)
            if not (state := summary.state.after(order, is_drawn=summary.started_at is not None)):
                raise wrong_state(summary, _REFUSED[order])
            if order is Order.RESUME and runner.obstacle:
                raise Refusal(Reason.WRONG_STATE, f"it cannot be resumed: {runner.obstacle}")
            draw = await runner.draw() if order is Order.START else None

            def change(db: Database) -> None:
                if draw:
                    entry_rules.store_draw(db, id, draw)
                else:
                    note = "" if order is Order.RESUME else " ".join(reason.split())
                    tournaments.set_state(db, id, state, note)
                audit_log.record(db, f"{order} tournament", summary.name, reason)

            await self._store.write(change)
            if state.ended:
                await runner.bookings.call_off(lambda booked: True)

    async def admit(self, id: int, bot: str, reason: str = "") -> None:
        async with self._changing(id):
            await self._store.write(self._entry_rules().admit, await self._load(id), bot, reason)

    async def sign_up(self, id: int, owner: Owner, bot: str) -> None:
        async with self._changing(id):
            await self._store.write(self._entry_rules().sign_up, await self._load(id), owner, bot)

    async def withdraw(
        self, id: int, bot: str, owner: Owner | None = None, reason: str = ""
    ) -> None:
        """Take an entrant out, for its `owner` or else for the organiser."""
        audit_log.check_reason(reason)  # before any match is called off
        async with self._changing(id) as runner:
            member = entry_rules.leaver(await self._load(id), bot, owner)
            await runner.bookings.call_off(lambda booked: member.bot in booked.fixture.bots)
            await self._store.write(entry_rules.withdraw, await self._load(id), bot, owner, reason)

    async def replay(
        self, id: int, choose: Callable[[Replays], None], reason: str, may_discard: bool
    ) -> Replays:
        """Have the fixtures that `choose` adds played again."""
        if not reason.strip():
            raise InputError("give the reason for the replay; it goes in the organiser's log")
        audit_log.check_reason(reason)
        async with self._changing(id) as runner:
            stored = await self._load(id)
            if stored.summary.state is TournamentState.CANCELLED:
                raise wrong_state(stored.summary, "so nothing more is played in it")
            choose(replays := Replays(stored, may_discard))
            await runner.bookings.call_off(lambda booked: booked.fixture.key in replays.discarded)
            await self._store.write(replays.store, reason)
            return replays

    @asynccontextmanager
    async def hosting(
        self, id: int, sources: Mapping[str, str] | None = None, matches_at_once: int = 0
    ) -> AsyncIterator[dict[str, str]]:
        """Let a tournament play while the caller runs its local entrants. Yields their tokens."""
        with self._using(id) as runner:
            tokens = await self._take_host(runner, self._entry_rules(sources), matches_at_once)
            try:
                yield tokens
            finally:
                runner.lose_host()

    def report_exit(self, id: int, bot: str, cause: str = "") -> None:
        """A local entrant's process has ended, so it is not waited for."""
        runner = self.runners.get(id)
        if runner and runner.hosted and (player := runner.attendance.players.get(bot)):
            self._core.lobby.exited(player, printable(cause, TEXT_LIMIT))

    async def _take_host(
        self, runner: TournamentRunner, rules: EntryRules, at_once: int
    ) -> dict[str, str]:
        id, tokens = runner.id, dict[str, str]()
        async with runner.lock:
            stored = await self._load(id)
            if runner.hosted:
                why = f"another command is running {quote(stored.summary.name)}; stop that first"
                raise Refusal(Reason.WRONG_STATE, why)
            if not stored.summary.state.ended:
                if pool := self._core.config.all_pools.get(stored.summary.pool):
                    pool_terms.check_unchanged(self._store.reader, pool.name, pool.terms)
                self._check_not_hosted_elsewhere(stored, rules)
                tokens = await self._store.write(rules.tokens, stored)
            self._core.lobby.refresh(lambda version: version.bot in tokens)
            await runner.sync()
            players = [runner.attendance.players.get(bot) for bot in tokens]
            for player in filter(None, players):
                self._core.lobby.exited(player)  # what an earlier host left online
                player.gone = False
            seconds = START_TIME + START_TIME_A_BOT * len(tokens)
            runner.attendance.expect(filter(None, players), seconds)
            runner.hosted, runner.window = True, min(at_once or WINDOW, WINDOW)
        return tokens

    def _check_not_hosted_elsewhere(self, stored: Stored, rules: EntryRules) -> None:
        wanted = {member.version.bot_id for member in rules.to_start(stored.members.values())}
        for other in self.runners.values():
            for bot, player in other.attendance.players.items():
                if other.hosted and player.version.bot_id in wanted:
                    why = f"{quote(bot)} is being run for {quote(other.summary.name)}"
                    raise Refusal(Reason.WRONG_STATE, f"{why}; wait until that has ended")

    @asynccontextmanager
    async def _changing(self, id: int) -> AsyncIterator[TournamentRunner]:
        """Hold the tournament's lock, and then put what the block has stored in force."""
        with self._using(id) as runner:
            async with runner.lock:
                yield runner
                await runner.sync()

    @contextmanager
    def _using(self, id: int) -> Iterator[TournamentRunner]:
        if id not in self.runners:
            summary = summary_of(self._store.reader, id)
            self.runners[id] = TournamentRunner(summary, self._core, self._scheduler)
            self._core.tasks.start(self._run(self.runners[id]))
        runner = self.runners[id]
        runner.users += 1
        try:
            yield runner
        finally:
            runner.users -= 1

    async def _run(self, runner: TournamentRunner) -> None:
        await runner.run()
        del self.runners[runner.id]

    async def _load(self, id: int) -> Stored:
        return await self._store.read(tournaments.load, id)

    def _entry_rules(self, sources: Mapping[str, str] | None = None) -> EntryRules:
        by_key = {name_key(bot): source for bot, source in (sources or {}).items()}
        return EntryRules(self._core.config, self._core.rater, by_key)
