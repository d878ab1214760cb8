"""Reads text as editors and spreadsheets save it, and writes files that only their user may see."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from tempfile import mkstemp

from engine.errors import InputError
from engine.text import printable, quote

PATH_LIMIT = 200

# A few names are too little to tell one old code page from another: with more to choose from, the
# guess spoils some Western names.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_NOT_TEXT = {
    b"PK\x03\x04": "a spreadsheet workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a spreadsheet workbook or an office document",
    b"%PDF-": "a PDF document",
    b"{\\rtf": "a rich text document",
    b"\x1f\x8b": "a compressed file",
}
_ADVICE = "save it as CSV or plain text, in UTF-8"
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u20d0-\u20ff\ufe00-\ufe0f]")
_STROKES = str.maketrans("øłđı", "oldi")
_FENCED = re.compile(r"\s*```\w*(\n.*\n)```\s*", re.DOTALL)


@contextmanager
def explained(where: str) -> Iterator[None]:
    """Put `where` in front of any `InputError` from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}" if where else str(error)) from None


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
    with explained(source_name(path)):
        return decode(data)


def decode(
    data: bytes, chosen: str | None = None, note: Callable[[str], None] = lambda _: None
) -> str:
    """Bytes as `tidy` text. `note` is told if their encoding is only a guess."""
    from chardet import detect  # slow to import, and most commands read no text

    check_is_text(data)
    found = detect(data.rstrip(b"\x1a"), include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    encoding = chosen or found["encoding"]
    try:
        text = tidy(data.decode(encoding)) if encoding else None
    except UnicodeError:
        text = None
    except (LookupError, ValueError):
        raise InputError(f"the encoding {quote(chosen)} is not known; try cp1250") from None
    if text is None or "\0" in text:
        tried = quote(chosen) if chosen else "UTF-8, UTF-16 or Windows-1252"
        raise InputError(f"this is not text in {tried}; {_ADVICE}")
    if not chosen and encoding == "Windows-1252" and (line := re.search("(?m)^.*[^\0-~].*", text)):
        note(
            f"it is not UTF-8, so it was read as Windows-1252: {quote(line[0])}. If that looks"
            " wrong, give --encoding: cp1250 (Central Europe), cp1251 (Cyrillic) or mac-roman."
        )
    return text


def check_is_text(start: bytes) -> None:
    for sign, kind in _NOT_TEXT.items():
        if start.startswith(sign):
            raise InputError(f"this is {kind}, not text; {_ADVICE}")


def tidy(text: str) -> str:
    """Text with plain line feeds, and no byte-order mark, DOS end mark or Markdown fence."""
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    fenced = _FENCED.fullmatch(text)
    return "\n" * text.count("\n", 0, fenced.start(1)) + fenced[1] if fenced else text


def write_private(path: Path, text: str) -> None:
    """Replace a file, all at once, with one that only its user can read."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, name = mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with os.fdopen(handle, "w", encoding="utf-8") as file:
                file.write(text)
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{source_name(path)}: cannot be written ({error.strerror})") from None


def plain_words(text: str) -> str:
    """Small letters with no accents or punctuation. A mark that spells, as in Hindi, stays."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_STROKES)
    letters = (c if unicodedata.category(c)[0] in "LNM" else " " for c in bare)
    return " ".join("".join(letters).split())
