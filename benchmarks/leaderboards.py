"""What a large pool costs the referee process: serving its list, and rebuilding its ratings.

Run: python -m benchmarks.leaderboards
"""

import argparse
import asyncio
import random
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from time import monotonic, process_time

from sqlite_utils import Database

from arena.competition.ratings.ledger import MatchPlayed
from arena.competition.ratings.rater import Rater
from arena.queries.reader import PUBLIC
from arena.server.app import Arena
from arena.server.rpc.services.ratings import RankingService
from arena.server.serving import running
from arena.settings.config import Config, Listening
from arena.storage.accounts import presence, registry
from arena.storage.accounts.registry import BotKind
from arena.storage.ratings import rating_log, rebuilds
from arena.v1.rankings_pb2 import GetLeaderboardRequest
from arena.v1.rankings_pb2_grpc import RankingServiceStub
from engine import game_names

POOL = game_names()[0]
SEATS = 4
READERS = 10
READING_TIME = 30


def fill(db: Database, bots: int, matches: int) -> None:
    rater, rng = Rater(), random.Random(0)
    versions = [
        registry.enter_own(db, rater, POOL, f"bot{n}", BotKind.LOCAL, "")[0].id for n in range(bots)
    ]
    for _ in range(matches):
        table = tuple(rng.sample(versions, SEATS))
        played = MatchPlayed(table, tuple(range(1, SEATS + 1)), (False,) * SEATS)
        rating_log.append(db, rater, POOL, played, 0.0)


async def watched(arena: Arena, title: str, work: Awaitable[object]) -> None:
    """Do some work, and print how long the event loop and a small write had to wait meanwhile."""

    async def sample(step: Callable[[], Awaitable[object]], waits: list[float]) -> None:
        while True:
            await asyncio.sleep(0.05)
            began = monotonic()
            await step()
            waits.append(1000 * (monotonic() - began))

    loop: list[float] = []
    writer: list[float] = []
    probes = [
        asyncio.create_task(sample(lambda: asyncio.sleep(0.001), loop)),
        asyncio.create_task(
            sample(lambda: arena.store.write(presence.mark_seen, [1], 0, 1), writer)
        ),
    ]
    began, cpu = monotonic(), process_time()
    await work
    print(f"{title}: {monotonic() - began:.1f} s, with {process_time() - cpu:.2f} s of CPU here")
    for probe, name, waits in zip(probes, ("1 ms timer", "write"), (loop, writer), strict=True):
        probe.cancel()
        waits.sort()
        print(f"  {name}: median {waits[len(waits) // 2]:.0f} ms, longest {waits[-1]:.0f} ms")


async def read_often(arena: Arena) -> None:
    async with arena.local_address.aio_channel() as channel:
        for _ in range(READING_TIME):
            ask = RankingServiceStub(channel).GetLeaderboard
            asked = [ask(GetLeaderboardRequest(pool=POOL)) for _ in range(READERS)]
            await asyncio.gather(asyncio.sleep(1), *asked)


async def rebuild(arena: Arena) -> None:
    await arena.store.write(rebuilds.request, POOL)
    await arena.rebuilder.done(POOL)
    while rebuilds.has_stale(arena.store.reader):  # noqa: ASYNC110
        await asyncio.sleep(0.05)


async def read_once(arena: Arena) -> None:
    await RankingService(arena).called_by(PUBLIC).get_leaderboard(GetLeaderboardRequest(pool=POOL))


async def measure(folder: Path, bots: int, matches: int) -> None:
    async with running(folder, Config(server=Listening(port=0))) as arena:
        await arena.store.write(fill, bots, matches)
        print(f"{bots:,} bots and {matches:,} matches of {SEATS} seats")
        await watched(arena, "idle", asyncio.sleep(5))
        await watched(arena, "one list", read_once(arena))
        await watched(arena, f"{READERS} lists a second", read_often(arena))
        await watched(arena, "rebuild", rebuild(arena))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=5_000)
    parser.add_argument("--matches", type=int, default=10_000)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), asked.bots, asked.matches))


if __name__ == "__main__":
    main()
