"""A bot that hangs forfeits, and the run goes on."""

import asyncio
import re
import time

import pytest

from arena import lab
from arena.lab import playing, watchdog
from arena.sdk import Bot
from engine import InputError

HURRIED = lab.terms("handmaiden", 2, {"move_limit": 20}, deals=4, move_time=0.01, bank=0)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(watchdog, "_TICK", 0.02)
    return lambda series: (yield from map(playing.JobRunner(slack=0.3).run, series.jobs()))


class Sleeps(Bot):
    def move(self, turn):
        time.sleep(600)


class Spins(Bot):
    def move(self, turn):
        while True:
            pass


class HoldsTheInterpreter(Bot):
    def move(self, turn):
        re.fullmatch("(a+)+b", "a" * 100)


class CatchesEverything(Bot):
    def move(self, turn):
        while True:
            try:
                time.sleep(600)
            except BaseException:
                continue


class Awaits(Bot):
    async def move(self, turn):
        await asyncio.Event().wait()


class NeverGetsReady(Sleeps):
    def __init__(self):
        time.sleep(600)


@pytest.mark.parametrize(
    "bot", [Sleeps, Spins, HoldsTheInterpreter, CatchesEverything, Awaits, NeverGetsReady]
)
def test_it_forfeits_the_match_and_is_shown_where(impatient, bot):
    summary = lab.simulate([bot, "low"], HURRIED, 4, seed=1, workers=impatient)
    tally = summary.bots[bot.__name__]
    assert (tally.forfeits, tally.overall.total, summary.bots["low"].forfeits) == (4, 0, 0)
    assert "it hung" in tally.first_incident
    assert "Hung: no answer" in tally.conduct.traceback
    assert bot is Awaits or "test_hangs.py" in tally.conduct.traceback


def test_one_hang_costs_one_match(impatient):
    started = []

    class Once(Bot):
        def on_match_start(self, match):
            started.append(match.id)

        def move(self, turn):
            time.sleep(600 * (len(started) == 2))
            return turn.legal[0]

    assert lab.simulate([Once, "low"], HURRIED, 16, workers=impatient).bots["Once"].forfeits == 4


def test_a_duel_ends_without_waiting_again_and_again_for_a_bot_that_always_hangs(impatient):
    asked = []

    class Counted(Bot):
        def move(self, turn):
            asked.append(turn)
            time.sleep(600)

    found = lab.duel("low", Counted, HURRIED, seed=1, workers=impatient)
    assert (found.verdict, len(asked)) == (lab.Verdict.STRONGER, playing.HANGS_TO_GIVE_UP)


def test_a_bot_that_hangs_as_it_loads_is_named(impatient, monkeypatch, tmp_path):
    monkeypatch.setattr(playing, "LOAD_TIME", 0.2)
    (tmp_path / "stuck.py").write_text("import time; time.sleep(600)")
    with pytest.raises(InputError, match='"stuck" did not load'):
        lab.simulate([tmp_path / "stuck.py", "low"], HURRIED, 4)


@pytest.mark.slow
def test_on_all_cores_too(shell):
    shell.write(
        "stuck.py", "from arena.sdk import Bot\nclass B(Bot):\n  def move(s, t):\n    while 1: pass"
    )
    clock = "--move-time", 0.01, "--bank", 0
    found = shell.json("simulate", "stuck.py", "low", "--game", "handmaiden", "--deals", 12, *clock)
    assert [bot["forfeits"] for bot in found["bots"]] == [12, 0]
