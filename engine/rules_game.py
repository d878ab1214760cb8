"""A subclass of `Rules`, as a game that the referee can run."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from random import Random
from typing import Any

from engine.base import BaseGame, Setup, View
from engine.cards import Card
from engine.errors import InputError
from engine.events import Event
from engine.luck import Luck, survey
from engine.observed import Moved, Rolled
from engine.options import Options, Whole
from engine.rules import Dice, Rules
from engine.rules_state import SHARED, RulesState

OPENING = Whole("opening", 0, 100, 0, "Moves that the referee makes at random, to start a deal")
_OPENING_TRIES, _REPLIES_TRIED, _OPEN_STARTS = 10, 30, 4096


class RulesGame(BaseGame):
    def __init__(self, rules: type[Rules], edition: str) -> None:
        self.rules, self.name, self.edition = rules, rules.name, edition
        self.title = getattr(rules, "title", "") or re.sub("[-_]", " ", rules.name).title()
        self.manual = inspect.cleandoc(rules.__doc__ or "")
        self.seats, self.default_seats = rules.seats, rules.seats[0]
        self.options = (*rules.options, *[OPENING] * rules.open_information)
        self._luck: dict[object, Luck] = {}
        self._opening = lru_cache(_OPEN_STARTS)(self._draw_opening)

    def setup(
        self, players: int | None = None, options: Mapping[str, object] | None = None
    ) -> Setup:
        """Only a game with no luck in its play has the option `opening`."""
        checked, asked = super().setup(players, options), (options or {}).get(OPENING.name)
        luck, chosen = self.luck(checked), _own(checked.options)
        if not luck.in_play:
            chosen[OPENING.name] = luck.opening if asked is None else OPENING.check(asked)
        elif asked:
            raise InputError(f"option opening: {self.name} has dice in its play, so it needs none")
        return Setup(self, checked.players, chosen)

    def luck(self, setup: Setup) -> Luck:
        if not self.rules.open_information:
            return Luck()
        key = setup.players, *_own(setup.options).items()
        if key not in self._luck:
            self._luck[key] = self.find_luck(setup)
        return self._luck[key]

    def find_luck(self, setup: Setup) -> Luck:
        return survey(partial(self._state, setup, False))

    def start(self, setup: Setup, seed: str, deck: Sequence[Card] | None) -> RulesState:
        if deck is not None:
            raise InputError(f'{self.name} has no "deck"; give a "seed"')
        return self._state(setup, self.luck(setup).shown, seed, ())

    def repeats(self, setup: Setup) -> int:
        return setup.players if OPENING.name in setup.options else 1

    def opening(self, setup: Setup, seed: str) -> Sequence[str]:
        return self._opening(setup.players, tuple(setup.options.items()), seed[:SHARED])

    def widest_gap(self, setup: Setup) -> float:
        return self.rules.widest_gap

    def samples(
        self, setup: Setup, view: View[Any], history: Sequence[Event], rng: Random
    ) -> Iterator[RulesState]:
        """The position itself, each time with other rolls to come; if the game hides nothing."""
        if not self.luck(setup).shown:
            return
        rolls = [roll for event in history if isinstance(event, Rolled) for roll in event.results]
        state = self._state(setup, True, "", rolls)
        for event in history:
            if isinstance(event, Moved):
                state.apply(event.seat, event.move)
        while True:
            state.dice.seed = str(rng.getrandbits(64))
            yield state.copy()

    def _draw_opening(
        self, players: int, options: tuple[tuple[str, int | str], ...], seed: str
    ) -> tuple[str, ...]:
        """Random moves after which no one move ends the deal. If none are found, one fewer."""
        setup, dice = Setup(self, players, dict(options)), Dice(f"{seed}:opening")

        def after(*moves: str) -> RulesState:
            state = self._state(setup, False, seed, ())  # quicker than a copy
            for move in moves:
                state.apply(state.to_move or 0, move)
            return state

        for length in range(int(setup.options.get(OPENING.name, 0)), 0, -1):
            for _ in range(_OPENING_TRIES):
                state, moves = after(), list[str]()
                rolls = state.dice.made  # a later roll would differ between the deals of a start
                while len(moves) < length and not state.places:
                    moves.append(state.legal[dice.roll(len(state.legal))])
                    state.play(moves[-1])
                replies = state.legal[:_REPLIES_TRIED] if state.dice.made == rolls else ()
                if replies and not any(after(*moves, reply).places for reply in replies):
                    return tuple(moves)
        return ()

    def _state(self, setup: Setup, shown: bool, seed: str, given: Sequence[int]) -> RulesState:
        return RulesState(self.rules, setup.players, _own(setup.options), seed, shown, given)


def _own(options: Options) -> dict[str, int | str]:
    return {name: value for name, value in options.items() if name != OPENING.name}
