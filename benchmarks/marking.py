"""Marking's speed, and what the same cards are worth: `python -m benchmarks.marking`. Linux only.

With `--beside FOLDER`, a copy of release 0.1.0, the same hand-ins are also marked in that release's
way: a gauntlet of `run` entrants, with no sandbox. That is slow, so it plays fewer deals. To keep
that fair, its rate runs from its first result to its last, and leaves out its start. The rate of
`arena mark` is for the whole command.
"""

import argparse
import ctypes
import json
import os
import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from math import hypot
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.settings.samples import usual
from engine import find_game

_SET_CHILD_SUBREAPER = 36
_MATCH_DEALS = 12
_MOVES = {
    "low": "min(turn.playable, key=turn.cost, default=turn.legal[0])",
    "high": "max(turn.playable, key=turn.cost, default=turn.legal[0])",
    "first": "turn.legal[0]",
    "slips": "min(turn.playable, key=lambda c: turn.cost(c) + 3 * random(), default=turn.legal[0])",
}
_BOT = (
    "from random import random\nfrom arena.sdk import Bot\n"
    "class Mine(Bot):\n    def move(self, turn):\n        return {}\n"
)


def timed(folder: Path, words: list[str], source: Path | None = None) -> tuple[str, float, float]:
    """What `arena WORDS` prints, its seconds, and the CPU seconds of all that it starts."""

    def cpu() -> float:
        with suppress(ChildProcessError):
            while True:
                os.wait()
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return used.ru_utime + used.ru_stime

    environment = os.environ | ({"PYTHONPATH": str(source.absolute())} if source else {})
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its byte code
    command = [sys.executable, "-m", "arena.cli", *words]
    began, before = time.monotonic(), cpu()
    printed = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    return printed, time.monotonic() - began, cpu() - before


def old_rate(folder: Path, source: Path, game: str, names: list[str], deals: int) -> float:
    """The deals a second of release 0.1.0, once it is under way."""
    entrants = ", ".join(f'{{ bot = "{name}", run = "in/{name}.py" }}' for name in names)
    opponents = list(usual(find_game(game).setup()).opponents)
    (folder / "old.toml").write_text(
        f'name = "Old"\ngame = "{game}"\nformat = "gauntlet"\nopponents = {opponents}\n'
        f"deals = {_MATCH_DEALS}\nrounds = {deals // _MATCH_DEALS}\nentrants = [{entrants}]\n"
    )
    timed(folder, ["tournament", "run", "old.toml", "--data", "old"], source)
    with closing(sqlite3.connect(folder / "old/arena.db")) as db:
        sql = "select count(*), max(finished_at) - min(finished_at) from matches"
        matches, seconds = db.execute(sql).fetchone()
    return float((matches - 1) * _MATCH_DEALS / seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="handmaiden")
    parser.add_argument("--hand-ins", type=int, default=40)
    parser.add_argument("--deals", type=int, default=600, help="a multiple of 12")
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--beside-deals", type=int, default=24, help="a multiple of 12")
    asked = parser.parse_args()
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)  # or a sandbox's time would not be counted
    with TemporaryDirectory() as scratch:
        folder, kinds = Path(scratch), list(_MOVES)
        names = [f"{kinds[i % len(kinds)]}-{i}" for i in range(asked.hand_ins)]
        (folder / "in").mkdir()
        for name in names:
            (folder / f"in/{name}.py").write_text(_BOT.format(_MOVES[name.split("-")[0]]))
        words = ["mark", "in", "--game", asked.game, "--deals", str(asked.deals), "--out", "new"]
        printed, seconds, cpu = timed(folder, [*words, "--baseline", "low", "--json"])
        deals = (len(names) + 1) * asked.deals
        print(
            f"arena mark, {len(names)} hand-ins and a baseline, {asked.deals} deals each:"
            f" {deals / seconds:.1f} deals a second ({seconds:.0f} s in all,"
            f" {1000 * cpu / deals:.1f} CPU-ms a deal)",
            flush=True,
        )
        marks = {mark["student"].split("-")[0]: mark for mark in json.loads(printed)["marks"]}
        widths = {kind: mark["score_high"] - mark["score_low"] for kind, mark in marks.items()}
        for kind in marks.keys() - {"low"}:
            paired = marks[kind]["gap_high"] - marks[kind]["gap_low"]
            apart = hypot(widths[kind], widths["low"])
            print(f"  {kind} against low: ±{paired / 2:.4f}, or ±{apart / 2:.4f} on other cards")
        if asked.beside:
            old = old_rate(folder, asked.beside, asked.game, names, asked.beside_deals)
            print(
                f"0.1.0, {len(names)} hand-ins, {asked.beside_deals} deals each:"
                f" {old:.1f} deals a second (its start-up is not counted)"
            )
            print(f"Ratio: {deals / seconds / old:.1f} times the deals a second")


if __name__ == "__main__":
    main()
