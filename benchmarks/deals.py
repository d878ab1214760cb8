"""Deals stored a second, beside another checkout: `python -m benchmarks.deals --beside DIR`.

Each side is its own `arena serve` with four bots, whose ladder plays flat out. The clock
runs from the ladder's start until a set number of rated matches is in the database.
"""

import argparse
import os
import re
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from arena.client.arena_client import ArenaClient
from arena.protocol.network.channels import Address
from arena.v1.accounts_pb2 import RegisterRequest, SubmitRequest
from arena.v1.admin_pb2 import SetLadderRequest

HERE = Path(__file__).parents[1]
BOT = HERE / "benchmarks" / "quick_bot.py"
SEATS = 4
MATCHES_TIMED = {1: 12, 64: 128, 256: 256}
"""By the number that are played at once. Each is a whole number of waves."""
_LONGEST = 600.0


@contextmanager
def _command(checkout: Path, *words: object) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "arena.cli", *map(str, words)],
        env=os.environ | {"PYTHONPATH": str(checkout)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def _wait_for(folder: Path, count: int, rows: str) -> None:
    deadline = time.monotonic() + _LONGEST
    with closing(sqlite3.connect(folder / "arena.db")) as db:
        while db.execute(f"select count(*) from {rows}").fetchone()[0] < count:
            if time.monotonic() > deadline:
                raise TimeoutError(f"fewer than {count} {rows}")
            time.sleep(0.05)


def deals_a_second(checkout: Path, game: str, at_once: int) -> float:
    with ExitStack() as running:
        folder = Path(running.enter_context(TemporaryDirectory()))
        settings = f"[ladder]\nsettled_every = 0\n[limits]\nmatches = {at_once}\n"
        (folder / "arena.toml").write_text(settings)
        flags = "--no-house-bots", "--port", 0, "--http-port", 0
        server = running.enter_context(_command(checkout, "serve", "--data", folder, *flags))
        assert server.stdout
        said = (re.match(r"Bots connect to (\S+)", line) for line in server.stdout)
        address = Address.parse(next(filter(None, said))[1])
        admin_token = (folder / "admin-token").read_text().strip()
        admin = running.enter_context(ArenaClient(address, admin_token))
        admin.admin.SetLadder(SetLadderRequest(paused=True))
        for name in (f"low-{number}" for number in range(SEATS)):
            with ArenaClient(
                address, admin.accounts.Register(RegisterRequest(owner=name)).token
            ) as owner:
                token = owner.accounts.Submit(SubmitRequest(pool=game, bot=name)).token
            seat = "--server", address, "--token", token, "--matches-at-once", at_once
            running.enter_context(_command(checkout, "run", BOT, *seat))
        _wait_for(folder, SEATS, "versions where passed_trial")
        time.sleep(7)  # for the site's process to load
        began = time.perf_counter()
        admin.admin.SetLadder(SetLadderRequest(paused=False))
        _wait_for(folder, MATCHES_TIMED[at_once], "matches where rated")
        seconds = time.perf_counter() - began
        with closing(sqlite3.connect(folder / "arena.db")) as db:
            [deals] = db.execute("select total(deals) from matches where rated").fetchone()
            assert not db.execute("select total(forfeits) from entrants").fetchone()[0]
    return float(deals / seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, required=True, help="a checkout of another release")
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    print("| Game | Matches at once | Here | Beside | Ratio (range) |")
    print("|---|--:|--:|--:|--:|")
    for game in ("farmer-henry", "handmaiden"):
        for at_once in MATCHES_TIMED:
            rounds = [
                [deals_a_second(side, game, at_once) for side in (HERE, asked.beside.absolute())]
                for _ in range(asked.rounds)
            ]
            ours, theirs = map(median, zip(*rounds, strict=True))
            ratios = sorted(here / there for here, there in rounds)
            ratio = f"{median(ratios):.2f}× ({ratios[0]:.2f}–{ratios[-1]:.2f})"
            print(f"| {game} | {at_once} | {ours:.0f} | {theirs:.0f} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
