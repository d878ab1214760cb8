"""A frame is built from what its viewer may see, so there is nothing in it to hide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena.referee.sights import Sight
from arena.web.table.drawing import Note, Pile, find_drawing
from engine import BaseGame
from engine.cards import Card, card_name, is_card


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
    game: BaseGame,
    sight: Sight,
    names: Sequence[str],
    bottom: int,
    notes: Mapping[int, Sequence[Note]],
) -> Frame:
    """`names` and `notes` go by seat."""
    table, hands = sight.table, sight.hands
    scene = find_drawing(game.name)(table, names)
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
        sight.to_move,
        scene.ending if sight.to_move is None else table.situation(),
        tuple(MoveChoice(move, _label(move)) for move in sight.legal),
        bottom,
    )


def _label(move: str) -> str:
    return card_name(move) if is_card(move) else move.replace(":", " ").capitalize()
