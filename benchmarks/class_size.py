"""Pages and commands for a class of 120, and for one of 1,200: `python -m benchmarks.class_size`.

People are in teams of three and in four sections. Each team has an upload with twenty rated
matches. There are three snapshots, and a Swiss of every team, which waits for its runner. Each
time is that of the first request to an arena that has just started.
"""

import asyncio
from contextlib import chdir, closing
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter

import httpx
from sqlite_utils import Database

from arena.competition.ratings.rater import Rater
from arena.storage.accounts import owners, registry
from arena.storage.accounts.uploads import Upload
from arena.storage.matches import match_log
from arena.storage.matches.match_log import FinishedMatch
from arena.storage.ratings import snapshots
from arena.storage.store import Store
from benchmarks.history import play
from benchmarks.served import Served, command

SIZES, GAME, DATA = (120, 1_200), "handmaiden", Path("data")
BOT = Path(__file__).with_name("quick_bot.py").read_text()
PAGES = f"""
    / /leaderboard/{GAME}/divisions/section=1 /leaderboard/{GAME}/snapshots/week1 /bots/{GAME}/bot1
    /matches /tournaments /tournaments/cup /room /live /play /enter /organise /organise/owners
    /organise/log /organise/staff /organise/new /organise/collusion/{GAME}
    /organise/tournaments/cup /api/v1/leaderboard?game={GAME} /api/v1/tournaments/cup
    /api/v1/leaderboard.csv?game={GAME}&snapshot=week1 /api/v1/matches.jsonl
""".split()
COMMANDS = [
    "admin owners",
    "admin log",
    "admin reset-token p1@example.org",
    f"admin snapshot --name new --game {GAME}",
    f"admin collusion --game {GAME}",
    f"admin rebuild --game {GAME}",
    f"leaderboard --game {GAME} --division section=1",
    f"leaderboard --game {GAME} --snapshot week1 --csv",
    "tournament preview other.toml",
    "tournament standings cup --csv",
    "tournament cancel cup",
    f"mark --game {GAME} --snapshot week1 --out marks --dry-run",
    "backup copy",
    "export --site public",
    "admin roster class.csv",
    "admin roster moved.csv --yes",
    "admin erase 100001",
    "admin erase-roster --yes",
]


def fill(db: Database, teams: int, samples: list[FinishedMatch]) -> None:
    rater, rng, bots = Rater(), Random(teams), []
    for team in range(teams):
        owner = owners.find_owner(db, f"Team {team}")
        assert owner
        upload = Upload("bot.py", f"{BOT}# {team}\n".encode())
        bots.append(registry.submit(db, rater, owner.id, GAME, f"bot{team}", upload=upload)[0])
        registry.pass_trial(db, rater, bots[-1].id)
    for number in range(5 * teams):
        played, table = rng.choice(samples), rng.sample(bots, 4)
        seated = zip(played.record.entrants, table, strict=True)
        entrants = tuple(replace(entrant, bot=version.bot) for entrant, version in seated)
        record = replace(played.record, id=f"m{number:014x}", entrants=entrants, finished_at=1.79e9)
        match_log.save(db, rater, replace(played, record=record, versions=table))
    for week in range(3):
        snapshots.take(db, GAME, f"week{week}", 1.79e9)


def write_files(people: int) -> None:
    teams = people // 3
    for name, shift in ("class", 0), ("moved", 1):
        rows = [
            f"Person {n},{100_000 + n},p{n}@example.org,Team {(n + shift) // 3 % teams},{n % 4}"
            for n in range(people)
        ]
        Path(f"{name}.csv").write_text("\n".join(["name,id,email,team,section", *rows]))
    field = [f"bot{team}" for team in range(teams)]
    for name in ("cup", "other"):
        settings = f'name = "{name}"\ngame = "{GAME}"\nformat = "swiss"\nrounds = 5\n'
        Path(f"{name}.toml").write_text(f"{settings}entrants = {field}\n")


async def make(people: int, samples: list[FinishedMatch]) -> None:
    write_files(people)
    await command("init", "--data", DATA)
    served = await Served.start(DATA)
    await command("admin", "roster", "class.csv", "--division", "section", "--data", DATA)
    await command("admin", "staff", "add", "lab", "--role", "runner", "--data", DATA)
    await served.kill()
    with closing(Store(DATA)) as store:
        await store.write(fill, people // 3, samples)
    served = await Served.start(DATA)
    await command("tournament", "create", "cup.toml", "--data", DATA)
    await served.kill()


async def timings() -> dict[str, float]:
    began, served = perf_counter(), await Served.start(DATA)
    taken = {"arena serve": perf_counter() - began}
    try:
        admin = {"Authorization": f"Bearer {(DATA / 'admin-token').read_text().strip()}"}
        async with httpx.AsyncClient(base_url=served.site, headers=admin, timeout=120) as web:
            await web.get("/sign-in")  # the site's own start
            for page in PAGES:
                began = perf_counter()
                (await web.get(page, follow_redirects=True)).raise_for_status()
                taken[page] = perf_counter() - began
        for words in COMMANDS:
            began = perf_counter()
            await command(*words.split(), "--data", DATA)
            taken[f"arena {words}"] = perf_counter() - began
    finally:
        await served.kill()
    return taken


async def measure(people: int) -> dict[str, float]:
    with TemporaryDirectory() as folder, chdir(folder):
        await make(people, [play(GAME, Random(seed)) for seed in range(20)])
        return await timings()


def main() -> None:
    small, large = (asyncio.run(measure(people)) for people in SIZES)
    print("| Page or command | 120 people, ms | 1,200 people, ms | Ratio |\n|---|--:|--:|--:|")
    for what, few in small.items():
        many = large[what]
        print(f"| `{what}` | {few * 1000:,.0f} | {many * 1000:,.0f} | {many / few:.1f} |")


if __name__ == "__main__":
    main()
