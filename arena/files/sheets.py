"""Sheets in, as people really save them, and CSV out that a spreadsheet can open safely."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, TypeAlias
from zipfile import ZipFile

from arena.files.text import decode, explained, plain_words, read_bytes, source_name, tidy
from engine.errors import InputError
from engine.text import listed, quote

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
"""The header is looked for in this many rows that are not blank."""

Cell: TypeAlias = str | int | float | None

_SEP_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
# An apostrophe is escaped too, so that reading can undo exactly what writing did.
_FORMULA = re.compile(r"[\t\r\n]\s*\S|\s*[-=+@'－＝＋＠]")
_BARE = re.compile(r"-[\d.,]*")
_HEADINGS_SHOWN = 12
TOTALS = ("total", "totals", "sum", "grand total", "average")
UNPACKED_LIMIT = 100_000_000
CELL_LIMIT = 2_000_000


@dataclass(frozen=True)
class GridRow:
    line: int
    cells: tuple[str, ...]
    """One for each heading."""


@dataclass(frozen=True)
class Grid:
    """A sheet with all its columns, under their own headings."""

    line: int
    headings: tuple[str, ...]
    rows: tuple[GridRow, ...]
    separator: str
    text: str
    """All of it, as it was written."""

    @property
    def choice(self) -> str:
        return f"choose {listed(map(quote, self.headings[:_HEADINGS_SHOWN]))}"

    def only_heading(self, column: int, source: str) -> str:
        """A column's heading, or `InputError` if another column has it too."""
        name = plain_words(self.headings[column])
        if sum(plain_words(heading) == name for heading in self.headings) > 1:
            raise InputError(f"{source}, line {self.line}: two columns are named {name}; keep one")
        return self.headings[column]

    def with_cells(self, column: int, by_line: Mapping[int, str]) -> str:
        """The text with one cell replaced in the rows on those lines, and nothing else changed."""
        separator = re.escape(self.separator)
        cell = re.compile(rf'(?: *"(?:[^"]|"")*")?[^{separator}\n]*')
        starts = [0, *(end.end() for end in re.finditer("\n", self.text))]
        pieces, done = [], 0
        for line, value in sorted(by_line.items()):
            start, missing = starts[line - 1], column
            while (found := cell.match(self.text, start)) and missing:
                if not self.text.startswith(self.separator, found.end()):
                    break
                start, missing = found.end() + 1, missing - 1
            assert found
            write_sheet(written := io.StringIO(), [value], (), self.separator, as_read=True)
            before = self.text[done : found.end() if missing else start]
            pieces += [before, self.separator * missing, written.getvalue().removesuffix("\n")]
            done = found.end()
        return "".join(pieces) + self.text[done:]


def read_grid(text: str, source: str, known: Callable[[Sequence[str]], int], needs: str) -> Grid:
    """Every row under the header, which is the row with the most `known` headings.

    That also tells the separator. Blank rows and repeats of the header are left out.
    """
    text = tidy(text)
    stated = _SEP_LINE.match(text)
    headers: list[tuple[int, list[str], str]] = []
    for separator in stated[1] if stated and stated[1] in SEPARATORS else SEPARATORS:
        with suppress(InputError):  # under the wrong separator, quotes need not pair up
            for line, cells in islice(_records(text, separator, source), HEADER_WITHIN):
                headers.append((line, cells, separator))
    if not headers:
        raise InputError(f"{source}: empty, or no header was found; {needs}")
    top, headings, separator = max(headers, key=lambda h: (known(h[1]), -h[0], len(h[1])))
    if not known(headings):
        line, widest, _ = max(headers, key=lambda h: (len(h[1]), -h[0]))
        seen = listed(map(quote, widest[:_HEADINGS_SHOWN]), "and")
        raise InputError(f"{source}: no header was found (line {line} has {seen}); {needs}")
    rows, width, repeat = [], len(headings), [heading.casefold() for heading in headings]
    for line, cells in _records(text, separator, source):
        if line <= top or (width > 1 and [cell.casefold() for cell in cells] == repeat):
            continue
        if any(cells[width:]):
            raise InputError(
                f"{source}, line {line}: there are more cells than the header has columns;"
                f" put double quotes round a cell that holds {quote(separator)}"
            )
        rows.append(GridRow(line, tuple(map(_unguarded, [*cells, *[""] * width][:width]))))
    return Grid(top, tuple(headings), tuple(rows), separator, text)


