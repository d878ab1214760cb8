"""The PettingZoo environment keeps PettingZoo's contract, the game's rules and its secrets."""

import importlib
import sys
from random import Random

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.test import api_test, seed_test

from arena.lab.environment import CardEnv
from engine import (
    PACK,
    IllegalMove,
    InputError,
    MalformedMove,
    game_names,
    points,
    replay,
    shuffle,
    suite,
)

VARIANTS = [
    *[(game, None, {}) for game in game_names()],
    ("handmaiden", 2, {"stakes": "fixed", "bid": 3}),
    ("handmaiden", 3, {"stakes": "rising", "purse": 0}),
    ("handmaiden", 5, {"stakes": "rising", "purse": 100}),
    ("handmaiden", 4, {"move_limit": 1}),
    ("farmer-henry", 4, {"after_pickup": "next", "stall_limit": 4}),
]
variants = pytest.mark.parametrize("variant", VARIANTS, ids=str)


def dealt(*variant, seed=0, **keywords):
    env = CardEnv(*variant, **keywords)
    env.reset(seed=seed)
    return env


@variants
@pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros")  # after the deal's end
def test_pettingzoos_api_test_passes(variant):
    env = CardEnv(*variant)
    for agent in env.possible_agents:
        env.action_space(agent).seed(0)
    api_test(env, num_cycles=150)


@variants
def test_pettingzoos_seed_test_passes(variant):
    seed_test(lambda: CardEnv(*variant), num_cycles=25)


@variants
def test_turns_masks_and_rewards_are_those_of_the_recorded_deal(variant):
    env, rng, turns, rewards = dealt(*variant), Random(0), [], {}
    for agent in env.agent_iter():
        seen, reward, over, truncated, info = env.last()
        actions = np.flatnonzero(seen["action_mask"])
        assert not truncated
        if over:
            rewards[agent] = reward, info["place"]
            env.step(None)
        else:
            assert reward == 0
            turns.append((agent, sorted(env.encoding.moves[action] for action in actions)))
            env.step(rng.choice(actions))
    steps, state = replay(env.record())
    assert turns == [(f"seat_{step.seat}", list(step.legal)) for step in steps]
    results = [rewards[agent] for agent in env.possible_agents]
    assert results == list(zip(points(state.places), state.places, strict=True))


def test_the_mask_offers_each_payment_that_the_seat_can_make():
    env = CardEnv("handmaiden", 2, {"stakes": "rising", "bid": 98, "purse": 100})
    env.reset(options={"deck": PACK[:48]})
    for move in ("3C", "3S"):
        env.step(env.encoding.action(move))
    offered = [env.encoding.moves[a] for a in np.flatnonzero(env.observe("seat_0")["action_mask"])]
    assert offered == ["3D", "3H", "take", "pay:98", "pay:99", "pay:100"]


@pytest.mark.parametrize("game", game_names())
def test_a_seat_observes_the_same_in_deals_that_differ_only_in_what_it_cannot_see(game):
    told_apart = 0
    for seed in range(12):
        env, other = CardEnv(game), CardEnv(game)
        record, twin, seat = suite.secret_twins(env.setup, Random(seed))
        deck = shuffle(env.setup.game.pack(env.setup.options), record.seed, 0)
        env.reset(seed=1, options={"deck": deck})
        other.reset(seed=2, options={"deck": twin.deck})
        agents = env.possible_agents
        for move in record.moves[:20]:  # too few to reach a reshuffle
            for each in (env, other):
                each.step(each.encoding.action(move))
            assert data_equivalence(env.observe(agents[seat]), other.observe(agents[seat]), True)
            assert env.infos == other.infos
        told_apart += any(not data_equivalence(env.observe(a), other.observe(a)) for a in agents)
    assert told_apart, "the other seats' hands must differ, or this shows nothing"


def test_a_seat_off_turn_has_an_empty_mask():
    env = dealt("handmaiden")
    masked = [agent for agent in env.agents if env.observe(agent)["action_mask"].any()]
    assert masked == [env.agent_selection]


def test_a_seed_fixes_a_run_of_different_deals():
    def seeds(seed):
        env = dealt("handmaiden", seed=seed)
        first = env.record().seed
        env.reset()
        return first, env.record().seed

    assert seeds(1) == seeds(1)
    assert len({*seeds(1), *seeds(2), *seeds(None), *seeds(None)}) == 8


@pytest.mark.parametrize("action", [-1, 55, 10**30, 1.0, "2C", None, [0]], ids=repr)
def test_what_is_no_action_is_refused(action):
    with pytest.raises(MalformedMove, match="is not a whole number from 0 to 54"):
        dealt("handmaiden").step(action)


def test_a_masked_action_is_refused_and_changes_nothing():
    env = dealt("handmaiden")
    before = env.last()
    with pytest.raises(IllegalMove, match="draw is illegal"):
        env.step(env.encoding.action("draw"))
    assert data_equivalence(env.last(), before)
    assert env.record().moves == ()


def test_a_step_before_the_deal_or_after_it_asks_for_a_reset():
    env = CardEnv("handmaiden", 2, {"move_limit": 1})
    with pytest.raises(InputError, match="call reset"):
        env.step(0)
    env.reset(options={"deck": PACK})
    for action in (0, None, None):
        env.step(action)
    with pytest.raises(InputError, match="call reset"):
        env.step(None)


def test_render_tells_the_deal():
    env = CardEnv("handmaiden", 2, render_mode="ansi")
    env.reset(options={"deck": PACK})
    env.step(env.encoding.action("2C"))
    assert "Seat 0 leads 2♣." in env.render().splitlines()
    with pytest.raises(InputError, match="choose ansi"):
        CardEnv("handmaiden", render_mode="human")


@pytest.mark.parametrize("missing", ["numpy", "gymnasium", "pettingzoo"])
def test_without_the_extra_the_import_says_what_to_install(missing, monkeypatch):
    monkeypatch.setitem(sys.modules, missing, None)
    monkeypatch.delitem(sys.modules, "arena.lab.environment")
    if missing == "numpy":
        monkeypatch.delitem(sys.modules, "arena.lab.encoding")
    with pytest.raises(ModuleNotFoundError, match=f"pip install .*{missing}"):
        importlib.import_module("arena.lab.environment")
