import math
import random
import sys
from dataclasses import astuple

import pytest
import trueskill
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.competition.ratings.rater import (
    BETA,
    DRIFT_LIMIT,
    REOPENED_SIGMA,
    SETTLED_SIGMA,
    Rater,
    Rating,
)
from engine import InputError, places_by

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
ratings = st.builds(
    Rating,
    mu=st.sampled_from([20.0, 25.0]) | st.floats(-1000, 1000),
    sigma=st.sampled_from([1.0, 8.0]) | st.floats(0.05, 25 / 3),
    matches=st.integers(0, 1000),
    drift=st.floats(-5, 5),
)
tables = st.lists(st.tuples(ratings, st.integers(1, 3), st.booleans()), min_size=2, max_size=5)


def settled(mu=25.0):
    return Rating(mu, 0.5, 1000, 0.0)


def rate(rater, before, places):
    return rater.rate(before, places, [False] * len(before))


def play_on(rater, rating, strength, rng):
    """The bot's rating after each match against three settled bots of strength 25."""
    while True:
        places = places_by([-rng.gauss(mean, BETA) for mean in (strength, 25, 25, 25)])
        rating = rate(rater, [rating, *[settled()] * 3], places)[0]
        yield rating


def test_a_better_place_earns_more_and_every_sigma_narrows(rater):
    fresh = rater.fresh()
    first, second, third, last = after = rate(rater, [fresh] * 4, [1, 2, 3, 4])
    assert first.mu > second.mu > fresh.mu > third.mu > last.mu
    assert all(rating.sigma < fresh.sigma and rating.matches == 1 for rating in after)


def test_an_upset_moves_ratings_more_than_the_expected_result(rater):
    weak, strong = Rating(20, 2, 50, 0), Rating(30, 2, 50, 0)
    upset, expected = rate(rater, [weak, strong], [1, 2]), rate(rater, [weak, strong], [2, 1])
    assert upset[0].mu - weak.mu > weak.mu - expected[0].mu > 0


@quick
@given(table=tables, rng=st.randoms(use_true_random=False))
def test_the_order_of_the_list_never_matters(rater, table, rng):
    order = rng.sample(range(len(table)), len(table))
    after = rater.rate(*zip(*table, strict=True))
    shuffled = rater.rate(*zip(*[table[index] for index in order], strict=True))
    assert shuffled == tuple(after[index] for index in order)


@pytest.mark.parametrize("places", [[1, 2, 2, 2], [4, 1, 1, 1], [1, 1, 1, 1]])
def test_level_bots_with_equal_ratings_stay_equal(rater, places):
    _, *level = rate(rater, [rater.fresh()] * 4, places)
    assert len(set(level)) == 1


@pytest.mark.parametrize("seats", [2, 3, 4, 5])
def test_a_tie_of_equals_keeps_mu_and_narrows_sigma(rater, seats):
    fresh = rater.fresh()
    for rating in rate(rater, [fresh] * seats, [1] * seats):
        assert rating.mu == pytest.approx(fresh.mu, abs=1e-3)
        assert rating.sigma < fresh.sigma


@pytest.mark.parametrize("gap", [250, 1000, 1e9])
@pytest.mark.parametrize("places", [[1, 2], [1, 1], [1, 2, 3, 4], [1, 1, 1, 1], [1, 3, 1, 3]])
def test_an_upset_across_any_gap_is_rated(rater, gap, places):
    before = [settled(25 + gap * (2 * seat >= len(places))) for seat in range(len(places))]
    after = rate(rater, before, places)
    assert after[0].mu > before[0].mu
    assert after[-1].mu < before[-1].mu
    assert all(math.isfinite(number) for rating in after for number in astuple(rating))


@pytest.mark.parametrize("seed", range(8))
def test_a_large_table_of_any_ratings_is_rated(rater, seed):
    rng = random.Random(seed)
    before = [Rating(rng.choice([-500, 25, 500]), rng.choice([0.3, 8]), 9, 0) for _ in range(60)]
    places = [rng.randrange(rng.choice([3, 60])) for _ in before]
    for old, new in zip(before, rate(rater, before, places), strict=True):
        assert math.isfinite(new.mu)
        assert 0 < new.sigma < old.sigma + 0.01


def test_the_librarys_global_environment_has_no_say():
    def outcome():
        rater = Rater()
        return rate(rater, [rater.fresh()] * 3, [1, 2, 2])

    before, original = outcome(), trueskill.global_env()
    changed = trueskill.setup(mu=1500, sigma=350, beta=1, tau=5, draw_probability=0.5)
    try:
        assert outcome() == before
        assert trueskill.global_env() is changed
    finally:
        trueskill.setup(env=original)


