"""Takes names out of what people wrote. A name may also be a word, such as `first` or `will`."""

import re
from collections.abc import Container, Mapping

_BEFORE_A_WORD = re.compile(r"\b(the|an?|its|his|her|their|our|your|every|each) $", re.IGNORECASE)
_BEFORE_A_NAME = re.compile(r"\b(with|from|by|against|of|bot|owner|named) $", re.IGNORECASE)
_AFTER_A_NAME = re.compile(r"[\"'`’”]| (is|was|has|had|[a-z]{3,}ed)\b")
_EVERYDAY = re.compile(
    "the|an?|and|in|it|is|no|not|on|to|will|may|can|mark|first|second|last|final|round|match|late"
)


def without_names(text: str, aliases: Mapping[str, str], likely: Container[str]) -> str:
    """With an alias for each name, in any letter case.

    A name of nothing but letters could be an ordinary word, so it is replaced where it reads as a
    name. One that is `likely` to be meant is replaced unless it reads as a word.
    """
    names = sorted(aliases, key=len, reverse=True)

    def replaced(found: re.Match[str]) -> str:
        name, word, before = names[(found.lastindex or 1) - 1], found[0], text[: found.start()]
        is_name = not word.isalpha() or bool(_BEFORE_A_NAME.search(before))
        if not (is_name or _BEFORE_A_WORD.search(before)):
            is_name = (
                bool(_AFTER_A_NAME.match(text, found.end()))
                or (word.istitle() and before.strip()[-1:] not in ".!?")
                or (name in likely and not _EVERYDAY.fullmatch(word.lower()))
            )
        return aliases[name] if is_name else word

    choices = "|".join(f"({re.escape(name)})" for name in names)
    return re.sub(rf"(?<![\w-])(?:{choices})(?![\w-])", replaced, text, flags=re.IGNORECASE)
