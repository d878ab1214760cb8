"""A frame is built from what its viewer may see, so there is nothing in it to hide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from arena.referee.sights import Sight
from arena.web.table.drawing import Note, Pile, find_drawing
from arena.web.table.position import PositionFrame, position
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
    """One moment of a deal, for `Table.draw`. `bottom` is the seat nearest to the viewer."""

    seats: tuple[FrameSeat, ...]
    piles: tuple[Pile, ...]
    notes: tuple[Note, ...]
    direction: int
    to_move: int | None
    situation: str
    legal: tuple[MoveChoice, ...]
    bottom: int


@dataclass(frozen=True)
class BoardSeat:
    name: str
    notes: tuple[Note, ...]
    position: PositionFrame | None
    """What only it sees, for a viewer who sees all."""


@dataclass(frozen=True)
class BoardFrame:
    """A frame of a game without cards. `bottom` is the viewer's seat."""

    seats: tuple[BoardSeat, ...]
    position: PositionFrame
    to_move: int | None
    legal: tuple[MoveChoice, ...]
    bottom: int


def frame(
    game: BaseGame,
    sight: Sight,
    names: Sequence[str],
    bottom: int,
    notes: Mapping[int, Sequence[Note]],
    before: Sight | None = None,
) -> Frame | BoardFrame:
    """`names` and `notes` go by seat."""
    if game.edition:
        shown = position(game, sight.table, before and before.table)
        players = tuple(
            BoardSeat(name, tuple(notes.get(seat, ())), _own_position(game, sight, seat, shown))
            for seat, name in enumerate(names)
        )
        legal = tuple(MoveChoice(move, move) for move in sight.legal)
        return BoardFrame(players, shown, sight.to_move, legal, bottom)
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


def _own_position(
    game: BaseGame, sight: Sight, seat: int, public: PositionFrame
) -> PositionFrame | None:
    if sight.tables.get(seat, sight.table) == sight.table:
        return None
    own = position(game, sight.tables[seat])
    if own.cells and (own.cells, own.caption) == (public.cells, public.caption):
        return None
    return replace(own, facts=tuple(fact for fact in own.facts if fact not in public.facts))


def _label(move: str) -> str:
    return card_name(move) if is_card(move) else move.replace(":", " ").capitalize()
