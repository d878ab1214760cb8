"""The duel, and the sequential test beneath it."""

from random import Random

import pytest

from arena import lab
from arena.lab import Verdict
from arena.lab.duels import Evidence
from arena.sdk import Bot
from engine import InputError

TWO = lab.terms("handmaiden", 2, {"move_limit": 40})
QUICK = lab.terms("handmaiden", 2, {"move_limit": 6}, deals=2)

# Differences between equal bots: plain, nearly always nil, tiny, and as wide as can be.
SHAPES = {
    "normal": lambda rng: rng.gauss(0, 0.4),
    "rare": lambda rng: rng.choice([-0.25, 0.25]) * (rng.random() < 0.1),
    "tiny": lambda rng: rng.gauss(0, 0.03),
    "extreme": lambda rng: rng.choice([-3, 3]),
}


def verdict_of(draw, margin, most_matches):
    evidence = Evidence(most=3)
    while (verdict := evidence.verdict(margin)) is Verdict.UNDECIDED:
        if evidence.count == most_matches:
            break
        evidence = evidence.add(draw())
    return verdict


@pytest.mark.parametrize("shape", SHAPES)
def test_equal_bots_are_called_stronger_at_most_one_time_in_twenty(shape):
    rng = Random(shape)
    verdicts = [verdict_of(lambda: SHAPES[shape](rng), 0.05, 200) for _ in range(400)]
    assert verdicts.count(Verdict.STRONGER) <= 20


def test_a_gain_of_the_margin_is_missed_at_most_one_time_in_twenty():
    rng = Random(0)
    verdicts = [verdict_of(lambda: rng.gauss(0.1, 0.4), 0.1, 2000) for _ in range(200)]
    assert verdicts.count(Verdict.STRONGER) >= 190


def test_the_verdict_is_what_the_interval_shows():
    rng, seen = Random(1), set()
    for gain in (-0.3, 0, 0.3, 2):
        evidence = Evidence(most=3)
        for _ in range(80):
            evidence = evidence.add(rng.gauss(gain, 0.3))
            (low, high), verdict = evidence.interval(), evidence.verdict(0.05)
            assert -3 <= low <= evidence.mean <= high <= 3
            assert verdict == (
                "stronger" if low > 0 else "not-stronger" if high < 0.05 else "undecided"
            )
            seen.add(verdict)
        assert low < gain < high
    assert seen == set(Verdict)


def test_a_better_bot_is_stronger_and_a_worse_one_is_not():
    steps = []
    won = lab.duel("low", "random", TWO, seed=1, on_progress=steps.append)
    assert (won.verdict, won.new, won.old) == (Verdict.STRONGER, "low", "random")
    assert 0 < won.low < won.gain < won.high
    assert [step.deals for step in steps] == list(range(12, won.deals + 1, 12))
    tallies = won.summary.bots
    assert won.gain == pytest.approx(tallies["low"].overall.mean - tallies["random"].overall.mean)
    assert lab.duel("random", "low", TWO, seed=1).verdict is Verdict.NOT_STRONGER


def test_a_bot_against_itself_gains_exactly_nothing_even_if_it_plays_at_random():
    result = lab.duel("random", "random", QUICK, field=["random"], seed=1)
    assert (result.verdict, result.gain) == (Verdict.NOT_STRONGER, 0)


@pytest.mark.parametrize("players", [2, 3, 5])
def test_both_get_the_same_hands_in_the_same_seats_and_a_new_instance_each_match(players):
    dealt, made = {0: [], -1: []}, []

    def recorder(index):
        class Records(Bot):
            def on_match_start(self, match):
                made.append(self)

            def move(self, turn):
                dealt[index] += turn.history[:1] if turn.events == turn.history else []
                return turn.legal[index]

        return Records

    terms = lab.terms("handmaiden", players, {"move_limit": 200}, deals=players)
    result = lab.duel(recorder(0), recorder(-1), terms, max_deals=2 * players + 1, seed=1)
    assert (result.verdict, result.deals) == (Verdict.UNDECIDED, 2 * players)
    assert dealt[0] == dealt[-1]
    assert sorted(event.seat for event in dealt[0]) == sorted(2 * [*range(players)])
    assert len(set(made)) == 4


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"field": []}, "field: give from 1 to 1"),
        ({"field": ["low", "high"]}, "field: give from 1 to 1"),
        ({"margin": 0}, "margin"),
        ({"margin": float("nan")}, "margin"),
        ({"max_deals": 11}, "less than one match"),
        ({"max_deals": 10**12}, "is not from 1 to"),
    ],
)
def test_bad_settings_are_named(arguments, says):
    with pytest.raises(InputError, match=says):
        lab.duel("low", "high", TWO, **arguments)
