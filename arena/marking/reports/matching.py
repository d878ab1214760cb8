"""Joins hand-ins to the rows of a class list: by id, else by name, and never by a guess."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from arena.competition import names
from arena.files.headings import plain_words
from arena.files.roster import Listed
from arena.marking.state import HandIn
from engine.text import listed, quote

name_key = cache(names.name_key)  # every row is tried against every hand-in


@dataclass(frozen=True)
class Student:
    """Someone on the class list, or who handed in, or both."""

    listed: Listed | None
    hand_in: HandIn | None
    doubt: str | None = None
    """Why it cannot be said which hand-in is theirs."""

    @property
    def name(self) -> str:
        person = self.listed and self.listed.person
        own = self.hand_in.name if self.hand_in else ""
        if not person:
            return own
        return person.name or own or person.login or person.email or person.owner or person.id

    @property
    def id(self) -> str:
        own = self.hand_in.id if self.hand_in else ""
        return (self.listed.person.id if self.listed else "") or own


def join(
    people: Sequence[Listed], hand_ins: Sequence[HandIn], note: Callable[[str], None]
) -> list[Student]:
    """The class list in its order, and then the hand-ins that fit no row."""
    taken: dict[int, HandIn] = {}
    doubts: dict[int, str] = {}
    for fits in (_by_id, _by_login, _by_repository, _by_name):
        # Once the platform's ids are known to be the list's, another id is another person.
        ids_agree = any(_by_id(people[row], hand_in) for row, hand_in in taken.items())
        free = [h for h in hand_ins if h not in taken.values() and not (ids_agree and h.id)]
        rows = {h: [i for i, p in enumerate(people) if i not in taken and fits(p, h)] for h in free}
        rows = {hand_in: own for hand_in, own in rows.items() if own}
        for hand_in, own in rows.items():
            rivals = [other.label for other, theirs in rows.items() if set(theirs) & set(own)]
            if len(own) == len(rivals) == 1:
                taken[own[0]] = hand_in
            else:
                why = f"It is unclear whether {listed(map(quote, rivals))} is theirs; add an id."
                doubts |= dict.fromkeys(own, why)
    students = [
        Student(person, taken.get(row), None if row in taken else doubts.get(row))
        for row, person in enumerate(people)
    ]
    others = [hand_in for hand_in in hand_ins if hand_in not in taken.values()]
    if people and others:
        labels = listed((quote(hand_in.label) for hand_in in others), "and")
        note(f"No one row of the class list fits {labels}. Each gets a row at the end.")
    return students + [Student(None, hand_in) for hand_in in others]


def _by_id(row: Listed, hand_in: HandIn) -> bool:
    return name_key(hand_in.id) in row.ids


def _by_login(row: Listed, hand_in: HandIn) -> bool:
    known = {*row.ids, name_key(row.person.owner), name_key(row.person.email).partition("@")[0]}
    return not hand_in.id and name_key(hand_in.name) in known - {""}


def _by_repository(row: Listed, hand_in: HandIn) -> bool:
    """GitHub Classroom names a folder `ASSIGNMENT-LOGIN`."""
    login = name_key(row.person.login)
    return bool(login) and not hand_in.id and name_key(hand_in.name).endswith(f"-{login}")


def _by_name(row: Listed, hand_in: HandIn) -> bool:
    """In any order. Canvas runs the words together, with the family name first."""
    theirs, ours = _words(row.person.name), _words(hand_in.name)
    turns = ("".join(theirs[i:] + theirs[:i]) for i in range(len(theirs)))
    return bool(ours) and (sorted(theirs) == sorted(ours) or "".join(ours) in turns)


@cache
def _words(name: str) -> list[str]:
    return plain_words(name).split()
