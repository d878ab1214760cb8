"""Each way to connect and each tool, once, with a game that has no cards."""

import gzip
import json
import re
import shlex
import subprocess
import sys
from base64 import b64decode

import pytest

from arena import lab
from arena.lab.notebook import display
from engine import InputError
from tests.cli.test_starters import NEEDS
from tests.games.samples import NIM, game
from tests.games.test_arena import PERFECT, POOL
from tests.processes import held_port
from tests.programs import JAVASCRIPT, need, need_javascript_bot
from tests.waiting import eventually

NO_RULES = PERFECT.replace("return", "assert not any(turn.samples())\n        return")
JAVASCRIPT_BOT = """\
export function move({ observation, moves }) {
  const pile = moves.reduce((sum, move) => sum + Number(move), observation.stones);
  return pile >= 18 && pile <= 23 ? String(observation.stones % 4 || 1) : "wrong";
}
"""


def play_cleanly(shell, *bots):
    match = shell.json("play", *bots, "--game", "nim.py", "--deals", 2, "--move-time", 30)
    assert [deal["incidents"] for deal in match["deals"]] == [[], []]
    return match


@pytest.fixture(autouse=True)
def files(shell):
    shell.write("nim.py", NIM)
    shell.write("bot.py", NO_RULES)


@pytest.mark.long
def test_a_webhook_meets_a_called_bot_and_neither_has_the_rules(shell):
    shell.write(
        "hook.py", f"{NO_RULES}from arena.sdk import webhook_app\napp = webhook_app(Perfect)"
    )
    called = shell.start("run", "bot.py", "--listen", 0)
    with held_port() as port:
        host = [sys.executable, "-m", "uvicorn", "hook:app", "--port", str(port)]
        with subprocess.Popen(host, cwd=shell.folder, stderr=subprocess.PIPE) as hook:
            try:
                assert any(b"running on" in line for line in hook.stderr)
                address = called.expect(r"Listening at (\S+)\. With no token")[1]
                play_cleanly(shell, f"http://127.0.0.1:{port}/", address)
            finally:
                hook.kill()


@pytest.mark.long
def test_a_bot_plays_over_a_websocket(shell):
    shell.write("data/nim.py", NIM)
    served = shell.serve(toml=POOL)
    shell.start("run", "bot.py", "--server", served.site, "--token", served.enter("b", pool="nim"))
    eventually(served.matches)
    assert [deal.incidents for deal in served.matches()[0].deals] == [(), ()]


@pytest.mark.long
def test_the_javascript_client_reads_the_observation_and_the_moves(shell):
    need_javascript_bot()
    shell.run("new", "js", "--lang", "node", "--game", "nim.py")
    (shell.folder / "js/node_modules").symlink_to(JAVASCRIPT / "node_modules", True)
    shell.write("js/bot.js", JAVASCRIPT_BOT)
    play_cleanly(shell, "cmd:node js/main.js", "random")


@pytest.mark.slow
@pytest.mark.parametrize("language", ["python", *NEEDS])
def test_a_starter_plays_by_its_own_commands_and_never_speaks_of_cards(shell, language):
    need(*NEEDS.get(language, (True, "")))
    printed = shell.run("new", "mine", "--lang", language, "--game", "nim.py").stdout
    for file in (shell.folder / "mine").iterdir():
        assert not re.search(r"\bcards?\b|\bhand\b(?! in)", file.read_text("utf-8")), file
    *steps, play = re.findall(r"^  (.*)", printed, re.MULTILINE)
    subprocess.run(" && ".join(steps), shell=True, cwd=shell.folder, check=True)
    shell.folder /= "mine"
    match = shell.json(*shlex.split(play)[1:], "--deals", 2, "--move-time", 30)
    assert [deal["incidents"] for deal in match["deals"]] == [[], []]


@pytest.mark.long
def test_check_rerun_bench_and_tune_take_the_file(shell):
    nim, bot = ("--game", "nim.py"), shell.write("perfect.py", PERFECT)
    assert shell.json("check", bot, *nim)["passed"]
    shell.write("m.json", json.dumps(play_cleanly(shell, bot, "random")))
    rerun = shell.json("rerun", bot, "m.json", *nim)
    assert (rerun["turns"] > 0, rerun["differences"]) == (True, [])
    assert shell.json("bench", *nim, "--seconds", 1, "--connections", 2)["decisions"] > 0
    own = "    def __init__(self, cycle=3):\n        self.cycle = cycle\n\n    def move"
    shell.write(bot, PERFECT.replace("    def move", own).replace("% 4", "% self.cycle"))
    search = "--range", "cycle=2,4", "--trials", 6, "--deals", 48, "--jobs", 1, "--seed", 1
    assert shell.json("tune", bot, *nim, *search)["settings"] == {"cycle": 4}


def test_a_notebook_shows_a_match_and_the_learning_environment_refuses(shell):
    from arena.lab.environment import CardEnv

    cell = display._html(lab.play(["random"] * 2, game(NIM).id, seed=1))
    assert b"stones" in gzip.decompress(b64decode(re.search(r"H4sI[\w+/=]+", cell)[0]))
    with pytest.raises(InputError, match="nim has no cards"):
        CardEnv(str(shell.folder / "nim.py"))
