"""Teams, assistants and deadlines: what is done to them, and the truth about who may do what."""

import random
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations, count
from math import inf
from typing import Any

from arena.protocol.errors import Reason, Refusal
from arena.queries.reader import identify
from arena.storage.accounts import registry
from arena.storage.accounts.registry import BotState
from engine import InputError
from tests.simulation.audit import Broken, require
from tests.simulation.world import POOL, World

_TEAMS = "red", "blue"
_STAFFS_TABLES = "acts", "deadlines", "owners", "staff", "seasons"


class Course:
    """The rogues belong to a class of five, who are in two teams or alone."""

    def __init__(
        self, world: World, rogues: Sequence[str], cups: Sequence[str], say: Callable[..., None]
    ) -> None:
        self._world, self._rogues, self._cups, self._say = world, rogues, cups, say
        self._rng = random.Random(world.rng.random())
        self._owners: dict[str, str] = {}
        """By person."""
        self._assistants: list[str] = []
        self._names = (f"assistant{number}" for number in count())
        self._dead: list[str] = []
        self._deadline = inf
        self._extensions: dict[str, float] = {}
        self.acts: dict[Callable[[], Awaitable[None]], int] = {
            self.reset: 3, self.rotate_own: 1, self.move: 3, self.remove: 1, self.hire: 1,
            self.revoke: 1, self.use_dead_token: 2, self.set_deadline: 2, self.extend: 4,
            self.overreach: 3, self.replay_missed: 2,
        }  # fmt: skip

    async def open(self) -> None:
        people = [f"person{number}" for number in range(5)]
        places = {person: self._rng.choice((*_TEAMS, person, person)) for person in people}
        for each in (await self._import(places)).enrolments:
            self._world.tokens[each.person.owner] = each.token
        for bot in self._rogues:
            self._world.owners[bot] = self._owners[self._rng.choice(people)]
        self._note_mates()
        await self.hire()

    def member_for(self, bot: str) -> str:
        """A saint's owner is not in the class."""
        owner = self._world.owners.get(bot, bot)
        return self._rng.choice(self._members(owner) or [owner])

    @contextmanager
    def changing(self, bot: str) -> Iterator[None]:
        """Round a member's call: it adds or brings back nothing late, and is not late early."""
        extension = self._extensions.get(self._world.owners[bot], -inf)
        due, began, (chosen, was_retired) = (
            max(self._deadline, extension),
            time.time(),
            self._of(bot),
        )
        try:
            yield
        except Refusal as refusal:
            require("deadline" not in str(refusal) or time.time() > due, f"{bot} was not late")
            require(refusal.reason is not Reason.BAD_TOKEN, f"a member of {bot} was shut out")
            require(self._of(bot) == (chosen, was_retired), f"a refused call changed {bot}")
            raise
        now, is_retired = self._of(bot)
        is_kept = now == chosen and is_retired >= was_retired
        require(is_kept or began <= due, f"{bot} changed its version after its deadline")

    def check(self) -> None:
        db = self._world.arena.store.reader

        def holder(token: str) -> str | Reason:
            try:
                caller = identify(db, token, "", False)
            except Refusal as refusal:
                return refusal.reason
            return caller.owner.name if caller.owner else caller.name

        require(all(holder(t) is Reason.BAD_TOKEN for t in self._dead), "a dead token works")
        for name in (*self._owners, *self._assistants):
            found, right = holder(self._world.tokens[name]), self._owners.get(name, name)
            require(found in (right, Reason.BANNED), f"the token of {name} gives {found}")

    async def reset(self) -> None:
        person = self._pick(self._owners)
        reply = await self._world.call("ResetToken", self._staff(), owner=f"{person}@example.org")
        self._replace(person, reply.token)

    async def rotate_own(self) -> None:
        person = self._pick(self._owners)
        self._replace(person, (await self._world.call("RotateToken", person)).token)

    async def move(self) -> None:
        """The last to leave an owner takes its bots and its extension along."""
        person = self._pick(self._owners)
        old, new = self._owners[person], self._pick([*_TEAMS, person])
        await self._import({person: new})
        if not self._members(old):
            owners = self._world.owners
            owners |= {bot: new for bot in self._rogues if owners[bot] == old}
            both = (self._extensions.pop(owner, -inf) for owner in (old, new))
            self._extensions[new] = max(both)
            self._note_mates()

    async def remove(self) -> None:
        await self._world.call("RemoveMember", owner=(person := self._pick(self._owners)))
        self._dead.append(self._world.tokens.pop(person))
        del self._owners[person]

    async def hire(self) -> None:
        reply = await self._world.call(
            "AddStaff", name=(name := next(self._names)), role="assistant"
        )
        self._world.tokens[name] = reply.token
        self._assistants.append(name)

    async def revoke(self) -> None:
        await self._world.call("RevokeStaff", name=(name := self._pick(self._assistants)))
        self._dead.append(self._world.tokens.pop(name))
        self._assistants.remove(name)

    async def use_dead_token(self) -> None:
        self._world.tokens["ghost"] = self._pick(self._dead)
        rpc, fields = self._rng.choice(
            [("Submit", {"pool": POOL, "bot": "ghost"}), ("ResetToken", {"owner": "saint0"})]
        )
        await self._is_refused(Reason.BAD_TOKEN, rpc, "ghost", fields)

    async def set_deadline(self) -> None:
        await self._world.call("SetDeadline", pool=POOL, time=(at := self._time(10)))
        self._deadline = at or inf

    async def extend(self) -> None:
        person, at = self.member_for(self._pick(self._rogues)), self._time(90)
        await self._world.call("SetDeadline", self._staff(), pool=POOL, owner=person, time=at)
        self._extensions[self._owners[person]] = at or -inf

    async def overreach(self) -> None:
        person, bot = self._rng.choice([*self._owners]), self._rng.choice(self._rogues)
        cup = {"tournament": self._cups[-1] if self._cups else ""}
        beyond: dict[str, dict[str, Any]] = {
            "SetDeadline": {"pool": POOL, "time": self._time(10)},
            "AddStaff": {"name": "friend", "role": "assistant"},
            "RevokeStaff": {"name": self._pick(self._assistants)},
            "SetBan": {"owner": person, "banned": True},
            "RemoveMember": {"owner": person},
            "EraseOwner": {"owner": person},
            "CloseSeason": {"pool": POOL},
            "UpdateBot": {"bot": bot, "state": "BOT_STATE_RETIRED"},
            "WithdrawEntrant": cup | {"bot": bot},
            "SteerTournament": cup | {"steer": "STEER_CANCEL"},
        }
        rpc = self._pick([*beyond, *["SetDeadline"] * 3])  # which the gate alone does not refuse
        await self._is_refused(Reason.NOT_ALLOWED, rpc, self._pick(self._assistants), beyond[rpc])

    async def replay_missed(self) -> None:
        who, bot, cup = self._staff(), self._pick(self._rogues), self._pick(["", *self._cups[-2:]])
        before = self._staffs_rows()
        reply = await self._world.call("ReplayMissed", who, bot=bot, tournament=cup, reason="ill")
        for each in reply.replays:
            require(not (who and each.discarded), f"{who} discarded {each.discarded}")
        if not any(each.fixtures for each in reply.replays):
            require(self._staffs_rows() == before, "a replay of nothing changed something")

    async def _is_refused(self, why: Reason, rpc: str, who: str, fields: dict[str, Any]) -> None:
        before = self._staffs_rows()
        try:
            await self._world.call(rpc, who, **fields)
        except Refusal as refusal:
            require(refusal.reason is why, f"{who} got past the gate of {rpc}: {refusal}")
        else:
            raise Broken(f"{who} got past the gate of {rpc}")
        require(self._staffs_rows() == before, f"{rpc} was refused, and changed something")

    async def _import(self, places: dict[str, str]) -> Any:
        people = [
            {"owner": person, "email": f"{person}@example.org", "team": owner * (owner != person)}
            for person, owner in places.items()
        ]
        reply = await self._world.call(
            "ImportRoster", people=people, has_teams=True, allow_moves=True
        )
        self._owners |= places
        return reply

    def _note_mates(self) -> None:
        world = self._world
        for pair in combinations(self._rogues, 2):
            if world.owners[pair[0]] == world.owners[pair[1]]:
                world.mates_since.setdefault(frozenset(pair), time.time())

    def _members(self, owner: str) -> list[str]:
        return [person for person, theirs in self._owners.items() if theirs == owner]

    def _of(self, bot: str) -> tuple[int, bool]:
        """The version that was last chosen, and whether the bot is retired."""
        db = self._world.arena.store.reader
        current = registry.find_bot(db, POOL, bot)
        assert current
        return registry.latest_version(db, current.bot_id).number, current.state is BotState.RETIRED

    def _staffs_rows(self) -> list[object]:
        """The tables that play does not change."""
        db = self._world.arena.store.reader
        return [db.execute(f"select * from {table}").fetchall() for table in _STAFFS_TABLES]

    def _replace(self, person: str, token: str) -> None:
        self._dead.append(self._world.tokens[person])
        self._world.tokens[person] = token

    def _staff(self) -> str:
        """An assistant, or with no name the organiser."""
        return self._pick([*self._assistants, *self._assistants, ""])

    def _time(self, within: float) -> float | None:
        """One that has just passed or soon will; or none, which lifts a deadline."""
        return time.time() + self._rng.uniform(-5, within) if self._rng.random() < 0.7 else None

    def _pick(self, choices: Sequence[str] | dict[str, Any]) -> str:
        if not choices:
            raise InputError("there is none")
        self._say(choice := self._rng.choice([*choices]))
        return choice
