"""The example trains a policy that its bot file plays, and the manual's examples run."""

import runpy
import shutil
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from arena.lab.encoding import Encoding
from arena.lab.environment import CardEnv
from arena.sdk import MatchInfo, Turn
from engine import find_game, game_names, points
from tests.manual import python_blocks, section

ROOT = Path(__file__).parents[2]


def turn_in(state, match):
    view, names = state.view(state.to_move), ("",) * match.setup.players
    return Turn(match, 0, names, view, state.legal, (), (), time_left=1)


def match_of(setup):
    return MatchInfo("test", setup, deals=1, move_time=1, bank=0, rated=False)


def train(folder, monkeypatch, *arguments):
    """Run a copy of the example, and return a bot from the copy of its bot file."""
    for name in ("train_policy.py", "policy_bot.py"):
        shutil.copy(ROOT / "examples" / name, folder)
    monkeypatch.setattr(sys, "argv", ["train_policy.py", *arguments])
    runpy.run_path(str(folder / "train_policy.py"), run_name="__main__")
    return runpy.run_path(str(folder / "policy_bot.py"))["Policy"]()


def mean_points_against_random(bot, match, deals):
    rng, total = Random(0), 0
    bot.on_match_start(match)
    for deal in range(deals):
        state, me = match.setup.start(rng.randbytes(32).hex()), deal % match.setup.players
        while state.legal:
            mine = state.to_move == me
            state.play(bot.move(turn_in(state, match)) if mine else rng.choice(state.legal))
        total += points(state.places)[me]
    return total / deals


@pytest.mark.long
def test_brief_training_gives_a_bot_that_beats_random(tmp_path, monkeypatch, capsys):
    bot = train(tmp_path, monkeypatch, "farmer-henry", "--deals=300", "--test-deals=10")
    assert "Against random" in capsys.readouterr().out
    match = match_of(find_game("farmer-henry").setup())
    # Even is 1.5, and 0.15 is over three standard errors of 600 deals.
    assert mean_points_against_random(bot, match, 600) > 1.65


def test_the_bot_declines_a_table_that_it_was_not_trained_for(tmp_path, monkeypatch):
    bot = train(tmp_path, monkeypatch, "handmaiden", "--deals=10", "--test-deals=10")
    match = match_of(find_game("handmaiden").setup())
    bot.on_match_start(match)
    assert bot.move(turn := turn_in(match.setup.start(), match)) in turn.legal
    with pytest.raises(FileNotFoundError, match="handmaiden-3-seats"):
        bot.on_match_start(match_of(find_game("handmaiden").setup(3)))


@pytest.mark.parametrize("game", game_names())
def test_a_bots_turn_encodes_as_the_environments_observation(game):
    env, rng = CardEnv(game), Random(0)
    env.reset(seed=0)
    state, match, encoding = env.record().start(), match_of(env.setup), Encoding(env.setup)
    while state.legal:
        seen = env.observe(env.agent_selection)
        assert data_equivalence(encoding.of_turn(turn_in(state, match)), seen, exact=True)
        action = rng.choice(np.flatnonzero(seen["action_mask"]))
        env.step(action)
        state.play(encoding.moves[action])


def test_the_manuals_loop_runs_and_its_bot_is_the_example(capsys):
    bot, loop = python_blocks(section("search.md", "Training a policy"))
    exec(loop, {})
    assert "The deal is over" in capsys.readouterr().out
    assert bot in (ROOT / "examples" / "policy_bot.py").read_text(encoding="utf-8")
