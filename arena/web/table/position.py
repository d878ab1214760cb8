"""An observation made ready for static/board.js: the game's own picture, or else tidy text."""

import json
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from arena.referee.sights import Unseen
from engine import BaseGame, Board, Cell, GameFault
from engine.observed import Observed
from engine.rules_game import RulesGame


@dataclass(frozen=True)
class Fact:
    """A part of an observation. Its text keeps its lines."""

    label: str
    text: str


@dataclass(frozen=True)
class Position:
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


def position(game: BaseGame, now: Observed | Unseen, before: object = None) -> Position:
    if isinstance(now, Unseen):
        where = f"{game.file or game.name}:{now.line}"
        return Position(fault=f"This position cannot be shown: the observation failed at {where}")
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
def _drawn(game: BaseGame, table: Observed) -> Position:
    fault = ""
    try:
        board = game.rules.picture(table.observation) if isinstance(game, RulesGame) else None
        if isinstance(board, Board):
            columns = max(map(len, board.rows))
            rows = ([*row, *[None] * (columns - len(row))] for row in board.rows)
            cells = tuple(cell for row in rows for cell in row)
            return Position(cells, columns, board.style, board.caption)
        if board is not None:
            fault = "The board cannot be drawn: `picture` must give a Board or None"
    except (Exception, SystemExit) as error:
        fault = f"The board cannot be drawn: {GameFault.of(error, game.file)}"
    try:
        if (value := table.observation) is None:
            return Position(caption="The game shows nothing from this view.", fault=fault)
        parts = value.items() if isinstance(value, dict) else [("", value)]
        facts = tuple(Fact(label, "\n".join(_lines(part))) for label, part in parts)
    except RecursionError:
        facts = (Fact("", table.text),)
    return Position(facts=facts, fault=fault)


def _lines(value: Any) -> list[str]:
    """Texts go one below another, numbers side by side, and rows of either in columns."""
    if not isinstance(value, dict | list) or not value:
        return _word(value).splitlines() or [""]
    if isinstance(value, dict):
        return [line for key, part in value.items() for line in _under(f"{key}: ", part)]
    if all(isinstance(item, str) for item in value) and max(map(len, value)) > 1:
        return [line for item in value for line in _lines(item)]
    rows = [value] if _is_row(value) else value
    if not all(map(_is_row, rows)):
        return [line for item in value for line in _under("• ", item)]
    words = [[*map(_word, row)] or [_word(row)] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*words, fillvalue="")]
    return [" ".join(map(str.rjust, row, widths)) for row in words]


def _under(head: str, value: Any) -> list[str]:
    first, *rest = _lines(value)
    return [head + first, *(" " * len(head) + line for line in rest)]


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and not any(
        isinstance(item, dict | list) or "\n" in str(item) for item in value
    )


def _word(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "–" if value in (None, [], {}) else json.dumps(value)
