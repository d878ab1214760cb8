"""Decisions a second through the whole arena, beside a bare gRPC echo.

    python -m benchmarks.throughput [--seconds S] [--rounds N]

The two take turns, round after round, so that each ratio comes from one run on the same cores.
"""

import argparse
import asyncio
import os
from statistics import median

from arena.lab.arenas.bench import Load, measure
from arena.sdk.loading.sources import Source
from benchmarks import echo
from engine import game_names

# Matches at once, the arena's connections, the echo's connections, and the target ratio.
SHAPES = ((256, 4, 4, 0.2), (256, 16, 16, 0.2), (1, 4, 1, 0.6))


async def compare(seconds: float, rounds: int) -> None:
    print("| Game | Matches at once | Connections | Arena | Echo | Ratio (range) | Target |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for game in game_names():
        for matches, connections, echo_connections, target in SHAPES:
            ours, bare = [], []
            for _ in range(rounds):
                bare.append(await echo.measure(game, echo_connections, matches, seconds / 3))
                load = Load(game, Source.parse("random"), connections, matches)
                speed = await measure(load, seconds)
                assert not speed.deals_forfeited
                ours.append(speed.decisions_per_second)
            ratios = [a / b for a, b in zip(ours, bare, strict=True)]
            print(
                f"| {game} | {matches} | {connections} | {median(ours):,.0f} | {median(bare):,.0f}"
                f" | {median(ratios):.0%} ({min(ratios):.0%}–{max(ratios):.0%}) | {target:.0%} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    asyncio.run(compare(arguments.seconds, arguments.rounds))


if __name__ == "__main__":
    main()
