"""`search`: guesses the hidden cards many times over, and tries each move in every guess.

In a playout every seat sheds its cheapest card. The moves race: all are tried in the same guesses,
so that luck cancels, and one that falls clearly behind drops out and leaves its time to the rest.
An open game without cards is left to `tree`.
"""

import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import chain
from math import inf, sqrt
from weakref import WeakSet

from arena.sdk import Bot, MatchInfo, MatchResult, State, Turn, points
from sample_bots.tree import LONGEST_PLAYOUT, Spend, Tree

# A lead in total points is measured in √guesses, since that is how luck grows.
HEAD_START = 1.2  # for the cheapest card, which a hurried search should seldom overrule
CLEAR_LEAD = 2.5
FEWEST_GUESSES = 10
PLAYOUT = 100  # the effort of one, in a card game
SHORTEST_SEARCH = 0.005  # seconds; late in a long deal, the first guess alone can take as long

Cost = Callable[[str], float]

playing = WeakSet[Bot]()  # one bot for each open match in this process


class Search(Bot):
    """With an `effort`, it weighs so many moves a turn and reads no clock, so a seed repeats it."""

    def __init__(
        self, seconds: float = 0.1, clock: Callable[[], float] = time.perf_counter, effort: int = 0
    ):
        self.seconds, self.clock, self.effort = seconds, clock, effort

    def on_match_start(self, match: MatchInfo) -> None:
        playing.add(self)

    def on_match_end(self, result: MatchResult) -> None:
        playing.discard(self)

    def move(self, turn: Turn) -> str:
        # Open matches queue for one thread while their clocks run, so they share half of the
        # allowance. The other half is left for the network and a busy machine.
        share = min(turn.match.move_time, turn.time_left) / 2 / max(len(playing), 1)
        deadline = self.clock() + min(self.seconds, share)
        spend = allowance(self.effort) if self.effort else lambda _: self.clock() < deadline
        if turn.match.setup.game.edition:
            return by_tree(turn, spend)
        best = cheapest = min(turn.playable, key=turn.cost, default=turn.legal[0])
        if len(turn.legal) == 1 or (share < SHORTEST_SEARCH and not self.effort):
            return cheapest
        totals = dict.fromkeys(turn.legal, 0.0)
        costs: list[Cost] = []
        for guesses, guess in enumerate(turn.samples(), 1):
            costs = costs or [cost_to(seat, guess, turn) for seat in range(len(turn.players))]
            for move in totals:
                if not spend(PLAYOUT):
                    return best
                totals[move] += play_out(guess.copy(), move, costs)[turn.seat]
            scores = {m: totals[m] / sqrt(guesses) + HEAD_START * (m == cheapest) for m in totals}
            best = max(scores, key=scores.__getitem__)
            if guesses >= FEWEST_GUESSES:
                totals = {m: totals[m] for m in totals if scores[best] - scores[m] < CLEAR_LEAD}
            if len(totals) == 1:
                break
        return best


def allowance(left: int) -> Spend:
    def spend(effort: int) -> bool:
        nonlocal left
        left -= effort
        return left >= 0

    return spend


def by_tree(turn: Turn, spend: Spend) -> str:
    if len(turn.legal) == 1:
        return turn.legal[0]
    rng = random.Random(random.getrandbits(64))
    samples = turn.samples(rng)
    if first := next(samples, None):
        return Tree(turn.match.setup, rng, spend).best(turn.seat, chain([first], samples))
    say_it_is_blind(turn.game)
    return rng.choice(turn.legal)


@cache
def say_it_is_blind(game: str) -> None:
    why = "the game has secrets, or its rules are not here (give them with --game FILE.py)"
    print(f"search plays {game!r} at random, since {why}", file=sys.stderr)


def cost_to(seat: int, state: State, turn: Turn) -> Cost:
    """`turn.cost` for any seat, as a fast look-up in which other moves cost more than any card."""
    setup, view = turn.match.setup, state.view(seat)
    cards = {card: setup.game.cost(card, view) for card in setup.game.pack(setup.options)}
    return defaultdict[str, float](lambda: inf, cards).__getitem__


def play_out(state: State, move: str, costs: list[Cost]) -> tuple[float, ...]:
    """Each seat's points after `move`, if from then on all shed their cheapest card."""
    state.play(move)
    for _ in range(LONGEST_PLAYOUT):
        if (seat := state.to_move) is None:
            break
        legal = state.legal
        state.apply(seat, legal[0] if len(legal) == 1 else min(legal, key=costs[seat]))
    return state.final_points() if state.places else points([1] * len(costs))
