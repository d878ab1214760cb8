"""Sheets that the arena writes."""

import io
from collections.abc import Iterable, Sequence
from typing import TextIO

from arena.files import sheets
from arena.referee.results import MatchRecord
from engine.text import iso_time

_HEADER = "match,bot,place,points,forfeits,version,game,pool,tournament,status,rated,finished_at"


def write_utf8_sheet(
    file: TextIO,
    headings: Sequence[str],
    rows: Iterable[Sequence[sheets.Cell]],
    for_excel: bool = False,
) -> None:
    """CSV in UTF-8, in which text stays text: a cell that could be a formula starts with `'`."""
    if isinstance(file, io.TextIOWrapper):
        file.reconfigure(encoding="utf-8")
    if for_excel:
        # The mark would spoil the first heading for a script, so it is there only if it is needed.
        rows = list(rows)
        if not all(str(cell).isascii() for row in rows for cell in row):
            file.write("\ufeff")
    sheets.write_sheet(file, headings, rows)


def write_matches(file: TextIO, matches: Iterable[MatchRecord]) -> None:
    """A row for each entrant of each match. In a void match the place is empty."""
    rows = (
        (
            match.id,
            entrant.bot,
            entrant.place,
            entrant.points,
            entrant.forfeits,
            entrant.version,
            match.terms.setup.game.name,
            match.pool,
            match.tournament,
            "void" if match.void_reason else "finished",
            "true" if match.rated else "false",
            match.finished_at and iso_time(match.finished_at),
        )
        for match in matches
        for entrant in match.entrants
    )
    write_utf8_sheet(file, _HEADER.split(","), rows)
