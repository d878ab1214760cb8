"""A search finds a better weight, and reports only a gain that fresh deals confirm."""

import random
import sys

import pytest

from arena import lab
from arena.lab.tuning import OneOf, Span, read_range
from arena.sdk import Bot
from engine import InputError

QUICK = lab.terms("handmaiden", 2, {"move_limit": 40}, deals=4)


class Weighs(Bot):
    def __init__(self, weight=1.0, unused=0):
        self.weight = weight

    def move(self, turn):
        return max(turn.playable, key=lambda c: self.weight * turn.cost(c), default=turn.legal[0])


class Lucky(Bot):
    """Every value of `salt` plays differently, and none better."""

    def __init__(self, salt=0):
        self.salt = salt

    def move(self, turn):
        return random.Random(self.salt + random.random()).choice(turn.legal)


def test_a_bad_weight_is_mended_with_the_same_deals_for_all_and_fresh_ones_for_the_duel():
    runs = []

    def workers(series):
        runs.append({job.secret for job in list(series.jobs())[:200]})
        return lab.here()(series)

    found = lab.tune(
        Weighs, {"weight": "-1..1"}, QUICK, trials=10, deals=24, seed=1, workers=workers
    )
    assert found.best.settings["weight"] < 0
    assert found.duel.verdict is lab.Verdict.STRONGER
    assert found.duel.new == f"Weighs@weight={found.best.settings['weight']}"
    first, second, fresh = runs
    assert first == second
    assert first.isdisjoint(fresh)


def test_a_lead_that_is_luck_is_not_reported_as_a_gain():
    found = lab.tune(Lucky, {"salt": "1..999"}, QUICK, trials=12, deals=12, max_deals=200, seed=2)
    assert found.best.mean > found.trials[0].mean
    assert found.duel.verdict is not lab.Verdict.STRONGER


def test_there_is_no_duel_if_nothing_beats_the_starting_values():
    found = lab.tune(Weighs, {"unused": "1,2"}, QUICK, trials=20, deals=4, seed=1)
    assert (len(found.trials), found.best.settings, found.duel) == (3, {}, None)


def test_ranges():
    assert read_range("1..5") == Span(1, 5, whole=True, log=False)
    assert read_range("-1..1", start=0.5) == Span(-1, 1, whole=False, log=False)
    assert read_range(" 0.01 .. 10:LOG") == Span(0.01, 10, whole=False, log=True)
    assert read_range("fast, 2,true") == OneOf(("fast", 2, True))


@pytest.mark.parametrize(
    "ranges, cause",
    [
        ({"weight": "5..1"}, "LOW must be below HIGH"),
        ({"weight": "0..1:log"}, "above 0"),
        ({"weight": "0:1"}, "is not a range"),
        ({"weight": "0...5"}, "is not a range of numbers"),
        ({"weight": "0..inf"}, "is not a range of numbers"),
        ({"weight": "a,b"}, "is not a number"),
        ({"wieght": "0..1"}, "choose weight or unused"),
        ({}, "at least one"),
    ],
)
def test_a_bad_range_is_refused_before_any_play(ranges, cause):
    with pytest.raises(InputError, match=cause):
        lab.tune(Weighs, ranges, QUICK, workers=pytest.fail)


def test_without_optuna_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(InputError, match="pip install optuna"):
        lab.tune(Weighs, {"weight": "0..1"}, QUICK)
