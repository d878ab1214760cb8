"""One run: entrants and the organiser act at random, and then all is left to come to rest."""

import asyncio
import logging
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from arena.server.tasks import Tasks, log
from arena.storage.tournaments import unfinished
from engine import InputError
from tests.simulation.audit import Broken, require
from tests.simulation.course import Course
from tests.simulation.invariants import Inspector
from tests.simulation.programs import HABITS, Deed, Program
from tests.simulation.runners import Runner, Uploaded
from tests.simulation.virtual import simulate
from tests.simulation.world import POOL, World, opened

STEPS = 50
_COURSE_ACTS = 0.3
"""The share of steps that begin with one."""
_STEPS_SHOWN = 12
_POLL_INTERVAL = 0.5
_TIME_TO_FINISH = 900.0
_FORMATS = ("round-robin", "swiss", "knockout", "double-elimination", "race")


def run_seed(seed: int) -> Counter[str]:
    """What happened, by kind. Raises `Broken`, with the seed and the last steps, on a failure."""
    story: list[str] = []
    errors = _Errors()
    for logger in (log, logging.getLogger("asyncio")):
        logger.addHandler(errors)
    kind = ChaosWithRunners if seed % 5 == 2 else Chaos
    try:
        return simulate(seed, lambda rng: _run(kind, rng, story, errors))
    except Exception as error:
        again = f"python -m tests.simulation --seed {seed}"
        steps = "\n  ".join(story[-_STEPS_SHOWN:])
        raise Broken(f"seed {seed}: {error}\nLast steps:\n  {steps}\nRepeat: {again}") from error
    finally:
        for logger in (log, logging.getLogger("asyncio")):
            logger.removeHandler(errors)


