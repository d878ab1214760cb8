"""A bot's process, as a `Line` with no network. It keeps a true account of what it does wrong."""

import asyncio
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING

from arena.processes.pulse import Pulse
from arena.protocol.errors import Reason, Refusal
from arena.protocol.wire import WireMessage
from arena.referee import messages as m
from arena.referee.causes import FAILED_TO_START
from arena.referee.match import READY_TIME
from arena.server.matches.participants import Player
from arena.server.matches.scheduler import ASK_AGAIN

if TYPE_CHECKING:
    from tests.simulation.world import World

SLOWLY = 8.0


class Deed(StrEnum):
    DECLINE = "decline"
    DECLINE_SLOWLY = "decline slowly"
    IGNORE_OFFER = "ignore the offer"
    FAIL_TO_START = "fail to start"
    STALL = "stall"
    CRASH = "crash"
    CHEAT = "make an illegal move"
    DAWDLE = "use most of its time"
    DROP = "lose its connection"
    CUT_OFF = "be cut off"


HABITS = [deed for deed in Deed if deed not in (Deed.DROP, Deed.CUT_OFF)]


class Program:
    """One version. With no `habit` it is prompt, and plays at random."""

    round_trip = 0.0
    relay: Pulse | None = None
    thinking = 0.1

    def __init__(self, world: "World", bot: str, version_id: int) -> None:
        self.world, self.bot, self.version_id = world, bot, version_id
        self.habit: Deed | None = None
        self.capacity = 1
        self.player: Player | None = None
        """Set while it is connected."""
        self.absences: list[list[float]] = [[world.now, float("inf")]]
        """The spans in which it was offline, or took no matches."""
        self.holdups: list[list[float]] = []
        """The spans in which an offer waited for it in vain, and until the next could be made."""
        self._connections = 0

    @property
    def present(self) -> bool:
        return self.player is not None and self.capacity > 0

    def connect(self) -> None:
        """The arena may refuse it."""
        lobby = self.world.arena.lobby
        player = lobby.player(self.version_id)
        has_pool = player.version.pool in self.world.arena.config.all_pools
        if self.player or lobby.objection(player) or not has_pool:
            return
        self.player = player
        self._connections += 1
        self._note_presence()
        lobby.connect(player, self, self.capacity)

    def drop(self, for_good: bool = False, why: Refusal | None = None) -> None:
        if player := self.player:
            for match_id in player.seats:
                self._did(match_id, Deed.CUT_OFF if why else Deed.DROP)
            self.lose_arena()
            self.world.arena.lobby.disconnect(player, self, for_good, why)

    def lose_arena(self) -> None:
        self.player = None
        self._note_presence()

    def set_capacity(self, capacity: int) -> None:
        self.capacity = capacity
        self._note_presence()
        if self.player:
            self.world.arena.lobby.set_capacity(self.player, capacity)

    def close(self, why: Refusal) -> None:
        self.drop(not why.retryable and why.reason is not Reason.BAD_TOKEN, why)

    def send(self, outgoing: WireMessage) -> None:
        if not (self.player and isinstance(outgoing, tuple)):
            return
        match message := outgoing[0]:
            case m.Turn():
                self.on_turn(message)
            case m.Offer():
                self.on_offer(message)
            case m.MatchEnd():
                self.world.announced[message.match_id] = message

    def on_offer(self, offer: m.Offer) -> None:
        self.world.offered_at.setdefault(offer.match_id, self.world.now)
        id, habit = offer.match_id, self.habit
        if habit is Deed.IGNORE_OFFER:
            self._hold_up(id, habit, READY_TIME)
        elif habit in (Deed.DECLINE, Deed.DECLINE_SLOWLY, Deed.FAIL_TO_START):
            self.decline(id, habit)
        else:
            self.say(m.Ready(id, self.world.rng.randbytes(32).hex()))

    def decline(self, match_id: str, how: Deed = Deed.DECLINE) -> None:
        seconds = SLOWLY if how is Deed.DECLINE_SLOWLY else self.thinking
        self._hold_up(match_id, how, seconds)
        reason = f"{FAILED_TO_START}: KeyError" if how is Deed.FAIL_TO_START else ""
        self.say(m.Decline(match_id, reason), seconds)

    def on_turn(self, turn: m.Turn) -> None:
        id, habit = turn.match_id, self.habit
        if habit in (Deed.STALL, Deed.CRASH, Deed.CHEAT):
            self._did(id, habit)
        if habit is Deed.CRASH:
            self.say(m.Failure(id, turn.turn_id, "KeyError"))
        elif habit is not Deed.STALL:
            move = "?" if habit is Deed.CHEAT else self.world.rng.choice(turn.legal)
            move_time = self.world.arena.open_matches.by_id[id].match.terms.move_time
            seconds = 0.7 * move_time if habit is Deed.DAWDLE else None
            self.say(m.Move(id, turn.turn_id, move), seconds)

    def say(self, message: m.FromBot, after: float | None = None) -> None:
        """What is on its way when the connection ends is lost."""
        connection = self._connections

        def arrive() -> None:
            if self.player and connection == self._connections:
                open_matches = self.world.arena.open_matches
                open_matches.hear(self.player, message, open_matches.now())

        self.later(after or self.thinking * (0.5 + self.world.rng.random()), arrive)

    def later(self, seconds: float, act: Callable[[], object]) -> None:
        asyncio.get_running_loop().call_later(seconds, act)

    def kept_waiting(self, since: float, until: float) -> float:
        """The most seconds for which it can have kept tables waiting."""
        spans = self.absences + self.holdups
        return sum(max(0.0, min(end, until) - max(start, since)) for start, end in spans)

    def _hold_up(self, match_id: str, deed: Deed, seconds: float) -> None:
        self._did(match_id, deed)
        self.holdups.append([self.world.now, self.world.now + seconds + ASK_AGAIN + 1])

    def _did(self, match_id: str, deed: Deed) -> None:
        self.world.deeds[match_id, self.bot].append((deed, self.world.now))

    def _note_presence(self) -> None:
        last, now = self.absences[-1], self.world.now
        if self.present:
            last[1] = min(last[1], now)
        elif last[1] <= now:
            self.absences.append([now, float("inf")])
