"""The record of a deal: all that is needed to play it again."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from engine.base import BaseState, Setup
from engine.cards import ZERO_SEED, Card, OldSeed
from engine.errors import InputError, MoveError
from engine.registry import find_game
from engine.text import quote


@dataclass(frozen=True)
class Record:
    """A deal, whole or in part. `deck`, if given, stands in for shuffle 0 of `seed`."""

    setup: Setup
    seed: str
    moves: tuple[str, ...]
    deck: tuple[Card, ...] | None = None

    @classmethod
    def from_json(cls, data: object) -> "Record":
        """Read a parsed JSON object. Unknown keys are ignored."""
        if not isinstance(data, Mapping):
            raise InputError(f"a record is a JSON object, not {quote(data)}")
        for key in ("game", "players", "moves"):
            if data.get(key) is None:
                raise InputError(f'"{key}" is missing; a record needs game, players and moves')
        game, options, seed, deck = (data.get(k) for k in ("game", "options", "seed", "deck"))
        if not isinstance(game, str):
            raise InputError(f"game: {quote(game)} is not a name")
        if options is not None and not isinstance(options, Mapping):
            raise InputError(f"options: {quote(options)} is not an object")
        setup = find_game(game, str(data.get("rules") or "")).setup(data["players"], options)
        if seed is None and deck is None:
            raise InputError('a record needs a "seed" or a "deck"')
        return cls(
            setup,
            ZERO_SEED if seed is None else seed,
            _texts(data["moves"], "moves"),
            None if deck is None else _texts(deck, "deck"),
        )

    def to_json(self) -> dict[str, Any]:
        """The record as a JSON object."""
        game = self.setup.game
        deck = {} if self.deck is None else {"deck": list(self.deck)}
        return {
            "game": game.name,
            **({"rules": game.edition} if game.edition else {}),
            "players": self.setup.players,
            "options": dict(self.setup.options),
            "seed": self.seed,
            **deck,
            "moves": list(self.moves),
        }

    def start(self) -> BaseState:
        """The deal before its first move."""
        return self.setup.start(self.fitting_seed(), self.deck)

    def fitting_seed(self) -> str:
        """`seed`, marked as old if a doubled pack's moves fit only the shuffle of 0.1.0."""
        old = OldSeed(self.seed)
        is_old = self.setup.has_doubled_pack and not self._fits(self.seed) and self._fits(old)
        return old if is_old else self.seed

    def _fits(self, seed: str) -> bool:
        try:
            list(steps(self.setup.start(seed, self.deck), self.moves))
        except MoveError:
            return False
        return True


@dataclass(frozen=True, slots=True)
class Step:
    """One decision: who made it, from what choice."""

    seat: int
    legal: tuple[str, ...]
    move: str


def steps(state: BaseState, moves: tuple[str, ...]) -> Iterator[Step]:
    """Play `moves` on `state`, yielding after each. An error names its move, counting from 1."""
    for number, move in enumerate(moves, 1):
        seat, legal = state.to_move, state.legal
        try:
            state.play(move)
        except MoveError as error:
            by = "" if seat is None else f" (seat {seat})"
            raise type(error)(f"move {number}{by}: {error}") from None
        assert seat is not None
        yield Step(seat, tuple(legal), move)


def replay(record: Record) -> tuple[list[Step], BaseState]:
    """Every step of a record, and the state that it ends in."""
    state = record.start()
    return list(steps(state, record.moves)), state


def _texts(value: object, key: str) -> tuple[str, ...]:
    if not isinstance(value, list | tuple):
        raise InputError(f"{key}: {quote(value)} is not a list")
    for position, item in enumerate(value, 1):
        if not isinstance(item, str):
            raise InputError(f"{key}: item {position}, {quote(item)}, is not text")
    return tuple(value)
