"""The matches that one tournament has asked the scheduler for."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from sqlite_utils import Database

from arena.competition.formats.plan import Format
from arena.competition.formats.tournament import Fixture, Result
from arena.referee.causes import absent
from arena.referee.results import MatchRecord
from arena.server.core import Core
from arena.server.matches.absence import AbsenceTimeout
from arena.server.matches.participants import MatchRequest, OpenMatch
from arena.server.matches.scheduler import ASK_AGAIN, NotSeated, Scheduler
from arena.server.tournaments.attendance import Attendance
from arena.storage import tournaments
from arena.storage.matches.match_log import Purpose
from arena.storage.tournaments import TournamentSummary
from engine.text import quote


@dataclass(eq=False)
class Booked:
    fixture: Fixture
    task: asyncio.Task[None] | None = None
    table: OpenMatch | None = None
    """Its latest offer."""
    counted: bool = False
    void_reason: str | None = None

    @property
    def under_way(self) -> bool:
        return self.table is not None and not self.table.record.done()

    @property
    def offer_failures(self) -> list[str]:
        """The bots that failed its latest offer."""
        failed = self.table.offer_failures() if self.table else ()
        return [participant.contestant.bot for participant in failed]


class Bookings:
    """Plays each fixture that it is given, and tells `on_end` when it is done with it."""

    def __init__(self, core: Core, scheduler: Scheduler, on_end: Callable[[Booked], None]) -> None:
        self.open: dict[str, Booked] = {}
        self._core, self._scheduler, self._on_end = core, scheduler, on_end

    def book(self, summary: TournamentSummary, fixture: Fixture, attendance: Attendance) -> None:
        request = _request(summary, fixture, attendance)
        self.open[fixture.key] = booked = Booked(fixture)
        play = self._play(summary.id, booked, request, attendance.timeout)
        booked.task = self._core.tasks.start(play)
        booked.task.add_done_callback(lambda _: self._end(booked))

    def stop(self, unwanted: Callable[[Booked], bool]) -> list[Booked]:
        """Void some bookings. A match that is already over is still stored, and counts."""
        stopped = [booked for booked in self.open.values() if unwanted(booked)]
        for booked in stopped:
            assert booked.task
            if not booked.task.cancelling():
                booked.task.cancel()
        return stopped

    async def call_off(self, unwanted: Callable[[Booked], bool]) -> None:
        """`stop` them, and wait until none of them can store a result any more."""
        if tasks := [booked.task for booked in self.stop(unwanted) if booked.task]:
            await asyncio.wait(tasks)

    def match_ids(self) -> Iterable[str]:
        return [b.table.match.id for b in self.open.values() if b.table and b.under_way]

    async def _play(
        self, id: int, booked: Booked, request: MatchRequest, timeout: AbsenceTimeout
    ) -> None:
        fixture = booked.fixture

        def offered(table: OpenMatch) -> None:
            booked.table = table

        try:
            record = await self._scheduler.play(request, timeout, forfeit=True, on_offer=offered)
        except NotSeated as error:
            causes = {each.contestant.bot: absent(why) for each, why in error.absent.items()}
            opponents = (fixture.bots[i] for i in request.yardsticks)
            if missing := [bot for bot in opponents if bot in causes]:
                booked.void_reason = f"the opponent {quote(missing[0])} did not come"
            else:
                result = Result.unplayed(fixture, causes)
                await self._core.store.write(tournaments.count_result, id, fixture, result)
                booked.counted = True
        except asyncio.CancelledError:
            if booked.table:
                await booked.table.result()
            raise
        else:
            booked.counted, booked.void_reason = not record.void_reason, record.void_reason
        if booked.void_reason:
            await asyncio.sleep(ASK_AGAIN)

    def _end(self, booked: Booked) -> None:
        del self.open[booked.fixture.key]
        self._on_end(booked)


def _request(summary: TournamentSummary, fixture: Fixture, attendance: Attendance) -> MatchRequest:
    def count(db: Database, record: MatchRecord, seq: int) -> None:
        tournaments.count_result(db, summary.id, fixture, Result.of(fixture, record), seq)

    terms = summary.terms_of(fixture.stage)
    seats = len(fixture.bots) + fixture.stand_ins
    stage = summary.settings.stages[fixture.stage - 1] if fixture.stage else summary
    has_opponents = stage.format is Format.GAUNTLET and not fixture.decider
    return MatchRequest(
        summary.pool,
        replace(terms, setup=terms.setup.varied(seats, {}), deals=fixture.deals),
        (*map(attendance.participant, fixture.bots), *[None] * fixture.stand_ins),
        Purpose.TOURNAMENT,
        rated=summary.settings.rated,
        owners=[owner for bot in fixture.bots if (owner := attendance.owners[bot])],
        tournament=summary.name,
        private=summary.settings.private,
        also_store=count,
        yardsticks=range(1, len(fixture.bots)) if has_opponents else (),
    )
