"""Brackets against a reckoning that shares no code with them, for every field up to 64."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations, permutations, product
from math import ceil, log2
from random import Random

import pytest

from arena.competition.formats.plan import Qualified, Seeding
from arena.competition.formats.progress import draw_fixtures, next_fixtures
from tests.competition.formats.playing import ANY_SIZE, create, play_out, rows

FIELDS = range(2, 65)
SIZES = [2, *(pytest.param(seats, marks=pytest.mark.long) for seats in ANY_SIZE[1:])]


def seeded(format, bots, seats=2):
    return create(format, bots, seats, seeding=Seeding.LISTED)


def seeds(bots):
    return sorted(int(bot[1:]) + 1 for bot in bots)


def first_round(tournament):
    return [seeds(f.bots) for f in draw_fixtures(tournament).fixtures if f.round == 1]


def places(end):
    table = rows(end)
    return [table[f"b{n}"].place for n in range(len(table))]


def printed_sheet(bots, beats):
    """The matches of a double elimination as sheets print it: for a power of two, with blanks."""
    line, matches = [1], []
    while len(line) < bots:
        line = [seed for high in line for seed in (high, 2 * len(line) + 1 - high)]

    def play(pairs):
        ranked = [sorted(pair, key=lambda s: (s > bots, beats(s))) for pair in pairs]
        matches.extend(sorted(pair) for pair in ranked if max(pair) <= bots)
        return [pair[0] for pair in ranked], [pair[1] for pair in ranked]

    def neighbours(row):
        return zip(row[::2], row[1::2], strict=True)

    upper, lower = play(neighbours(line))
    for round in range(2, ceil(log2(bots)) + 1):
        lower, _ = play(neighbours(lower))
        upper, dropped = play(neighbours(upper))
        lower, _ = play(zip(lower, dropped[::-1] if round % 2 == 0 else dropped, strict=True))
    play([upper + lower])
    return sorted(matches)


@pytest.mark.parametrize("format", ["knockout", "double-elimination"])
def test_eight_seeds_get_the_usual_bracket(format):
    assert first_round(seeded(format, 8)) == [[1, 8], [4, 5], [2, 7], [3, 6]]


def test_byes_leave_the_losers_side_its_usual_pairs_and_places():
    seven = play_out(seeded("double-elimination", 7))
    assert [seeds(f.bots) for f in seven.fixtures if f.round == 3][1:] == [[3, 5], [4, 6]]
    assert places(play_out(seeded("double-elimination", 9))) == [1, 2, 3, 4, 5, 5, 7, 7, 9]


@pytest.mark.parametrize("upsets", [False, True])
@pytest.mark.long
def test_a_double_elimination_in_pairs_plays_the_matches_of_the_printed_sheet(upsets):
    for bots in FIELDS:
        order = Random(bots).sample(range(129), 129) if upsets else range(129)
        end = play_out(seeded("double-elimination", bots), lambda b, o=order: -o[int(b[1:]) + 1])
        played = sorted(seeds(f.bots) for f in end.fixtures if f.deals)
        assert played == printed_sheet(bots, order.__getitem__), bots


@pytest.mark.parametrize("seats", SIZES)
@pytest.mark.parametrize("format", ["knockout", "double-elimination"])
def test_with_no_upsets_nobody_is_placed_below_a_worse_seed(format, seats):
    for bots in FIELDS:
        end = play_out(seeded(format, bots, seats))
        assert places(end) == sorted(places(end)), bots
        byes = seeds(bot for f in end.fixtures if f.is_bye for bot in f.bots)
        assert byes == list(range(1, len(byes) + 1))
        if format == "knockout":
            *earlier, final = sorted(end.fixtures, key=lambda fixture: fixture.turn)
            assert seeds(final.bots) == list(range(1, min(bots, seats) + 1))
            assert not any({"b0", "b1"} <= set(f.bots) for f in earlier if f.deals)


def qualifiers(sizes, random):
    """Each seed's group and place. Chance orders those of one place."""
    return [
        (group, place)
        for place in range(1, max(sizes) + 1)
        for group in random.sample(range(len(sizes)), len(sizes))
        if sizes[group] >= place
    ]


