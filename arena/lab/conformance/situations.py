"""The kinds of turn that a game has, found by playing it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from random import Random
from typing import TypeAlias

from arena.referee.deal import stand_in
from engine import BaseGame, Choice, InputError, Setup, is_card
from engine.text import listed

TurnKind: TypeAlias = frozenset[str]
"""The sorts of move on offer: `a card`, or a word without its argument, such as `pay`."""

_DEALS = 100
_RAREST = 3
"""A kind that one seat meets in fewer of those deals would take too long to come up."""


def kind_of(game: BaseGame, legal: Iterable[str]) -> TurnKind:
    if game.edition:  # nothing is known of what its moves mean
        return frozenset(["a move"])
    return frozenset("a card" if is_card(move) else move.partition(":")[0] for move in legal)


def describe(kinds: Iterable[TurnKind]) -> str:
    """Such as `a card or take; draw`."""
    return "; ".join(sorted(listed(sorted(kind)) for kind in kinds))


def variants(usual: Setup) -> Iterator[Setup]:
    """The usual setup, then each other table size, then each other value of each worded option."""
    game = usual.game
    yield usual
    for seats in game.seats:
        with suppress(InputError):  # some of OpenSpiel's games need other options at other sizes
            if seats != usual.players:
                yield game.setup(seats, usual.options)
    for option in game.options:
        for value in option.values if isinstance(option, Choice) else ():
            if value != usual.options.get(option.name, value):
                yield game.setup(usual.players, {**usual.options, option.name: value})


def difference(setup: Setup, usual: Setup) -> str:
    """How `arena play` would be told of a variant; empty for the usual setup."""
    changed = [f"--option {k}={v}" for k, v in setup.options.items() if v != usual.options[k]]
    seats = [f"{setup.players} seats"] if setup.players != usual.players else []
    return " ".join(seats + changed)


def kinds_in(setup: Setup) -> set[TurnKind]:
    """What a bot can expect to meet among stand-ins."""
    if setup.game.edition:
        return set()
    chance, deals_with = Random(0), Counter[TurnKind]()
    for number in range(_DEALS):
        state, met = setup.start(sha256(bytes([number])).hexdigest()), set()
        while (seat := state.to_move) is not None:
            if seat == number % setup.players:
                met.add(kind_of(setup.game, state.legal))
                state.play(chance.choice(state.legal))
            else:
                state.play(stand_in(state.legal))
        deals_with.update(met)
    return {kind for kind, deals in deals_with.items() if deals >= _RAREST}
