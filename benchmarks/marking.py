"""Marking's speed, and what the same cards are worth: `python -m benchmarks.marking`. Linux only.

With `--beside FOLDER`, a copy of release 0.1.0, the same hand-ins are also marked in that release's
way: a gauntlet of `run` entrants, with no sandbox.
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

from arena.marking.lineup import OPPONENTS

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


def timed(folder: Path, words: list[str], source: Path | None = None) -> tuple[str, float, float]:
    """What `arena WORDS` prints, its seconds, and the CPU seconds of all that it starts."""

    def cpu() -> float:
        with suppress(ChildProcessError):
            while True:
                os.wait()
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return used.ru_utime + used.ru_stime

    environment = os.environ | ({"PYTHONPATH": str(source.absolute())} if source else {})
    command = [sys.executable, "-m", "arena.cli", *words]
    began, before = time.monotonic(), cpu()
    printed = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    return printed, time.monotonic() - began, cpu() - before


def report(what: str, deals: int, seconds: float, cpu: float) -> None:
    print(f"{what}: {deals / seconds:.0f} deals a second, {1000 * cpu / deals:.1f} CPU-ms a deal")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="handmaiden")
    parser.add_argument("--hand-ins", type=int, default=40)
    parser.add_argument("--deals", type=int, default=600, help="a multiple of 12")
    parser.add_argument("--beside", type=Path)
    asked = parser.parse_args()
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)  # or a sandbox's time would not be counted
    with TemporaryDirectory() as scratch:
        folder, kinds = Path(scratch), list(_MOVES)
        names = [f"{kinds[i % len(kinds)]}-{i}" for i in range(asked.hand_ins)]
        (folder / "in").mkdir()
        for name in names:
            (folder / f"in/{name}.py").write_text(_BOT.format(_MOVES[name.split("-")[0]]))
        words = ["mark", "in", "--game", asked.game, "--deals", str(asked.deals), "--out", "new"]
        printed, *times = timed(folder, [*words, "--baseline", "low", "--json"])
        report("arena mark", (len(names) + 1) * asked.deals, *times)
        marks = {mark["student"].split("-")[0]: mark for mark in json.loads(printed)["marks"]}
        widths = {kind: mark["score_high"] - mark["score_low"] for kind, mark in marks.items()}
        for kind in marks.keys() - {"low"}:
            paired = marks[kind]["gap_high"] - marks[kind]["gap_low"]
            apart = hypot(widths[kind], widths["low"])
            print(f"  {kind} against low: ±{paired / 2:.4f}, or ±{apart / 2:.4f} on other cards")
        if asked.beside:
            entrants = ", ".join(f'{{ bot = "{name}", run = "in/{name}.py" }}' for name in names)
            (folder / "old.toml").write_text(
                f'name = "Old"\ngame = "{asked.game}"\nformat = "gauntlet"\n'
                f"opponents = {list(OPPONENTS)}\nrounds = {asked.deals // 12}\n"
                f"entrants = [{entrants}]\n"
            )
            words = ["tournament", "run", "old.toml", "--data", "old"]
            report("0.1.0", len(names) * asked.deals, *timed(folder, words, asked.beside)[1:])


if __name__ == "__main__":
    main()
