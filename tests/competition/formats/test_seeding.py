"""The best seeds get the byes and meet last."""

from dataclasses import replace

import pytest

from arena.competition.formats import Seeding, bracket, draw_fixtures, standings
from tests.competition.formats.playing import ANY_SIZE, create, play_out


def seeds(bots):
    return sorted(int(bot[1:]) + 1 for bot in bots)


def first_round(tournament):
    return [seeds(f.bots) for f in draw_fixtures(tournament).fixtures if f.round == 1]


@pytest.mark.parametrize("format", ["knockout", "double-elimination"])
def test_eight_seeds_get_the_usual_bracket(format):
    tables = first_round(create(format, 8, seeding=Seeding.LISTED))
    assert tables == [[1, 8], [4, 5], [2, 7], [3, 6]]


@pytest.mark.parametrize("seats", ANY_SIZE)
def test_the_best_seeds_get_the_byes_and_fill_the_final(seats):
    for bots in range(2, 65):
        end = play_out(create("knockout", bots, seats, seeding=Seeding.LISTED))
        byes = seeds(bot for f in end.fixtures if f.is_bye for bot in f.bots)
        assert byes == list(range(1, len(byes) + 1))
        *earlier, final = bracket(end)
        finalists = seeds(seat.bot for seat in final.tables[0].seats)
        assert finalists == list(range(1, min(bots, seats) + 1))
        for table in (table for round in earlier for table in round.tables):
            together = {"b0", "b1"} <= {seat.bot for seat in table.seats}
            assert not together or table.fixtures[0].is_bye


def test_ratings_seed_the_draw_and_bots_without_one_come_last():
    start = create("knockout", 4, seeding=Seeding.RATING)
    ranks = (None, 9, 2, 5)
    rated = tuple(replace(e, rated=rank) for e, rank in zip(start.entrants, ranks, strict=True))
    start = draw_fixtures(replace(start, entrants=rated))
    assert [f.bots for f in start.fixtures] == [("b2", "b0"), ("b3", "b1")]
    assert {row.bot: row.seed for row in standings(start)} == {"b2": 1, "b3": 2, "b1": 3, "b0": 4}


def test_a_seeded_swiss_parts_the_best_and_gives_the_first_its_bye():
    assert first_round(create("swiss", 5, seeding=Seeding.LISTED)) == [[2, 5], [3, 4], [1]]
