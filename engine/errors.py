"""Errors that are the sender's fault, and the words to report them in."""

from collections.abc import Iterable

QUOTE_LIMIT = 60


class InputError(ValueError):
    """Bad input. The text says what was wrong, where, and what would be right."""


class MoveError(InputError):
    """A move that cannot be played. The text shows nothing that its seat cannot see."""


class MalformedMove(MoveError):
    """Text that is not a move of the game at all."""


class IllegalMove(MoveError):
    """A well-formed move that the rules do not allow now."""


def printable(text: str, limit: int) -> str:
    """Someone else's text, cut to length and made safe for one line of a log or a terminal."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:limit])
    return shown + "…" if len(text) > limit else shown


def quote(value: object) -> str:
    """A value as it should appear inside an error message."""
    if isinstance(value, str):
        return f'"{printable(value, QUOTE_LIMIT)}"'
    return printable(repr(value), QUOTE_LIMIT)


def listed(words: Iterable[object], last: str = "or") -> str:
    """Words joined as prose: `a, b or c`."""
    *rest, final = [str(word) for word in words] or ["nothing"]
    return f"{', '.join(rest)} {last} {final}" if rest else final


def counted(number: int, noun: str) -> str:
    """`1 deal`, `1,200 matches`."""
    plural = noun + ("es" if noun.endswith(("ch", "s")) else "s")
    return f"{number:,} {noun if number == 1 else plural}"
