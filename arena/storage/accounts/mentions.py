"""Takes names out of what people wrote. A name may also be a word, such as `first` or `will`."""

import re
from collections.abc import Mapping

_LEADS_TO_A_WORD = re.compile(r"\b(the|an?|its|his|her|their|our|your|every|each) $", re.IGNORECASE)
_LEADS_TO_A_NAME = re.compile(r"\b(with|from|by|against|of|bot|owner|named) $", re.IGNORECASE)
_QUOTES = "\"'`‘’“”"


def without_names(text: str, aliases: Mapping[str, str], is_about_them: bool = False) -> str:
    """With an alias for each name, in any letter case.

    A name of nothing but letters could be an ordinary word. In a text about someone else it is
    replaced only where it reads as a name, and in one about them unless it reads as a word.
    """
    names = sorted(aliases, key=len, reverse=True)

    def replaced(found: re.Match[str]) -> str:
        word, before, after = found[0], text[: found.start()], text[found.end() :][:1]
        is_name = (
            not word.isalpha()
            or (after and after in _QUOTES)
            or (word[0].isupper() and (word in aliases or before.strip()[-1:] not in ".!?"))
            or _LEADS_TO_A_NAME.search(before)
            or (is_about_them and not _LEADS_TO_A_WORD.search(before))
        )
        return aliases[names[(found.lastindex or 1) - 1]] if is_name else word

    choices = "|".join(f"({re.escape(name)})" for name in names)
    return re.sub(rf"(?<![\w-])(?:{choices})(?![\w-])", replaced, text, flags=re.IGNORECASE)
