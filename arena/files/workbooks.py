"""A sheet's file as CSV text, whether it was saved as text or as an Excel workbook."""

import csv
import io
import warnings
from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

from arena.files.text import decode, explained, read_bytes, source_name
from engine.errors import InputError
from engine.text import listed, quote

UNPACKED_LIMIT = 100_000_000
CELL_LIMIT = 2_000_000


def read_sheet_text(
    path: Path, limit: int, encoding: str | None = None, note: Callable[[str], None] | None = None
) -> str:
    """`note` is told of any guess. Give it only if the user can give `encoding`."""
    source, data = source_name(path), read_bytes(path, limit)
    with explained(source):
        return sheet_text(data, encoding, note and (lambda text: note(f"{source}: {text}")))


def sheet_text(
    data: bytes, encoding: str | None = None, note: Callable[[str], None] | None = None
) -> str:
    note = note or (lambda _: None)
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
                    csv.writer(text, lineterminator="\n").writerow(map(_cell, row))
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


def _cell(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value
