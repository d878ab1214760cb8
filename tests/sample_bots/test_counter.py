"""The `counter` sample."""

from dataclasses import replace
from random import Random
from statistics import fmean

import pytest

from benchmarks.strength import margin, match_info, play, turns
from engine import find_game, suite
from sample_bots.counter import Counter
from sample_bots.low import Low

GAMES = ["handmaiden", "farmer-henry"]


@pytest.mark.parametrize("game", GAMES)
def test_it_beats_three_low_bots(game):
    bots = [Counter(), Low(), Low(), Low()]
    (scores, *_), _ = play(find_game(game).setup(), bots, deals=1200, label="test")
    assert fmean(scores) - margin(scores) > 1.5


@pytest.mark.parametrize("game", GAMES)
def test_it_plays_legally_at_any_table_and_the_same_after_retries_or_a_restart(game):
    for seed in range(12):
        rng = Random(seed)
        setup = suite.random_setup(find_game(game), rng)
        match, bots = match_info(setup), [Counter() for _ in range(setup.players)]
        for deal in range(2):
            state = setup.start(rng.randbytes(32).hex())
            for turn in turns(match, state, deal):
                move = bots[turn.seat].move(turn)
                assert bots[turn.seat].move(replace(turn, refusal="try again")) == move
                assert Counter().move(replace(turn, events=turn.history)) == move
                state.play(move)


def test_it_pays_the_least_that_it_may_rather_than_pick_up():
    setup = find_game("handmaiden").setup(2, {"stakes": "rising", "bid": 2})
    hands = "2C 3C 4C 5C 6C 7C 8C 2D 3D 4D 5D 6D 7D 8D".split()  # noqa: SIM905
    rest = [card for card in setup.game.pack(setup.options) if card not in hands]
    state = setup.start(deck=hands + rest)
    state.play("2C")
    state.play("2D")
    turn = next(turns(match_info(setup), state))
    assert turn.legal[0] == "pay:10"
    assert Counter().move(turn) == "pay:2"
