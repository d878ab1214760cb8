"""The generic suite, on every installed game."""

from random import Random

import pytest

from engine import find_game, game_names, suite


@pytest.mark.parametrize("holds", suite.PROPERTIES, ids=lambda holds: holds.__name__)
@pytest.mark.parametrize("game", game_names())
def test_property_holds(game, holds):
    for seed in range(60):
        rng = Random(seed)
        holds(suite.random_setup(find_game(game), rng), rng)
