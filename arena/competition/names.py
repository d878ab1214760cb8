"""Names of owners and bots. Any script will do, but one name cannot pass for another."""

import re
import unicodedata
from collections.abc import Iterable

from engine import InputError
from engine.text import quote

NAME_LIMIT = 40
_MARKS_IN_A_ROW = 4

# Joiners shape the letters of Persian and the Indic scripts, so a name may hold them.
_JOINERS = "\u200c\u200d"
# These draw nothing, though Unicode does not class them as controls.
_UNSEEN = re.compile(
    "[\u034f\u17b4\u17b5\u180b-\u180f\u2065\ufe00-\ufe0f\ufff0-\ufff8\U000e0000-\U000e0fff]"
)
# Letters and symbols that draw as a space in some fonts, and as nothing in others.
_BLANKS = "\u115f\u1160\u2800\u3164\uffa0\ufffc\U0001d159"


def name_key(name: str) -> str:
    """The form in which names are compared: case, spacing and invisible characters drop out."""
    shown = _UNSEEN.sub("", name)
    seen = "".join(c for c in shown if c not in _BLANKS and unicodedata.category(c) != "Cf")
    # By way of capitals, and without a second dot, because Turkish pairs ı with I and i with İ.
    folded = unicodedata.normalize("NFKD", seen).upper().casefold().replace("i\u0307", "i")
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def check_name(name: str, what: str, limit: int = NAME_LIMIT) -> str:
    """A name as it is stored and shown, or `InputError`. `what` is "bot name" or the like."""
    tidy = " ".join(unicodedata.normalize("NFC", name[: 10 * limit]).split())
    if len(tidy) > limit or len(name) > 10 * limit:
        raise InputError(f"{what} {quote(name)} is too long; the limit is {limit} characters")
    if not name_key(tidy):
        raise InputError(f"the {what} is empty; give 1 to {limit} characters")
    marks = 0
    for character in tidy:
        category = unicodedata.category(character)
        if character in _JOINERS:
            continue
        if category in ("Cc", "Cf", "Cs", "Co") or character in _BLANKS:
            raise InputError(
                f"{what} {quote(name)} holds the invisible character U+{ord(character):04X};"
                " type it again without"
            )
        marks = marks + 1 if category.startswith("M") else 0
        if marks > _MARKS_IN_A_ROW:
            raise InputError(f"{what} {quote(name)} piles too many marks on one letter")
    return tidy


def distinct_names(names: Iterable[str], limit: int = NAME_LIMIT) -> list[str]:
    """The names, cut to length, with a number added to each repeat: `low`, `low-2`."""
    taken: dict[str, str] = {}
    for name in names:
        chosen, repeats = name[:limit], 1
        while name_key(chosen) in taken:
            repeats += 1
            chosen = name[: limit - len(f"-{repeats}")] + f"-{repeats}"
        taken[name_key(chosen)] = chosen
    return list(taken.values())
