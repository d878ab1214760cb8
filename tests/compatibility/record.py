"""`make baseline`: adds this version to `releases/`. A folder there is never changed afterwards."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.storage.accounts.owners import token_hash
from tests.compatibility.surface import documented, surface
from tests.processes import Shell
from tests.programs import ROOT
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

[[schedule]]
cron = "0 18 * * fri"
zone = "Europe/London"
snapshot = "Week"
pool = "handmaiden"
"""
CLASS = "name,id,team,section\nA Student,1,Otters,A\nHer Mate,2,Otters,A\nOne Alone,3,,B\n"
BOARDS = """\
name = "Old boards"
game = "connect_four.py"
format = "round-robin"
deals = 2
entrants = ["random", { bot = "leftmost", run = "first.py" }]
"""
CUP = """\
name = "Old cup"
pool = "farmer-henry"
format = "knockout"
rated = true
entrants = ["low", "high", { bot = "Zoë", run = "counter" }, { bot = "shaky", run = "shaky.py" }]
"""
OPEN = """\
name = "Old open"
pool = "handmaiden"
deals = 3
seeding = "listed"
entrants = ["low", "high", "random", "counter"]

[[stages]]
name = "League"
format = "round-robin"
advance = 3

[[stages]]
name = "Final"
format = "double-elimination"
"""
RACE = """\
name = "Old race"
pool = "handmaiden"
format = "race"
max_deals = 24
entrants = ["low", "high", "random"]
"""
FIRST = """\
from arena.sdk import Bot

class First(Bot):
    def move(self, turn):
        turn.note = "the first one"
        return turn.legal[0]
"""
MARK = ("mark", "hand-ins", "--game", "handmaiden", "--out", "marks", "--no-sandbox")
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
    ("tournament", "standings", "Old open", "--fixtures"),
    ("tournament", "standings", "Old race"),
    ("tournament", "standings", "Old boards"),
    ("leaderboard", "--game", "handmaiden", "--snapshot", "Old week", "--division", "section=A"),
    ("mark", "--game", "handmaiden", "--snapshot", "Old week", "--out", "week", "--dry-run"),
    ("admin", "owners"),
    ("admin", "staff", "list"),
    ("admin", "log"),
)


def answers(shell, folder, words):
    printed = shell.run(*words, "--data", folder, "--json").stdout
    return [json.loads(line) for line in printed.splitlines()]


def fill(shell):
    """Leave something in every table."""
    served = shell.serve("--run-uploads", toml=SETTINGS)
    at, here = ("--server", served.address), ("--data", "data")
    owner = shell.json("register", "ada", *at)["token"]
    submit = ("submit", "first", "--game", "handmaiden", *at, "--token", owner)
    bot = shell.start(
        "run", shell.write("first.py", FIRST), *at, "--token", shell.json(*submit)["token"]
    )
    eventually(lambda: sum(match.rated for match in served.matches()) >= 3)
    bot.signal(signal.SIGINT)
    bot.wait()
    shell.run("admin", "void", served.matches()[-1].id, "--reason", "an example", *here)
    shell.run("admin", "close-season", "--game", "handmaiden", *here)
    shell.json(*submit)
    hold_a_course(shell, served)
    shell.write("shaky.py", SHAKY)
    shell.run("admin", "notice", "An old notice", *here)
    for settings in (CUP, OPEN, RACE):
        shell.run("tournament", "run", shell.write("cup.toml", settings), *here)
    served.signal(signal.SIGINT)
    served.wait()
    shutil.copy(ROOT / "examples/games/connect_four.py", shell.folder)
    shell.run("tournament", "run", shell.write("cup.toml", BOARDS), *here)


def hold_a_course(shell, served):
    at, here = ("--server", served.address), ("--data", "data")
    roster = ("admin", "roster", shell.write("class.csv", CLASS), "--division", "section")
    member = shell.json(*roster, *here)["people"][0]["token"]
    grace = shell.json("admin", "staff", "add", "grace", "--role", "assistant", *here)["token"]
    game = ("--game", "handmaiden")
    shell.run("submit", "otter", *game, "--upload", "first.py", *at, "--token", member)
    eventually(lambda: "otter" in shell.run("leaderboard", *game, *here).stdout)
    shell.run("admin", "snapshot", "--name", "Old week", *game, *here)
    extension = ("admin", "deadline", "2099-05-17T18:00Z", *game, "--owner", "Her Mate")
    shell.run(*extension, *at, "--token", grace)
    shell.run("admin", "deadline", "2099-05-10T18:00Z", *game, *here)


def mark(shell, release):
    """A finished marking, with the hand-ins that it was made from."""
    shell.write("hand-ins/Ann_1_assignsubmission_file_/bot.py", FIRST)
    shell.write("hand-ins/Bob_2_assignsubmission_file_/bot.py", FIRST.replace("[0]", "[-1]"))
    marks = shell.json(*MARK, "--deals", 12, "--baseline", "low")
    shell.write("kept/marks.json", json.dumps(marks))
    shutil.rmtree(shell.folder / "marks" / "feedback")  # it is written again each time
    for name in ("hand-ins", "marks"):
        shutil.move(shell.folder / name, shell.folder / "kept")
    shutil.make_archive(release / "marking", "zip", shell.folder / "kept")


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
            db.execute("update acts set subject = 'file:///arena-data' where act = 'backup'")
            db.execute("vacuum")
        shell.run("new", "projects/bot")
        shell.run("new", "projects/oh-hell", "--game-plugin")
        shell.run("new", "projects/pairs.py")
        shutil.make_archive(release / "projects", "zip", shell.folder / "projects")
        mark(shell, release)
        shutil.copytree(release / "data", shell.folder / "copy")
        asked = [{"words": words, "printed": answers(shell, "copy", words)} for words in QUESTIONS]
    (release / "answers.jsonl").write_text("".join(json.dumps(a) + "\n" for a in asked))
    (release / "surface.txt").write_text("\n".join(documented(surface(), Path())) + "\n")
    buf = [Path(sys.executable).with_name("buf"), "build", "proto", "--exclude-source-info"]
    subprocess.run([*buf, "--output", release / "protocol.binpb"], check=True)


if __name__ == "__main__":
    main()
