"""How strong the sample bots are: `python -m benchmarks.strength search low low low`.

Plays in one process, with no referee. Prints each bot's points a deal, with a 95% interval.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from itertools import cycle, permutations
from statistics import fmean, stdev

from arena.sdk import Bot, MatchInfo, Turn
from engine import BaseState, Setup, find_game, game_names, points
from engine.registry import installed
from sample_bots.search import Search

SAMPLES = installed("card_arena.bots")


def match_info(setup: Setup, move_time: float = 1.0) -> MatchInfo:
    """An unrated match with the arena's usual clock."""
    return MatchInfo("benchmark", setup, deals=1, move_time=move_time, bank=10.0, rated=False)


def turns(match: MatchInfo, state: BaseState, deal: int = 0) -> Iterator[Turn]:
    """Each turn of a deal, as the SDK would build it. The caller plays a move after each."""
    players = tuple(f"seat {seat}" for seat in range(match.setup.players))
    histories = [tuple(state.events(seat)) for seat in range(len(players))]
    logged = [len(state.log)] * len(players)
    told = [0] * len(players)
    while (seat := state.to_move) is not None:
        history = histories[seat] = histories[seat] + tuple(state.events(seat, logged[seat]))
        events, logged[seat], told[seat] = history[told[seat] :], len(state.log), len(history)
        view, time_left = state.view(seat), match.move_time + match.bank
        yield Turn(match, deal, players, view, state.legal[:], events, history, time_left)


def play(
    setup: Setup, bots: Sequence[Bot], deals: int, label: str
) -> tuple[list[list[float]], list[list[float]]]:
    """For each bot, its points in each deal and its CPU seconds for each move.

    The bots take every seating in turn. Each deal has a seed of its own, made from `label`.
    """
    match = match_info(setup)
    scores: list[list[float]] = [[] for _ in bots]
    seconds: list[list[float]] = [[] for _ in bots]
    for deal, seating in zip(range(deals), cycle(permutations(range(len(bots))))):
        state = setup.start(sha256(f"{label}:{deal}".encode()).hexdigest())
        for turn in turns(match, state, deal):
            start = time.process_time()
            move = bots[seating[turn.seat]].move(turn)
            seconds[seating[turn.seat]].append(time.process_time() - start)
            assert isinstance(move, str), "this loop does not await"
            state.play(move)
        assert state.places is not None
        for bot, score in zip(seating, points(state.places), strict=True):
            scores[bot].append(score)
    return scores, seconds


def margin(scores: Sequence[float]) -> float:
    """Half the width of the 95% interval of the mean."""
    return 1.96 * stdev(scores) / float(len(scores) ** 0.5)


def sample_bot(name: str, think: float) -> Bot:
    """A new sample bot. `search` counts its own CPU time, so that other work cannot weaken it."""
    if name == "search":
        return Search(think, clock=time.process_time)
    make: Callable[[], Bot] = SAMPLES[name].load()
    return make()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bots", nargs="+", choices=sorted(SAMPLES), help="one a seat")
    parser.add_argument("--game", choices=game_names(), help="default: each in turn")
    parser.add_argument("--deals", type=int, default=240)
    parser.add_argument("--seed", default="figures", help="any text; it picks the deals")
    parser.add_argument("--think", type=float, default=0.1, help="seconds a move for search")
    args = parser.parse_args()
    if args.deals < 2:
        parser.error("--deals must be at least 2")
    games = [find_game(name) for name in ([args.game] if args.game else game_names())]
    for game in games:
        if len(args.bots) not in game.seats:
            print(f"{game.title} is not played by {len(args.bots)}")
            continue
        bots = [sample_bot(name, args.think) for name in args.bots]
        scores, seconds = play(game.setup(len(bots)), bots, args.deals, args.seed)
        print(f"{game.title}, {args.deals} deals")
        for name, own, times in zip(args.bots, scores, seconds, strict=True):
            print(
                f"  {name:8} {fmean(own):.3f} ± {margin(own):.3f} points a deal,"
                f" spread {stdev(own):.2f}; {1000 * fmean(times):.3f} ms a move,"
                f" at most {1000 * max(times):.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
