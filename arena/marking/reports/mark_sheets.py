"""The teacher's two sheets: every mark, and the platform's own sheet with one column filled in."""

import io
from collections.abc import Sequence
from dataclasses import astuple

from arena.files.headings import plain_words
from arena.files.roster import ClassList
from arena.files.sheets import Cell, Grid, GridRow, write_sheet
from arena.marking.reports.marks import Estimate, Mark
from engine import InputError
from engine.text import listed, quote

_USUAL_MOST = 100.0


def mark_values(mark: Mark) -> dict[str, Cell]:
    student, hand_in = mark.student, mark.student.hand_in
    return {
        "student": student.name,
        "id": student.id or None,
        **_with_interval("score", mark.score),
        **_with_interval("gap", mark.gap),
        "grade": mark.grade,
        "problem": mark.problem,
        "forfeited_deals": mark.forfeited_deals,
        "bot": hand_in.bot if hand_in else None,
        "file_hash": (hand_in and hand_in.file_hash) or None,
        "feedback": mark.feedback or None,
    }


def _with_interval(name: str, estimate: Estimate | None) -> dict[str, Cell]:
    value, low, high = astuple(estimate) if estimate else (None, None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def marks_sheet(marks: Sequence[Mark], people: ClassList | None) -> str:
    """The class list's columns come first. One of ours that has the same name gets `arena_`."""
    theirs = people.grid.headings if people else ()
    taken = {heading.casefold() for heading in theirs}
    rows = (
        (
            *(mark.student.listed.row.cells if mark.student.listed else [None] * len(theirs)),
            *mark_values(mark).values(),
        )
        for mark in marks
    )
    ours = (f"arena_{name}" if name in taken else name for name in mark_values(marks[0]))
    write_sheet(sheet := io.StringIO(), (*theirs, *ours), rows, as_read=True)
    return "\ufeff" + sheet.getvalue()


def column_to_fill(grid: Grid, heading: str | None) -> int | None:
    """The one that `heading` names or begins. Moodle's worksheet needs no naming."""
    words = [plain_words(each) for each in grid.headings]
    if heading is None:
        return words.index("grade") if {"grade", "maximum grade"} <= set(words) else None
    wanted = plain_words(heading)
    found = [i for i, each in enumerate(words) if each == wanted]
    found = found or [i for i, each in enumerate(words) if each.startswith(f"{wanted} ")]
    if len(found) != 1:
        choices = [grid.headings[i] for i in found] or grid.headings
        raise InputError(
            f"--fill: {len(found)} columns are named {quote(heading)}; choose"
            f" {listed(map(quote, choices[:30]))}"
        )
    return found[0]


def upload_sheet(marks: Sequence[Mark], grid: Grid, column: int) -> tuple[str, int]:
    """The sheet, and how many cells were replaced. With no bands, a mark is score × maximum."""
    by_line = {mark.student.listed.row.line: mark for mark in marks if mark.student.listed}
    rows, replaced = [], 0
    for row in grid.rows:
        cells: list[Cell] = list(row.cells)
        if (mark := by_line.get(row.line)) and mark.score:
            replaced += bool(cells[column])
            cells[column] = mark.grade or round(mark.score.value * _most(grid, row, column), 2)
        rows.append(cells)
    write_sheet(sheet := io.StringIO(), grid.headings, rows, grid.separator, as_read=True)
    return "\ufeff" + sheet.getvalue(), replaced


def _most(grid: Grid, row: GridRow, column: int) -> float:
    """Moodle gives it in a column, and Canvas in a row."""
    pairs = zip(grid.headings, row.cells, strict=True)
    given = [cell for heading, cell in pairs if plain_words(heading) == "maximum grade"]
    given += [
        r.cells[column] for r in grid.rows[:3] if plain_words(r.cells[0]) == "points possible"
    ]
    try:
        return float(given[0].replace(",", "."))
    except (IndexError, ValueError):
        return _USUAL_MOST
