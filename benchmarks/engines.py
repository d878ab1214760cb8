"""Random play of each engine, beside OpenSpiel's Crazy Eights: `python -m benchmarks.engines`.

Needs `pip install open_spiel` for the comparison. All are driven by a like Python loop, in turns,
and timed in CPU seconds. Dealing is timed but only the players' decisions are counted.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from random import Random
from statistics import median
from typing import Any

from engine import Setup, find_game, game_names

PEER = "OpenSpiel's Crazy Eights"

Deal = Callable[[Random], int]
"""Plays one deal at random and returns the number of decisions."""


def our_deal(setup: Setup, rng: Random) -> int:
    """A seeded shuffle, then checked moves, as the referee makes them."""
    state, decisions = setup.start(rng.randbytes(32).hex()), 0
    while state.to_move is not None:
        state.play(rng.choice(state.legal))
        decisions += 1
    return decisions


def peer_deal(game: Any, rng: Random) -> int:
    """Its chance nodes deal and draw. A legal action is its quickest way through one."""
    state, decisions = game.new_initial_state(), 0
    while not state.is_terminal():
        decisions += not state.is_chance_node()
        state.apply_action(rng.choice(state.legal_actions()))
    return decisions


def rate(deal: Deal, rng: Random, seconds: float) -> float:
    """Decisions a CPU second, over whole deals."""
    start, decisions = time.process_time(), 0
    while True:
        decisions += sum(deal(rng) for _ in range(20))
        if (spent := time.process_time() - start) >= seconds:
            return decisions / spent


def contestants() -> dict[str, Deal]:
    """Every installed game, and the peer if it is installed."""
    games = map(find_game, game_names())
    deals: dict[str, Deal] = {game.title: partial(our_deal, game.setup()) for game in games}
    try:
        import pyspiel
    except ImportError:
        print("OpenSpiel is missing, so there is no ratio: pip install open_spiel", file=sys.stderr)
    else:
        deals[PEER] = partial(peer_deal, pyspiel.load_game("crazy_eights", {"players": 4}))
    return deals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each game in each round")
    args = parser.parse_args()
    if args.rounds < 1 or not 0 < args.seconds <= 600:
        parser.error("--rounds must be at least 1, and --seconds above 0 and at most 600")
    deals, rng = contestants(), Random(0)
    rates: dict[str, list[float]] = {name: [] for name in deals}
    for _ in range(args.rounds):
        for name, deal in deals.items():
            rates[name].append(rate(deal, rng, args.seconds))
    for name, own in rates.items():
        line = f"{name:26}{median(own):10,.0f} decisions a second"
        if PEER in rates and name != PEER:
            ratios = [ours / theirs for ours, theirs in zip(own, rates[PEER], strict=True)]
            line += f", {median(ratios):.2f}× (rounds: {min(ratios):.2f} to {max(ratios):.2f})"
        print(line)


if __name__ == "__main__":
    main()