def drawn(origins, seats):
    """The first tables, as lists of seeds from 0, and the seeds that have a bye."""
    start = create("knockout", len(origins), seats, seeding=Seeding.PREVIOUS)
    entrants = tuple(
        replace(entrant, qualified=Qualified(rank, *origins[rank - 1]))
        for rank, entrant in enumerate(start.entrants, 1)
    )
    fixtures = next_fixtures(replace(start, entrants=entrants))
    tables = [[seed - 1 for seed in seeds(f.bots)] for f in fixtures]
    return tables, {s for f, t in zip(fixtures, tables, strict=True) if f.is_bye for s in t}


def branches(tables, seats):
    """Round by round, the seeds that could meet at each table."""
    feeders = seats if seats % 2 else 2
    while len(tables) > 1:
        yield tables
        tables = [sum(tables[i : i + feeders], []) for i in range(0, len(tables), feeders)]  # noqa: RUF017


def mates_by_round(tables, seats, group_of):
    return [
        sum(group_of[a] == group_of[b] for branch in round for a, b in combinations(branch, 2))
        for round in branches(tables, seats)
    ]


@pytest.mark.parametrize("seats", ANY_SIZE)
def test_no_exchange_among_bots_of_one_place_would_have_group_mates_meet_later(seats):
    random = Random(seats)
    evenly = [(2, 2), (3, 3), (4, 4), (5, 5), (7, 7), (2, 2, 2), (3, 3, 3), (4, 4, 4), (2,) * 4]
    for sizes in [*evenly, (3,) * 4, (3, 2), (4, 3), (3, 3, 2), (4, 3, 3), (2, 2, 1, 1)] * 2:
        origins = qualifiers(sizes, random)
        tables, byes = drawn(origins, seats)
        alike = defaultdict(list)
        for seed, (_, place) in enumerate(origins):
            alike[place, seed in byes].append(seed)
        order = [seed for same in alike.values() for seed in same]
        every = (
            {at: origins[seed][0] for at, seed in zip(order, sum(choice, ()), strict=True)}
            for choice in product(*map(permutations, alike.values()))
        )
        assert mates_by_round(tables, seats, [group for group, _ in origins]) == min(
            mates_by_round(tables, seats, group_of) for group_of in every
        ), sizes


@pytest.mark.parametrize("seats", SIZES)
def test_every_branch_holds_as_many_of_one_group_as_of_another(seats):
    """No draw could have fewer group-mates in a branch."""
    for groups in range(2, 33):
        for advance in range(1, 64 // groups + 1):
            origins = qualifiers([advance] * groups, Random(groups * advance))
            tables, byes = drawn(origins, seats)
            assert byes == set(range(len(byes)))
            for branch in (branch for round in branches(tables, seats) for branch in round):
                held = Counter(origins[seed][0] for seed in branch)
                counts = [held[group] for group in range(groups)]
                assert max(counts) - min(counts) <= 1, (groups, advance)


@pytest.mark.parametrize(("groups", "advance"), [(2, 3), (2, 4), (4, 3), (4, 4), (8, 3)])
def test_a_groups_winner_and_its_second_are_in_different_halves(groups, advance):
    for seed in range(20):
        origins = qualifiers([advance] * groups, Random(seed))
        top, _ = [*branches(drawn(origins, 2)[0], 2)][-1]
        best_two = [origins[seed][0] for seed in top if origins[seed][1] <= 2]
        assert sorted(best_two) == list(range(groups))


def test_ratings_seed_the_draw_and_bots_without_one_come_last():
    start = create("knockout", 4, seeding=Seeding.RATING)
    ranks = (None, 9, 2, 5)
    rated = tuple(replace(e, rated=rank) for e, rank in zip(start.entrants, ranks, strict=True))
    start = draw_fixtures(replace(start, entrants=rated))
    assert [f.bots for f in start.fixtures] == [("b2", "b0"), ("b3", "b1")]
    assert {bot: row.seed for bot, row in rows(start).items()} == {
        "b2": 1,
        "b3": 2,
        "b1": 3,
        "b0": 4,
    }


def test_a_seeded_swiss_parts_the_best_and_gives_the_first_its_bye():
    assert first_round(seeded("swiss", 5)) == [[2, 5], [3, 4], [1]]
