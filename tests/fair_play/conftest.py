import asyncio

import pytest

from arena.protocol.statuses import status_words
from arena.storage.accounts.registry import find_bot
from arena.storage.matches import incidents
from arena.storage.ratings.leaderboard import leaderboard
from benchmarks.served import every_match
from tests.simulation.programs import Program
from tests.simulation.virtual import simulate
from tests.simulation.world import POOL, opened


class Stage:
    """A simulated arena for one scripted story. Its time is simulated, so a sleep costs nothing."""

    def __init__(self, world):
        self.world, self.call = world, world.call

    @property
    def db(self):
        return self.world.arena.store.reader

    async def bot(self, name, kind=Program, owner="", habit=None):
        """A bot that is online and past its trial, and then takes up its habit."""
        program = await self.world.submit(name, owner, kind)
        program.connect()
        await self.until(lambda: program.player.version.passed_trial)
        program.habit = habit
        return program

    async def bots(self, *names):
        return [await self.bot(name) for name in names]

    async def until(self, condition, seconds=3600):
        async with asyncio.timeout(seconds):
            while not condition():  # noqa: ASYNC110
                await asyncio.sleep(0.05)

    async def restart(self, online=()):
        await self.world.stop(crash=True)
        await self.world.start()
        for program in online:
            program.connect()

    async def own(self, bot):
        listed = await self.call("ListBots", self.world.owners[bot])
        return next(own for own in listed.bots if own.name == bot)

    async def status(self, bot):
        return status_words((await self.own(bot)).status)

    async def cup(self, entrants, format="knockout", **settings):
        await self.world.tournament("cup", format=format, entrants=entrants, **settings)

    async def shown(self):
        return await self.call("GetTournament", tournament="cup", with_fixtures=True)

    async def ending(self):
        await self.until(lambda: not self.world.arena.tournaments.runners)
        return await self.shown()

    def row(self, bot):
        return next(row for row in leaderboard(self.db, POOL) if row.bot == bot)

    def rated(self, bot):
        played = every_match(self.db)
        return [m for m in played if m.rated and any(e.bot == bot for e in m.entrants)]

    def incidents(self, bot):
        return incidents.newest_first(self.db, find_bot(self.db, POOL, bot).bot_id, True, 1000)


@pytest.fixture
def play():
    """`@play(seats=2)` runs the story below it at once, on a `Stage`."""

    def play(ladder=True, **terms):
        pool = {"game": "handmaiden", "seats": 2, "deals": 4, "options": {"move_limit": 12}}

        def run(story):
            async def main(rng):
                async with opened(rng, {"pools": {POOL: pool | terms}}) as world:
                    await world.call("SetLadder", paused=not ladder)
                    await story(Stage(world))

            simulate(0, main)

        return run

    return play
