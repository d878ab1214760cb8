"""`search` against OpenSpiel's Python MCTS bot, with the same CPU time for each move.

`python -m benchmarks.tree_search` needs the `open-spiel` extra. Both play OpenSpiel's own game, and
each opening from both seats. Their bot has the settings of OpenSpiel's own example, solver and all.
"""

import argparse
import random
from collections import defaultdict
from statistics import fmean, stdev
from time import process_time
from typing import Any

import numpy as np
from open_spiel.python.algorithms.mcts import MCTSBot, RandomRolloutEvaluator

from arena import lab
from arena.sdk import Bot, Turn
from sample_bots.search import Search

GAMES = ("connect_four", "othello")
SPENT = defaultdict[str, float](float)
"""Each side's CPU seconds."""


class TimedMCTS(MCTSBot):  # type: ignore[misc]
    """It takes only a count of simulations. So it is stopped from within, before the next one."""

    def best(self, state: Any, seconds: float) -> int:
        self.deadline = process_time() + seconds
        try:
            return int(self.step(state))
        except TimeoutError:
            return int(self.root.best_child().action)

    def _apply_tree_policy(self, root: Any, state: Any) -> Any:
        self.root = root
        if root.children and process_time() >= self.deadline:
            raise TimeoutError
        return super()._apply_tree_policy(root, state)


class Theirs(Bot):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def move(self, turn: Turn) -> str:
        if len(turn.legal) == 1:
            return turn.legal[0]
        rules, chance = next(turn.samples()).rules, np.random.RandomState(random.getrandbits(32))
        bot = TimedMCTS(
            rules.game, 2, 10**9, RandomRolloutEvaluator(1, chance), random_state=chance
        )
        began = process_time()  # rebuilding the position is free for it, but not for `search`
        action = bot.best(rules.state, self.seconds)
        SPENT["theirs"] += process_time() - began
        return next(move for move in turn.legal if rules.actions[move] == action)


class Ours(Search):
    def move(self, turn: Turn) -> str:
        began = process_time()
        move = super().move(turn)
        SPENT["ours"] += process_time() - began
        return move


def measure(game: str, deals: int, seconds: float, seed: int) -> str:
    SPENT.clear()
    bots = [lambda: Ours(seconds, process_time), lambda: Theirs(seconds)]
    match = lab.play(bots, lab.terms(f"openspiel:{game}", deals=deals), seed=seed, strict=True)
    places = [
        (deal.places[deal.seats.index(0)], deal.places[deal.seats.index(1)]) for deal in match.deals
    ]
    won = [(1 + (ours < theirs) - (ours > theirs)) / 2 for ours, theirs in places]
    pairs = [fmean(won[first : first + 2]) for first in range(0, deals, 2)]
    margin = 1.645 * stdev(pairs) / len(pairs) ** 0.5
    return (
        f"{game}: search scores {fmean(pairs):.3f} ±{margin:.3f} (90%) in {deals} deals, with"
        f" {SPENT['ours']:.1f} s of CPU against {SPENT['theirs']:.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", choices=GAMES, help="default: each in turn")
    parser.add_argument("--deals", type=int, default=100, help="an even number")
    parser.add_argument("--seconds", type=float, default=0.02, help="for each move")
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    for game in [asked.game] if asked.game else GAMES:
        print(measure(game, asked.deals, asked.seconds, asked.seed), flush=True)


if __name__ == "__main__":
    main()
