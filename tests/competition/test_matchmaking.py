import random
import sys
from collections import Counter
from dataclasses import replace
from statistics import median

import pytest

from arena.competition.matchmaking import Blame, Candidate, Matchmaker, Pace
from arena.competition.ratings.rater import Rating

FLAT_OUT = Pace(settled_every=0)
DECLINED = Blame("declined", is_fault=False)


def bot(version, sigma=0.5, **changes):
    """A settled bot with an owner of its own, whose strength is its number."""
    candidate = Candidate(version, version, Rating(version, sigma, 100, 0.0), False, 1)
    return replace(candidate, **changes)


def field(size):
    return [bot(version) for version in range(size)]


def ladder(pace=FLAT_OUT, seats=4):
    return Matchmaker(seats, pace, random.Random(1))


def run(matchmaker, bots, times, limit=1, faulty=(), declining=()):
    """The tables that get played, where every match is over by the next of the times."""
    played = []
    for now in times:
        for table in matchmaker.tables(bots, now, limit):
            if decliners := set(table.bots) & set(declining):
                matchmaker.called_off(table, now, dict.fromkeys(decliners, DECLINED), 0)
            else:
                matchmaker.played(table, now, dict.fromkeys(faulty, Blame("forfeited")))
                played.append(table.bots)
    return played


def seats_taken(tables):
    return Counter(version for table in tables for version in table)


@pytest.mark.parametrize("seed", range(40))
def test_tables_are_full_with_one_seat_an_owner_and_nobody_overbooked(seed):
    rng = random.Random(seed)
    seats, limit, owners = rng.randint(2, 5), rng.randint(0, 30), rng.randint(1, 9)
    bots = [bot(v, owner=rng.randrange(owners), free=rng.randrange(4)) for v in range(25)]
    bots += [bot(v, house=True, free=3) for v in range(25, 25 + rng.randrange(3))]
    tables = [t.bots for t in Matchmaker(seats, FLAT_OUT, rng).tables(bots, 0, limit)]
    taken = seats_taken(tables)
    assert len(tables) <= limit
    assert all(len({bots[v].owner for v in table}) == len(table) == seats for table in tables)
    assert all(taken[b.bot] <= b.free for b in bots)
    free = [b for b in bots if b.free]
    could_play = len({b.owner for b in free}) >= seats and not all(b.house for b in free)
    assert bool(tables) == (could_play and limit > 0)


def test_one_owner_cannot_fill_a_table():
    assert ladder().tables([bot(version, owner=7) for version in range(8)], 0, 5) == []


def test_distant_owners_are_found_when_all_neighbours_are_one_owners():
    bots = [bot(v, owner=0) for v in range(100)] + [bot(v) for v in (500, 600, 700)]
    assert seats_taken(run(ladder(), bots, range(20)))[700] == 20


def test_an_uncertain_bot_is_seated_first_and_most():
    tables = run(ladder(), [*field(50), bot(50, sigma=8)], range(200))
    taken = seats_taken(tables)
    assert 50 in tables[0]
    assert taken[50] > 5 * median(taken.values())


def test_most_tables_are_of_near_neighbours_and_some_are_not():
    spreads = [max(table) - min(table) for table in run(ladder(), field(100), range(500))]
    assert median(spreads) <= 12  # at random it would be 61
    assert 0.05 < sum(spread > 30 for spread in spreads) / len(spreads) < 0.25


def test_a_bot_meets_many_others_and_seldom_the_same_table_twice():
    tables = run(ladder(), field(30), range(600))
    for version in range(30):
        own = [frozenset(table) for table in tables if version in table]
        assert len(frozenset.union(*own)) > 12
        assert len(set(own)) > len(own) / 2


def test_nobody_is_starved_by_bots_that_never_settle():
    bots = [bot(version, sigma=8) for version in range(10)] + [bot(1000, sigma=0.1)]
    tables = run(ladder(), bots, range(2000))
    assert all(1000 in seats_taken(tables[start : start + 1000]) for start in (0, 500, 1000))


@pytest.mark.parametrize(("guests", "house_seats"), [(1, 3), (3, 1), (4, 0), (8, 0)])
def test_house_bots_only_fill_seats(guests, house_seats):
    bots = field(guests) + [bot(v, sigma=8, house=True, free=9) for v in range(100, 105)]
    tables = ladder().tables(bots, 0, 9)
    assert {sum(version >= 100 for version in table.bots) for table in tables} == {house_seats}


