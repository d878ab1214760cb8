import pytest

from arena.competition.formats.plan import Seeding
from arena.competition.formats.progress import draw_fixtures, is_over, replay, withdraw
from arena.competition.formats.views import standings, view_of
from tests.competition.formats.playing import ANY_SIZE, by_number, create, level, play_due, play_out


def seeded(bots, seats=2):
    return draw_fixtures(create("double-elimination", bots, seats, seeding=Seeding.LISTED))


def worst_first(bot):
    return -by_number(bot)


@pytest.mark.parametrize("seats", ANY_SIZE)
def test_a_bot_that_loses_its_first_match_can_win_through_two_finals(seats):
    end = play_out(play_due(seeded(seats * seats, seats), worst_first))
    assert [round.title for round in view_of(end).rounds][-2:] == ["Final", "Second final"]
    assert [(row.bot, row.place) for row in standings(end) if row.place == 1] == [("b0", 1)]


def test_the_unbeaten_bot_may_lose_the_final_and_win_the_second():
    second = play_due(play_due(seeded(2)), worst_first)
    assert not is_over(second)
    assert [row.bot for row in standings(play_out(second))] == ["b0", "b1"]


def test_a_table_that_stays_level_is_decided_by_a_lot_that_is_shown():
    table = view_of(play_out(seeded(2), level)).rounds[0].tables[0]
    assert (len(table.fixtures), table.by_lot) == (4, True)


def test_a_withdrawal_changes_no_settled_table():
    middle = play_due(seeded(4))
    end = play_out(withdraw(middle, "b0"))
    assert view_of(end).bracket[0].through == ["b0"]
    assert [row.bot for row in standings(end)] == ["b1", "b2", "b3", "b0"]


def test_a_replay_discards_both_sides_after_it_and_keeps_the_rest():
    again = replay(play_out(seeded(4)), "r1-t1")
    assert [f.key for f in again.fixtures] == ["r1-t1", "r1-t2"]
    assert list(again.results) == ["r1-t2"]
