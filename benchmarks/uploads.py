"""Uploaded bots on `arena serve --run-uploads`: how soon, how lean, how many and how fair.

It needs Linux. Each part takes under a minute on two cores.
"""

import argparse
import asyncio
import ctypes
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from sqlite_utils import Database

from arena.client.arena_client import ArenaClient
from arena.client.uploads import send
from arena.competition.ratings.rater import Rater
from arena.referee.results import MatchRecord
from arena.settings.config import CONFIG_FILE
from arena.storage import audit_log
from arena.storage.accounts import owners, registry, uploads
from arena.storage.store import Store, open_reader
from arena.v1.accounts_pb2 import RegisterRequest, SubmitRequest
from arena.v1.admin_pb2 import SetLadderRequest
from benchmarks.served import Served, every_match, until

THINKING = 0.01
ALLOWANCE = 0.1
_SET_CHILD_SUBREAPER = 36
_FLAT_OUT = "[ladder]\nsettled_every = 0\n[pools.bench]\n"
_THINKER = """import time
from arena.sdk import Bot
class Thinker(Bot):
    def move(self, turn):
        end = time.thread_time() + {seconds}
        while time.thread_time() < end:
            sum(range(200))
        return turn.legal[0]
"""
_HOG = """import os, sys, time
from arena.sdk import Bot
class Hog(Bot):
    def on_match_start(self, match):
        self.held, end = b"x" * (200 << 20), time.time() + 60
        open("/tmp/filler", "wb").write(b"x" * (50 << 20))
        for _ in range(8):
            if not os.fork():
                while time.time() < end:
                    print("x" * 1000, file=sys.stderr)
                os._exit(0)
    def move(self, turn):
        return turn.legal[0]
"""
_ONE_MOVE_EACH = """from engine import Rules
class Nod(Rules):
    name, seats = "nod", range(2, 3)
    def __init__(self, players, options, dice):
        self.to_move, self.legal = 0, ["yes", "no"]
    def apply(self, seat, move):
        self.finish((1, 1)) if seat else setattr(self, "to_move", 1)
    def observe(self, seat):
        return None
"""


@dataclass
class Bench:
    served: Served
    db: Database
    admin: ArenaClient

    def count(self, sql: str) -> int:
        return int(self.db.execute(f"select count(*) from {sql}").fetchone()[0])

    async def until_there_are(self, wanted: int, sql: str) -> None:
        """It gives up only if no more come."""
        while (count := self.count(sql)) < wanted:
            await until(lambda: self.count(sql) > count)

    def matches(self) -> list[MatchRecord]:
        return [match for match in every_match(self.db) if match.rated]

    def pause(self, paused: bool) -> None:
        self.admin.admin.SetLadder(SetLadderRequest(paused=paused))

    @property
    def runner(self) -> psutil.Process:
        children = psutil.Process(self.served.process.pid).children()
        return next(each for each in children if "arena.runner.running" in each.cmdline())

    async def until_idle(self) -> None:
        """Until the runner's only process is the one that clears up after it."""
        await until(lambda: len(self.runner.children()) == 1)

    def runners_cpu(self) -> float:
        """With its sandboxes, whose first processes this one inherits as they end."""
        orphans = (p for p in psutil.Process().children() if p.pid != self.served.process.pid)
        return sum(sum(each.cpu_times()[:4]) for each in (self.runner, *orphans))


