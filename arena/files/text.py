"""Bytes as editors and spreadsheets save them, to plain text."""

import codecs
import re
from io import BufferedReader
from pathlib import Path

from engine.errors import InputError
from engine.text import printable, quote

PATH_LIMIT = 200

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a spreadsheet workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a spreadsheet workbook or an office document",
    b"%PDF-": "a PDF document",
    b"{\\rtf": "a rich text document",
    b"\x1f\x8b": "a compressed file",
}
_FENCED = re.compile(r"\s*```\w*(\n.*\n)```\s*", re.DOTALL)
_ADVICE = "save it as CSV or plain text, in UTF-8"


def source_name(path: Path) -> str:
    """A path as it should appear at the head of an error message."""
    return printable(str(path), PATH_LIMIT)


def opened(path: Path) -> BufferedReader:
    """A file to read bytes from, or an `InputError` that says why not."""
    source = source_name(path)
    try:
        if path.is_dir():
            raise IsADirectoryError
        return path.open("rb")
    except FileNotFoundError:
        raise InputError(f"{source}: there is no such file") from None
    except IsADirectoryError:
        raise InputError(f"{source}: this is a folder; name a file in it") from None
    except OSError as error:
        raise InputError(f"{source}: cannot be read ({error.strerror})") from None
    except ValueError:
        raise InputError(f"{source}: this cannot be the name of a file") from None


def read_bytes(path: Path, limit: int) -> bytes:
    with opened(path) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(
            f"{source_name(path)}: the file is too large; the limit is {limit:,} bytes"
        )
    return data


def read_text(path: Path, limit: int) -> str:
    """The text of a file of at most `limit` bytes. See `decode`."""
    data = read_bytes(path, limit)
    try:
        return decode(data)
    except InputError as error:
        raise InputError(f"{source_name(path)}: {error}") from None


def decode(data: bytes, chosen: str | None = None) -> str:
    """UTF-8, UTF-16 or Windows-1252 as text with no byte-order mark and plain line feeds."""
    for encoding in [chosen] if chosen else likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeError:
            continue
        except (LookupError, ValueError):
            raise InputError(f"the encoding {quote(encoding)} is not known; try cp1250") from None
        if "\0" not in text:
            return tidy(text)
    tried = quote(chosen) if chosen else "UTF-8, UTF-16 or Windows-1252"
    raise InputError(f"this is not text in {tried}; {_ADVICE}")


def doubtful_line(data: bytes) -> str | None:
    """If `decode` has to guess at Windows-1252, the first line that a wrong guess would spoil."""
    if "cp1252" not in likely_encodings(data) or data.decode(errors="ignore").encode() == data:
        return None
    return next((line for line in decode(data).split("\n") if not line.isascii()), None)


def tidy(text: str) -> str:
    """Text with plain line feeds, and no byte-order mark, DOS end mark or Markdown fence."""
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    fenced = _FENCED.fullmatch(text)
    return "\n" * text.count("\n", 0, fenced.start(1)) + fenced[1] if fenced else text


def likely_encodings(data: bytes) -> tuple[str, ...]:
    """What bytes that start like this may be, likeliest first."""
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise InputError(f"this is {kind}, not text; {_ADVICE}")
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return (encoding,)
    # Unmarked UTF-16 shows itself by the zero half of each Latin letter.
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if max(even, odd) > len(data) // 4:
        return ("utf-16-be" if even > odd else "utf-16-le",)
    return ("utf-8", "cp1252")
