from random import Random

import pytest
from my_game.rules import GAME, PACK
from my_game.wire import CODEC

from engine import IllegalMove, suite


@pytest.mark.parametrize("holds", suite.PROPERTIES, ids=lambda holds: holds.__name__)
def test_what_holds_for_every_game(holds):
    for seed in range(50):
        rng = Random(seed)
        holds(suite.random_setup(GAME, rng), rng)


def test_every_view_and_event_survives_the_wire():
    for seed in range(20):
        rng = Random(seed)
        record = suite.random_record(suite.random_setup(GAME, rng), rng)
        state = record.start()
        for move in record.moves:
            state.play(move)
            for seat in range(record.setup.players):
                seen = state.view(seat), state.events(seat)
                assert CODEC.decode(CODEC.encode(*seen)) == seen


def dealt(*hands):
    top = " ".join(hands).split()
    setup = GAME.setup(len(hands), {"hand_size": len(top) // len(hands)})
    return setup.start(deck=top + [card for card in PACK if card not in top])


def test_a_seat_must_follow_suit():
    state = dealt("9C TH", "KC AS")
    state.play("9C")
    with pytest.raises(IllegalMove, match="must be followed"):
        state.play("AS")


def test_the_highest_card_of_the_suit_led_wins():
    state = dealt("9C", "KC", "AS")
    for move in ("9C", "KC", "AS"):
        state.play(move)
    assert state.places == (2, 1, 2)
