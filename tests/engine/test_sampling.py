"""Samples fit what a seat has seen. The generic suite replays them; this adds draws and odds."""

from collections import Counter
from dataclasses import replace
from itertools import islice
from random import Random

import pytest

from engine import Drew, InputError, Played, Reshuffled, Took, find_game, replay, suite
from engine.farmer_henry import FarmerHenry
from engine.handmaiden import HAND_SIZE, Handmaiden
from tests.engine.positions import position

GAMES = ["handmaiden", "farmer-henry"]


def samples(setup, state, count, seed=0):
    seat = state.to_move
    endless = setup.game.samples(setup, state.view(seat), state.events(seat), Random(seed))
    return list(islice(endless, count))


def part_played(setup, rng):
    whole = suite.random_record(setup, rng)
    return replay(replace(whole, moves=whole.moves[: rng.randrange(len(whole.moves))]))[1]


def test_each_hidden_card_comes_from_a_deck_that_its_holder_drew_from():
    spanning_a_reshuffle = 0
    for seed in range(150):
        rng = Random(seed)
        setup = suite.random_setup(find_game("handmaiden"), rng)
        truth = part_played(setup, rng)
        deck, deck_of = 0, Counter()
        face_up = [set() for _ in truth.hands]
        face_down = [Counter({deck: HAND_SIZE}) for _ in truth.hands]
        for event in truth.events(None):
            match event:
                case Reshuffled(cards):
                    deck += 1
                    for card in cards:
                        deck_of[card] = deck
                case Drew(seat):
                    face_down[seat][deck] += 1
                case Took(seat, cards):
                    face_up[seat].update(cards)
                case Played(seat, card) if card in face_up[seat]:
                    face_up[seat].remove(card)
                case Played(seat, card):
                    face_down[seat][deck_of[card]] -= 1
        spanning_a_reshuffle += len(sum(face_down, Counter())) > 1
        for sample in samples(setup, truth, 3):
            assert {deck_of[card] for card in sample.deck} <= {deck}
            for hand, up, down in zip(sample.hands, face_up, face_down, strict=True):
                assert Counter(deck_of[card] for card in set(hand) - up) == down
    assert spanning_a_reshuffle >= 10


def test_a_seat_that_trumps_holds_nothing_higher_in_the_suit_but_may_hold_lower():
    hands = [
        "AC 9H 7C 8C 9C TC QC KC",
        "7H 7D 8D 9D TD QD KD AD",
        "8H TH QH KH AH JD JH JS",
        "7S 8S 9S TS QS KS AS JC",
    ]
    state = position("farmer-henry", hands, "9H 7D JD JC 7S")
    assert state.to_move == 0
    guesses = samples(find_game("farmer-henry").setup(), state, 200)
    ever_held = {card for guess in guesses for card in guess.hands[1]}
    unseen = {card for hand in state.hands[1:] for card in hand}
    assert unseen - ever_held == {"TH", "QH", "KH", "AH"}


def test_the_first_leader_was_dealt_the_lowest_card():
    hands = ["2D 9C TC JC QC KC AC", "2H 9D TD JD QD KD AD", "3C 9H TH JH QH KH AH"]
    setup = find_game("handmaiden").setup(3)
    assert all("2C" in guess.deck for guess in samples(setup, position("handmaiden", hands), 50))
    guesses = samples(setup, position("handmaiden", hands, "9C"), 100)
    assert all({"2C", "2D"} & set(guess.hands[0]) for guess in guesses)
    assert any("2C" in guess.hands[0] for guess in guesses)
    assert any("2C" in guess.deck for guess in guesses)


def test_with_nothing_to_go_on_every_seat_is_as_likely_to_hold_a_card():
    setup = find_game("farmer-henry").setup()
    state = setup.start()
    others = [seat for seat in range(4) if seat != state.to_move]
    guesses = samples(setup, state, 1500)
    held = Counter((s, card) for guess in guesses for s in others for card in guess.hands[s])
    assert len(held) == 3 * 24
    assert all(count == pytest.approx(500, abs=80) for count in held.values())


@pytest.mark.parametrize("game", GAMES)
def test_a_seed_repeats_the_samples_and_playing_one_out_leaves_the_next_alone(game):
    setup = find_game(game).setup()
    state = part_played(setup, Random(1))
    seat = state.to_move
    endless = setup.game.samples(setup, state.view(seat), state.events(seat), Random(0))
    for untouched, sample in zip(samples(setup, state, 5), endless, strict=False):
        assert vars(sample) == vars(untouched)
        while sample.legal:
            sample.play(sample.legal[0])


@pytest.mark.parametrize("game", GAMES)
def test_a_history_with_its_start_missing_is_refused(game):
    setup = find_game(game).setup()
    state = setup.start()
    for _ in range(6):
        state.play(state.legal[0])
    view, history = state.view(state.to_move), state.events(state.to_move)
    with pytest.raises(InputError, match="give every event since the deal"):
        next(setup.game.samples(setup, view, history[3:], Random(0)))


def redealing(game, keeps_pick_ups):
    """The game with a careless sampler, which shuffles the other seats' cards among them."""

    class Careless(game):
        def samples(self, setup, view, history, rng):
            picked_up = {c for event in history if isinstance(event, Took) for c in event.cards}
            fixed = {*view.hand, *(picked_up if keeps_pick_ups else ())}
            for sample in super().samples(setup, view, history, rng):
                loose = [card for hand in sample.hands for card in hand if card not in fixed]
                swap = dict(zip(loose, rng.sample(loose, len(loose)), strict=True))
                sample.hands = [sorted(swap.get(c, c) for c in hand) for hand in sample.hands]
                yield sample

    return Careless()


@pytest.mark.parametrize("game", [Handmaiden, FarmerHenry])
@pytest.mark.parametrize(
    "keeps_pick_ups, complaint", [(False, "forgets a pick-up"), (True, "past is illegal")]
)
def test_the_generic_suite_catches_a_careless_sampler(game, keeps_pick_ups, complaint):
    careless, complaints = redealing(game, keeps_pick_ups), ""
    for rng in map(Random, range(60)):
        try:
            suite.samples_never_contradict_the_history(suite.random_setup(careless, rng), rng)
        except AssertionError as error:
            complaints += str(error)
    assert complaint in complaints
