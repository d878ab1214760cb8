import pytest
from bot import MyBot

from arena import lab
from engine import find_game, game_names


@pytest.mark.parametrize("game", game_names())
def test_it_plays_a_whole_match_with_no_error_or_illegal_move(game):
    others = ["random"] * (find_game(game).default_seats - 1)
    match = lab.play([MyBot, *others], game, seed=1, strict=True)
    assert match.entrants[0].forfeits == 0
