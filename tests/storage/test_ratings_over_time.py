import random
from dataclasses import replace

import pytest
from sqlite_utils import Database

from arena.competition.ratings.ranking import rate_results
from arena.competition.ratings.rater import REOPENED_SIGMA, Rater
from arena.storage import audit_log, store
from arena.storage.accounts import presence, registry
from arena.storage.matches.collusion import collusion_report
from arena.storage.matches.head_to_head import head_to_head
from arena.storage.matches.voids import void_match
from arena.storage.ratings import rebuilds, seasons
from arena.storage.ratings.history import bot_history
from arena.storage.ratings.leaderboard import leaderboard
from engine import InputError
from tests.seasoned import POOL, enter, folded_log, store_duels, store_result, stored_ratings

RATER = Rater()
NAMES = ["ann", "bob", "cy"]
DAY = 86_400


@pytest.fixture
def db():
    with Database(memory=True) as db:
        store.migrate(db)
        with db.atomic():
            enter(db, RATER, *NAMES)
            yield db


def bot(db, name):
    return registry.find_bot(db, POOL, name)


def beat(db, winner, loser, **more):
    return store_result(db, RATER, {winner: 9, loser: 3}, **more)


def record(db, one, other, **more):
    found = head_to_head(db, bot(db, one), bot(db, other), **more)
    return found.ahead, found.level, found.behind


def finish_rebuilds(db):
    while pending := rebuilds.pending(db):
        if not rebuilds.swap(db, RATER, pending[0]):
            for step in rebuilds.steps(db, RATER, pending[0]):
                rebuilds.advance(db, pending[0].edition, *step)


def effort(db, query):
    """How many instructions SQLite runs for a query."""
    counted = []
    db.conn.set_progress_handler(lambda: counted.append(1), 1)
    query()
    db.conn.set_progress_handler(None, 1)
    return len(counted)


def test_head_to_head_counts_who_was_placed_ahead_over_all_versions(db):
    store_result(db, RATER, {"ann": 20, "bob": 8, "cy": 8})
    beat(db, "ann", "bob")
    enter(db, RATER, "ann")
    beat(db, "bob", "ann", rated=False)
    assert record(db, "ann", "bob") == (2, 0, 1)
    assert record(db, "bob", "ann") == (1, 0, 2)
    assert record(db, "bob", "cy") == (0, 1, 0)


def test_the_odds_of_being_stronger_are_even_at_first_and_follow_the_results(db):
    def stronger(one, other):
        return head_to_head(db, bot(db, one), bot(db, other)).stronger

    assert stronger("ann", "bob") == 0.5
    for _ in range(20):
        beat(db, "ann", "bob")
    assert stronger("ann", "bob") > 0.99
    assert stronger("ann", "bob") + stronger("bob", "ann") == pytest.approx(1)


def test_a_void_match_leaves_the_head_to_head_record(db):
    beat(db, "ann", "bob")
    for match in (beat(db, "bob", "ann"), beat(db, "bob", "ann", private=True)):
        void_match(db, match, "rigged")
    assert record(db, "ann", "bob") == record(db, "ann", "bob", private_too=True) == (1, 0, 0)


@pytest.mark.parametrize(
    "query",
    [
        lambda db: record(db, "ann", "bob"),
        lambda db: bot_history(db, bot(db, "ann"), most=10),
        lambda db: leaderboard(db, POOL),
    ],
    ids=["head to head", "history", "leaderboard"],
)
def test_a_query_does_no_more_work_as_matches_pile_up(db, query):
    store_duels(db, RATER, NAMES, 60)
    early = effort(db, lambda: query(db))
    store_duels(db, RATER, NAMES, 240)
    assert effort(db, lambda: query(db)) <= 1.05 * early


