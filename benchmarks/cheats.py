"""What each trick gains on the ladder: `python -m benchmarks.cheats`.

A season is the simulated arena at its default pace, with eight honest bots, `cheat` and `friend`.
All play at random, so all are equal. The gain is the cheat's listed rating less the honest mean,
over and above what it is in the seasons in which it plays honestly.
"""

import argparse
import asyncio
import random
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from math import hypot, sqrt
from statistics import fmean, stdev

from arena.storage.matches.collusion import collusion_report
from arena.storage.ratings.leaderboard import leaderboard
from tests.simulation.tricks import BOUNDED, CHEAT, FRIEND, HONEST, STOPPED
from tests.simulation.virtual import simulate
from tests.simulation.world import POOL, opened

HONEST_BOTS = [f"honest{n}" for n in range(8)]
SEASON = 600.0
"""Seconds, in which an honest bot plays about a hundred matches."""
MOST_TAKEN = 0.2
NOISE = 2.0
"""Standard errors."""


@dataclass(frozen=True)
class Season:
    gain: float
    """A cheat that is not listed gains as little as the list's last bot."""
    matches: float
    """Rated, for each honest bot."""
    named: bool
    """Whether the collusion report names the two friends together."""


def play_season(trick: str, seats: int, seed: int, seconds: float = SEASON) -> Season:
    async def season(rng: random.Random) -> Season:
        pool = {"game": "handmaiden", "seats": seats, "deals": 4, "options": {"move_limit": 12}}
        async with opened(rng, {"pools": {POOL: pool}}) as world:
            for bot in HONEST_BOTS:
                (await world.submit(bot)).connect()
            cheating = asyncio.ensure_future((STOPPED | BOUNDED).get(trick, HONEST)(world))
            await asyncio.sleep(seconds)
            if not cheating.cancel():
                cheating.result()
            db = world.arena.store.reader
            rows, report = {r.bot: r for r in leaderboard(db, POOL)}, collusion_report(db, POOL)
        listed = rows[CHEAT].rating if CHEAT in rows else min(r.rating for r in rows.values())
        pairs = [(pair.gainer, pair.partner) for pair in report.pairs]
        pairs += [(habits.bot, habits.partner) for habits in report.habits]
        return Season(
            gain=listed - fmean(rows[bot].rating for bot in HONEST_BOTS),
            matches=fmean(rows[bot].matches for bot in HONEST_BOTS),
            named=(CHEAT, FRIEND) in pairs,
        )

    return simulate(seed, season)


def _mean_and_error(values: Sequence[float]) -> tuple[float, float]:
    return fmean(values), stdev(values) / sqrt(len(values))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seasons", type=int, default=20)
    parser.add_argument("--seats", type=int, nargs="+", default=[2, 4])
    parser.add_argument("--only", default="", help="the tricks whose names hold this")
    asked = parser.parse_args()
    missed = False
    with ProcessPoolExecutor() as pool:
        for seats in asked.seats:
            seeds = range(asked.seasons)
            control = list(pool.map(partial(play_season, "honest", seats), seeds))
            base, base_error = _mean_and_error([season.gain for season in control])
            usual = fmean(season.matches for season in control)
            print(f"\nTables of {seats}; an honest bot plays {usual:.0f} matches.", end=" ")
            print(f"Honest friends are named in {sum(s.named for s in control)} seasons.\n")
            print("| Trick | Gain | Honest bots' matches | Named |\n|---|--:|--:|--:|")
            for trick in (name for name in STOPPED | BOUNDED if asked.only in name):
                seasons = list(pool.map(partial(play_season, trick, seats), seeds))
                mean, error = _mean_and_error([season.gain for season in seasons])
                gain, noise = mean - base, NOISE * hypot(error, base_error)
                change = fmean(season.matches for season in seasons) / usual - 1
                miss = change < -MOST_TAKEN or (gain > noise and trick in STOPPED)
                missed |= miss
                named = f"{sum(season.named for season in seasons)} of {len(seasons)}"
                row = f"| {trick} | {gain:+.2f} ± {noise:.2f} | {change:+.0%} | {named} |"
                print(row + " MISSED" * miss, flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