class _Errors(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.logged: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.logged.append(self.format(record))


async def _run(
    kind: type["Chaos"], rng: random.Random, story: list[str], errors: _Errors
) -> Counter[str]:
    async with opened(rng, _settings(rng)) as world:
        chaos = kind(world, story, errors.logged)
        await chaos.populate()
        for _ in range(STEPS):
            await chaos.step()
        await chaos.calm_down()
        return chaos.done + chaos.inspector.seen


def _settings(rng: random.Random) -> dict[str, Any]:
    pool = {"game": "handmaiden", "seats": rng.choice((2, 2, 3, 4)), "deals": rng.choice((1, 2, 4))}
    return {
        "pools": {POOL: pool | {"options": {"move_limit": 5}} | _clock(rng)},
        "ladder": {"settled_every": 20, "provisional_every": 12},
    }


def _clock(rng: random.Random) -> dict[str, float]:
    return {"move_time": rng.choice((1, 3)), "bank": 1, "reconnect_grace": rng.choice((0, 5, 30))}


class Chaos:
    """The `saints` are always online and prompt. The `rogues` do as they please."""

    def __init__(self, world: World, story: list[str], errors: list[str]) -> None:
        self.world, self.rng, self.story = world, world.rng, story
        seats = world.settings["pools"][POOL]["seats"]
        self.saints = [f"saint{n}" for n in range(seats)]
        self.rogues = [f"rogue{n}" for n in range(self.rng.randint(2, 4))]
        self.inspector = Inspector(world, self.saints, errors)
        self.done = Counter[str]()
        self._cups: list[str] = []
        self._calls = Tasks()
        self.course = Course(world, self.rogues, self._cups, self._say)
        self._acts: dict[Callable[[], Awaitable[object]], int] = {
            self.connect: 12, self.drop: 6, self.misbehave: 8, self.behave: 4, self.resize: 3,
            self.resubmit: 4, self.roll_back: 2, self.rotate: 1, self.set_state: 3,
            self.challenge: 3, self.hog: 1, self.sign_up: 2, self.create: 3, self.steer: 4,
            self.withdraw: 3, self.admit: 1, self.replay: 1, self.void: 1, self.ban: 1,
            self.close_season: 1, self.pause_ladder: 1, self.restart: 2,
        }  # fmt: skip

    async def populate(self) -> None:
        await self.course.open()
        for bot in self.saints + self.rogues:
            program = await self.submit(bot)
            program.capacity = self.rng.choice((1, 1, 2))
            program.connect()
        await self.watch(3)
        await self.create()

    async def step(self) -> None:
        if self.rng.random() < _COURSE_ACTS:
            await self._act(self.course.acts)
            self.course.check()
            self.inspector.check()
        await self._act(self._acts)
        await self.watch(self.rng.choice((0, 0.05, 0.3, 1, 2, 6)))

    async def _act(self, acts: Mapping[Callable[[], Awaitable[Any]], int]) -> None:
        [act] = self.rng.choices(list(acts), list(acts.values()))
        self.story.append(f"{self.world.now:.1f} s: {act.__name__}")
        with suppress(InputError):
            await act()
            self.done[act.__name__] += 1

    async def watch(self, seconds: float) -> None:
        until = self.world.now + seconds
        while True:
            await asyncio.sleep(min(_POLL_INTERVAL, until - self.world.now))
            for saint in self.saints:
                self.world.programs[saint, 1].connect()
            self.inspector.check()
            if self.world.now >= until - 1e-6:
                return

    async def calm_down(self) -> None:
        """Every tournament must end once nobody misbehaves, and then nothing may be left over."""
        world = self.world
        self.story.append(f"{world.now:.1f} s: calm down")
        if POOL not in world.settings["pools"]:
            await self.restart()
        await world.call("SetLadder", paused=True)
        for program in world.programs.values():
            program.habit = None
        for cup in self._cups:
            for order in ("RESUME", "START"):
                with suppress(InputError):
                    await world.call("SteerTournament", tournament=cup, steer=f"STEER_{order}")
            shown = await world.call("GetTournament", tournament=cup)
            if not (shown.tournament.HasField("started_at") or shown.tournament.ended_at):
                await world.call("SteerTournament", tournament=cup, steer="STEER_CANCEL")
        deadline = world.now + _TIME_TO_FINISH
        arena = world.arena
        # An upload's trial that is booked when the last runner leaves waits for another.
        playing = arena.open_matches.by_id, arena.scheduler._waits, self._calls
        while unfinished(arena.store.reader) or any(playing):
            if world.now > deadline:
                raise Broken("a tournament, match or challenge never ends")
            await self.watch(1)
        self.inspector.check()
        self.leave()
        await asyncio.sleep(7)
        await world.call("RebuildRatings", pool=POOL, wait=True)
        self.inspector.check()
        self.inspector.check_at_rest()

    def leave(self) -> None:
        for program in self.world.programs.values():
            program.drop(for_good=True)

    async def submit(self, bot: str) -> Program:
        return await self.world.submit(bot, self.course.member_for(bot))

    def _say(self, *words: object) -> None:
        self.story[-1:] = [" ".join(map(str, (*self.story[-1:], *words)))]

    def _pick(self, choices: list[str]) -> str:
        if not choices:
            raise InputError("there is none")
        self._say(choice := self.rng.choice(choices))
        return choice

    def _cup(self) -> str:
        """One of the last two, which are the likeliest to be open."""
        return self._pick(self._cups[-2:])

    def _program(self) -> Program:
        """One of a rogue's last few versions."""
        bot = self._pick(self.rogues)
        number, program = self.rng.choice(
            [(n, p) for (name, n), p in self.world.programs.items() if name == bot][-3:]
        )
        self._say(f"v{number}")
        return program

    async def _own(self, rpc: str, **fields: object) -> object:
        bot = self._pick(self.rogues)
        self._say(fields)
        with self.course.changing(bot):
            return await self.world.call(rpc, self.course.member_for(bot), bot=bot, **fields)

    async def connect(self) -> None:
        self._program().connect()

    async def drop(self) -> None:
        self._program().drop(for_good=self.rng.random() < 0.4)

    async def misbehave(self) -> None:
        program = self._program()
        program.habit = self.rng.choice(HABITS)
        self._say(program.habit)

    async def behave(self) -> None:
        self._program().habit = None

    async def resize(self) -> None:
        self._program().set_capacity(self.rng.choice((0, 1, 1, 3)))

    async def resubmit(self) -> None:
        with self.course.changing(bot := self._pick(self.rogues)):
            program = await self.submit(bot)
        program.habit = self.rng.choice((None, None, self.rng.choice(HABITS)))
        if self.rng.random() < 0.8:
            program.connect()

    async def roll_back(self) -> None:
        await self._own("RollBack")

    async def rotate(self) -> None:
        await self._own("RotateToken")

    async def set_state(self) -> None:
        state = self.rng.choice(("ACTIVE", "ACTIVE", "ACTIVE", "PAUSED", "PAUSED", "RETIRED"))
        await self._own("UpdateBot", state=f"BOT_STATE_{state}")

    async def challenge(self) -> None:
        everyone = self.saints + self.rogues
        opponents = self.rng.sample(everyone, self.rng.randrange(len(self.saints)))
        task = self._challenge(self._pick(self.rogues), opponents)
        if self.rng.random() < 0.2:
            asyncio.get_running_loop().call_later(self.rng.uniform(0, 3), task.cancel)

    async def hog(self) -> None:
        """Drag out one challenge, and meanwhile ask for another."""
        program = self._program()
        program.habit = Deed.DAWDLE
        for opponents in ([], self.saints[1:]):
            self._challenge(program.bot, opponents)

    def _challenge(self, bot: str, opponents: list[str]) -> asyncio.Task[None]:
        async def wait() -> None:
            with suppress(InputError), self.inspector.challenging([bot, *opponents]):
                member = self.course.member_for(bot)
                await self.world.call("Challenge", member, bot=bot, opponents=opponents)

        self._say(opponents)
        return self._calls.start(wait())

    async def sign_up(self) -> None:
        await self._own("SignUp", tournament=self._cup())

    async def create(self) -> None:
        rng, everyone = self.rng, self.saints + self.rogues
        settings: dict[str, object] = {
            "entrants": (entrants := rng.sample(everyone, rng.randint(2, min(5, len(everyone))))),
            "seeding": rng.choice(("lot", "rating", "listed")),
            "absent_wait": rng.choice((4, 12)),
            "rated": rng.random() < 0.5,
            "private": rng.random() < 0.2,
            "sign_up": rng.random() < 0.2,
        }
        if rng.random() < 0.35:
            groups, advance = rng.randint(1, len(entrants) // 2), rng.randint(1, 2)
            first = {"name": "First", "groups": groups, "advance": 2 if groups == 1 else advance}
            settings["stages"] = [first | self._format(), {"name": "Last"} | self._format()]
        else:
            settings |= self._format()
        if rng.random() < 0.2:
            settings["qualify"] = {"ladder": 2}
        if rng.random() < 0.2:
            settings["starts_at"] = datetime.fromtimestamp(time.time() + 5, UTC).isoformat()
        self._say(name := f"cup{len(self._cups)}", settings)
        with suppress(InputError):
            await self.world.tournament(name, **settings)
            self._cups.append(name)

    def _format(self) -> dict[str, object]:
        format = self.rng.choice(_FORMATS)
        short = {"swiss": {"rounds": 2}, "race": {"max_deals": 4, "deals": 1}}
        return {"format": format, **short.get(format, {})}

    async def steer(self) -> None:
        order = self._pick(["START", "START", "PAUSE", "RESUME", "RESUME", "RESUME", "CANCEL"])
        await self.world.call("SteerTournament", tournament=self._cup(), steer=f"STEER_{order}")

    async def withdraw(self) -> None:
        shown = await self.world.call("GetTournament", tournament=(cup := self._cup()))
        for _ in range(self.rng.randint(1, 2)):
            bot = self._pick([row.bot for row in shown.standings])
            await self.world.call("WithdrawEntrant", tournament=cup, bot=bot)
            await self.watch(0.1)

    async def admit(self) -> None:
        cup, bot = self._cup(), self._pick(self.saints + self.rogues)
        await self.world.call("AdmitEntrant", tournament=cup, bot=bot)

    async def replay(self) -> None:
        cup = self._cup()
        shown = await self.world.call("GetTournament", tournament=cup, with_fixtures=True)
        key = self._pick([fixture.key for fixture in shown.fixtures])
        await self.world.call("ReplayFixture", tournament=cup, fixture=key, reason="a protest")

    async def void(self) -> None:
        match_id = self._pick(list(self.world.announced)[-8:])
        await self.world.call("VoidMatch", match_id=match_id, reason="a protest")

    async def ban(self) -> None:
        owner = self.world.owners[self._pick(self.rogues)]
        await self.world.call("SetBan", owner=owner, banned=self.rng.random() < 0.6)

    async def close_season(self) -> None:
        await self.world.call("CloseSeason", pool=POOL, name=f"season {len(self.story)}")

    async def pause_ladder(self) -> None:
        await self.world.call("SetLadder", paused=not self.world.arena.ladder.paused)

    async def restart(self) -> None:
        """With a new clock and limits. Now and then the pool is renamed, until the next restart."""
        world, crash = self.world, self.rng.random() < 0.5
        online = [program for program in world.programs.values() if program.player]
        self._say("after a crash" * crash)
        await self._calls.cancel()
        await world.stop(crash)
        [(name, pool)] = world.settings["pools"].items()
        name = "renamed" if name == POOL and self.rng.random() < 0.15 else POOL
        world.settings["pools"] = {name: pool | _clock(self.rng)}
        world.settings["limits"] = {"matches": self.rng.choice((2, 2_000))}
        await world.start()
        self.course.check()
        for program in online:
            program.connect()


class ChaosWithRunners(Chaos):
    """Most of the rogues' versions are uploads. Two runners come, go, stall and fail."""

    def __init__(self, world: World, story: list[str], errors: list[str]) -> None:
        super().__init__(world, story, errors)
        self.runners = [Runner(world, 1, "lab"), Runner(world, self.rng.choice((1, 2)), "attic")]
        self._acts |= {self.start_runner: 10, self.kill_runner: 4, self.trouble_runner: 5}
        self._acts[self.revoke_runner] = 2

    async def populate(self) -> None:
        for runner in self.runners:
            await runner.enrol()
        self.runners[0].start()
        await super().populate()

    async def submit(self, bot: str) -> Program:
        is_upload = bot in self.rogues and self.rng.random() < 0.8
        return await self.world.submit(
            bot, self.course.member_for(bot), Uploaded if is_upload else Program
        )

    async def watch(self, seconds: float) -> None:
        await super().watch(seconds)
        for runner in self.runners:
            require(runner.most_matches <= runner.jobs, "a runner had more matches than jobs")
        self.done["runners' moves"] = sum(runner.moves for runner in self.runners)

    async def calm_down(self) -> None:
        if POOL not in self.world.settings["pools"]:
            await self.restart()
        self.leave_runners()
        self.runners[0].start()
        await super().calm_down()

    def leave(self) -> None:
        super().leave()
        self.leave_runners()

    def leave_runners(self) -> None:
        for runner in self.runners:
            runner.kill()

    async def restart(self) -> None:
        self.leave_runners()
        await super().restart()
        self.runners[0].start()

    async def start_runner(self) -> None:
        self.rng.choice(self.runners).start()

    async def kill_runner(self) -> None:
        self.rng.choice(self.runners).kill()

    async def revoke_runner(self) -> None:
        runner = self.rng.choice(self.runners)
        await self.world.call("RevokeStaff", name=runner.name)
        await asyncio.sleep(0.01)
        linked = [link.name for link in self.world.arena.fleet.links]
        require(runner.name not in linked, "a revoked runner keeps its link")
        await runner.enrol()

    async def trouble_runner(self) -> None:
        runner = self.rng.choice(self.runners)
        runner.trouble = self._pick(["stalled", "overloaded", "faulty", "", ""])
