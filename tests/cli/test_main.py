"""How any command ends."""

import subprocess
import sys

import pytest

from tests.processes import held_port
from tests.waiting import PATIENCE

HANDMAIDEN = ("--game", "handmaiden")

INTERRUPTED_IMPORT = """
import signal, sys
from arena.cli.__main__ import start

sys.addaudithook(lambda kind, on: kind == "import" and on[0] == "typer" and signal.raise_signal(2))
start()
"""
HELD_LOOP = """
import signal
from arena.cli.support import interrupts

async def never_awaits():
    while True:
        signal.raise_signal(2)

interrupts.STUCK = 0.05
interrupts.run(never_awaits())
"""
WAITS_FOR_A_KEY = """
import os, sys, threading, time
from arena.cli import __main__, main

def command():
    os.dup2(os.pipe()[0], 0)
    threading.Thread(target=sys.stdin.readline, daemon=True).start()
    time.sleep(0.05)
    raise KeyboardInterrupt

main.main = command
__main__.start()
"""


@pytest.mark.parametrize(
    "code", [INTERRUPTED_IMPORT, HELD_LOOP, WAITS_FOR_A_KEY], ids=["import", "loop", "input"]
)
def test_ctrl_c_ends_it_quietly_wherever_it_is(code):
    code = f"import signal; signal.signal(2, signal.default_int_handler){code}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (130, b"")


def test_a_name_typed_in_another_encoding_is_refused(arena):
    with held_port() as port:
        told = arena("register", "caf\udce9", "--server", f"127.0.0.1:{port}", code=2).err
    assert "is not UTF-8 text" in told


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("export", "--data", "x" * 300), "too long"),
        (("check", "x" * 300 + ".py", *HANDMAIDEN), "too long"),
        (("check", "~no-such-user/bot.py", *HANDMAIDEN), "no such file"),
        (("check", "stdio:~no-such-user/bot", *HANDMAIDEN), "no such program"),
    ],
)
def test_a_path_that_the_system_refuses_is_bad_input(arena, words, message):
    assert message in arena(*words, code=2).err
