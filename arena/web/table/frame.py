"""A frame is built from what its viewer may see, so there is nothing in it to hide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena.web.table.drawing import Note, Pile, find_drawing
from engine.cards import Card, card_name, is_card
from engine.events import Event
from engine.game import Game, Table


@dataclass(frozen=True)
class FrameSeat:
    name: str
    size: int
    hand: tuple[Card, ...] | None
    """None if it is hidden."""
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class MoveChoice:
    """A legal move, and its name for people."""

    move: str
    label: str


@dataclass(frozen=True)
class Frame:
    """One moment of a deal, for `CardTable.draw`. `bottom` is the seat nearest to the viewer."""

    seats: tuple[FrameSeat, ...]
    piles: tuple[Pile, ...]
    notes: tuple[Note, ...]
    direction: int
    to_move: int | None
    situation: str
    legal: tuple[MoveChoice, ...]
    bottom: int


def frame(
    game: Game,
    table: Table,
    names: Sequence[str],
    to_move: int | None,
    *,
    hands: Mapping[int, Sequence[Card]] | None = None,
    legal: Sequence[str] = (),
    bottom: int = 0,
    notes: Mapping[int, Sequence[Note]] | None = None,
) -> Frame:
    """The table with only the given `hands` face up. With none, it is a spectator's frame.

    `names`, `hands` and `notes` go by seat. `legal` is shown only beside the hand that it is for.
    """
    scene = find_drawing(game.name)(table, names)
    hands, notes = hands or {}, notes or {}
    order = {card: position for position, card in enumerate(scene.hand_order)}
    seats = tuple(
        FrameSeat(
            name,
            size,
            tuple(sorted(hands[seat], key=lambda c: order.get(c, 0))) if seat in hands else None,
            (*notes.get(seat, ()), *(scene.seat_notes[seat] if scene.seat_notes else ())),
        )
        for seat, (name, size) in enumerate(zip(names, table.hand_sizes, strict=True))
    )
    return Frame(
        seats,
        scene.piles,
        scene.notes,
        scene.direction,
        to_move,
        scene.ending if to_move is None else table.situation(),
        tuple(MoveChoice(move, _label(move)) for move in legal if to_move in hands),
        bottom,
    )


def sentence(
    game: Game, events: Sequence[Event], before: Table, after: Table, names: Sequence[str]
) -> str:
    """The events of one move in words, given the tables before and after that move."""
    return " ".join(game.narrate(event, before, after, names) for event in events)


def _label(move: str) -> str:
    return card_name(move) if is_card(move) else move.replace(":", " ").capitalize()
