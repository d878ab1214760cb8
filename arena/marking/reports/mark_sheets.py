"""The teacher's two sheets: every mark, and the platform's own sheet with one column filled in."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Self

from arena.files.roster import ClassList
from arena.files.sheets import Cell, Grid, write_sheet
from arena.files.text import plain_words
from arena.marking.platforms import MOODLE_COLUMNS, maxima
from arena.marking.reports.marks import Bands, Estimate, Mark
from arena.marking.state import UPLOAD
from engine import InputError
from engine.text import counted, listed, quote

_NUMBER = re.compile(r"\d+([.,]\d\d?)?")  # 1,000 and 20.000 mean different things by country
_CANVAS_ID = re.compile(r" \(\d+\)$")
_EARLIER_MARK = re.compile(r"[\d.,]+ ?%?")
_AWAITS_A_MARK = re.compile(r"(needs (grading|marking)|in progress).*|not yet \w+", re.I)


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


@dataclass(frozen=True)
class GradeColumn:
    """The column of the platform's sheet that gets the marks."""

    grid: Grid
    column: int
    bands: Bands
    maximum: str
    """As the sheet writes it."""

    @classmethod
    def of(
        cls, people: ClassList, heading: str | None, bands: Bands, out_of: float | None
    ) -> Self | None:
        """None if there is nothing to fill. It refuses a column whose scale is in doubt."""
        if (column := _column(grid := people.grid, heading)) is None:
            return None
        name = quote(grid.headings[column])
        if grid.headings[column] not in people.unused:
            raise InputError(f"--fill: {name} says who people are; name the column for the marks")
        said = maxima(grid, column)
        values = {_value(cell) for cell in said}
        maximum = min(said) if len(values) == 1 and all(values) else ""
        if out_of and maximum and out_of != _value(maximum):
            raise InputError(f"--out-of is {out_of:g}, but the sheet has {name} out of {maximum}")
        maximum = maximum or (f"{out_of:g}" if out_of else "")
        if not (maximum or bands.lowest):
            raise InputError(
                f"the sheet does not say what {name} is out of; give --out-of POINTS, or --grades"
            )
        for grade, _ in bands.lowest:
            if maximum and _value(grade) > _value(maximum):
                raise InputError(f"--grades gives {grade}, but {name} is out of {maximum}")
        return cls(grid, column, bands, maximum)

    def filled(self, marks: Sequence[Mark], note: Callable[[str], None]) -> str:
        """Only a mark for a hand-in replaces an earlier mark, and nothing replaces "excused"."""
        cells, kept, unsure, replaced = {}, [], [], 0
        for mark in marks:
            if not (person := mark.student.listed):
                continue
            old = person.row.cells[self.column]
            is_mark = _EARLIER_MARK.fullmatch(old) or old in dict(self.bands.lowest)
            if not mark.score:
                unsure.append(quote(mark.student.name))
            elif old in ("", "-") or (
                mark.student.hand_in and (is_mark or _AWAITS_A_MARK.fullmatch(old))
            ):
                cells[person.row.line] = mark.grade or self._points(mark.score.value)
                replaced += bool(is_mark) and old != cells[person.row.line]
            else:
                kept.append(f"{quote(old)} for {quote(mark.student.name)}")
        scale = "" if self.bands.lowest else f", out of {self.maximum}"
        heading = quote(self.grid.headings[self.column])
        note(
            f"{UPLOAD} is your sheet with the column {heading} filled in{scale}."
            + f" That replaces {counted(replaced, 'earlier mark')}." * bool(replaced)
            + f" It keeps {listed(kept, 'and')}." * bool(kept)
            + f" It has no new mark for {listed(unsure)}." * bool(unsure)
        )
        return "\ufeff" + self.grid.with_cells(self.column, cells)

    def _points(self, score: float) -> str:
        points = str(round(score * float(self.maximum.replace(",", ".")), 2))
        return points.replace(".", self._decimal_sign)

    @cached_property
    def _decimal_sign(self) -> str:
        """The platform wants its own back."""
        numbers = (cell for row in self.grid.rows for cell in row.cells if _NUMBER.fullmatch(cell))
        signs = re.findall("[.,]", self.maximum) or {*re.findall("[.,]", "".join(numbers))}
        return "," if [*signs] == [","] else "."


def _column(grid: Grid, heading: str | None) -> int | None:
    """The one that `heading` names or begins. Moodle's worksheet needs no naming."""
    words = [plain_words(each) for each in grid.headings]
    if heading is None:
        marks = (mark for mark, most in MOODLE_COLUMNS.items() if {mark, most} <= set(words))
        return next(map(words.index, marks), None)
    wanted = plain_words(heading)
    titles = (plain_words(_CANVAS_ID.sub("", each)) for each in grid.headings)
    found = [i for i, title in enumerate(titles) if wanted in (title, words[i])]
    found = found or [i for i, each in enumerate(words) if each.startswith(f"{wanted} ")]
    if len(found) != 1:
        choices = [grid.headings[i] for i in found] or grid.headings
        raise InputError(
            f"--fill: {len(found)} columns are named {quote(heading)}; choose"
            f" {listed(map(quote, choices[:30]))}"
        )
    return found[0]


def _value(text: str) -> float:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else 0.0
