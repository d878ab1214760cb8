"""What a move cost: guess the hidden cards many times, and play each guess to its end.

The better move is chosen on some guesses and measured on others. So the luck that made it look best
is not in its measure, and the interval is an ordinary one. In an open game a guess is the
position itself, and playouts are random.
"""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from itertools import chain, count, islice
from math import inf
from random import Random
from typing import Any, TypeVar

from arena.lab.entries import LocalBot
from arena.lab.in_process import InProcessSeat, chance_restored, seed_chance
from arena.lab.review.positions import Position
from arena.lab.simulation import Score
from arena.referee import messages as m
from arena.referee.terms import MAX_DEALS, Terms
from arena.settings.samples import luck_of
from engine import BaseState, InputError, Setup
from engine.cards import ZERO_SEED
from engine.text import quote
from sample_bots.tree import LONGEST_PLAYOUT, is_certain, level, winning_move

Answer = TypeVar("Answer")

_MATCH = "playouts"
_load = cache(LocalBot.load)
Z_99 = 2.576
_ROUNDS = 12
"""The choice may take this many rounds, which together are half as many guesses as the measure."""
_LEAST_COST = 0.05
"""A move is not measured if it surely gains less than this."""
_BIGGEST = 3_000
"""The `Luck.size` of a game beyond which random playouts take too long, and tell too little."""


class Follower:
    """To the bot, each playout is another deal of one match, with the position's history."""

    def __init__(self, bot: LocalBot, position: Position) -> None:
        self._position, self._terms = position, Terms(position.setup, MAX_DEALS)
        self._seats = tuple(range(position.setup.players))
        self._seat = InProcessSeat(bot, _load(bot), ZERO_SEED)
        self._deal = self._turn = self._told = self._logged = 0
        self._ask(m.Offer(_MATCH, self._terms, False, ZERO_SEED), m.Ready)
        names = tuple(f"Seat {seat}" for seat in self._seats)
        self._seat.hear(m.MatchStart(_MATCH, names, position.view.seat))

    def begin(self, guess: BaseState) -> None:
        self._deal, self._told, self._logged = self._deal + 1, 0, len(guess.log)
        self._seat.hear(m.DealStart(_MATCH, self._deal, self._seats))

    def move(self, state: BaseState) -> str:
        seat, first = self._position.view.seat, self._told
        events = [*self._position.history[first:], *state.events(seat, self._logged)]
        self._turn, self._told, self._logged = self._turn + 1, first + len(events), len(state.log)
        time_ms = round(1000 * self._terms.move_time)
        view = state.view(seat)
        turn = m.Turn(_MATCH, self._turn, self._deal, state.legal, view, events, first, time_ms)
        if (move := self._ask(turn, m.Move).move) not in state.legal:
            raise InputError(f"{quote(self._seat.name)} made an illegal move in a playout")
        return move

    def close(self) -> None:
        self._seat.hear(m.MatchEnd(_MATCH, "the playouts are over"))
        self._seat.close()

    def _ask(self, message: m.ToBot, wanted: type[Answer]) -> Answer:
        if isinstance(reply := self._seat.hear(message), wanted):
            return reply
        why = self._seat.conduct.traceback or "It gave no answer."
        raise InputError(f"{quote(self._seat.name)} failed in a playout.\n{why}")


def policy(setup: Setup, follower: str | None) -> str:
    """How playouts are played, for people."""
    if luck_of(setup).size > _BIGGEST:
        return (
            "This game is too big to play out, so a move is a mistake only if it misses a win in"
            " one, or allows one."
        )
    who = f"its own seat plays as {follower} does. Every other" if follower else "every"
    if setup.game.edition:
        return f"In a playout, a reply wins at once if it can. Then {who} seat moves at random."
    return (
        f"In a playout, {who} seat plays its cheapest card, as `low` does. With no card to play, it"
        " picks a move at random."
    )


@dataclass(frozen=True)
class Judgement:
    """The move that looked best, and the points by which it beats the one played."""

    better: str
    cost: float
    cost_low: float
    cost_high: float
    """With `cost_low`, a 99% interval."""
    remedy: str
    """How the better move differs, such as `a cheaper card`."""


