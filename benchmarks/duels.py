"""How often a duel errs, and what pairing saves: `python -m benchmarks.duels`.

Several bots play the same matches against three `low`. Duels are then simulated by drawing from
those results, since a thousand real ones would take hours.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from statistics import fmean, median

from arena import lab
from arena.lab.duels import MARGIN, MOST_DEALS, Evidence, Verdict
from arena.lab.entries import entries
from arena.lab.playing import Series
from arena.sdk import MatchInfo, Turn
from engine import game_names
from sample_bots.low import Low

CHANGES = (("low", "Slips"), ("counter", "low"), ("low", "random"))


class Slips(Low):
    """`low`, but one move in twenty is random. Two copies are equal, and slip at other moments."""

    def on_match_start(self, match: MatchInfo) -> None:
        self.rng = Random(match.id)

    def move(self, turn: Turn) -> str:
        return self.rng.choice(turn.legal) if self.rng.random() < 0.05 else super().move(turn)


def scores(terms: lab.Terms, matches: int, seed: str) -> dict[str, list[float]]:
    """Each bot's points a deal, match by match."""
    *bots, a, b, c = entries(["low", "counter", "random", Slips, Slips, "low", "low", "low"])
    series = Series(tuple((bot, a, b, c) for bot in bots), terms, matches * terms.deals, seed)
    found: dict[str, list[float]] = {bot.name: [] for bot in bots}
    moves, began = 0, time.process_time()
    for outcome in lab.here()(series):
        first = outcome.match.entrants[0]
        found[first.bot].append(first.points / terms.deals)
        moves += sum(len(deal.moves) for deal in outcome.match.deals)
    seconds = time.process_time() - began
    deals = len(bots) * series.deals
    print(f"  {deals / seconds:,.0f} deals and {moves / seconds:,.0f} moves a CPU second")
    return found


def run_duel(draw: Callable[[], float], margin: float, terms: lab.Terms) -> tuple[Verdict, int]:
    evidence = Evidence(most=terms.setup.players - 1)
    while evidence.count * terms.deals < MOST_DEALS:
        evidence = evidence.add(draw())
        if evidence.verdict(margin) is not Verdict.UNDECIDED:
            break
    return evidence.verdict(margin), evidence.count * terms.deals


def paired(new: Sequence[float], old: Sequence[float], rng: Random) -> float:
    match = rng.randrange(len(new))
    return new[match] - old[match]


def unpaired(new: Sequence[float], old: Sequence[float], rng: Random) -> float:
    return rng.choice(new) - rng.choice(old)


def report(terms: lab.Terms, played: dict[str, list[float]], duels: int, rng: Random) -> None:
    # Each match is there both ways round, so that the two are equal in the sample too.
    one, other = played["Slips"], played["Slips-2"]
    equal = partial(paired, one + other, other + one, rng)
    for margin in (MARGIN, 0.001):
        results = [run_duel(equal, margin, terms) for _ in range(duels)]
        wrong = sum(verdict is Verdict.STRONGER for verdict, _ in results) / duels
        typical = median(deals for _, deals in results)
        print(f"  equal bots, margin {margin}: {wrong:.1%} stronger; median {typical:,.0f} deals")
    for new, old in CHANGES:
        draws = (partial(way, played[new], played[old], rng) for way in (paired, unpaired))
        short, long = (fmean(run_duel(d, MARGIN, terms)[1] for _ in range(duels)) for d in draws)
        print(
            f"  {new} against {old}: gain {fmean(played[new]) - fmean(played[old]):+.2f};"
            f" {short:,.0f} deals paired, {long:,.0f} unpaired, {1 - short / long:.0%} saved",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=500, help="real matches for each bot")
    parser.add_argument("--duels", type=int, default=2000, help="simulated, for each figure")
    parser.add_argument("--seed", default="figures")
    args = parser.parse_args()
    for game in game_names():
        terms = lab.terms(game, 4)
        print(terms.setup.game.title)
        report(terms, scores(terms, args.matches, args.seed), args.duels, Random(args.seed))


if __name__ == "__main__":
    main()
