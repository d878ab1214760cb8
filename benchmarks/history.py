"""A million stored deals beside a hundred thousand: size, start-up, pages and export.

    python -m benchmarks.history [--deals N] [--keep DIR]

Matches are played by the referee, with random cards and times that scatter round 40 ms. A few
hundred are played, and stored and rated over and over under new ids, among 40 bots of each game.
"""

import argparse
import asyncio
import shutil
from asyncio.subprocess import DEVNULL
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import httpx
import psutil
from sqlite_utils import Database

from arena.competition.ratings.rater import Rater
from arena.referee.entrant_state import Contestant
from arena.referee.match import Match
from arena.referee.messages import Move, Offer, Ready, Turn
from arena.referee.results import MatchRecord
from arena.referee.terms import Terms
from arena.storage.accounts import registry
from arena.storage.accounts.registry import BotKind
from arena.storage.matches import match_log
from arena.storage.matches.match_log import FinishedMatch, Purpose
from arena.storage.store import DATABASE, Store, open_reader
from benchmarks.served import ARENA, Served
from engine import find_game, game_names, is_card

BOTS = 40
DISTINCT = 200
ROUNDS = 9
POOL = "handmaiden"


def play(game: str, rng: Random) -> FinishedMatch:
    terms = Terms.of(find_game(game).setup())
    contestants = [Contestant("")] * terms.setup.players
    match, now = Match("", terms, contestants, rng.randbytes(32).hex(), rated=True), 0.0
    post = match.open(now)
    while post:
        entrant, message = post.pop()
        if isinstance(message, Offer):
            post += match.hear(entrant, Ready("", rng.randbytes(32).hex()), now)
        elif isinstance(message, Turn):
            now += min(1.0, 0.04 * rng.lognormvariate(0, 0.7))
            move = rng.choice([m for m in message.legal if is_card(m)] or message.legal)
            post += match.hear(entrant, Move("", message.turn_id, move), now)
    assert match.result
    record = replace(match.result, pool=game)
    return FinishedMatch(record, Purpose.LADDER, (), match.time_use())


def fill(db: Database, samples: list[FinishedMatch], deals: int, rng: Random) -> None:
    rater = Rater()
    bots = {
        game: [
            registry.enter_own(db, rater, game, f"bot-{n + 1}", BotKind.HOUSE, "low")[0]
            for n in range(BOTS)
        ]
        for game in game_names()
    }
    stored = db.table("matches").count
    for number in range(stored, deals // samples[0].record.terms.deals):
        played = rng.choice(samples)
        old: MatchRecord = played.record
        versions = rng.sample(bots[old.terms.setup.game.name], len(old.entrants))
        entrants = tuple(replace(e, bot=v.bot) for e, v in zip(old.entrants, versions, strict=True))
        new = replace(
            old, id=f"m{rng.getrandbits(56):014x}", entrants=entrants, finished_at=1.79e9 + number
        )
        match_log.save(db, rater, replace(played, record=new, versions=versions))


async def grow(folder: Path, samples: list[FinishedMatch], deals: int) -> None:
    with closing(Store(folder)) as store:
        await store.write(fill, samples, deals, Random(deals))


async def timings(folder: Path) -> dict[str, float]:
    """Milliseconds, from an arena that has just started, so that no cache of its own helps."""
    with open_reader(folder) as db:
        middle = db.table("matches").count // 2
        match_id = match_log.load(db, middle).id
    pages = {
        "leaderboard page": f"/leaderboard/{POOL}",
        "leaderboard API": f"/api/v1/leaderboard?game={POOL}",
        "a bot's page": f"/api/v1/bots/{POOL}/bot-1",
        "newest matches": "/matches",
        "middle of the history": f"/matches?before={middle}",
        "oldest matches": "/matches?before=60",
        "middle of a bot's history": f"/matches?pool={POOL}&bot=bot-2&before={middle}",
        "one match": f"/api/v1/matches/{match_id}",
    }
    began = perf_counter()
    served = await Served.start(folder)
    taken = {"start-up": (perf_counter() - began) * 1000}
    try:
        async with httpx.AsyncClient(base_url=served.site, trust_env=False, timeout=60) as web:
            await web.get("/sign-in")  # the site's own start
            for name, page in pages.items():
                began = perf_counter()
                (await web.get(page)).raise_for_status()
                taken[name] = (perf_counter() - began) * 1000
    finally:
        await served.kill()
    return taken


async def export_memory(folder: Path) -> float:
    """The most that `arena export` holds, in MiB."""
    words = (*ARENA, "export", "--data", str(folder))
    export = await asyncio.create_subprocess_exec(*words, stdout=DEVNULL)
    process, most = psutil.Process(export.pid), 0
    with suppress(psutil.NoSuchProcess):
        while export.returncode is None:
            most = max(most, process.memory_info().rss)
            await asyncio.sleep(0.05)
    assert await export.wait() == 0
    return most / (1 << 20)


async def compare(root: Path, deals: int) -> None:
    rng, sizes = Random(1), {root / "small": deals // 10, root / "large": deals}
    samples = [play(game, rng) for _ in range(DISTINCT) for game in game_names()]
    small, large = sizes
    await grow(small, samples, sizes[small])
    if not large.exists():
        shutil.copytree(small, large)
    await grow(large, samples, sizes[large])

    rounds = [[await timings(folder) for folder in sizes] for _ in range(ROUNDS)]
    rows = {"bytes a deal": [(f / DATABASE).stat().st_size / n for f, n in sizes.items()]}
    for name in rounds[0][0]:
        rows[f"{name}, ms"] = [median(both[side][name] for both in rounds) for side in (0, 1)]
    rows["export, peak MiB"] = [await export_memory(folder) for folder in sizes]
    print(f"| | {sizes[small]:,} deals | {deals:,} deals | Ratio |\n|---|--:|--:|--:|")
    for name, (few, many) in rows.items():
        print(f"| {name} | {few:,.0f} | {many:,.0f} | {many / few:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="keep the data here, and reuse it")
    arguments = parser.parse_args()
    with TemporaryDirectory() as temporary:
        asyncio.run(compare(arguments.keep or Path(temporary), arguments.deals))


if __name__ == "__main__":
    main()
