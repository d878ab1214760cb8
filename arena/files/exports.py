"""Sheets that the arena writes."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import TextIO

from arena.referee.match_json import iso_time
from arena.referee.results import MatchRecord

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")
_MATCH_COLUMNS = ("match", "bot", "place", "points", "forfeits", "version")
_MORE_COLUMNS = ("game", "pool", "tournament", "status", "rated", "finished_at")


def write_sheet(file: TextIO, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV in UTF-8, in which text stays text: a cell that could be a formula starts with `'`."""
    if isinstance(file, io.TextIOWrapper):
        file.reconfigure(encoding="utf-8")
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(headings)
    writer.writerows([_inert(cell) for cell in row] for row in rows)


def write_matches(file: TextIO, matches: Iterable[MatchRecord]) -> None:
    """A row for each entrant of each match. In a void match the place is empty."""
    rows = (
        (
            *(match.id, entrant.bot, entrant.place, entrant.points, entrant.forfeits),
            *(entrant.version, match.terms.setup.game.name, match.pool, match.tournament),
            "void" if match.void_reason else "finished",
            "true" if match.rated else "false",
            match.finished_at and iso_time(match.finished_at),
        )
        for match in matches
        for entrant in match.entrants
    )
    write_sheet(file, (*_MATCH_COLUMNS, *_MORE_COLUMNS), rows)


def _inert(cell: object) -> object:
    is_risky = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_risky else cell
