"""Marking's speed, and what the same cards are worth: `python -m benchmarks.marking`. Linux only.

With `--beside FOLDER`, a checkout of release 0.2.0 or later, the same hand-ins are marked by that
too, on the same cards. Both rates are for the whole command. `--quick` takes about a minute so.
"""

import argparse
import ctypes
import json
import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from math import hypot
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

_SET_CHILD_SUBREAPER = 36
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


class Marked(NamedTuple):
    marks: dict[str, dict[str, float]]
    """One for each kind of bot."""
    seconds: float
    cpu: float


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


def marked(folder: Path, words: list[str], deals: int, source: Path | None = None) -> Marked:
    label, out = ("beside", "old") if source else ("arena mark", "new")
    timed(folder, ["mark", "--help"], source)  # which writes its byte code
    printed, seconds, cpu = timed(folder, [*words, "--out", out], source)
    print(
        f"{label}: {deals / seconds:.1f} deals a second ({seconds:.0f} s in all,"
        f" {1000 * cpu / deals:.1f} CPU-ms a deal)",
        flush=True,
    )
    marks = {mark["student"].split("-")[0]: mark for mark in json.loads(printed)["marks"]}
    return Marked(marks, seconds, cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="handmaiden")
    parser.add_argument("--hand-ins", type=int, default=40)
    parser.add_argument("--deals", type=int, default=600, help="a multiple of 12")
    parser.add_argument("--beside", type=Path)
    parser.add_argument(
        "--quick", action="store_const", const=4, dest="hand_ins", help="4 hand-ins"
    )
    asked = parser.parse_args()
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)  # or a sandbox's time would not be counted
    with TemporaryDirectory() as scratch:
        folder, kinds = Path(scratch), list(_MOVES)
        names = [f"{kinds[i % len(kinds)]}-{i}" for i in range(asked.hand_ins)]
        (folder / "in").mkdir()
        for name in names:
            (folder / f"in/{name}.py").write_text(_BOT.format(_MOVES[name.split("-")[0]]))
        words = ["mark", "in", "--game", asked.game, "--deals", str(asked.deals), "--json"]
        words += ["--baseline", "low", "--seed", "the same cards for both releases"]
        deals = (len(names) + 1) * asked.deals
        print(f"{len(names)} hand-ins and a baseline, {asked.deals} deals each")
        marks, seconds, cpu = marked(folder, words, deals)
        widths = {kind: mark["score_high"] - mark["score_low"] for kind, mark in marks.items()}
        for kind in marks.keys() - {"low"}:
            paired = marks[kind]["gap_high"] - marks[kind]["gap_low"]
            apart = hypot(widths[kind], widths["low"])
            print(f"  {kind} against low: ±{paired / 2:.4f}, or ±{apart / 2:.4f} on other cards")
        if asked.beside:
            old = marked(folder, words, deals, asked.beside)
            is_same = all(old.marks[kind]["score"] == mark["score"] for kind, mark in marks.items())
            print(
                f"Ratio: {old.seconds / seconds:.2f} times as fast, or {old.cpu / cpu:.2f} by CPU"
                f" time. The scores {'are the same' if is_same else 'DIFFER'}"
            )


if __name__ == "__main__":
    main()
