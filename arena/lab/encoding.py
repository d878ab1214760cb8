"""A seat's view as numbers, and moves as numbered actions, for any game.

The layout comes from the game's pack and the field types of its `Table`. The only input is a
`View`, so an observation cannot show more than a bot is sent.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from enum import Enum
from types import NoneType, UnionType
from typing import Any, TypedDict, Union, get_args, get_origin, get_type_hints
from zlib import crc32

from arena.sdk import Turn
from engine import RANKS, SUITS, InputError, Setup, Table, View, is_card
from engine.text import quote

try:
    import numpy as np
    from numpy.typing import NDArray
except ModuleNotFoundError as error:
    error.add_note("Encoding needs NumPy: pip install numpy")
    raise

_HALF_WAY = 8
"""The number that is squashed to 0.5: about a hand of cards."""
_SYMBOLS = {symbol: position for position, symbol in enumerate(RANKS + SUITS)}
_WORD_SLOTS = 8


class Observation(TypedDict):
    """PettingZoo's shape for games with illegal moves."""

    observation: NDArray[np.float32]
    action_mask: NDArray[np.int8]


@dataclass(frozen=True)
class _Part:
    """`write(out, at, value, seat)` fills `size` zeroed numbers of `out`, starting from `at`."""

    size: int
    write: Callable[[NDArray[np.float32], int, Any, int], None]


class Encoding:
    """The observations and actions of one game, table size and set of options.

    `extra_moves` are the words, if any, that a game adds to `draw`, `take`, `pass` and `pay:N`.
    """

    def __init__(self, setup: Setup, extra_moves: Iterable[str] = ()) -> None:
        if setup.game.edition:
            raise InputError(
                f"{setup.game.name} has no cards, and only a card game can be turned into numbers"
                " here; play its deals with `engine.open_game(GAME).setup().start(seed)`"
            )
        opening = setup.start()
        table, chips = opening.table(), sum(opening.chips())
        pack = tuple(setup.game.pack(setup.options))
        payments = [f"pay:{amount}" for amount in range(chips + 1)] if opening.chips() else []
        self.moves = tuple(dict.fromkeys([*pack, "draw", "take", "pass", *payments, *extra_moves]))
        """The move that each action stands for."""
        self._actions = {move: action for action, move in enumerate(self.moves)}

        self._parts = {"hand": _cards(pack)}
        hints = get_type_hints(type(table))
        for field in fields(table):
            name, hint = f"table.{field.name}", hints[field.name]
            self._parts[name] = _part(name, hint, getattr(table, field.name), pack, setup.players)
        self._fields = [field.name for field in fields(table)]

        self.layout: dict[str, slice] = {}
        """Where `hand` and each `table.FIELD` lie in an observation."""
        self.size = 0
        for name, part in self._parts.items():
            self.layout[name] = slice(self.size, self.size + part.size)
            self.size += part.size
        self.name = f"{setup.game.name}-{setup.players}-seats-{self.size}x{len(self.moves)}"
        """A file name for a policy, which changes with the table size and the shape."""

    def action(self, move: str) -> int:
        """The number of a move."""
        if move not in self._actions:
            raise InputError(f"{quote(move)} has no action; list a game's own words in extra_moves")
        return self._actions[move]

    def observe(self, view: View[Table], legal: Iterable[str]) -> Observation:
        """A view as `size` numbers from -1 to 1, and a mask with a 1 for each legal move."""
        numbers = np.zeros(self.size, np.float32)
        values = [view.hand, *[getattr(view.table, name) for name in self._fields]]
        at = 0
        for part, value in zip(self._parts.values(), values, strict=True):
            if value is not None:
                part.write(numbers, at, value, view.seat)
            at += part.size
        mask = np.zeros(len(self.moves), np.int8)
        for move in legal:
            mask[self.action(move)] = 1
        return {"observation": numbers, "action_mask": mask}

    def of_turn(self, turn: Turn) -> Observation:
        """What the environment would have shown a policy in this bot's place."""
        return self.observe(turn.view, turn.legal)


