import random

import pytest

from arena.competition.ratings.ledger import Ledger, MatchPlayed, SeasonClosed, VersionAdded
from arena.competition.ratings.rater import REOPENED_SIGMA


def won(winner, loser):
    return MatchPlayed((winner, loser), (1, 2), (False, False))


def fold(rater, log):
    ledger = Ledger(rater)
    for entry in log:
        ledger.apply(entry)
    return ledger


def random_log(rng):
    versions = 5
    for _ in range(150):
        if (kind := rng.random()) < 0.05:
            yield VersionAdded(versions, rng.choice([None, *range(versions)]))
            versions += 1
        elif kind < 0.07:
            yield SeasonClosed()
        else:
            table = tuple(rng.sample(range(versions), rng.randint(2, 5)))
            places = tuple(rng.randint(1, 3) for _ in table)
            yield MatchPlayed(table, places, tuple(rng.random() < 0.1 for _ in table))


@pytest.mark.parametrize("seed", range(3))
def test_ratings_stored_entry_by_entry_equal_a_rebuild_from_the_log(rater, seed):
    log, stored = list(random_log(random.Random(seed))), {}
    for entry in log:
        stored |= Ledger(rater, stored).apply(entry)
    assert stored == fold(rater, log).ratings


def test_overlapping_matches_both_count(rater):
    once, twice = fold(rater, [won(1, 2)]), fold(rater, [won(1, 2), won(1, 3)])
    assert twice.ratings[1].matches == 2
    assert twice.ratings[1].mu > once.ratings[1].mu


def test_a_match_begun_by_an_old_version_goes_to_that_version(rater):
    ledger = fold(rater, [won(1, 2), VersionAdded(3, previous=1)])
    new = ledger.ratings[3]
    assert set(ledger.apply(won(2, 1))) == {1, 2}
    assert ledger.ratings[3] == new


def test_resubmitting_sheds_no_losses(rater):
    resubmissions = [VersionAdded(version + 1, version) for version in range(2, 9)]
    ratings = fold(rater, [won(1, 2)] * 10 + resubmissions).ratings
    assert ratings[9].mu == ratings[2].mu < rater.fresh().mu


def test_a_first_version_starts_fresh(rater):
    assert Ledger(rater).apply(VersionAdded(1, None)) == {1: rater.fresh()}


def test_a_match_that_everyone_left_moves_nothing(rater):
    ledger = fold(rater, [won(1, 2)])
    assert ledger.apply(MatchPlayed((1, 2), (1, 1), (True, True))) == {}


def test_closing_a_season_keeps_mu_and_reopens_sigma(rater):
    ledger = fold(rater, [won(1, 2), won(2, 1)] * 10)
    before = dict(ledger.ratings)
    after = ledger.apply(SeasonClosed())
    for version in 1, 2:
        assert after[version].mu == before[version].mu
        assert after[version].sigma == REOPENED_SIGMA > before[version].sigma


def test_a_version_cannot_play_itself(rater):
    ledger = Ledger(rater)
    with pytest.raises(ValueError, match="two seats"):
        ledger.apply(won(1, 1))
    assert ledger.ratings == {}
