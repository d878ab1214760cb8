"""The commands of the workshop's walk-through run, in order, and print what the page shows."""

import re
import shlex
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.manual import WALK_THROUGH

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_a_weak_bot_is_reviewed_changed_tuned_and_beaten(shell):
    is_pinned = f"optuna=={version('optuna')}\n" in (ROOT / "constraints.txt").read_text()
    files, printed, compared = iter(re.findall(r"Save this \w* ?as `(.*?)`", WALK_THROUGH)), "", 0
    for language, block in re.findall(r"```(\w+)\n(.*?)```", WALK_THROUGH, re.DOTALL):
        if language == "python":
            shell.write(next(files), block)
        elif language == "sh":
            for line in block.splitlines():
                command, _, target = line.partition(" > ")
                printed = re.sub(" +\n", "\n", shell.run(*shlex.split(command)[1:]).stdout)
                if target:
                    shell.write(target, printed)
        else:
            shown = block.replace("…\n", "")
            assert (shown if is_pinned or "Use it as" not in shown else "On fresh deals") in printed
            compared += 1
    assert compared == 3
    assert " is stronger than old." in printed
