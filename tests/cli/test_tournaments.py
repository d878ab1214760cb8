"""`arena tournament` and `arena demo`, as an organiser types them."""

import csv
from hashlib import sha256

import pytest

from arena.storage import tournaments
from arena.storage.store import open_reader
from benchmarks.served import every_match
from tests.processes import all_ended
from tests.waiting import eventually

CUP = """
name = "Cup"
game = "handmaiden"
seats = 2
format = "round-robin"
deals = 1
move_time = 60
"""
# It plays two matches, and then holds the third up for as long as the file `hold` exists.
HOLDING = """
import os, time
from arena.sdk import Bot

matches = []

class Holding(Bot):
    def move(self, turn):
        if self not in matches:
            matches.append(self)
        while len(matches) > 2 and os.path.exists({hold!r}):
            print("holding")
            time.sleep(0.05)
        return turn.legal[0]
"""


def held_cup(shell):
    shell.write("hold", "")
    shell.write("holding.py", HOLDING.format(hold=str(shell.folder / "hold")))
    entrants = 'rounds = 5\nabsent_wait = 0\nentrants = [{bot = "a", run = "holding.py"}, "low"]'
    return shell.write("cup.toml", CUP + entrants)


def check_each_counts_once(shell, result):
    with open_reader(shell.folder / "data") as db:
        played = [match.id for match in every_match(db) if not match.void_reason]
        counted = tournaments.load(db, result["tournament"]["id"]).match_ids
    assert len(played) == 5
    assert sorted(played) == sorted(counted.values())
    assert [(row["matches"], row["forfeits"]) for row in result["standings"]] == [(5, 0)] * 2


@pytest.mark.long
def test_killed_and_run_again_it_counts_every_match_once(shell):
    command = ("tournament", "run", held_cup(shell), "--data", "data")
    running = shell.start(*command)
    running.expect("holding")
    bots = running.descendants()
    running.process.kill()
    eventually(lambda: all_ended(bots))
    (shell.folder / "hold").unlink()
    check_each_counts_once(shell, shell.json(*command))


STAGES = """
name = "Winter open"
game = "handmaiden"
seats = 2
deals = 1
move_time = 60
seeding = "listed"
entrants = [{bot = "a", run = "holding.py"}, "low", "high", "random"]

[[stages]]
name = "Groups"
format = "round-robin"
rounds = 2
groups = 2
advance = 2

[[stages]]
name = "Play-offs"
format = "double-elimination"
advance = 2

[[stages]]
name = "Final"
format = "race"
max_deals = 2
"""


@pytest.mark.slow
def test_killed_in_its_second_stage_a_championship_counts_every_match_once(shell):
    held_cup(shell)
    command = ("tournament", "run", shell.write("open.toml", STAGES), "--data", "data")
    running = shell.start(*command)
    running.expect("holding")
    bots = running.descendants()
    running.process.kill()
    eventually(lambda: all_ended(bots))
    (shell.folder / "hold").unlink()
    look = ("tournament", "standings", "winter open", "--data", "data")
    before = shell.json(*look)["stages"]
    assert [stage["state"] for stage in before] == ["finished", "running", "waiting"]

    result = shell.json(*command)
    assert result["stages"][0] == before[0]
    assert [row["forfeits"] for row in result["standings"]] == [0] * 4
    assert result["sure"] is False
    with open_reader(shell.folder / "data") as db:
        played = [match.id for match in every_match(db) if not match.void_reason]
        counted = tournaments.load(db, result["tournament"]["id"]).match_ids
    assert sorted(played) == sorted(counted.values())
    printed = shell.run(*look).stdout
    for words in ("Groups, Group B", "Crosstable", "Losers' round 1", "Nobody is surely the best"):
        assert words in printed


@pytest.mark.long
def test_on_a_server_the_command_runs_the_bots_and_its_death_forfeits_nothing(shell):
    served = shell.serve("--no-house-bots")
    where = ("--server", served.address, "--token", served.admin_token)
    command = ("tournament", "run", held_cup(shell), *where)
    running = shell.start(*command)
    running.expect("holding")
    assert len(running.descendants()) == 2
    assert not served.descendants("arena.sdk.bot_process")
    running.process.kill()
    eventually(lambda: any(match.void_reason for match in served.matches()))
    (shell.folder / "hold").unlink()
    check_each_counts_once(shell, shell.json(*command))


@pytest.mark.long
def test_a_class_is_marked_from_a_roster_and_a_broken_hand_in_forfeits_alone(shell, arena):
    good = "from arena.sdk import Bot\nclass A(Bot):\n def move(self, t): return t.legal[0]\n"
    shell.write("class/good.py", good)
    shell.write("class/broken.py", "import no_such_module")
    shell.write(
        "class/list.csv", "\ufeffBot;Run;Owner\r\ngood;.\\good.py;=Ada\r\nbad;broken.py;Bob\r\n"
    )
    gauntlet = CUP.replace("round-robin", "gauntlet") + 'opponents = ["low"]\nroster = "list.csv"'
    cup = shell.write("class/cup.toml", gauntlet + "\nabsent_wait = 9999")
    done = shell.run("tournament", "run", cup, "--data", "data")
    assert "finished after 2 matches" in done.stdout
    assert "broken.py" in done.stderr
    fixtures = arena("tournament", "standings", "cup", "--fixtures", "--data", "data").out
    assert "no_such_module" in fixtures

    sheet = arena("tournament", "standings", "cup", "--data", "data", "--csv").out
    first, second = csv.DictReader(sheet.splitlines())
    assert (first["bot"], first["owner"], first["forfeits"]) == ("good", "'=Ada", "0")
    assert first["file_hash"] == sha256((shell.folder / "class/good.py").read_bytes()).hexdigest()
    assert float(first["score_low"]) <= float(first["score"]) <= float(first["score_high"])
    assert (second["owner"], second["forfeits"], second["score"]) == ("Bob", "1", "0.0")


def test_a_preview_needs_no_arena_and_a_run_needs_bots_that_it_can_start(shell, arena, ask):
    cup = shell.write("cup.toml", CUP + 'entrants = ["a", "b", "c"]')
    preview = ask("tournament", "preview", cup, "--entrants", 7)
    assert (preview["matches"], preview["most_meetings"]) == (21, 1)
    assert '"a" has no run' in arena("tournament", "run", cup, "--data", "data", code=2).err
    top = shell.write("top.toml", CUP + "qualify = { ladder = 8 }")
    assert "no arena is running" in arena("tournament", "run", top, "--data", "data", code=2).err
    assert not (shell.folder / "data").exists()
