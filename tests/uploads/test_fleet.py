"""The arena's side of runners, on simulated time."""

import asyncio
import gc
import inspect
from contextlib import aclosing
from functools import wraps

import pytest

from arena.queries.reader import identify
from arena.queries.uploads import report
from arena.referee.causes import RUNNER_FAILED
from arena.server.rpc.services.tournaments import TournamentService
from arena.server.tournaments.runner import VOID_LIMIT
from arena.storage.accounts import registry
from arena.storage.tournaments import unfinished
from arena.v1.tournaments_pb2 import WatchTournamentRequest
from arena.v1.uploads_pb2 import UPLOAD_STATE_FAILED, UPLOAD_STATE_UNTRIED
from benchmarks.served import every_match
from tests.simulation.programs import Deed
from tests.simulation.runners import Runner, Uploaded
from tests.simulation.virtual import simulate
from tests.simulation.world import POOL, opened


class Stage:
    def __init__(self, world):
        self.world, self.runner = world, Runner(world, jobs=1)
        self.db = world.arena.store.reader

    async def enter(self, *names):
        self.runner.start()
        programs = [await self.world.submit(name, kind=Uploaded) for name in names]
        await until(lambda: all(self.version(each).passed_trial for each in programs))
        return programs

    async def cup(self, *names):
        await self.world.call("SetLadder", paused=True)
        await until(lambda: not self.world.arena.open_matches.by_id)
        await self.world.tournament("cup", format="round-robin", entrants=names, absent_wait=4)

    async def in_a_deal(self):
        tables = self.world.arena.open_matches.by_id.values()
        await until(lambda: any(table.match.deal and not table.match.result for table in tables))

    async def cup_matches(self):
        await until(lambda: not unfinished(self.db))
        return [match for match in every_match(self.db) if match.tournament]

    def version(self, program):
        return registry.get_version(self.db, program.version_id)


async def until(condition):
    async with asyncio.timeout(1_500):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.25)


def simulated(seats=2):
    """Hands the test a `Stage` before its own arguments."""
    pool = {"game": "handmaiden", "seats": seats, "deals": 2, "move_time": 1, "bank": 1}
    settings = {"pools": {POOL: pool | {"options": {"move_limit": 5}}}}

    def decorate(test):
        @wraps(test)
        def run(**arguments):
            async def main(rng):
                async with opened(rng, settings) as world:
                    await (stage := Stage(world)).runner.enrol()
                    await test(stage, **arguments)
                    stage.runner.kill()

            simulate(1, main)

        signature = inspect.signature(test)
        run.__signature__ = signature.replace(parameters=[*signature.parameters.values()][1:])
        del run.__wrapped__
        return run

    return decorate


@pytest.mark.parametrize("trouble", ["killed", "revoked", "stalled", "faulty"])
@simulated()
async def test_a_failed_runner_uses_up_neither_a_tournaments_voids_nor_its_wait(stage, trouble):
    await stage.enter("ada", "bob")
    await stage.cup("ada", "bob")
    for _ in range(VOID_LIMIT + 1):
        await stage.in_a_deal()
        stage.runner.kill() if trouble == "killed" else setattr(stage.runner, "trouble", trouble)
        if trouble == "revoked":
            await stage.world.call("RevokeStaff", name=stage.runner.name)
            await stage.runner.enrol()
        await asyncio.sleep(20)
        stage.runner.trouble = ""
        stage.runner.start()
    *void, played = await stage.cup_matches()
    assert {match.void_reason for match in void} == {RUNNER_FAILED}
    assert len(void) > VOID_LIMIT
    assert not played.void_reason
    assert [entrant.forfeits for entrant in played.entrants] == [0, 0]


async def stuck(stage, who=""):
    """What a follower of the tournament is told."""
    caller = identify(stage.db, stage.world.tokens[who], "", False)
    asked = WatchTournamentRequest(tournament="cup")
    async with aclosing(
        TournamentService(stage.world.arena).called_by(caller).watch_tournament(asked)
    ) as told:
        return dict((await anext(told)).progress.stuck)


