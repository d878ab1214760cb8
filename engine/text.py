"""Values as words, for messages that people read."""

import re
import shlex
import sys
from collections.abc import Iterable
from time import gmtime, strftime

QUOTE_LIMIT = 60

# Python would escape these parts of names: spaces, joiners, a flag's tags, and the newest emoji.
_HARMLESS = re.compile(
    "[\xa0\u2000-\u200a\u202f\u3000\u200c\u200d\U000e0020-\U000e007f\U0001f000-\U0001faff]"
)


def printable(text: str, limit: int = 1000) -> str:
    """Someone else's text, cut to length and made safe for one line of a log or a terminal."""
    start = text[:limit]
    shown = "".join(c if c.isprintable() or _HARMLESS.match(c) else ascii(c)[1:-1] for c in start)
    return shown + "…" if len(text) > limit else shown


def quote(value: object) -> str:
    """A value as it should appear inside an error message."""
    if isinstance(value, str):
        return f'"{printable(value, QUOTE_LIMIT)}"'
    return printable(repr(value), QUOTE_LIMIT)


def shell_word(text: str) -> str:
    """One word of a command to paste: into PowerShell on Windows, and else into a Unix shell."""
    if sys.platform != "win32":
        return shlex.quote(text)
    if re.fullmatch(r"[\w.:/\\][\w.:/\\-]*", text):
        return text
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"  # PowerShell ends a quote at any


def listed(words: Iterable[object], last: str = "or") -> str:
    """Words joined as prose: `a, b or c`."""
    *rest, final = [str(word) for word in words] or ["nothing"]
    return f"{', '.join(rest)} {last} {final}" if rest else final


def counted(number: int, noun: str) -> str:
    """`1 deal`, `1,200 matches`."""
    plural = noun + ("es" if noun.endswith(("ch", "s")) else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def ordinal(place: int) -> str:
    """`1st`, `2nd`, `11th`."""
    suffixes = {} if 11 <= place % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}
    return f"{place}{suffixes.get(place % 10, 'th')}"


def snake_case(name: str) -> str:
    """`TrickWon` as `trick_won`."""
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def iso_time(seconds: float) -> str:
    """A moment as `2030-01-31T09:30:00Z`."""
    return strftime("%Y-%m-%dT%H:%M:%SZ", gmtime(seconds))
