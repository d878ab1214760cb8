"""What a game shows of its public table, and the plain drawing for a game that has none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, TypeAlias

from engine.cards import PACK, Card, is_card
from engine.game import Table
from engine.registry import installed

DRAWINGS_GROUP = "card_arena.drawings"


@dataclass(frozen=True)
class Pile:
    """Cards in the middle of the table: `cards` face up, oldest first, of `size` in all."""

    label: str
    size: int
    cards: tuple[Card, ...] = ()
    captions: tuple[str, ...] = ()
    """A word under each face-up card. With captions, the cards lie side by side."""


@dataclass(frozen=True)
class Note:
    """A few words on the table or on a seat. An `urgent` one stands out."""

    text: str
    urgent: bool = False


@dataclass(frozen=True)
class Scene:
    """A game's public table, ready to draw."""

    piles: tuple[Pile, ...]
    notes: tuple[Note, ...] = ()
    seat_notes: tuple[tuple[Note, ...], ...] = ()
    """By seat, or empty."""
    direction: int = 0
    """+1 if the turn goes left, -1 if it goes right, 0 to show nothing."""
    hand_order: tuple[Card, ...] = PACK
    """The order in which a player would hold the cards."""
    stalls_in: int | None = None
    """Moves without progress that are left, if the game counts them. A replay can skip these."""
    ending: str = ""
    """Why the deal stopped, if it is over and the table does not make that plain."""


Drawing: TypeAlias = Callable[[Any, Sequence[str]], Scene]
"""From a game's own `Table` and a name for each seat, to a scene."""


@cache
def find_drawing(game: str) -> Drawing:
    """The drawing installed under a game's name, or the plain one."""
    entry = installed(DRAWINGS_GROUP).get(game)
    drawing: Drawing = entry.load() if entry else plain
    return drawing


def plain(table: Table, names: Sequence[str]) -> Scene:
    """Any table, field by field: cards become piles, and the rest is written out."""
    piles, notes = [], []
    for field in fields(table):
        if field.name == "hand_sizes":
            continue
        label, value = field.name.replace("_", " ").capitalize(), getattr(table, field.name)
        items = tuple(value) if isinstance(value, tuple | list) else (value,)
        if items and all(isinstance(item, str) and is_card(item) for item in items):
            piles.append(Pile(label, len(items), items))
        else:
            notes.append(Note(f"{label}: {', '.join(map(_in_words, items)) or 'none'}"))
    return Scene(tuple(piles), tuple(notes))


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)