def test_history_is_kept_for_each_version_and_thinned_between_its_ends(db):
    store_duels(db, RATER, ["ann", "bob"], 50)
    enter(db, RATER, "ann")
    beat(db, "ann", "bob")

    first, second = bot_history(db, bot(db, "ann"))
    assert [point.matches for point in first.points] == list(range(51))
    assert [point.matches for point in second.points] == [0, 1]
    assert (second.points[0].mu, second.points[0].sigma) == (first.points[-1].mu, REOPENED_SIGMA)

    [thinned] = bot_history(db, bot(db, "ann"), 1, most=6)
    assert len(thinned.points) == 6
    assert set(thinned.points) < set(first.points)
    assert (thinned.points[0], thinned.points[-1]) == (first.points[0], first.points[-1])


@pytest.mark.parametrize(
    ("asked", "message"),
    [({"number": 2}, "no version 2"), ({"most": 1}, "2 to 1,000"), ({"most": 1001}, "2 to 1,000")],
)
def test_a_history_that_cannot_be_given_is_refused(db, asked, message):
    with pytest.raises(InputError, match=message):
        bot_history(db, bot(db, "ann"), **asked)


def test_the_trend_is_the_change_in_mu_over_the_last_twenty_matches(db):
    for _ in range(19):
        beat(db, "ann", "bob")
    assert [row.trend for row in leaderboard(db, POOL)] == [None, None]
    beat(db, "ann", "bob")
    before = {row.bot: row for row in leaderboard(db, POOL)}
    assert before["ann"].trend == before["ann"].mu - 25
    for _ in range(20):
        beat(db, "bob", "ann")
    for row in leaderboard(db, POOL):
        assert row.trend == row.mu - before[row.bot].mu


def test_a_bot_that_is_away_comes_last_and_takes_no_place_until_it_returns(db):
    for _ in range(5):
        store_result(db, RATER, {"ann": 20, "bob": 10, "cy": 6})
    ann, bob, cy = (bot(db, name).bot_id for name in NAMES)
    presence.mark_seen(db, [ann, bob, cy], 1 * DAY, 7 * DAY)
    whole = leaderboard(db, POOL)

    presence.mark_seen(db, [bob, cy], 7.9 * DAY, 7 * DAY)
    assert leaderboard(db, POOL) == whole
    presence.mark_seen(db, [bob, cy], 8.1 * DAY, 7 * DAY)
    rows = leaderboard(db, POOL)
    assert [(row.bot, row.rank) for row in rows] == [("bob", 1), ("cy", 2), ("ann", 1)]
    assert rows[-1] == replace(whole[0], away=True, seen_at=DAY)

    presence.mark_seen(db, [ann], 9 * DAY, 7 * DAY)
    assert leaderboard(db, POOL) == whole


def test_a_closed_season_reads_the_same_whatever_comes_after(db):
    store_duels(db, RATER, NAMES, 45)
    final = leaderboard(db, POOL)
    assert seasons.close(db, RATER, POOL).name == "Season 1"
    assert leaderboard(db, POOL) == []
    for row in final:
        rating = stored_ratings(db)[bot(db, row.bot).id]
        assert (rating.mu, rating.sigma, rating.matches) == (row.mu, REOPENED_SIGMA, 0)

    enter(db, RATER, "ann", "dee")
    store_duels(db, RATER, [*NAMES, "dee"], 10)
    db.execute("update bots set state = 'retired' where name = 'bob'")
    seasons.close(db, RATER, POOL, " Spring  term ")
    rebuilds.request(db, POOL)
    finish_rebuilds(db)

    assert seasons.final_leaderboard(db, POOL, 1) == final
    assert {row.bot for row in seasons.final_leaderboard(db, POOL, 2)} == {"ann", "cy", "dee"}
    assert [season.name for season in seasons.closed(db, POOL)] == ["Season 1", "Spring term"]


def test_closing_twice_by_mistake_makes_no_empty_season(db):
    beat(db, "ann", "bob")
    seasons.close(db, RATER, POOL)
    with pytest.raises(InputError, match="no rated match has been played this season"):
        seasons.close(db, RATER, POOL)


