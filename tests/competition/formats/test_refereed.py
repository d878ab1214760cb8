"""Results that come from the real referee, with its stand-in playing for every bot."""

import pytest

from arena.competition.formats.progress import draw_fixtures
from arena.competition.formats.tournament import Result
from arena.referee.entrant_state import STAND_IN, Contestant, Presence
from arena.referee.match import Match
from arena.referee.terms import Terms
from engine.registry import find_game
from tests.competition.formats.playing import create, rows, with_result


def short_table():
    tournament = draw_fixtures(create("round-robin", 3, 4, table_sizes=(4,), deals=12))
    (fixture,) = tournament.due
    bots = [
        Contestant(bot, 1, Presence.ABSENT if bot == "b0" else Presence.STAND_IN)
        for bot in fixture.bots
    ]
    terms = Terms(find_game("farmer-henry").setup(), fixture.deals)
    match = Match("m", terms, bots + [STAND_IN] * fixture.stand_ins, "1" * 64, rated=False)
    return tournament, fixture, match


def test_a_short_table_with_an_absent_bot_is_scored_among_those_that_played():
    tournament, fixture, match = short_table()
    match.open(0)
    while match.result is None:
        match.check(match.deadline)
    result = Result.of(fixture, match.result)
    for entrant in match.result.entrants[:3]:
        assert sum(result.outcomes[entrant.bot].points) == entrant.points
    table = rows(with_result(tournament, fixture, result))
    assert (table["b0"].place, table["b0"].points, table["b0"].forfeits) == (3, 0, 1)
    assert table["b1"].points + table["b2"].points == pytest.approx(1)


def test_a_void_match_gives_no_result():
    _, fixture, match = short_table()
    match.abort("the arena stopped")
    with pytest.raises(ValueError, match="is void"):
        Result.of(fixture, match.result)
