"""Any JSON value as tidy lines of text, for a page or a terminal."""

import json
from itertools import zip_longest
from typing import Any


def tidy_lines(value: Any) -> list[str]:
    """Texts go one below another, numbers side by side, and rows of either in columns."""
    if not isinstance(value, dict | list) or not value:
        return _word(value).splitlines() or [""]
    if isinstance(value, dict):
        return [line for key, part in value.items() for line in _under(f"{key}: ", part)]
    if all(isinstance(item, str) for item in value) and max(map(len, value)) > 1:
        return [line for item in value for line in tidy_lines(item)]
    rows = [value] if _is_row(value) else value
    if not all(map(_is_row, rows)):
        return [line for item in value for line in _under("• ", item)]
    words = [[*map(_word, row)] or [_word(row)] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*words, fillvalue="")]
    return [" ".join(map(str.rjust, row, widths)) for row in words]


def _under(head: str, value: Any) -> list[str]:
    first, *rest = tidy_lines(value)
    return [head + first, *(" " * len(head) + line for line in rest)]


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and not any(
        isinstance(item, dict | list) or "\n" in str(item) for item in value
    )


def _word(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "–" if value in (None, [], {}) else json.dumps(value)
