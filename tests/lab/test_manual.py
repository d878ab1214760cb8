"""The examples of docs/workshop.md run, in order, and print what the page shows."""

import re
import shlex
import shutil
import sys
from pathlib import Path

from typer.testing import CliRunner

from arena.cli.main import app
from tests.manual import DOCS, NOTEBOOKS, WALK_THROUGH

PAGE = (DOCS / "workshop.md").read_text("utf-8").replace(WALK_THROUGH, "").replace(NOTEBOOKS, "")


def test_the_examples_run_and_print_what_the_page_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    printed, compared = "", 0
    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL):
        if language == "python":
            exec(block, {})
        elif language == "text":
            assert printed.startswith(block.removesuffix("…\n"))
            compared += 1
        else:
            for line in block.splitlines():
                printed = run(line, monkeypatch)
    assert compared == 2


def run(line, monkeypatch):
    command, _, target = line.partition(" > ")
    program, *words = shlex.split(command)
    if program == "cd":
        return monkeypatch.chdir(*words)
    if program == "cp":
        shutil.copy(*words)
        Path("bot.py").write_text(Path("bot.py").read_text().replace("max(", "min("))
        return None
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert (program, done.exit_code) == ("arena", 0), done.output
    if target:
        Path(target).write_text(done.stdout)
    return done.stdout
