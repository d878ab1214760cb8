"""JSON files: one value a line, one value over many lines, or a list of values."""

import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from arena.files.text import check_is_text, explained, opened, source_name, tidy
from engine.errors import InputError

VALUE_LIMIT = 100_000_000
"""Characters in one value. A file with one value a line may be of any size."""
ITEM_LIMIT = 10_000_000
NESTED_LIMIT = 2_000_000
"""Items, and lists or objects, in one value. These bound its memory: `[],` is 64 bytes parsed."""


def read_values(path: Path) -> Iterator[tuple[str, object]]:
    """Each value, and the words that name its place in an error. The path `-` is standard input."""
    piped = str(path) == "-"
    source = "standard input" if piped else source_name(path)
    with open(sys.stdin.fileno(), "rb", closefd=False) if piped else opened(path) as file:
        with explained(source):
            check_is_text(start := file.peek(4))
        encoding, found = json.detect_encoding(start), False
        for line, value in _values(io.TextIOWrapper(file, encoding, "replace"), source):
            where = f"{source}, line {line}"
            for number, item in enumerate(value if isinstance(value, list) else [value], 1):
                found = True
                yield f"{where}, item {number}" if isinstance(value, list) else where, item
    if not found:
        raise InputError(f"{source}: it is empty; give a deal record or an exported match")


def _values(file: IO[str], source: str) -> Iterator[tuple[int, object]]:
    """Line by line for as long as each line is a whole value, so that memory stays flat."""
    number = 0
    while line := file.readline(VALUE_LIMIT + 1):
        number += 1
        if not tidy(line).strip():
            continue
        _check_items(line, f"{source}, line {number}")
        try:
            value = json.loads(tidy(line))
        except (ValueError, RecursionError):
            rest = line + file.read(max(0, VALUE_LIMIT + 1 - len(line)))
            _check_items(rest, f"{source}, line {number}")
            yield from _spread_values(rest, number, source)
            return
        yield number, value


def _check_items(text: str, where: str) -> None:
    if text.count(",") > ITEM_LIMIT or text.count("[") + text.count("{") > NESTED_LIMIT:
        raise InputError(
            f"{where}: too large; the limit is {ITEM_LIMIT:,} items and {NESTED_LIMIT:,} lists or"
            " objects a value. Put each match on a line of its own"
        )


def _spread_values(text: str, line: int, source: str) -> Iterator[tuple[int, object]]:
    too_long, text, at = len(text) > VALUE_LIMIT, tidy(text), 0
    first_line, decoder = line, json.JSONDecoder()
    while True:
        start = at
        while at < len(text) and text[at].isspace():
            at += 1
        line += text.count("\n", start, at)
        try:
            if at == len(text) and not too_long:
                return
            value, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            if too_long and error.lineno > text.count("\n"):
                why = f"too large; the limit is {VALUE_LIMIT:,} characters a value"
                raise InputError(f"{source}, line {line}: {why}") from None
            place = f"line {first_line + error.lineno - 1}, column {error.colno}"
            raise InputError(f"{source}, {place}: not valid JSON: {error.msg}") from None
        except (ValueError, RecursionError):
            why = "it is nested too deeply, or holds a number that is too long"
            raise InputError(f"{source}, line {line}: {why}") from None
        yield line, value
        line, at = line + text.count("\n", at, end), end