@quick
@given(table=tables)
def test_in_a_log_of_release_0_1_0_those_who_stay_are_rated_as_if_alone(rater, table):
    after = rater.rate(*zip(*table, strict=True), leavers_count=False)
    stayed = [(rating, place) for rating, place, left in table if not left]
    alone = rate(rater, [rating for rating, _ in stayed], [place for _, place in stayed])
    assert alone == tuple(new for new, (*_, left) in zip(after, table, strict=True) if not left)


@pytest.mark.parametrize("place_when_it_left", [1, 2, 4])
def test_a_leaver_loses_as_much_as_by_coming_last(rater, place_when_it_left):
    before = [settled(mu) for mu in (28, 22, 25, 31)]
    left = rater.rate(before, [place_when_it_left, 1, 2, 3], [True, False, False, False])[0]
    assert left == rate(rater, before, [4, 1, 2, 3])[0]
    assert left.mu < before[0].mu


def test_a_weak_leaver_gains_nothing_from_a_strong_one(rater):
    before = [settled(5), settled(45), settled(25)]
    weak, strong, stayed = rater.rate(before, [2, 2, 1], [True, True, False])
    assert weak.mu < 5
    assert strong.mu < 45
    assert stayed.mu > before[2].mu


def test_a_newcomer_that_only_loses_is_provisional_while_its_value_rises(rater):
    fresh = rater.fresh()
    after = rate(rater, [fresh, settled(), settled(), settled()], [3, 1, 2, 4])[0]
    assert after.mu < fresh.mu
    assert after.value > fresh.value
    assert after.provisional


def test_a_newcomer_settles_near_its_strength(rater):
    history = play_on(rater, rater.fresh(), 29, random.Random(1))
    rating = next(r for r in history if not r.provisional or r.matches == 300)
    assert rating.sigma <= SETTLED_SIGMA
    assert rating.matches > 20
    assert rating.mu == pytest.approx(29, abs=3 * rating.sigma)


def test_a_new_version_keeps_mu_and_reopens_sigma(rater):
    new = rater.succeed(Rating(12.0, 0.4, 900, -7.0))
    assert new == Rating(12.0, REOPENED_SIGMA, 0, 0.0)
    assert new.provisional


def test_resubmitting_never_raises_a_rating(rater):
    for old in rater.fresh(), Rating(3, 6, 2, 0), settled():
        assert rater.succeed(old).value <= old.value


@pytest.mark.parametrize("strength", [10, 40])
def test_a_settled_rating_follows_a_silent_change(rater, strength):
    history = play_on(rater, Rating(25, 0.3, 5000, 0), strength, random.Random(1))
    seen = [next(history) for _ in range(100)]
    assert any(rating.provisional for rating in seen)
    assert seen[-1].mu == pytest.approx(strength, abs=4)


@pytest.mark.parametrize(("way", "places"), [(1, [1, 2, 3, 4]), (-1, [4, 1, 2, 3])])
def test_reopening_moves_mu_the_way_of_the_results_and_never_lifts_the_rating(rater, way, places):
    before = Rating(25, SETTLED_SIGMA, 100, way * DRIFT_LIMIT)
    after = rate(rater, [before, *[settled()] * 3], places)[0]
    assert (after.sigma, after.drift) == (REOPENED_SIGMA, 0)
    assert way * (after.mu - before.mu) > REOPENED_SIGMA
    assert after.value < before.value


def test_luck_alone_leaves_a_settled_rating_settled(rater):
    history = play_on(rater, settled(), 25, random.Random(1))
    assert not any(next(history).provisional for _ in range(1000))


def test_the_chance_of_being_stronger_follows_the_normal_curve():
    a, b = Rating(30, 3, 9, 0), Rating(25, 4, 9, 0)  # one standard deviation apart
    assert a.stronger_than(b) == pytest.approx(0.8413, abs=1e-4)
    assert b.stronger_than(a) == pytest.approx(0.1587, abs=1e-4)
    assert a.stronger_than(a) == 0.5


def test_a_match_needs_a_place_for_each_entrant(rater):
    with pytest.raises(ValueError, match="one rating, place and left flag"):
        rater.rate([settled(), settled()], [1], [False, False])


def test_a_missing_openskill_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "openskill.models", None)
    with pytest.raises(InputError, match="pip install openskill"):
        Rater("openskill")


@pytest.mark.parametrize("place_by_points", [1, 2])
def test_quitting_gives_the_winner_what_a_win_would(rater, place_by_points):
    before = [settled(24), settled(26)]
    after = rater.rate(before, [place_by_points, 3 - place_by_points], [False, True])
    assert after == rater.rate(before, [1, 2], [False, False])
