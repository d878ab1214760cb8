"""A game's file runs inside the arena, and cannot stop it."""

import signal
import sys

import pytest

from engine.registry import OPENED
from engine.rules_file import game_from_source

STUCK = """import time
from engine import Rules
class Stuck(Rules):
    name, seats = "stuck", range(2, 3)
    def __init__(self, players, options, dice):
        self.to_move, self.legal = 0, ["go"]
    def apply(self, seat, move):
        end = time.monotonic() + 20  # so that the test ends even if it fails
        while time.monotonic() < end: pass
        self.finish((1, 1))
    def observe(self, seat):
        return None
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such timer")
async def test_an_endless_loop_voids_its_match_and_names_its_line(rig, monkeypatch, caplog):
    caplog.set_level("INFO", "arena")  # at which a friendly match's fault is told
    game = game_from_source(STUCK, "stuck.py")
    monkeypatch.setitem(OPENED, game.id, game)
    assert signal.setitimer(signal.ITIMER_PROF, 0.05, 0.05)[1] == 5  # the same timer, but quicker
    table = rig.table(None, None, game=game.id)

    assert "stuck.py:9: it has run for over 5 s" in (await table.result()).void_reason
    assert "stuck.py:9" in caplog.text
    assert not (await rig.table(await rig.bot("bob"), None).result()).void_reason
