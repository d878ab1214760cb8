"""How well the ratings find a known order, notice a change and place a newcomer.

`python -m benchmarks.ratings` plays real deals, and prints each figure's mean over the seasons.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean, stdev

from arena.competition.matchmaking import Pace
from arena.competition.ratings.ledger import Ledger, VersionAdded
from arena.competition.ratings.ranking import rank
from arena.competition.ratings.rater import SYSTEMS, Rater
from arena.competition.ratings.suspicion import suspicious_pairs
from benchmarks.ratings_boards import BoardDealer
from benchmarks.ratings_deals import DEALS, Dealer
from benchmarks.ratings_season import Season

BOTS = 12
FIELD = 50
"""The settled bots that a newcomer joins."""
NEAR, STAY = 5, 20
"""A newcomer is placed once it has stayed this near its true rank for this many of its matches."""

Figures = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Grading:
    """The random moves in a thousand that each bot makes beyond the one above it."""

    among_twelve: int
    among_fifty: int
    wide: bool
    """Whether the twelve lie far enough apart for worst to best to be a sudden change."""


# Fifty steps of 6% would pass 100%.
GRADINGS = {"handmaiden": Grading(12, 12, wide=False), "farmer-henry": Grading(60, 20, wide=True)}
FOUR = "connect-four"
ALL_GRADINGS = GRADINGS | {FOUR: Grading(80, 20, wide=True)}


@dataclass(frozen=True)
class Plan:
    """How much is played. Lengths are in matches."""

    seasons: int = 20
    short: int = 500
    long: int = 5_000
    settling: int = 12_500
    """Played by the field before a newcomer joins: 1,000 for each bot."""
    give_up: int = 20_000


def kendall(scores: Sequence[float]) -> float:
    """Kendall's tau between scores and the order in which they should fall."""
    return fmean((a > b) - (a < b) for a, b in combinations(scores, 2))


def accuracy(season: Season) -> Figures:
    """Compare an honest season's list with the true order."""
    ratings, after = season.ledger.ratings, f"{len(season.log) * DEALS:,} deals"
    ours = kendall([ratings[bot].value for bot in range(BOTS)])
    yardstick = kendall([season.mean_points(bot) for bot in range(BOTS)])
    yield f"{after}: tau of the ratings", ours
    yield f"{after}: tau of mean points", yardstick
    yield f"{after}: the ratings' shortfall", yardstick - ours
    rows = rank(ratings)
    held = fmean(row.rank_low <= row.key + 1 <= row.rank_high for row in rows)
    yield f"{after}: ranges that hold the true rank", held
    yield f"{after}: places in a range", fmean(row.rank_high - row.rank_low + 1 for row in rows)
    yield f"{after}: sigmas reopened by chance", season.reopened
    yield f"{after}: a pair named for collusion", bool(suspicious_pairs(season.log))


def twelve_bots(rater: Rater, dealer: Dealer, plan: Plan) -> Figures:
    """Short seasons are noisy, so each long one is also cut into many, each rated from nothing."""
    shares = [ALL_GRADINGS[dealer.game].among_twelve * bot for bot in range(BOTS)]
    for number in range(plan.seasons):
        season = Season(Ledger(rater), dealer, shares, f"{BOTS}:{number}")
        season.play_at_random(plan.long)
        for start in range(0, plan.long, plan.short):
            part = Season(Ledger(rater), dealer, shares, f"{season.name}:{start}")
            for match in season.log[start : start + plan.short]:
                part.record(match)
            yield from accuracy(part)
        yield from accuracy(season)
        if ALL_GRADINGS[dealer.game].wide:
            yield from silent_changes(season, plan)


