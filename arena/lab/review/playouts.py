"""What a move cost: guess the hidden cards many times, and play each guess to its end.

The better move is chosen on some guesses and measured on others. So the luck that made it look best
is not in its measure, and the interval is an ordinary one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, islice
from math import inf
from random import Random

from arena.lab.entries import LocalBot
from arena.lab.in_process import chance_restored, seed_chance
from arena.lab.review.follower import Follower
from arena.lab.review.positions import Position
from arena.lab.simulation import Score
from engine import BaseState, InputError

Z_99 = 2.576
_ROUNDS = 12
"""The choice may take this many rounds, which together are half as many guesses as the measure."""
_LEAST_COST = 0.05
"""A move is not measured if it surely gains less than this."""


def policy(follower: str | None) -> str:
    """How playouts are played, for people."""
    who = f"its own seat plays as {follower} does. Every other" if follower else "every"
    return (
        f"In a playout, {who} seat plays its cheapest card, as `low` does. With no card to play, it"
        " picks a move at random."
    )


@dataclass(frozen=True)
class Judgement:
    """The move that looked best, and the points by which it beats the one played."""

    better: str
    cost: float
    margin: float
    """Half the width of the cost's 99% interval."""


class Playouts:
    """Tries several moves in the same guesses, so that most of the luck cancels."""

    def __init__(self, position: Position, seed: str, follower: Follower | None = None) -> None:
        setup, view = position.setup, position.view
        self._position, self._follower = position, follower
        self._rng = Random(f"{seed}:{view!r}:{len(position.history)}")
        guesses = setup.game.samples(setup, view, position.history, self._rng)
        if (first := next(guesses, None)) is None:
            raise InputError(
                f"{setup.game.name} cannot be reviewed, since it cannot guess hidden cards;"
                " its plug-in needs Game.samples"
            )
        self._guesses = chain([first], guesses)
        self._costs = [self._costs_to(first, seat) for seat in range(setup.players)]

    def add(self, gains: dict[str, Score], guesses: int) -> None:
        """For each move in `gains`, count its points less those of the move played."""
        for guess in islice(self._guesses, guesses):
            base = self._play_out(guess.copy(), self._position.played)
            for move, gain in gains.items():
                gain.add(self._play_out(guess.copy(), move) - base)

    def _costs_to(self, state: BaseState, seat: int) -> Callable[[str], float]:
        setup, view = self._position.setup, state.view(seat)
        cards = {card: setup.game.cost(card, view) for card in setup.game.pack(setup.options)}
        return defaultdict[str, float](lambda: inf, cards).__getitem__

    def _play_out(self, state: BaseState, move: str) -> float:
        costs, apply, own = self._costs, state.apply, self._position.view.seat
        if follower := self._follower:
            follower.begin(state)
        state.play(move)
        while (seat := state.to_move) is not None:
            legal = state.legal
            if len(legal) == 1:
                apply(seat, legal[0])
            elif follower and seat == own:
                apply(seat, follower.move(state))
            else:
                move = min(legal, key=(cost := costs[seat]))
                apply(seat, self._rng.choice(legal) if cost(move) == inf else move)
        return state.final_points()[own]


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
        playouts = Playouts(position, seed, follower)
        others = [move for move in position.legal if move != position.played]
        if (better := _choose(playouts, others, samples)) is None:
            return None
        gain = Score()
        playouts.add({better: gain}, samples)
    return Judgement(better, gain.mean, Z_99 * gain.standard_error)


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