def test_voiding_corrects_a_closed_season(db):
    beat(db, "ann", "bob")
    rigged = [beat(db, "bob", "ann") for _ in range(2)]
    seasons.close(db, RATER, POOL)
    assert seasons.final_leaderboard(db, POOL, 1)[0].bot == "bob"
    for match in rigged:
        void_match(db, match, "rigged")
    finish_rebuilds(db)
    rows = seasons.final_leaderboard(db, POOL, 1)
    assert [(row.bot, row.matches) for row in rows] == [("ann", 1), ("bob", 1)]


@pytest.mark.parametrize("reason", ["", " \n", "x" * 501])
def test_a_void_needs_a_reason_of_sensible_length(db, reason):
    with pytest.raises(InputError, match="reason"):
        void_match(db, beat(db, "ann", "bob"), reason)
    assert (record(db, "ann", "bob"), audit_log.newest_first(db, 1)) == ((1, 0, 0), [])


@pytest.mark.parametrize("seed", range(6))
def test_ratings_are_those_of_the_matches_that_stand_however_rebuilds_interleave(
    db, seed, monkeypatch
):
    monkeypatch.setattr(rebuilds, "STEP", 3)
    monkeypatch.setattr(rebuilds, "TAIL", 2)
    rng, standing, late = random.Random(seed), {}, []
    for _ in range(90):
        dice, pending = rng.random(), rebuilds.pending(db)
        if dice < 0.4 or not standing:
            winner, loser = rng.sample(NAMES, 2)
            standing[beat(db, winner, loser)] = [(winner, 1), (loser, 2)]
        elif dice < 0.47:
            match = rng.choice(list(standing))
            void_match(db, match, "by chance")
            del standing[match]
        elif dice < 0.55 and rebuilds.has_stale(db):
            rebuilds.sweep(db)
        elif late:  # worked out before whatever has happened since
            rebuilds.advance(db, *late.pop())
        elif pending and not rebuilds.swap(db, RATER, pending[0]):
            late.append((pending[0].edition, *next(rebuilds.steps(db, RATER, pending[0]))))
    finish_rebuilds(db)

    stored = stored_ratings(db)
    assert {n: stored[bot(db, n).id] for n in NAMES} == rate_results(RATER, standing.values())


def test_a_rebuild_changes_nothing_and_leaves_nothing_behind(db):
    def everything():
        sizes = [db.table(name).count for name in ("editions", "edition_ratings", "rating_history")]
        return sizes, leaderboard(db, POOL), [bot_history(db, bot(db, name)) for name in NAMES]

    store_duels(db, RATER, NAMES, 30)
    seasons.close(db, RATER, POOL)
    enter(db, RATER, "ann")
    store_duels(db, RATER, NAMES, 30)
    before = everything()
    rebuilds.request(db, POOL)
    finish_rebuilds(db)
    while rebuilds.has_stale(db):
        rebuilds.sweep(db)
    assert everything() == before
    assert stored_ratings(db) == folded_log(db, RATER)


def test_going_back_to_the_first_system_in_mid_rebuild_still_rebuilds(db):
    rebuilds.use_system(db, "trueskill")
    assert not rebuilds.pending(db)
    rebuilds.use_system(db, "openskill")
    [first] = rebuilds.pending(db)
    rebuilds.use_system(db, "openskill")
    assert rebuilds.pending(db) == [first]
    rebuilds.use_system(db, "trueskill")
    assert rebuilds.pending(db) not in ([], [first])


def test_the_collusion_report_leaves_out_void_and_friendly_matches(db):
    beat(db, "ann", "bob")
    beat(db, "ann", "bob", private=True)
    beat(db, "ann", "bob", rated=False)
    beat(db, "ann", "bob", forfeits=1)
    void_match(db, beat(db, "ann", "bob"), "rigged")
    assert collusion_report(db, POOL).matches == 3