def read_sheet(
    text: str, source: str, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[int, dict[str, str]]:
    """By line and heading, the cells that are filled. Every row must have the `required` ones."""
    wanted = [*required, *optional]
    needs = f"it needs a header row that names {listed(required, 'and')}"
    grid = read_grid(text, source, lambda row: len({*map(plain_words, row)} & {*wanted}), needs)
    words = list(map(plain_words, grid.headings))
    if missing := [name for name in required if name not in words]:
        raise InputError(f"{source}, line {grid.line}: no {listed(missing)} column; {needs}")
    columns, rows = {name: words.index(name) for name in wanted if name in words}, list(grid.rows)
    for column in columns.values():
        grid.only_heading(column, source)
    while rows and is_footer(rows[-1], [columns[name] for name in required]):
        rows.pop()
    for row in rows:
        if name := next((name for name in required if not row.cells[columns[name]]), None):
            raise InputError(f"{source}, line {row.line}: the {name} cell is empty; fill it in")
    return {r.line: {name: r.cells[i] for name, i in columns.items() if r.cells[i]} for r in rows}


def is_footer(row: GridRow, required: Sequence[int]) -> bool:
    """A total or a lone note. A row that could be data is none, nor one that was cut short."""
    if all(row.cells[column] for column in required):
        return False
    first, *others = [cell for cell in row.cells if cell]
    return first.casefold().rstrip(":") in TOTALS or (not others and " " in first)


def write_sheet(
    stream: IO[str],
    header: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    separator: str = ",",
    as_read: bool = False,
) -> None:
    """Write CSV row by row. Text that could run as a formula gets an apostrophe before it.

    Pass numbers as numbers, so that -3 stays one. None is an empty cell. With `as_read`, text
    that is only a number or a dash is left alone too, for a sheet that goes back to its source.
    """
    plain = csv.writer(stream, delimiter=separator, lineterminator="\n")
    quoted = csv.writer(
        stream, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
    )
    others = f"[{SEPARATORS.replace(separator, '')}\r]"

    def write(row: Sequence[Cell]) -> None:
        # A spreadsheet may split on another separator, and so start a cell inside our text.
        splits = any(isinstance(cell, str) and re.search(others, cell) for cell in row)
        (quoted if splits else plain).writerow(
            [cell if as_read and _BARE.fullmatch(str(cell)) else _guarded(cell) for cell in row]
        )

    write(header)
    for row in rows:
        write(row)


def _guarded(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:].strip() if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _records(text: str, separator: str, source: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line on which it starts."""
    ended = False

    def lines() -> Iterator[str]:
        nonlocal ended
        yield from io.StringIO(text)
        ended = True

    # The reader's strict mode would find an open quote, but also refuses padding after a quote.
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    line = 1
    with suppress(csv.Error):
        for record in reader:
            if ended:
                break
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
        else:
            return
    raise InputError(
        f"{source}, line {line}: a double quote is never closed, or a cell is longer than"
        f" {csv.field_size_limit():,} characters"
    )


def read_sheet_text(
    path: Path,
    limit: int,
    encoding: str | None = None,
    note: Callable[[str], None] = lambda _: None,
) -> str:
    """`note` is told of any guess. Give it only if the user can give `encoding`."""
    source, data = source_name(path), read_bytes(path, limit)
    with explained(source):
        return sheet_text(data, encoding, lambda text: note(f"{source}: {text}"))


def sheet_text(data: bytes, encoding: str | None, note: Callable[[str], None]) -> str:
    return _workbook_text(data, note) if data[:4] == b"PK\x03\x04" else decode(data, encoding, note)


def _workbook_text(data: bytes, note: Callable[[str], None]) -> str:
    from openpyxl import load_workbook

    try:
        with ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > UNPACKED_LIMIT:
                raise InputError(f"it unpacks to over {UNPACKED_LIMIT:,} bytes; save it as CSV")
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in shown:
                sheet.reset_dimensions()
                text, cells = io.StringIO(), 0
                for row in sheet.iter_rows(values_only=True):
                    if (cells := cells + len(row) + 1) > CELL_LIMIT:
                        raise InputError(f"it has over {CELL_LIMIT:,} cells; save it as CSV")
                    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in row)
                    csv.writer(text, lineterminator="\n").writerow(whole)
                if text.getvalue().strip(',"\n '):
                    if others := [quote(other.title) for other in shown if other is not sheet]:
                        note(f"the sheet {quote(sheet.title)} was read, not {listed(others[:5])}.")
                    return text.getvalue()
    except InputError:
        raise
    except Exception:  # a damaged workbook raises errors of many kinds
        raise InputError(
            "this is a zip, or a spreadsheet workbook that cannot be read; save it as .xlsx or CSV"
        ) from None
    return ""