def silent_changes(settled: Season, plan: Plan) -> Figures:
    """The worst bot stops making random moves, and tells nobody."""
    best, *middle, worst = settled.shares
    changes = {"draws level with": [best, *middle, best], "swaps with": [worst, *middle, best]}
    for change, shares in changes.items():
        ledger = Ledger(settled.ledger.rater, settled.ledger.ratings)
        season = Season(ledger, settled.dealer, shares, f"{settled.name}:{change}")
        while season.listed_at(BOTS - 1) > 3 and len(season.log) < plan.give_up:
            season.play(season.random_table())
        played = sum(BOTS - 1 in match.bots for match in season.log)
        yield f"worst {change} best: matches to top three", played
        yield f"worst {change} best: there within 100", played <= 100


def place_newcomer(season: Season, tables: Iterator[Sequence[int]], plan: Plan) -> bool:
    """Play until the last bot is placed. False if it never is."""
    truth = 1 + sum(share < season.shares[FIELD] for share in season.shares)
    streak = 0
    while streak < STAY and len(season.log) < plan.give_up:
        table = next(tables)
        season.play(table)
        if FIELD in table:
            streak = streak + 1 if abs(season.listed_at(FIELD) - truth) <= NEAR else 0
    return streak == STAY


def newcomers(rater: Rater, dealer: Dealer, plan: Plan) -> Figures:
    """Newcomers of evenly spread strengths each join the same settled field, three ways."""
    grade = ALL_GRADINGS[dealer.game].among_fifty
    shares = [grade * bot for bot in range(FIELD)]
    field = Season(Ledger(rater), dealer, shares, "field")
    field.play_at_random(plan.settling)
    for number in range(plan.seasons):
        share = shares[(FIELD - 1) * (2 * number + 1) // (2 * plan.seasons)] + grade // 2
        for way in "random pairing", "ladder", "ladder flat out":
            ledger = Ledger(rater, field.ledger.ratings)
            ledger.apply(VersionAdded(FIELD, None))
            season = Season(ledger, dealer, [*shares, share], f"{way}:{number}")
            tables = {
                "random pairing": iter(season.random_table, None),
                "ladder": season.ladder_tables(Pace(), limit=FIELD),
                "ladder flat out": season.ladder_tables(Pace(settled_every=0), limit=1),
            }[way]
            yield f"newcomer, {way}: placed", place_newcomer(season, tables, plan)
            yield f"newcomer, {way}: the pool's matches", len(season.log)
            yield f"newcomer, {way}: its own matches", ledger.ratings[FIELD].matches


PARTS = {"twelve": twelve_bots, "newcomer": newcomers}


def report(figures: Iterable[tuple[str, float]]) -> None:
    """Print each figure's mean, its standard error and its highest value."""
    samples: dict[str, list[float]] = {}
    for name, value in figures:
        samples.setdefault(name, []).append(float(value))
    print(f"{'':50}{'mean':>10}{'± s.e.':>10}{'highest':>10}")
    for name, values in samples.items():
        error = stdev(values) / len(values) ** 0.5
        print(f"{name:50}{fmean(values):10.3f}{error:10.3f}{max(values):10.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", choices=ALL_GRADINGS, help="default: each in turn")
    parser.add_argument("--part", choices=PARTS, help="default: each in turn")
    parser.add_argument("--system", choices=SYSTEMS, default="trueskill")
    parser.add_argument("--seasons", type=int, default=Plan.seasons)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--cache", type=Path, help="a folder that keeps played matches; empty it if a game changes"
    )
    args = parser.parse_args()
    if args.seasons < 2:
        parser.error("--seasons must be at least 2")
    for game in [args.game] if args.game else ALL_GRADINGS:
        dealer = (BoardDealer if game == FOUR else Dealer)(game, args.seed, args.cache)
        # Fifty bots are too many pairs for a stock of openings.
        for part in [args.part] if args.part else ["twelve"] if game == FOUR else PARTS:
            print(f"\n{game}, {args.system}, {args.seasons} seasons", flush=True)
            report(PARTS[part](Rater(args.system), dealer, Plan(args.seasons)))


if __name__ == "__main__":
    main()