def test_house_bots_also_keep_two_friends_from_meeting_only_each_other():
    bots = field(2) + [bot(v, house=True, free=9) for v in range(100, 104)]
    own = [table for table in run(ladder(seats=2), bots, range(200), 9) if 0 in table]
    assert 0.1 < sum(1 in table for table in own) / len(own) < 0.3


def test_house_bots_take_hardly_any_seats_from_a_class():
    bots = field(24) + [bot(v, sigma=8, house=True, free=9) for v in range(100, 104)]
    taken = seats_taken(run(ladder(), bots, range(500)))
    assert sum(taken[v] for v in range(100, 104)) < 0.02 * taken.total()


@pytest.mark.parametrize(("house_alone", "tables"), [(False, 0), (True, 1)])
def test_house_bots_play_alone_only_when_asked_to(house_alone, tables):
    bots = [bot(version, house=True) for version in range(4)]
    assert len(ladder(Pace(house_alone=house_alone)).tables(bots, 0, 9)) == tables


def test_settled_bots_play_at_the_pace_set():
    taken = seats_taken(run(ladder(Pace(settled_every=100)), field(20), range(0, 5000, 5), 9))
    assert min(taken[version] for version in range(20)) >= 49
    assert taken.total() / 20 < 1.5 * 50


def test_a_crowd_plays_no_more_matches_in_all():
    def matches(bots):
        return len(run(ladder(Pace(100, crowd=20)), field(bots), range(0, 5000, 20), 99))

    assert matches(100) < 1.2 * matches(20)


def test_a_newcomer_does_not_wait_for_the_settled_pace():
    matchmaker = ladder(Pace())
    run(matchmaker, field(12), [0], 9)
    assert run(matchmaker, field(12), range(1, 50), 9) == []
    tables = run(matchmaker, [*field(12), bot(12, sigma=8)], range(50, 100), 9)
    assert seats_taken(tables)[12] == len(tables) == 50


def test_a_bot_that_never_settles_slows_down_after_its_burst():
    pace = Pace(settled_every=1000, burst=30)
    tables = run(ladder(pace), [*field(3), bot(3, sigma=8)], range(3000))
    assert 30 <= len(tables) <= 30 + 2 * 3


def test_a_bot_at_fault_is_paired_less_and_the_others_play_on():
    tables = run(ladder(), field(5), range(1000), faulty=[0])
    assert len(tables) == 1000
    assert seats_taken(tables)[0] == 7  # rests of 10, 20, 40, 80, 160 and 320 s fit


def test_the_rest_after_a_fault_has_a_limit_and_clean_matches_shorten_it():
    matchmaker, bots = ladder(seats=2), field(2)
    assert len(run(matchmaker, bots, range(-90_000, 1, 900), faulty=[0])) == 101
    assert run(matchmaker, bots, [899]) == []
    assert len(run(matchmaker, bots, range(900, 910))) == 10
    run(matchmaker, bots, [1000], faulty=[0])
    assert run(matchmaker, bots, [1009]) == []
    assert run(matchmaker, bots, [1010]) != []


def test_only_the_bot_that_declines_loses_its_turn():
    matchmaker, bots = ladder(Pace(), seats=2), field(2)
    run(matchmaker, bots, [0], declining=[0])
    assert matchmaker.due_at(bots[1]) <= 0 < 600 == matchmaker.due_at(bots[0])
    assert run(matchmaker, bots, [1]) == []
    assert run(matchmaker, bots, [2]) != []


def test_a_bot_that_always_declines_costs_the_others_no_matches():
    tables = run(ladder(Pace(settled_every=100)), field(6), range(1000), 9, declining=[0])
    assert min(seats_taken(tables)[version] for version in range(1, 6)) >= 9


def test_a_new_version_ends_a_rest_but_the_next_is_as_long_as_it_would_have_been():
    matchmaker, bots = ladder(seats=2), field(2)
    run(matchmaker, bots, [0], faulty=[0])
    bots[0] = replace(bots[0], version=2)
    assert run(matchmaker, bots, [1], faulty=[0]) != []
    assert matchmaker.rest_of(bots[0]).until == pytest.approx(21, abs=0.1)


@pytest.mark.parametrize("owners", [5, 5000])
def test_the_work_of_pairing_grows_in_step_with_the_field(owners):
    def calls(size):
        bots, counted = [bot(v, owner=v % owners) for v in range(size)], Counter()
        profiler = sys.getprofile()
        sys.setprofile(lambda _frame, event, _arg: counted.update([event]))
        try:
            tables = ladder().tables(bots, 0, size)
        finally:
            sys.setprofile(profiler)
        assert len(tables) > size / 5
        return counted["call"] + counted["c_call"]

    assert calls(5000) < 15 * calls(500)
