"""The wheel in a venv of Windows Python, under Wine."""

import csv
import json

import httpx
import pytest

from tests.processes import kill
from tests.waiting import eventually
from tests.wine import WindowsShell

pytestmark = [pytest.mark.slow, pytest.mark.windows]


TWO_SEATS = """
[house]
bots = ["low"]

[pools.handmaiden]
game = "handmaiden"
seats = 2
deals = 2
move_time = 60
"""
WAITS_FOR_A_FILE = """
import os, time
from arena.sdk import Bot

class Waits(Bot):
    def on_match_start(self, match):
        self.rated = match.rated

    def move(self, turn):
        while self.rated and not os.path.exists("go"):
            open("waiting", "w").close()
            time.sleep(0.1)
        return turn.legal[0]
"""
FLOODS_ITS_LOOP = """
import asyncio, contextlib, signal
from arena.sdk import Bot

class Floods(Bot):
    async def on_match_start(self, match):
        for size in (4096, 1):
            with contextlib.suppress(BlockingIOError):
                while True:
                    asyncio.get_running_loop()._csock.send(bytes(size))
        signal.raise_signal(signal.SIGINT)

    async def move(self, turn):
        return turn.legal[0]
"""
LEAVES_A_CHILD = """
import json, os, subprocess, sys, time
subprocess.Popen([sys.executable, "-c", "import time; open('child', 'w'); time.sleep(600)"])
while not os.path.exists("child"):  # as it starts, a Python probes the pipes that the two share
    time.sleep(0.05)
for line in sys.stdin:
    print(json.loads(line)["legal"][0], flush=True)
"""


@pytest.fixture
def windows(tmp_path):
    with WindowsShell(tmp_path) as shell:
        yield shell
        eventually(lambda: not shell.programs())


def test_the_demo_ranks_both_games(windows):
    printed = windows.run("demo", "--data", "demo data")
    assert "Handmaiden" in printed and "Farmer Henry" in printed
    assert "Traceback" not in printed
    board = windows.run("leaderboard", "--game", "handmaiden", "--data", "demo data", "--json")
    assert "counter" in board


def test_a_new_project_plays_duels_on_two_cores_and_passes_its_check(windows):
    assert "''s bot'" in windows.run("new", "Zoë's bot")
    bot = "Zoë's bot\\bot.py"
    match = json.loads(windows.run("play", bot, "low", "--game", "handmaiden", "--json"))
    assert [entrant["forfeits"] for entrant in match["entrants"]] == [0, 0]
    duel = ("--game", "handmaiden", "--max-deals", 24, "--jobs", 2, "--json")
    assert json.loads(windows.run("duel", bot, "low", *duel))["deals"] == 24
    assert "resumes after a dropped connection" in windows.run(
        "check", bot, "--game", "handmaiden", "--move-time", 30
    )


def test_a_stdio_bot_plays_and_what_it_started_is_ended(windows):
    windows.write("bot.py", LEAVES_A_CHILD)
    terms = ("--game", "handmaiden", "--move-time", 60, "--json")
    match = json.loads(windows.run("play", "stdio:python bot.py", "low", *terms))
    assert [incident for deal in match["deals"] for incident in deal["incidents"]] == []
    assert [entrant["forfeits"] for entrant in match["entrants"]] == [0, 0]
    assert (windows.folder / "child").exists()


def test_ctrl_c_lets_the_house_bots_and_an_entrant_finish_their_match(windows):
    served = windows.serve(toml=TWO_SEATS)
    assert "Leaderboard" in httpx.get(served.site, follow_redirects=True, timeout=90).text
    windows.write("waits.py", WAITS_FOR_A_FILE)
    windows.run("register", "ada", "--server", served.address)
    windows.run("submit", "waits", "--game", "handmaiden")
    bot = windows.start("run", "waits.py")
    eventually((windows.folder / "waiting").exists)

    bot.press_ctrl_c()
    bot.expect("Finishing the open matches")
    served.press_ctrl_c()
    served.expect("for 1 open match")
    windows.write("go", "")
    assert (bot.wait(), served.wait()) == (0, 0)
    [match] = [match for match in served.matches() if match.rated]
    assert {entrant.bot: entrant.forfeits for entrant in match.entrants} == {"low": 0, "waits": 0}
    assert "Traceback" not in served.output + bot.output
    assert "starts again" not in served.output


def test_ctrl_c_prints_no_traceback_when_the_loop_cannot_take_a_wake_up(windows):
    served = windows.serve("--no-house-bots", toml=TWO_SEATS)
    windows.write("floods.py", FLOODS_ITS_LOOP)
    windows.run("register", "ada", "--server", served.address)
    windows.run("submit", "floods", "--game", "handmaiden")
    said = windows.run("run", "floods.py")
    served.press_ctrl_c()
    assert served.wait() == 0
    assert "Finishing the open matches" in said
    assert "Traceback" not in said


def test_the_site_returns_after_a_crash_and_nothing_outlives_a_killed_arena(windows):
    served = windows.serve(toml=TWO_SEATS)
    assert httpx.get(f"{served.site}/rules", follow_redirects=True, timeout=90).status_code == 200
    [site] = windows.programs("arena.web.http.process")
    site.kill()
    served.expect("the site ended")
    assert httpx.get(f"{served.site}/rules", follow_redirects=True, timeout=90).status_code == 200
    assert windows.programs("arena.sdk.bot_process")
    kill(windows.programs(" serve "))


def test_a_cmd_bot_is_stopped_with_all_that_it_started(windows, shell):
    served = shell.serve("--no-house-bots")
    windows.write("bot.py", LEAVES_A_CHILD + "import time; time.sleep(600)")
    bot = windows.start("run", "cmd:python bot.py", "--server", served.address, "--token", "any")
    eventually((windows.folder / "child").exists)
    bot.press_ctrl_c()
    assert bot.wait() == 0


def test_a_student_checks_a_hand_in_with_no_sandbox(windows):
    windows.run("new", "mine")
    terms = ("--game", "handmaiden", "--deals", 12, "--baseline", "high", "--jobs", 1)
    windows.run("mark", "mine", "--one", "--no-sandbox", "--out", "check", *terms)
    with (windows.folder / "check/marks.csv").open(encoding="utf-8-sig") as sheet:
        [mark] = csv.DictReader(sheet)
    assert (mark["problem"], mark["forfeited_deals"]) == ("", "0")
