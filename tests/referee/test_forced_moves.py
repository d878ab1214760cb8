"""A bot may choose to have the arena play its forced moves."""

import sys
from pathlib import Path

import pytest

from arena import lab
from arena.sdk import Bot
from arena.sdk.loading.python_bots import load_bot
from arena.sdk.loading.sources import Source
from arena.settings.samples import SAMPLES_GROUP
from engine import game_names
from engine.registry import installed

PROGRAM = """
import json, sys
print("skip-forced-moves", flush=True)
for line in sys.stdin:
    legal = json.loads(line)["legal"]
    print(legal[0] if len(legal) > 1 else "asked in vain", flush=True)
"""


def watcher(skips, base=Bot):
    class Watcher(base):
        choices, events = [], []
        if skips:
            skip_forced_moves = True

        def move(self, turn):
            self.choices.append(len(turn.legal))
            self.events.extend(turn.events)
            return turn.legal[0]

        def on_deal_end(self, result):
            self.events.extend(result.events)

    return Watcher


@pytest.mark.parametrize("game", game_names())
def test_skipping_changes_no_move_and_loses_no_event(game):
    asked, spared = watcher(False), watcher(True)
    one, other = (lab.play([bot, "low", "low", "low"], game, seed=1) for bot in (asked, spared))
    assert [deal.moves for deal in one.deals] == [deal.moves for deal in other.deals]
    assert spared.events == asked.events
    assert spared.choices == [count for count in asked.choices if count > 1] != asked.choices


@pytest.mark.parametrize("bot", [*installed(SAMPLES_GROUP), "arena/templates/python/bot.py"])
def test_no_sample_or_starter_skips_since_its_speed_would_hint_at_its_hand(bot):
    assert not load_bot(Source.parse(bot, Path(__file__).parents[2])).skip_forced_moves


def test_a_subclass_with_its_own_move_is_asked_every_turn():
    bot = watcher(False, watcher(True))
    lab.play([bot, "low", "low", "low"], "farmer-henry", seed=1)
    assert 1 in bot.choices


async def test_the_choice_travels_over_grpc(rig):
    bot = watcher(True)
    table = rig.table(await rig.bot("ann", bot), None, None, None, game="farmer-henry")
    await table.result()
    assert table.match.decisions == len(bot.choices) > 0
    assert 1 not in bot.choices


def test_a_program_chooses_with_its_first_line(tmp_path):
    (tmp_path / "bot.py").write_text(PROGRAM)
    program = f'stdio:"{sys.executable}" "{tmp_path / "bot.py"}"'
    match = lab.play([program, "low", "low", "low"], lab.terms("farmer-henry", deals=2))
    assert not any(deal.incidents for deal in match.deals)