@simulated()
async def test_the_staff_are_told_why_a_tournament_waits_for_an_upload(stage):
    await stage.enter("ada", "bob")
    stage.runner.kill()
    await stage.cup("ada", "bob")
    await asyncio.sleep(60)
    assert await stuck(stage) == dict.fromkeys(["ada", "bob"], "no runner is connected")
    stage.runner.problem = "Java is not installed."
    stage.runner.start()
    await asyncio.sleep(60)
    assert await stuck(stage) == dict.fromkeys(["ada", "bob"], "Java is not installed.")
    assert await stuck(stage, "ada") == {}
    stage.runner.problem = ""
    [match] = await stage.cup_matches()
    assert [entrant.forfeits for entrant in match.entrants] == [0, 0]


@pytest.mark.parametrize("then", ["no runner", "a faulty runner"])
@simulated()
async def test_an_upload_whose_own_build_has_failed_is_absent_like_any_other(stage, then):
    stage.runner.problem = "Its build failed."
    stage.runner.start()
    broken = await stage.world.submit("broken", kind=Uploaded)
    await until(lambda: report(stage.db, stage.version(broken)).state == UPLOAD_STATE_FAILED)
    stage.runner.kill()
    await stage.world.stop()
    await stage.world.start()
    stage.db = stage.world.arena.store.reader
    if then == "a faulty runner":
        stage.runner.start()
        stage.runner.trouble = "faulty"
    (await stage.world.submit("bob")).connect()
    await stage.cup("broken", "bob")
    await stage.cup_matches()
    rows = (await stage.world.call("GetTournament", tournament="cup")).standings
    assert {row.bot: row.forfeits for row in rows} == {"bob": 0, "broken": 1}


@simulated()
async def test_a_move_is_charged_its_own_time_however_long_it_waits(stage):
    _, bob = await stage.enter("ada", "bob")
    await stage.cup("ada", "bob")
    stage.runner.trouble, bob.habit = "overloaded", Deed.STALL
    [match] = await stage.cup_matches()
    assert {entrant.bot: entrant.forfeits for entrant in match.entrants} == {"ada": 0, "bob": 2}
    assert {incident.kind for deal in match.deals for incident in deal.incidents} == {"timeout"}


@simulated()
async def test_a_trial_that_a_runner_breaks_off_has_not_failed(stage):
    stage.runner.start()
    ada = await stage.world.submit("ada", kind=Uploaded)
    await stage.in_a_deal()
    stage.runner.kill()
    await asyncio.sleep(30)
    assert report(stage.db, stage.version(ada)).state == UPLOAD_STATE_UNTRIED
    stage.runner.start()
    await until(lambda: stage.version(ada).passed_trial)


@simulated(seats=4)
async def test_one_job_seats_a_whole_table_and_every_upload_gets_its_turn(stage):
    await stage.world.call("SetLadder", paused=True)
    names = [f"bot{number}" for number in range(24)]
    await stage.enter(*names)
    await stage.world.call("SetLadder", paused=False)
    await asyncio.sleep(60)
    first = [match for match in every_match(stage.db) if match.rated][: len(names) // 2]
    assert {entrant.bot for match in first for entrant in match.entrants} == set(names)
    assert stage.runner.most_matches == 1


@simulated()
async def test_a_runner_drops_what_may_not_play_and_builds_what_comes_back(stage):
    [ada], call = await stage.enter("ada"), stage.world.call
    for away, back in (
        (
            lambda: call("UpdateBot", "ada", bot="ada", state="BOT_STATE_RETIRED"),
            lambda: call("UpdateBot", "ada", bot="ada", state="BOT_STATE_ACTIVE"),
        ),
        (lambda: call("SetBan", owner="ada", banned=True), lambda: call("SetBan", owner="ada")),
        (lambda: stage.enter("ada"), lambda: call("RollBack", "ada", bot="ada")),
    ):
        await away()
        await until(lambda: ada.version_id not in stage.runner.built)
        gc.collect()
        await back()
        await until(lambda: ada.present)
    await call("EraseOwner", owner="ada", reason="she asked")
    await until(lambda: not stage.runner.built)
