"""`make baseline`: adds this version to `releases/`. A folder there is never changed afterwards."""

import json
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.storage.accounts.tokens import token_hash
from tests.compatibility.surface import surface
from tests.processes import Shell
from tests.waiting import eventually

RELEASES = Path(__file__).parent / "releases"
OWNER_TOKEN = "owner_example"
SETTINGS = """\
name = "Old arena"

[house]
bots = ["low", "high"]

[pools.handmaiden]
game = "handmaiden"
seats = 3
deals = 3
options = { stakes = "rising" }

[pools.farmer-henry]
game = "farmer-henry"
deals = 1
"""
CUP = """\
name = "Old cup"
pool = "farmer-henry"
format = "knockout"
rated = true
entrants = ["low", "high", { bot = "Zoë", run = "counter" }, { bot = "shaky", run = "shaky.py" }]
"""
SHAKY = """\
from arena.sdk import Bot

class Shaky(Bot):
    def move(self, turn):
        raise KeyError
"""
QUESTIONS = (
    ("export",),
    ("leaderboard", "--game", "handmaiden", "--season", "1"),
    ("leaderboard", "--game", "farmer-henry"),
    ("history", "first", "--game", "handmaiden"),
    ("versus", "first", "low", "--game", "handmaiden"),
    ("tournament", "standings", "Old cup"),
)


def answers(shell, folder, words):
    printed = shell.run(*words, "--data", folder, "--json").stdout
    return [json.loads(line) for line in printed.splitlines()]


def fill(shell):
    """Leave something in every table."""
    served = shell.serve(toml=SETTINGS)
    at, here = ("--server", served.address), ("--data", "data")
    owner = shell.json("register", "ada", *at)["token"]
    submit = ("submit", "first", "--game", "handmaiden", *at, "--token", owner)
    bot = shell.start("run", "counter", *at, "--token", shell.json(*submit)["token"])
    eventually(lambda: sum(match.rated for match in served.matches()) >= 3)
    bot.signal(signal.SIGINT)
    bot.wait()
    shell.run("admin", "void", served.matches()[-1].id, "--reason", "an example", *here)
    shell.run("admin", "close-season", "--game", "handmaiden", *here)
    shell.json(*submit)
    shell.run("admin", "roster", shell.write("class.csv", "name\nA Student\n"), *here)
    shell.write("shaky.py", SHAKY)
    shell.run("tournament", "run", shell.write("cup.toml", CUP), *here)
    served.signal(signal.SIGINT)
    served.wait()


def main():
    release = RELEASES / version("card-arena")
    if release.exists():
        sys.exit(f"{release.name} is recorded already; raise the version in pyproject.toml")
    with TemporaryDirectory() as folder, Shell(Path(folder)) as shell:
        fill(shell)
        shell.run("backup", "--data", "data", release / "data")
        with closing(sqlite3.connect(release / "data" / "arena.db", isolation_level=None)) as db:
            db.execute(
                "update owners set token_hash = ? where name = 'ada'", [token_hash(OWNER_TOKEN)]
            )
            db.execute("vacuum")
        shell.run("new", "projects/bot")
        shell.run("new", "projects/oh-hell", "--game-plugin")
        shutil.make_archive(release / "projects", "zip", shell.folder / "projects")
        shutil.copytree(release / "data", shell.folder / "copy")
        asked = [{"words": words, "printed": answers(shell, "copy", words)} for words in QUESTIONS]
    (release / "answers.jsonl").write_text("".join(json.dumps(a) + "\n" for a in asked))
    (release / "surface.txt").write_text("\n".join(surface()) + "\n")


if __name__ == "__main__":
    main()
