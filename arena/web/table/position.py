"""An observation made ready for static/board.js: the game's own picture, or else tidy text."""

from dataclasses import dataclass, replace
from functools import lru_cache

from arena.referee.sights import Unseen
from engine import BaseGame, Board, Cell, GameFault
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
        where = f"{game.file or game.name}:{now.line}"
        return PositionFrame(
            fault=f"This position cannot be shown: the observation failed at {where}"
        )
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
