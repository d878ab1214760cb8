"""Runners that speak the real protocol with no network or sandbox, and the uploads on them."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from arena.protocol import wire
from arena.protocol.codec import ViewCodec
from arena.protocol.errors import Refusal
from arena.referee import messages as m
from arena.server.matches.participants import Player
from arena.server.matches.scheduler import ASK_AGAIN
from arena.v1 import runner_pb2 as pb
from tests.simulation.programs import Deed, Program

if TYPE_CHECKING:
    from tests.simulation.world import World

OVERLOAD = 5.0
"""Seconds that an overloaded runner adds to each move, which is more than any clock has."""


class Uploaded(Program):
    """Whether it is online is not up to it, so it is never absent."""

    is_uploaded = True

    def __init__(self, world: "World", bot: str, version_id: int) -> None:
        super().__init__(world, bot, version_id)
        self.absences = [[0.0, 0.0]]
        self.runners: dict[str, Runner] = {}
        """By match."""
        self._spent: dict[str, float] = {}
        """By match: on all tries at its present move, which is what a real runner reports."""

    def notice(self, player: Player) -> None:
        self.player, self.capacity = player if player.transport else None, player.capacity
        for match_id in player.seats if player.version.owner.banned else ():
            self._did(match_id, Deed.CUT_OFF)

    def connect(self) -> None: ...
    def drop(self, for_good: bool = False, why: object = None) -> None: ...
    def set_capacity(self, capacity: int) -> None: ...

    def lose_arena(self) -> None:
        self.player = None

    def on_offer(self, offer: m.Offer) -> None:
        if self.habit in (Deed.IGNORE_OFFER, Deed.DECLINE, Deed.DECLINE_SLOWLY):
            self.habit = Deed.FAIL_TO_START  # a sandbox allows none of those
        super().on_offer(offer)

    def on_turn(self, turn: m.Turn) -> None:
        if not turn.refusal:
            self._spent[turn.match_id] = 0.0
        super().on_turn(turn)
        if self.habit is Deed.STALL:
            self.say(m.Failure(turn.match_id, turn.turn_id, ""), turn.time_left_ms / 1000 + 0.05)

    def say(self, message: m.FromBot, after: float | None = None) -> None:
        id, seconds = message.match_id, after or self.thinking
        self._spent[id] = self._spent.get(id, 0.0) + seconds
        self.runners[id].answer(self.version_id, message, seconds, self._spent[id])

    def note_failed_start(self) -> None:
        """The offer has waited in vain until the runner said so."""
        self.holdups[-1][1] = max(self.holdups[-1][1], self.world.now + ASK_AGAIN + 1)


class Runner:
    """It is its own stream."""

    def __init__(self, world: "World", jobs: int, name: str = "lab") -> None:
        self.world, self.jobs, self.name = world, jobs, name
        self.trouble = ""
        self.problem = ""
        """What it finds wrong with each upload that it builds."""
        self.most_matches = self.moves = 0
        self.built: set[int] = set()
        self._call: asyncio.Task[None] | None = None
        self._seats: dict[tuple[int, str], ViewCodec] = {}

    def start(self) -> None:
        if self._call and not self._call.done():
            return
        self.trouble, self._seats, self.built = "", {}, set()
        self._said: asyncio.Queue[bytes] = asyncio.Queue()
        self._say(pb.RunRequest(jobs=self.jobs))
        arena = self.world.arena
        if self._notice not in arena.lobby.on_change:
            arena.lobby.on_change.append(self._notice)
        self._call = asyncio.create_task(self._dial())

    async def enrol(self) -> None:
        """Get it a token, which it needs before it starts."""
        reply = await self.world.call("AddStaff", name=self.name, role="runner")
        self.world.tokens[self.name] = reply.token

    async def _dial(self) -> None:
        with suppress(Refusal):
            await self.world.serve("Run", self.name, self)

    def kill(self) -> None:
        if self._call:
            self._call.cancel()
        self._call = None

    async def read(self) -> bytes:
        said = self._said
        while self.trouble == "stalled":  # noqa: ASYNC110
            await asyncio.sleep(1)
        try:
            async with asyncio.timeout(2):
                news = pb.RunRequest.FromString(data := await said.get())
        except TimeoutError:
            return b""
        is_decline = any(message.HasField("decline") for message in news.messages)
        if is_decline and (program := self._program(news.version_id)):
            program.note_failed_start()
        return data

    async def write(self, data: bytes, /) -> None:
        said = pb.RunResponse.FromString(data)
        id, key = said.version_id, (said.version_id, said.match_id)
        if said.drop:
            self.built.discard(id)
        elif said.HasField("code"):
            while not self._program(id):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            self.built.add(id)
            news = pb.RunRequest(version_id=id, built=pb.Built(problem=self.problem))
            self._say(pb.RunRequest(version_id=id, fault="no") if self._is_faulty else news)
        for whole in said.messages if id else ():
            program = self._program(id)
            assert program
            if whole.HasField("offer"):
                assert id in self.built
                offer, self._seats[key] = wire.read_offer(whole.offer)
                self.most_matches = max(self.most_matches, len({of for _, of in self._seats}))
                program.runners[said.match_id] = self
                program.on_offer(offer)
            elif whole.HasField("match_end") and self._seats.pop(key, None):
                self._say(pb.RunRequest(version_id=id, match_id=said.match_id, log="printed"))
            elif whole.HasField("turn") and said.match_id in self.world.arena.open_matches.by_id:
                turn = wire.read_for_bot(whole.turn, self._seats[key])
                assert isinstance(turn, m.Turn)
                program.on_turn(turn)

    def answer(self, id: int, message: m.FromBot, seconds: float, spent: float) -> None:
        head = pb.RunRequest(version_id=id, match_id=message.match_id, seconds=spent)
        if self._is_faulty:
            head.fault = "the sandbox did not start"
        else:
            head.MergeFromString(b"".join(wire.pack_for_arena([message])))
            self.moves += 1
        wait = seconds + OVERLOAD * (self.trouble == "overloaded")
        self._say(head, wait)

    @property
    def _is_faulty(self) -> bool:
        return self.trouble == "faulty"

    def _say(self, request: pb.RunRequest, after: float = 0.01) -> None:
        """What is on its way when the stream ends is lost."""
        loop = asyncio.get_running_loop()
        loop.call_later(after, self._said.put_nowait, request.SerializeToString())

    def _program(self, id: int) -> Uploaded | None:
        programs = (each for each in self.world.programs.values() if isinstance(each, Uploaded))
        return next((each for each in programs if each.version_id == id), None)

    def _notice(self, player: Player) -> None:
        if program := self._program(player.version.id):
            program.notice(player)
