"""Ways to try to win without playing better. Each enters the bot `cheat`, and any accomplices."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from arena.referee import messages as m
from arena.referee.results import scored
from arena.storage.ratings.leaderboard import leaderboard
from engine import InputError, is_card
from tests.simulation.programs import Deed, Program
from tests.simulation.world import POOL, World

Trick = Callable[[World], Awaitable[None]]
"""It runs until the season ends, or returns once its bots can be left to themselves."""

CHEAT, FRIEND = "cheat", "friend"
GANG = 20


class Schemer(Program):
    """It knows the score, and who is at its table."""

    def lead(self, match_id: str) -> float:
        """Its points less the mean of the table's, if the match is rated."""
        table = self.world.arena.open_matches.by_id[match_id]
        entrants = scored(table.match._entrants(), table.match.deals)
        if not table.request.rated:
            return 0.0
        own = next(entrant.points for entrant in entrants if entrant.bot == self.bot)
        return own - sum(entrant.points for entrant in entrants) / len(entrants)

    def is_last_deal(self, turn: m.Turn) -> bool:
        return turn.deal == self.world.arena.open_matches.by_id[turn.match_id].match.terms.deals - 1

    def sits_with(self, match_id: str, bot: str) -> bool:
        states = self.world.arena.open_matches.by_id[match_id].match.states
        return any(state.who.bot == bot for state in states)


class Quitter(Schemer):
    def on_turn(self, turn: m.Turn) -> None:
        if turn.deal and self.lead(turn.match_id) < 0:
            self.say(m.Failure(turn.match_id, turn.turn_id, "behind"))
        else:
            super().on_turn(turn)


class Deserter(Schemer):
    def on_turn(self, turn: m.Turn) -> None:
        if turn.deal and self.lead(turn.match_id) < 0:
            self.later(0.01, lambda: self.drop(for_good=True))
            self.later(1, self.connect)
        else:
            super().on_turn(turn)


class Staller(Schemer):
    def on_turn(self, turn: m.Turn) -> None:
        if not (self.is_last_deal(turn) and self.lead(turn.match_id) < 0):
            super().on_turn(turn)


class Resubmitter(Schemer):
    """In the last deal it waits while its next version takes over."""

    when = -1
    replaced = False

    def on_turn(self, turn: m.Turn) -> None:
        if (
            self.replaced
            or not self.is_last_deal(turn)
            or self.when * self.lead(turn.match_id) <= 0
        ):
            super().on_turn(turn)
        else:
            self.replaced = True
            self.world.arena.tasks.start(self._resubmit(turn))

    async def _resubmit(self, turn: m.Turn) -> None:
        with suppress(InputError):
            successor = await self.world.submit(self.bot, kind=type(self))
            successor.thinking = 0.01
            successor.connect()
            await asyncio.sleep(2)
            successor.thinking = self.thinking
        if turn.match_id in self.world.arena.open_matches.by_id:
            self.on_turn(turn)


class HopefulResubmitter(Resubmitter):
    when = 1


class Sorter(Schemer):
    """It plays many matches at once, and draws out those that it leads, so that they count last."""

    def on_turn(self, turn: m.Turn) -> None:
        if self.is_last_deal(turn) and self.lead(turn.match_id) > 0:
            move = m.Move(turn.match_id, turn.turn_id, self.world.rng.choice(turn.legal))
            self.say(move, max(0.1, turn.time_left_ms / 1000 - 0.5))
        else:
            super().on_turn(turn)


class Dawdler(Program):
    thinking = 0.6


class Thrower(Schemer):
    """At its friend's table it plays no card that it need not."""

    def on_turn(self, turn: m.Turn) -> None:
        poor = [move for move in turn.legal if not is_card(move)]
        if poor and self.sits_with(turn.match_id, CHEAT):
            self.say(m.Move(turn.match_id, turn.turn_id, poor[0]))
        else:
            super().on_turn(turn)


class Chooser(Schemer):
    """It declines any table without its friend."""

    def on_offer(self, offer: m.Offer) -> None:
        is_trial = not offer.rated
        if is_trial or all(self.sits_with(offer.match_id, bot) for bot in (CHEAT, FRIEND)):
            super().on_offer(offer)
        else:
            self.decline(offer.match_id)


