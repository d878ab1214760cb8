import random

import pytest

from arena.competition.ratings.ranking import rank, rate_results
from arena.competition.ratings.rater import Rating


def rows(**beliefs):
    listed = rank({bot: Rating(mu, sigma, 10, 0.0) for bot, (mu, sigma) in beliefs.items()})
    return [(row.key, row.rank, row.rank_low, row.rank_high) for row in listed]


def test_an_empty_list_and_a_list_of_one():
    assert rows() == []
    assert rows(only=(25, 8)) == [("only", 1, 1, 1)]


def test_bots_far_apart_have_exact_ranks():
    assert rows(c=(10, 1), a=(30, 1), b=(20, 1)) == [("a", 1, 1, 1), ("b", 2, 2, 2), ("c", 3, 3, 3)]


def test_a_doubtful_bot_is_listed_low_but_its_range_reaches_the_top():
    assert rows(new=(30, 8), old=(25, 0.5)) == [("old", 1, 1, 2), ("new", 2, 1, 2)]


@pytest.mark.parametrize(("gap", "lowest"), [(5.5, 2), (7.5, 1)])
def test_a_lead_is_sure_once_it_is_ninety_percent_likely(gap, lowest):
    # The difference has a deviation of 5, so the lead is 90% likely at a gap of 6.4.
    assert rows(a=(25 + gap, 3), b=(25, 4))[0] == ("a", 1, 1, lowest)


def test_level_ratings_share_a_rank_and_a_range():
    listed = rows(z=(25, 1), top=(40, 1), y=(25, 1), last=(5, 1))
    assert listed == [("top", 1, 1, 1), ("z", 2, 2, 3), ("y", 2, 2, 3), ("last", 4, 4, 4)]


@pytest.mark.parametrize(("bots", "lists"), [(12, 30), (120, 5), (800, 2)])
def test_ranges_hold_the_true_rank_about_nine_times_in_ten(bots, lists):
    rng, held = random.Random(bots), []
    for _ in range(lists):
        ratings = {b: Rating(rng.gauss(25, 2), rng.uniform(0.8, 1.2), 99, 0) for b in range(bots)}
        truth = sorted(ratings, key=lambda bot: -rng.gauss(ratings[bot].mu, ratings[bot].sigma))
        for row in rank(ratings):
            assert 1 <= row.rank_low <= row.rank <= row.rank_high <= bots
            held.append(row.rank_low <= truth.index(row.key) + 1 <= row.rank_high)
    assert 0.87 <= sum(held) / len(held) <= 0.97


def test_the_order_of_the_mapping_changes_no_row():
    rng = random.Random(1)
    ratings = {bot: Rating(rng.gauss(25, 2), rng.uniform(0.5, 3), 9, 0) for bot in range(20)}
    assert rank(ratings) == rank(dict(reversed(ratings.items())))


def test_results_from_anywhere_are_rated_by_place(rater):
    ratings = rate_results(rater, [[("c", 30), ("a", 0), ("b", 7)]] * 20 + [[("d", 2), ("c", 1)]])
    assert [row.key for row in rank(ratings) if row.key != "d"] == ["a", "b", "c"]
    assert [ratings[bot].matches for bot in "abcd"] == [20, 20, 21, 1]


def test_a_large_field_keeps_its_order(rater):
    ratings = rate_results(rater, [[(str(place), place) for place in range(1000)]])
    assert sorted(ratings, key=lambda bot: -ratings[bot].mu) == list(ratings)