def _part(name: str, hint: Any, opening: Any, pack: Sequence[str], players: int) -> _Part:
    """Choose by type. Only its opening value tells a tuple by seat from a pile or a list."""
    hint = _without_none(hint)
    if hint is bool:
        return _Part(1, _write_flag)
    if hint in (int, float):
        return _Part(1, _write_number)
    if hint is str:
        return _Part(len(_SYMBOLS) + _WORD_SLOTS, _write_text)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return _member(list(hint))
    if get_origin(hint) is tuple and get_args(hint)[1:] == (...,):
        item, opening = get_args(hint)[0], opening or ()
        if len(opening) == players and not (item is str and all(map(is_card, opening))):
            return _by_seat(_part(name, item, None, pack, players), players)
        if item is str:
            return _pile(pack)
        if item is int:
            return _seats(players)
    raise InputError(
        f"{name}: {quote(hint)} cannot be encoded; use bool, int, float, str, an Enum,"
        " a tuple of cards or seats, or a tuple with one of these for each seat"
    )


def _without_none(hint: Any) -> Any:
    if get_origin(hint) not in (Union, UnionType):
        return hint
    kinds = [kind for kind in get_args(hint) if kind is not NoneType]
    return kinds[0] if len(kinds) == 1 else hint


def _write_flag(out: NDArray[np.float32], at: int, flag: bool, seat: int) -> None:
    out[at] = flag


def _write_number(out: NDArray[np.float32], at: int, number: float, seat: int) -> None:
    out[at] = number / (abs(number) + _HALF_WAY)


def _write_text(out: NDArray[np.float32], at: int, text: str, seat: int) -> None:
    if text in _SYMBOLS or is_card(text):
        for symbol in text:
            out[at + _SYMBOLS[symbol]] = 1
    else:
        out[at + len(_SYMBOLS) + crc32(text.encode()) % _WORD_SLOTS] = 1


def _member(members: Sequence[Enum]) -> _Part:
    def write(out: NDArray[np.float32], at: int, member: Enum, seat: int) -> None:
        out[at + members.index(member)] = 1

    return _Part(len(members), write)


def _cards(pack: Sequence[str]) -> _Part:
    """For each kind of card, the share of its copies that is there."""
    copies = Counter(pack)
    positions = {card: position for position, card in enumerate(copies)}

    def write(out: NDArray[np.float32], at: int, cards: Sequence[str], seat: int) -> None:
        for card in cards:
            if card in positions:
                out[at + positions[card]] = min(1, out[at + positions[card]] + 1 / copies[card])

    return _Part(len(copies), write)


def _pile(pack: Sequence[str]) -> _Part:
    """Which cards, how many, and the last one."""
    cards = _cards(pack)

    def write(out: NDArray[np.float32], at: int, pile: Sequence[str], seat: int) -> None:
        if pile:
            cards.write(out, at, pile, seat)
            _write_number(out, at + cards.size, len(pile), seat)
            _write_text(out, at + cards.size + 1, pile[-1], seat)

    return _Part(cards.size + 1 + len(_SYMBOLS) + _WORD_SLOTS, write)


def _seats(players: int) -> _Part:
    """Which seats, counting left from the viewer, and how many entries."""

    def write(out: NDArray[np.float32], at: int, seats: Sequence[int], seat: int) -> None:
        for other in seats:
            if 0 <= other < players:
                out[at + (other - seat) % players] = 1
        _write_number(out, at + players, len(seats), seat)

    return _Part(players + 1, write)


def _by_seat(item: _Part, players: int) -> _Part:
    """The viewer first and then leftwards, so that one policy fits every seat."""

    def write(out: NDArray[np.float32], at: int, values: Sequence[Any], seat: int) -> None:
        for other, value in enumerate(values[:players]):
            if value is not None:
                item.write(out, at + (other - seat) % players * item.size, value, seat)

    return _Part(players * item.size, write)
