"""The properties that every game must have, as checks that any test runner can call.

Each takes a setup and a seeded generator, plays a random deal and raises `AssertionError`.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise
from random import Random

from engine.base import Setup
from engine.cards import Card, shuffle
from engine.errors import MoveError
from engine.events import Played, Private, Revealed, Took
from engine.game import Game, State
from engine.options import Choice, Whole
from engine.records import Record, steps
from engine.scoring import places_by

ENDLESS = 1_000_000
"""Moves after which a deal counts as never ending."""


def random_setup(game: Game, rng: Random) -> Setup:
    """Any table size, with each option at its default, at an extreme or in between."""
    options = {
        o.name: rng.choice(o.values)
        if isinstance(o, Choice)
        else rng.choice([o.default, o.default, o.low, rng.randint(o.low, min(o.high, 300))])
        for o in game.options
        if isinstance(o, Choice | Whole)
    }
    return game.setup(rng.choice(game.seats), options)


def random_record(setup: Setup, rng: Random) -> Record:
    """A whole deal. Some seats always pick their first or last move, which provokes loops."""
    seed = rng.randbytes(32).hex()
    styles: list[Callable[[list[str]], str]] = [rng.choice, rng.choice, min, max]
    choosers = [rng.choice(styles) for _ in range(setup.players)]
    state, moves = setup.start(seed), list[str]()
    while state.to_move is not None:
        assert len(moves) < ENDLESS, f"the deal from seed {seed} never ends"
        assert state.legal, "the seat on turn has no legal move"
        assert state.legal == sorted(set(state.legal)), "legal moves are not sorted and distinct"
        moves.append(choosers[state.to_move](state.legal))
        state.play(moves[-1])
    return Record(setup, seed, tuple(moves))


def every_deal_ends(setup: Setup, rng: Random) -> None:
    """It ends with no legal moves, places in 1, 2, 2, 4 style, and points as declared."""
    *_, state = _positions(random_record(setup, rng))
    assert not state.legal, "a finished deal has legal moves"
    assert state.places is not None, "a finished deal has no places"
    assert len(state.places) == setup.players, "there is not one place a seat"
    assert state.places == places_by(state.places), f"{state.places} are not places"
    if state.given_points and (widest := setup.game.widest_gap(setup)):
        gap = max(state.given_points) - min(state.given_points)
        assert gap <= widest, f"points differ by {gap:g}, but widest_gap gives {widest:g}"


def cards_and_chips_are_conserved(setup: Setup, rng: Random) -> None:
    """No card or chip appears or vanishes, nobody owes, and the pot is paid out."""
    record = random_record(setup, rng)
    pack, chips = Counter(setup.game.pack(setup.options)), sum(record.start().chips())
    for state in _positions(record):
        held = [card for hand in state.hands for card in hand]
        assert Counter([*held, *state.cards_out_of_hand()]) == pack, "cards are not conserved"
        assert sum(state.chips()) == chips, "chips are not conserved"
        assert min(state.chips(), default=0) >= 0, "a seat has fewer than no chips"
    assert state.chips()[-1:] in ((), (0,)), "chips are left in the pot"


def a_record_replays_to_the_same_state(setup: Setup, rng: Random) -> None:
    """Also by way of JSON, and from a copy taken at any move, which leaves its original alone."""
    record = random_record(setup, rng)
    data = json.loads(json.dumps(record.to_json()))
    again = Record(setup.game.setup(data["players"], data["options"]), data["seed"], data["moves"])
    cut = rng.randrange(len(record.moves) + 1)
    *_, whole = _positions(record)
    *_, part = _positions(replace(again, moves=record.moves[:cut]))
    before, twin = _everything(part), part.copy()
    for move in record.moves[cut:]:
        twin.play(move)
    assert _everything(twin) == _everything(whole), "a replay ends in another state"
    assert _everything(part) == before, "playing on a copy changed the original"


def a_refused_move_changes_nothing(setup: Setup, rng: Random) -> None:
    """Anything but a legal move raises `MoveError`."""
    record = random_record(setup, rng)
    *_, state = _positions(replace(record, moves=record.moves[: rng.randrange(len(record.moves))]))
    before = _everything(state)
    for move in {*setup.game.pack(setup.options), "", "draw", "take", "pass"} - {*state.legal}:
        assert _refusal(state, move), f"{move!r} is played, though it is not listed as legal"
    assert _everything(state) == before, "a refused move changed the state"


def nothing_shown_depends_on_a_hidden_card(setup: Setup, rng: Random) -> None:
    """Views, events, legal moves and error texts are the same in a deal's secret twin."""
    record, twin, seat = secret_twins(setup, rng)
    pack = setup.game.pack(setup.options)
    for one, other in zip(_positions(record), _positions(twin), strict=True):
        assert one.view(seat) == other.view(seat), "a view shows something hidden"
    assert one.events(seat) == other.events(seat), "an event shows something hidden"
    assert one.events(None) == other.events(None), "a spectator sees something hidden"
    if one.to_move == seat:
        assert one.legal == other.legal, "the legal moves show something hidden"
        for card in set(pack) - set(one.legal):
            assert _refusal(one, card) == _refusal(other, card), "an error shows something hidden"


