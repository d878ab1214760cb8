"""A frame is built from what its viewer may see, so there is nothing in it to hide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from arena.referee.sights import Sight, Unseen
from arena.web.table.drawing import Note, Pile, find_drawing
from engine import BaseGame, Board, Cell, GameFault
from engine.cards import Card, card_name, is_card
from engine.observed import Observed
from engine.rules_game import RulesGame
from engine.tidy import tidy_lines


@dataclass(frozen=True)
class Fact:
    """A part of an observation. Its text keeps its lines."""

    label: str
    text: str


@dataclass(frozen=True)
class PositionFrame:
    """It has `cells`, row after row, or else `facts`."""

    cells: tuple[Cell | None, ...] = ()
    """None is beyond the end of a short row."""
    columns: int = 0
    style: str = ""
    caption: str = ""
    facts: tuple[Fact, ...] = ()
    changed: tuple[int, ...] = ()
    """The cells or facts that the last move changed."""
    fault: str = ""


def position(game: BaseGame, now: Observed | Unseen, before: object = None) -> PositionFrame:
    if isinstance(now, Unseen):
        why = f"the observation failed at {game.file or game.name}:{now.line}"
        return PositionFrame(fault=f"This position cannot be shown: {why}")
    new = _drawn(game, now)
    if not isinstance(before, Observed):
        return new
    old = _drawn(game, before)
    if new.facts:
        changed = [at for at, fact in enumerate(new.facts) if fact not in old.facts]
    else:
        pairs = zip(old.cells, new.cells, strict=False) if old.columns == new.columns else ()
        changed = [at for at, (was, cell) in enumerate(pairs) if _look(was) != _look(cell)]
    return replace(new, changed=tuple(changed))


def _look(cell: Cell | None) -> object:
    return cell and (cell.piece, cell.seat)


@lru_cache(32)  # each is wanted again as the position before the next
def _drawn(game: BaseGame, table: Observed) -> PositionFrame:
    fault = ""
    try:
        board = game.rules.picture(table.observation) if isinstance(game, RulesGame) else None
        if isinstance(board, Board):
            columns = max(map(len, board.rows))
            rows = ([*row, *[None] * (columns - len(row))] for row in board.rows)
            cells = tuple(cell for row in rows for cell in row)
            return PositionFrame(cells, columns, board.style, board.caption)
        if board is not None:
            fault = "The board cannot be drawn: `picture` must give a Board or None"
    except (Exception, SystemExit) as error:
        fault = f"The board cannot be drawn: {GameFault.of(error, game.file)}"
    try:
        if (value := table.observation) is None:
            return PositionFrame(caption="The game shows nothing from this view.", fault=fault)
        parts = value.items() if isinstance(value, dict) else [("", value)]
        facts = tuple(Fact(label, "\n".join(tidy_lines(part))) for label, part in parts)
    except RecursionError:
        facts = (Fact("", table.text),)
    return PositionFrame(facts=facts, fault=fault)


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