class Playouts:
    """Tries several moves in the same guesses, so that most of the luck cancels."""

    def __init__(self, position: Position, seed: str, follower: Follower | None = None) -> None:
        setup, view = position.setup, position.view
        self._position, self._follower = position, follower
        self._rng = Random(f"{seed}:{view!r}:{len(position.history)}")
        guesses = setup.game.samples(setup, view, position.history, self._rng)
        if (first := next(guesses, None)) is None:
            why = "it cannot guess hidden cards; its plug-in needs Game.samples"
            if setup.game.edition:
                why = "it has secrets, which its rules cannot guess from what one seat has seen"
            raise InputError(f"{setup.game.name} cannot be reviewed, since {why}")
        self._first: Any = first
        self._guesses = chain([first], guesses)
        pack, views = setup.game.pack(setup.options), map(first.view, range(setup.players))
        self._costs = [{card: setup.game.cost(card, seen) for card in pack} for seen in views]

    def worth_trying(self) -> list[str]:
        return [move for move in self._position.legal if move != self._position.played]

    def remedy(self, better: str) -> str:
        at = self._position
        pack, cost = at.setup.game.pack(at.setup.options), at.setup.game.cost
        if better not in pack:
            return better.partition(":")[0]
        if at.played not in pack:
            return f"a card, not {at.played.partition(':')[0]}"
        step = cost(better, at.view) - cost(at.played, at.view)
        return "a cheaper card" if step < 0 else "a stronger card" if step else "another suit"

    def add(self, gains: dict[str, Score], guesses: int) -> None:
        """For each move in `gains`, count its points less those of the move played."""
        for guess in islice(self._guesses, guesses):
            base = self._play_out(guess.copy(), self._position.played)
            for move, gain in gains.items():
                gain.add(self._play_out(guess.copy(), move) - base)

    def _play_out(self, state: BaseState, move: str) -> float:
        if self._follower:
            self._follower.begin(state)
        state.play(move)
        return self._play_on(state)

    def _pick(self, seat: int, legal: list[str]) -> str:
        costs, cheapest, least = self._costs[seat], "", inf
        for move in legal:  # twice as quick as `min` with a key
            if (cost := costs.get(move, inf)) < least:
                cheapest, least = move, cost
        return cheapest or self._rng.choice(legal)

    def _play_on(self, state: BaseState) -> float:
        follower, apply, own = self._follower, state.apply, self._position.view.seat
        while (seat := state.to_move) is not None:
            legal = state.legal
            if len(legal) == 1:
                apply(seat, legal[0])
            elif follower and seat == own:
                apply(seat, follower.move(state))
            else:
                apply(seat, self._pick(seat, legal))
        return state.final_points()[own]


class OpenPlayouts(Playouts):
    """Random play would often miss a win in one, and so forgive the move that allowed it."""

    def __init__(self, position: Position, seed: str, follower: Follower | None = None) -> None:
        super().__init__(position, seed, follower)
        self._setup, self._is_big = position.setup, luck_of(position.setup).size > _BIGGEST
        self._win = winning_move(self._setup, self._first)
        self._replies: dict[object, str | None] = {}

    def worth_trying(self) -> list[str]:
        others = super().worth_trying()
        if self._win or not self._is_big:
            return [move for move in others if self._win in (None, move)]
        if not self._allows_a_win(self._position.played):
            return []
        return list(islice((move for move in others if not self._allows_a_win(move)), 1))

    def remedy(self, better: str) -> str:
        if self._win:
            return "a move that wins at once"
        if self._allows_a_win(self._position.played):
            return "a move that leaves no win in one"
        return "a move that pays later"

    def _allows_a_win(self, move: str) -> bool:
        state = self._first.copy()
        state.play(move)
        is_theirs = state.to_move != self._position.view.seat
        return is_theirs and is_certain(state.log[-1]) and bool(self._winning_reply(state))

    def _winning_reply(self, state: Any) -> str | None:
        if (latest := tuple(state.log[len(self._first.log) :])) not in self._replies:
            self._replies[latest] = winning_move(self._setup, state)
        return self._replies[latest]

    def _pick(self, seat: int, legal: list[str]) -> str:
        return self._rng.choice(legal)

    def _play_on(self, state: Any) -> float:
        if reply := self._winning_reply(state):
            state.play(reply)
        if self._follower and not self._is_big:
            return super()._play_on(state)
        if not (self._is_big or state.places):
            moves = count()
            state.skip_ahead(self._rng.random, lambda _: next(moves) < LONGEST_PLAYOUT)
        points = state.final_points() if state.places else level(self._setup)
        return float(points[self._position.view.seat])


def judge(
    position: Position, samples: int, seed: str, bot: LocalBot | None = None
) -> Judgement | None:
    """None if no other move looks better than the one played. `bot` plays on in that seat."""
    with ExitStack() as stack:
        follower = None
        if bot:
            stack.enter_context(chance_restored())
            seed_chance(seed)
            follower = stack.enter_context(closing(Follower(bot, position)))
        kind = OpenPlayouts if position.setup.game.edition else Playouts
        playouts = kind(position, seed, follower)
        if not (others := playouts.worth_trying()):
            return None
        if (better := _choose(playouts, others, samples)) is None:
            return None
        gain = Score()
        playouts.add({better: gain}, samples)
    cost, margin = gain.mean, Z_99 * gain.standard_error
    return Judgement(better, cost, cost - margin, cost + margin, playouts.remedy(better))


def _choose(playouts: Playouts, moves: Iterable[str], samples: int) -> str | None:
    """A race, in which a move drops out when it is clearly behind the leader or gains nothing."""
    gains = {move: Score() for move in moves}
    for round in range(_ROUNDS):
        playouts.add(gains, max(1, samples // (2 * _ROUNDS)))
        if round == 0:
            continue  # too few guesses to trust their spread
        bar = max(_LEAST_COST, *(gain.mean for gain in gains.values()))
        gains = {m: g for m, g in gains.items() if g.mean + 1.5 * g.standard_error >= bar}
        if all(gain.mean > 3 * gain.standard_error for gain in gains.values()) and len(gains) < 2:
            break
    best = max(gains, key=lambda move: gains[move].mean, default=None)
    return best if best and gains[best].mean >= _LEAST_COST else None