def secret_twins(setup: Setup, rng: Random) -> tuple[Record, Record, int]:
    """Two part-played deals, and a seat that cannot tell them apart by its hand or by the play.

    They differ in the seed and in the order of the cards that the seat never held, saw played
    or was shown by a `Revealed` event. What counts as seen owes nothing to the game's own views,
    so a leak cannot hide.
    """
    for _ in range(1000):
        whole, seat = random_record(setup, rng), rng.randrange(setup.players)
        deck = shuffle(setup.game.pack(setup.options), whole.seed, 0)
        moves = whole.moves[: int(len(whole.moves) * rng.random() ** 2) + 1]
        record = replace(whole, moves=moves)
        known = _known_to(record, seat)
        seen = {*moves, *(card for _, hand in known for card in hand)}
        hidden = [position for position, card in enumerate(deck) if card not in seen]
        for swaps in (len(hidden), 4, 2):
            moved = rng.sample(hidden, min(swaps, len(hidden)))
            swap = dict(zip(moved, moved[1:] + moved[:1], strict=True))
            other_deck = tuple(deck[swap.get(at, at)] for at in range(len(deck)))
            twin = Record(setup, rng.randbytes(32).hex(), moves, other_deck)
            if _known_to(twin, seat) == known:
                return record, twin, seat
    raise AssertionError("found no two deals that look alike to a seat")


def samples_never_contradict_the_history(setup: Setup, rng: Random) -> None:
    """If the game offers samples, they look like the deal and could have come about as it did.

    Until another seat gets a new hidden card, a sample shows what each was dealt. Then the moves
    are replayed from that deal, so that the game's own rules are the judge.
    """
    whole = random_record(setup, rng)
    record = replace(whole, moves=whole.moves[: int(len(whole.moves) * rng.random() ** 2)])
    *_, truth = _positions(record)
    seat = truth.to_move
    assert seat is not None
    view, history = truth.view(seat), truth.events(seat)
    picked_up: set[tuple[int, Card]] = set()
    for event in history:
        if isinstance(event, Took):
            picked_up.update((event.seat, card) for card in event.cards)
        elif isinstance(event, Played):
            picked_up.discard((event.seat, event.card))
    since_the_deal = truth.log[len(record.start().log) :]
    no_new_secrets = all(e.seat == seat for e in since_the_deal if isinstance(e, Private))
    pack = Counter(setup.game.pack(setup.options))

    for sample in islice(setup.game.samples(setup, view, history, rng), 3):
        assert isinstance(sample, State)
        assert sample.view(seat) == view, "a sample does not look like the deal"
        assert (sample.to_move, sample.legal) == (seat, truth.legal), "a sample has other moves"
        cards = Counter([*chain(*sample.hands), *sample.cards_out_of_hand()])
        assert cards == pack, "a sample has another pack"
        assert all(c in sample.hands[s] for s, c in picked_up), "a sample forgets a pick-up"
        if no_new_secrets and max(pack.values()) == 1:  # copies of a card cannot be traced
            twin = _dealt_to_end_with(record, sample.hands)
            assert _known_to(twin, seat) == _known_to(record, seat), "a sample's past is illegal"
            *_, end = _positions(twin)
            assert end.hands == sample.hands, "the moves do not lead to a sample's hands"
            assert end.events(seat) == history, "a sample's past looks different"
        while sample.to_move is not None:
            sample.play(rng.choice(sample.legal))


PROPERTIES = (
    every_deal_ends,
    cards_and_chips_are_conserved,
    a_record_replays_to_the_same_state,
    a_refused_move_changes_nothing,
    nothing_shown_depends_on_a_hidden_card,
    samples_never_contradict_the_history,
)


def _positions(record: Record) -> Iterator[State]:
    """One state object, before the first move and after each."""
    state = record.start()
    assert isinstance(state, State)
    yield state
    for _ in steps(state, record.moves):
        yield state


def _known_to(record: Record, seat: int) -> list[tuple[int | None, tuple[str, ...]]]:
    """At each position: the seat on turn, and the cards that `seat` holds or was just shown."""
    known, told = [], 0
    try:
        for state in _positions(record):
            events, told = state.events(seat, told), len(state.log)
            shown = [card for e in events if isinstance(e, Revealed) for card in e.cards]
            known.append((state.to_move, (*state.hands[seat], *shown)))
    except MoveError:
        return []
    return known


def _dealt_to_end_with(record: Record, hands: list[list[Card]]) -> Record:
    """The record with another deck, found by taking its moves back from `hands`."""
    past = [[set(hand) for hand in state.hands] for state in _positions(record)]
    swap: dict[Card, Card] = {}
    for seat, hand in enumerate(map(set, hands)):
        for after, before in pairwise(reversed(past)):
            hand = hand - (after[seat] - before[seat]) | (before[seat] - after[seat])
        dealt = past[0][seat]
        assert len(hand) == len(dealt), "a sample's hand cannot have been dealt"
        swap.update(zip(sorted(dealt - hand), sorted(hand - dealt), strict=True))
    undealt, freed = {*swap.values()} - {*swap}, {*swap} - {*swap.values()}
    swap.update(zip(sorted(undealt), sorted(freed), strict=True))
    deck = shuffle(record.setup.game.pack(record.setup.options), record.seed, 0)
    return replace(record, deck=tuple(swap.get(card, card) for card in deck))


def _refusal(state: State, move: str) -> str:
    try:
        state.play(move)
    except MoveError as error:
        return str(error)
    return ""


def _everything(state: State) -> object:
    seats = [(state.view(seat), state.events(seat)) for seat in range(len(state.hands))]
    ending = state.places, state.given_points
    return state.to_move, state.legal[:], ending, seats, [*state.cards_out_of_hand()]
