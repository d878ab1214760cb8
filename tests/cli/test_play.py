import json
import signal

import pytest

from arena.records.verify import mismatches
from tests.processes import all_ended
from tests.waiting import eventually

HANDMAIDEN = ("--game", "handmaiden")


def bot(body, top=""):
    return f"""{top}
import os, time
from arena.sdk import Bot

class Mine(Bot):
    def move(self, turn):
        {body}
        return turn.legal[0]
"""


def test_play_prints_only_a_match_with_its_entrants_in_the_order_given(shell):
    chatty = shell.write("chatty.py", bot("print('thinking')"))
    terms = "--pool", "handmaiden-slow", "--deals", 3, "--option", "Stakes=fixed"
    match = shell.json("play", "low", chatty, "low", *terms)
    assert match["clock"]["move_time"] == 30
    assert [entrant["bot"] for entrant in match["entrants"]] == ["low", "chatty", "low-2"]
    assert (match["status"], match["rated"], len(match["deals"])) == ("finished", False, 3)
    assert match["deals"][0]["options"]["stakes"] == "fixed"
    assert mismatches(match) == []


@pytest.mark.long
def test_no_bot_can_hang_a_match(shell):
    bots = [
        shell.write("silent.py", bot("time.sleep(1e6)")),
        shell.write("dead.py", bot("os._exit(1)")),
        shell.write("illegal.py", bot("return 'banana'")),
        shell.write("raising.py", bot("1 / 0")),
    ]
    done = shell.run("play", *bots, "--game", "farmer-henry", "--bank", 0, "--deals", 4, "--json")
    match = json.loads(done.stdout)
    deal = match["deals"][0]
    kinds = {deal["seats"][incident["seat"]]: incident["kind"] for incident in deal["incidents"]}
    assert kinds == {0: "timeout", 1: "disconnect", 2: "illegal", 3: "error"}
    assert [entrant["forfeits"] for entrant in match["entrants"]] == [4] * 4
    assert "ZeroDivisionError" in done.stderr
    assert mismatches(match) == []


def test_an_authors_own_modules_work_and_a_clash_with_ours_is_named(shell):
    for name in ("random", "engine", "grpc"):
        shell.write(f"{name}.py", "raise SystemExit('the wrong module was loaded')")
    shell.write("tactics.py", "PICK = -1")
    mine = shell.write("mine.py", bot("return turn.legal[tactics.PICK]", "import engine, tactics"))
    done = shell.run("play", mine, "random", *HANDMAIDEN, "--deals", 1, "--json")
    assert [entrant["forfeits"] for entrant in json.loads(done.stdout)["entrants"]] == [0, 0]
    assert "`import engine` gives an installed module of that name" in done.stderr


def test_a_bot_that_does_not_load_is_bad_input(shell):
    message = shell.refused("play", shell.write("typo.py", "def (:"), "low", *HANDMAIDEN)
    assert "at typo.py line 1" in message


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("low", "low"), "name a game with --game"),
        (("low", "low", "--game", "poker"), '"poker" is not known; choose farmer-henry'),
        (("low", *HANDMAIDEN), "takes 2, 3, 4 or 5 players, not 1"),
        (("low", "lwo", *HANDMAIDEN), 'bot "lwo" is not known; give a sample'),
        (("low", "low", *HANDMAIDEN, "--deals", 0), "deals: 0 is not from 1"),
        (("low", "low", *HANDMAIDEN, "--move-time", "nan"), "move time: nan is not from"),
        (("low", "low", *HANDMAIDEN, "--option", "stakes"), "is not KEY=VALUE"),
        (("low", "low", *HANDMAIDEN, "--option", "stakes=huge"), '"huge" is not known'),
    ],
)
def test_bad_arguments_are_refused_before_anything_starts(arena, words, message):
    assert message in arena("play", *words, code=2).err


@pytest.mark.long
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_an_interrupted_match_leaves_no_process_behind(shell, name, code):
    spawner = bot(
        "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(200)']);"
        " print('thinking'); time.sleep(200)",
        "import subprocess, sys",
    )
    playing = shell.start("play", shell.write("slow.py", spawner), "low", *HANDMAIDEN)
    playing.expect("thinking")
    children = playing.descendants()
    assert len(children) >= 3
    playing.signal(getattr(signal, name))
    assert playing.wait() == code
    eventually(lambda: all_ended(children))
    assert "Traceback" not in playing.output


@pytest.mark.long
def test_the_first_interrupt_of_run_waits_for_its_match_and_the_second_quits(shell):
    served = shell.serve("--no-house-bots", toml='[pools.handmaiden]\ngame="handmaiden"\nbank=600')
    slow = shell.write("slow.py", bot("print('thinking', flush=True); time.sleep(200)"))
    running = shell.start("run", slow, "--server", served.address, "--token", served.enter("ann"))
    running.expect("thinking")
    running.signal(signal.SIGINT)
    running.expect("Finishing the open matches")
    assert not served.matches()

    running.signal(signal.SIGINT)
    assert running.wait() == 130
    [match] = eventually(served.matches)
    assert "It quit" in match.deals[0].incidents[0].detail
    assert "Traceback" not in running.output


def test_a_bots_own_logging_works_and_its_module_may_run_a_loop(shell):
    top = (
        "import asyncio, logging; logging.basicConfig(level='INFO'); asyncio.run(asyncio.sleep(0))"
    )
    mine = shell.write("mine.py", bot("logging.info('my plan'); 1 / 0", top))
    told = shell.run("play", mine, "low", *HANDMAIDEN, "--deals", 1).stderr
    assert "INFO:root:my plan" in told
    assert told.count("The bot raised an exception") == 1


def test_run_is_interrupted_in_a_slow_import_and_waits_for_no_thread_of_the_bot(shell):
    top = "import threading, time; threading.Timer(500, int).start()"
    slow = shell.write(
        "slow.py", bot("pass", f"{top}; print('loading', flush=True)\nwhile 1: time.sleep(0.1)")
    )
    running = shell.start("run", slow, "--listen", 0)
    running.expect("loading")
    running.signal(signal.SIGINT)
    assert running.wait() == 130
    assert "Traceback" not in running.output