@asynccontextmanager
async def bench(settings: str, bots: Sequence[str]) -> AsyncIterator[Bench]:
    """`bots` are built, and past their trials. If there are any, the ladder is paused."""

    def enter(db: Database) -> None:
        for name, code in ((f"bot-{number}", code) for number, code in enumerate(bots)):
            owners.add_owner(db, name)
            owner, upload = owners.find_owner(db, name), uploads.Upload("bot.py", code.encode())
            assert owner
            version, _ = registry.submit(db, Rater(), owner.id, "bench", name, upload=upload)
            registry.pass_trial(db, Rater(), version.id)
        audit_log.set_ladder_paused(db, bool(bots), "")

    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / CONFIG_FILE).write_text(settings)
        (folder / "nod.py").write_text(_ONE_MOVE_EACH)
        with closing(Store(folder)) as store:
            await store.write(enter)
        house = ["--no-house-bots"] if bots else []
        served = await Served.start(folder, flags=["--run-uploads", *house])
        try:
            token, log = (folder / "admin-token").read_text(), folder / "serve.log"
            with ArenaClient(served.address, token) as admin, open_reader(folder) as db:
                ready = Bench(served, db, admin)
                await until(lambda: "has joined" in log.read_text())
                await ready.until_there_are(len(bots), "builds")
                yield ready
        finally:
            await served.kill()


async def first() -> str:
    async with bench("", []) as arena:
        with ArenaClient(arena.served.address) as client:
            token = client.accounts.Register(RegisterRequest(owner="ada")).token
        await asyncio.sleep(5)  # for the house bots to start
        began, asked = time.monotonic(), SubmitRequest(pool="handmaiden", bot="ada")
        with ArenaClient(arena.served.address, token) as client:
            send(client, asked, "bot.py", _THINKER.format(seconds=0).encode())
        await until(lambda: arena.count("matches where rated"))
        return f"From upload to a stored, rated match: {time.monotonic() - began:.1f} s"


async def thinking() -> str:
    bots = [_THINKER.format(seconds=THINKING)] * 8
    async with bench(f'{_FLAT_OUT}game = "handmaiden"', bots) as arena:
        before = arena.runners_cpu()
        arena.pause(False)
        await arena.until_there_are(2, "matches")
        arena.pause(True)
        await asyncio.sleep(1)
        await arena.until_idle()
        used, matches = arena.runners_cpu() - before, arena.matches()
    moves = sum(len(deal.moves) for match in matches for deal in match.deals)
    share = f"{moves * THINKING / used:.1%} of the runner's {used:.1f} s of CPU"
    return f"Thinking is {share}, in {moves:,} moves of {len(matches)} matches"


async def crowd(count: int = 500) -> str:
    settings = '[pools.bench]\ngame = "handmaiden"\ndeals = 1\noptions = { move_limit = 4 }'
    async with bench(settings, [_THINKER.format(seconds=0)] * count) as arena:
        runner, referee = arena.runner, psutil.Process(arena.served.process.pid)
        idle = (
            f"{count} idle uploads: {len(runner.children(recursive=True)) - 1} processes. The whole"
            f" runner has {runner.memory_info().rss >> 20} MiB, and the whole referee"
            f" {referee.memory_info().rss >> 20} MiB"
        )
        arena.pause(False)
        await arena.until_there_are(count, "(select distinct bot_id from entrants)")
        return f"{idle}. All have played after {arena.count('matches')} matches of four"


async def hog(deals: int = 1_000) -> str:
    terms = f'game = "nod.py"\ndeals = 100\nmove_time = {ALLOWANCE}\nbank = 0'
    bots = [_THINKER.format(seconds=ALLOWANCE / 2), _HOG]
    async with bench(_FLAT_OUT + terms, bots) as arena:
        arena.pause(False)
        await arena.until_there_are(deals // 100, "matches where rated")
        played = arena.matches()
    lost = [
        sum(e.forfeits for m in played for e in m.entrants if e.bot == f"bot-{n}") for n in (0, 1)
    ]
    return (
        f"Beside a hog on every job, a bot that uses half of {ALLOWANCE} s forfeits {lost[0]} of"
        f" {100 * len(played):,} deals. The hog forfeits {lost[1]}"
    )


def main() -> None:
    parts = {part.__name__: part for part in (first, thinking, crowd, hog)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=parts, action="append")
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)
    for name in parser.parse_args().part or parts:
        print(asyncio.run(parts[name]()), flush=True)


if __name__ == "__main__":
    main()
