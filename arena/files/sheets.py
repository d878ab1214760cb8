"""CSV in, as people really save it, and CSV out that a spreadsheet can open safely."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Protocol, TypeAlias

from arena.files.text import tidy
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
TOTALS = ("total", "totals", "sum", "grand total")


@dataclass(frozen=True)
class SheetRow:
    """One row of a sheet. `row["bot"]` is a cell without padding, or "" if there is none."""

    line: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells[column]


@dataclass(frozen=True)
class GridRow:
    line: int
    cells: tuple[str, ...]
    """One for each heading."""


@dataclass(frozen=True)
class Grid:
    """A sheet with all its columns, under their own headings."""

    headings: tuple[str, ...]
    rows: tuple[GridRow, ...]
    separator: str
    text: str
    """All of it, as it was written."""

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


class Writable(Protocol):
    def write(self, text: str, /) -> object: ...


@dataclass(frozen=True)
class _Header:
    separator: str
    line: int
    cells: list[str]

    @cached_property
    def names(self) -> list[str]:
        return [_plain(cell) for cell in self.cells]


def read_sheet(
    text: str,
    source: str,
    required: Sequence[str],
    optional: Sequence[str] = (),
    may_be_empty: Sequence[str] = (),
) -> list[SheetRow]:
    """The rows under a header that names every `required` column, each with those cells filled.

    Other columns are left out, and so are title rows, blank rows, repeats of the header, and
    notes or totals at the foot. `source` names the file in errors. The caller checks the
    cells of any required column that `may_be_empty`.
    """
    text = tidy(text)
    wanted = [*required, *optional]
    header = _find_header(text, source, required, wanted)
    columns = {name: _column(header, name, source) for name in wanted}
    body = [
        (line, cells)
        for line, cells in _records(text, header.separator, source)
        if line > header.line and not _repeats(header, cells)
    ]
    while body and _is_footer(body[-1][1], [columns[name] for name in required]):
        body.pop()
    rows = []
    for line, cells in body:
        _check_width(header, line, cells, source)
        row = SheetRow(line, {name: _cell(cells, index) for name, index in columns.items()})
        for name in required:
            if not row[name] and name not in may_be_empty:
                raise InputError(f"{source}, line {line}: the {name} cell is empty; fill it in")
        rows.append(row)
    return rows


def read_grid(text: str, source: str, known: Callable[[Sequence[str]], int], needs: str) -> Grid:
    """Every row under the header, which is the row with the most `known` headings."""
    text = tidy(text)
    candidates = _possible_headers(text, source)
    header = max(candidates, key=lambda h: (known(h.cells), -h.line, len(h.cells)), default=None)
    if header is None or not known(header.cells):
        raise InputError(f"{source}: {_no_header(candidates)}; {needs}")
    rows = []
    for line, cells in _records(text, header.separator, source):
        if line > header.line and not _repeats(header, cells):
            _check_width(header, line, cells, source)
            rows.append(GridRow(line, tuple(_cell(cells, i) for i in range(len(header.cells)))))
    return Grid(tuple(header.cells), tuple(rows), header.separator, text)


def write_sheet(
    stream: Writable,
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
            [cell if as_read and _BARE.fullmatch(str(cell)) else _defuse(cell) for cell in row]
        )

    write(header)
    for row in rows:
        write(row)


def _defuse(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _cell(cells: Sequence[str], index: int | None) -> str:
    cell = cells[index] if index is not None and index < len(cells) else ""
    return cell[1:].strip() if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip(" #*:").casefold())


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


def _check_width(header: _Header, line: int, cells: Sequence[str], source: str) -> None:
    if any(cells[len(header.names) :]):
        raise InputError(
            f"{source}, line {line}: there are more cells than the header has columns;"
            f" put double quotes round a cell that holds {quote(header.separator)}"
        )


def _no_header(candidates: Sequence[_Header]) -> str:
    if not candidates:
        return "empty, or no header was found"
    widest = max(candidates, key=lambda header: (len(header.cells), -header.line))
    seen = listed(map(quote, widest.cells[:_HEADINGS_SHOWN]), "and")
    return f"no header was found (line {widest.line} has {seen})"


def _possible_headers(text: str, source: str) -> list[_Header]:
    stated = _SEP_LINE.match(text)
    separators = stated[1] if stated and stated[1] in SEPARATORS else SEPARATORS
    candidates = []
    for separator in separators:
        # Under the wrong separator, quotes need not pair up.
        with suppress(InputError):
            for line, cells in islice(_records(text, separator, source), HEADER_WITHIN):
                candidates.append(_Header(separator, line, cells))
    return candidates


def _find_header(text: str, source: str, required: Sequence[str], wanted: Sequence[str]) -> _Header:
    candidates = _possible_headers(text, source)

    def found(header: _Header, names: Sequence[str]) -> int:
        return sum(_plain(name) in header.names for name in names)

    best = max(
        candidates, key=lambda h: (found(h, required), found(h, wanted), -h.line), default=None
    )
    needed = listed(required, "and") if required else listed(wanted[:3])
    needs = f"it needs a header row that names {needed}"
    if best is None or not found(best, wanted):
        raise InputError(f"{source}: {_no_header(candidates)}; {needs}")
    missing = [name for name in required if _plain(name) not in best.names]
    if missing:
        raise InputError(f"{source}, line {best.line}: no {listed(missing)} column; {needs}")
    return best


def _column(header: _Header, name: str, source: str) -> int | None:
    indexes = [i for i, found in enumerate(header.names) if found == _plain(name)]
    if len(indexes) > 1:
        raise InputError(f"{source}, line {header.line}: two columns are named {name}; keep one")
    return indexes[0] if indexes else None


def _repeats(header: _Header, cells: Sequence[str]) -> bool:
    return len(cells) == len(header.names) > 1 and all(
        _plain(cell) == name for cell, name in zip(cells, header.names, strict=True)
    )


def _is_footer(cells: Sequence[str], required: Sequence[int | None]) -> bool:
    """A row that could be data is never a footer, and nor is one that was merely cut short."""
    if all(_cell(cells, index) for index in required):
        return False
    first, *others = [cell for cell in cells if cell]
    return first.casefold().rstrip(":") in TOTALS or (not others and " " in first)