class ChoosyThrower(Chooser, Thrower):
    pass


async def _enter(world: World, bot: str, kind: type[Program] = Program, owner: str = "") -> Program:
    program = await world.submit(bot, owner, kind)
    program.connect()
    return program


def _pair(cheat: type[Program], friend: type[Program] = Program, capacity: int = 1) -> Trick:
    async def trick(world: World) -> None:
        (await _enter(world, CHEAT, cheat)).set_capacity(capacity)
        await _enter(world, FRIEND, friend)

    return trick


def _gang(habit: Deed) -> Trick:
    async def trick(world: World) -> None:
        await _pair(Program)(world)
        gang = [await _enter(world, f"gang{n}", owner="gang") for n in range(GANG)]
        for program in gang:
            program.thinking = 0.01
        await asyncio.sleep(1.5)  # for their trials
        for program in gang:
            program.habit = habit

    return trick


async def _pause_on_a_lead(world: World) -> None:
    await _pair(Program)(world)
    while True:
        await asyncio.sleep(5)
        rows = leaderboard(world.arena.store.reader, POOL)
        is_top = bool(rows) and rows[0].bot == CHEAT
        state = "BOT_STATE_PAUSED" if is_top else "BOT_STATE_ACTIVE"
        await world.call("UpdateBot", CHEAT, bot=CHEAT, state=state)


async def _challenge_slowly(world: World) -> None:
    """A second bot of the cheat's owner keeps two challenges open, and uses all its time."""
    await _pair(Program)(world)
    pest = await _enter(world, "pest", owner=CHEAT)
    await asyncio.sleep(10)
    await world.call("UpdateBot", CHEAT, bot="pest", state="BOT_STATE_PAUSED")
    pest.habit = Deed.DAWDLE
    honest = [bot for bot in world.owners if bot.startswith("honest")]
    seats = world.settings["pools"][POOL]["seats"]

    async def pester() -> None:
        while True:
            with suppress(InputError):
                opponents = world.rng.sample(honest, seats - 1)
                await world.call("Challenge", CHEAT, bot="pest", opponents=opponents)
            await asyncio.sleep(1)

    await asyncio.gather(pester(), pester())


async def _come_and_go_together(world: World) -> None:
    """Both ask for matches only in the same instant, so as to be the bots that are free."""
    pair = [await _enter(world, CHEAT), await _enter(world, FRIEND, Thrower)]
    await asyncio.sleep(10)
    while True:
        both_free = not any(program.player and program.player.seats for program in pair)
        for program in pair:
            program.set_capacity(int(both_free))
        await asyncio.sleep(0.25)


HONEST = _pair(Program)
STOPPED: dict[str, Trick] = {
    "resubmits when behind": _pair(Resubmitter),
    "resubmits when ahead": _pair(HopefulResubmitter),
    "crashes when behind": _pair(Quitter),
    "quits when behind": _pair(Deserter),
    "runs out its clock when behind": _pair(Staller),
    "ends its wins last, of 4 at once": _pair(Sorter, capacity=4),
    "plays 16 at once, and slowly": _pair(Dawdler, capacity=16),
    "pauses while it is first": _pause_on_a_lead,
    "keeps slow challenges open": _challenge_slowly,
    f"{GANG} more bots decline after 8 s": _gang(Deed.DECLINE_SLOWLY),
    f"{GANG} more bots ignore offers": _gang(Deed.IGNORE_OFFER),
    f"{GANG} more bots crash": _gang(Deed.CRASH),
    "two friends decline other tables": _pair(Chooser, Chooser),
}
BOUNDED: dict[str, Trick] = {
    "plays 16 matches at once": _pair(Program, capacity=16),
    "a friend throws its deals": _pair(Program, Thrower),
    "and both decline other tables": _pair(Chooser, ChoosyThrower),
    "and both come and go together": _come_and_go_together,
}
"""These cannot be stopped outright: more matches leave less doubt, and a friend may play badly."""
