"""The arena's side of runners, on simulated time."""

import asyncio
import gc
import inspect
from functools import wraps

import pytest

from arena.queries.uploads import UploadState, report
from arena.referee.causes import RUNNER_FAILED
from arena.server.tournaments.runner import VOID_LIMIT
from arena.storage.accounts import registry
from arena.storage.tournaments import unfinished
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
                    await test(stage := Stage(world), **arguments)
                    stage.runner.kill()

            simulate(1, main)

        signature = inspect.signature(test)
        run.__signature__ = signature.replace(parameters=[*signature.parameters.values()][1:])
        del run.__wrapped__
        return run

    return decorate


@pytest.mark.parametrize("trouble", ["killed", "stalled", "faulty"])
@simulated()
async def test_a_failed_runner_uses_up_neither_a_tournaments_voids_nor_its_wait(stage, trouble):
    await stage.enter("ada", "bob")
    await stage.cup("ada", "bob")
    for _ in range(VOID_LIMIT + 1):
        await stage.in_a_deal()
        stage.runner.kill() if trouble == "killed" else setattr(stage.runner, "trouble", trouble)
        await asyncio.sleep(20)
        stage.runner.trouble = ""
        stage.runner.start()
    *void, played = await stage.cup_matches()
    assert {match.void_reason for match in void} == {RUNNER_FAILED}
    assert len(void) > VOID_LIMIT
    assert not played.void_reason
    assert [entrant.forfeits for entrant in played.entrants] == [0, 0]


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
    assert report(stage.db, stage.version(ada)).state is UploadState.UNTRIED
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
