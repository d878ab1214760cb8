"""The engine agrees, move for move, with a referee that was written apart from it.

For a longer run: python -m tests.engine.test_against_plain_referee 20000
"""

import sys
from random import Random

import pytest

from engine import find_game, is_card
from tests.engine.plain_referee import REFEREES

OPTIONS = {
    "handmaiden": {
        "stakes": ["none", "none", "fixed", "rising"],
        "bid": [1, 1, 2, 3, 10, 11, 100],
        "purse": [0, 1, 2, 10, 10, 30, 100],
        "move_limit": [1, 2, 30, 120, 500, 500, 500, 10_000],
    },
    "farmer-henry": {
        "after_pickup": ["unbeaten", "next"],
        "stall_limit": [4, 5, 9, 30, 100, 100, 100, 10_000],
    },
}


def height(move):
    return "23456789TJQKA".index(move[0])


def cards(legal):
    return [move for move in legal if is_card(move)] or legal


def words(legal):
    return [move for move in legal if not is_card(move)] or legal


STYLES = [
    lambda legal, rng: rng.choice(legal),
    lambda legal, rng: legal[0],
    lambda legal, rng: legal[-1],
    lambda legal, rng: rng.choice(cards(legal)),
    lambda legal, rng: rng.choice(words(legal)),
    lambda legal, rng: min(filter(is_card, legal), key=height, default=legal[0]),
    lambda legal, rng: max(filter(is_card, legal), key=height, default=legal[0]),
]


def compare_a_deal(name, number):
    """Returns how many moves were compared."""
    rng, game = Random(number), find_game(name)
    players, seed = rng.choice(game.seats), rng.randbytes(32).hex()
    options = {key: rng.choice(values) for key, values in OPTIONS[name].items()}
    options = {key: value for key, value in options.items() if rng.random() < 0.8}
    styles = rng.choices(STYLES, k=players) if number % 4 else [rng.choice(STYLES)] * players
    state, referee = game.setup(players, options).start(seed), REFEREES[name]
    plain, moves = referee(players, seed, **options), 0
    while True:
        where = f"deal {number}, after {moves} moves"
        assert (state.to_move, state.legal) == (plain.seat, plain.legal()), where
        assert state.hands == [sorted(hand) for hand in plain.hands], where
        assert list(state.places or ()) == (plain.places or []), where
        if state.chips():
            assert list(state.chips()[:-1]) == plain.chips, where
        if plain.places:
            return moves
        move = styles[plain.seat](plain.legal(), rng)
        state.play(move)
        plain.play(move)
        moves += 1


@pytest.mark.parametrize("name", REFEREES)
def test_seat_legal_moves_hands_chips_and_places_agree(name):
    for number in range(200):
        compare_a_deal(name, number)


if __name__ == "__main__":
    deals = int(sys.argv[1])
    for name in REFEREES:
        moves = sum(compare_a_deal(name, number) for number in range(deals))
        print(f"{name}: {deals} deals and {moves} moves agree", flush=True)
