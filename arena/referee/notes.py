"""What bots say of their own moves. Notes are private, so they are kept apart from the result."""

from collections import Counter
from dataclasses import dataclass

NOTE_LENGTH = 200
NOTES_A_MATCH = 300
_DROPPED = f"[This note and later ones were dropped: the limit is {NOTES_A_MATCH} a match.]"


@dataclass(frozen=True, slots=True)
class MoveNote:
    """`deal` and `at_move` count from 0."""

    entrant: int
    deal: int
    at_move: int
    text: str


class MatchNotes:
    """The notes of a match under way, within the limits for each entrant."""

    def __init__(self) -> None:
        self.kept: list[MoveNote] = []
        self._counts: Counter[int] = Counter()

    def add(self, entrant: int, deal: int, at_move: int, text: str) -> None:
        self._counts[entrant] += 1
        if (over := self._counts[entrant] - NOTES_A_MATCH) <= 1:
            self.kept.append(MoveNote(entrant, deal, at_move, _DROPPED if over > 0 else cut(text)))


def cut(text: str) -> str:
    """A note of at most `NOTE_LENGTH` characters, which ends in … if it was longer."""
    text = text.encode(errors="replace").decode()  # a lone surrogate could not be sent
    return text if len(text) <= NOTE_LENGTH else text[: NOTE_LENGTH - 1] + "…"
