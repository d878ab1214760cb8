"""Someone on an organiser's roster."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from unicodedata import category

from arena.competition.names import check_name, name_key
from engine import InputError
from engine.text import quote

DETAILS = ("name", "email", "id", "login")
DETAIL_LIMIT = 200
EXACTLY = "owner:"
"""Before an owner name that could also be someone's id or name."""

_GROUPED_DIGITS = re.compile(r"\d{1,3}([,. '’]\d{3})+")


@dataclass(frozen=True, slots=True)
class Person:
    """Only the staff and team-mates see any of it. What is not known is empty."""

    owner: str = ""
    name: str = ""
    email: str = ""
    id: str = ""
    """Their number at their school or on its platform."""
    login: str = ""
    team: str = ""

    @classmethod
    def checked(
        cls, owner: str, name: str, email: str, id: str = "", login: str = "", team: str = ""
    ) -> "Person":
        """A person as they are stored, or `InputError`."""
        details = {"name": name, "email": email, "id": id, "login": login}
        for detail in details.values():
            if len(detail) > DETAIL_LIMIT:
                raise InputError(
                    f"{quote(detail)} is too long; the limit is {DETAIL_LIMIT} characters"
                )
            if any(category(c) == "Cc" and not c.isspace() for c in detail):
                raise InputError(f"{quote(detail)} holds a control code; type it again without")
        team = team.strip() and check_name(team, "team name", DETAIL_LIMIT)
        # A sheet of tokens gives a member's team as the owner.
        owner = "" if id_key(owner) in ("", id_key(team)) else check_name(owner, "owner name")
        person = cls(owner, **{key: " ".join(text.split()) for key, text in details.items()})
        if person == cls():
            raise InputError("a person needs an owner name, a name, an email address or an id")
        return replace(person, team=team)

    @classmethod
    def joined(cls, people: Sequence["Person"]) -> "Person":
        """A team in one row: each detail of all its members."""
        details = zip(*map(astuple, people), strict=True)
        return cls(*("; ".join(dict.fromkeys(filter(None, values))) for values in details))

    @property
    def shown(self) -> str:
        """What a team-mate sees."""
        return self.name or self.login or self.owner

    def __str__(self) -> str:
        return quote(self.name or self.email or self.owner or self.login or self.id)


def plain_id(id: str) -> str:
    """Without the `#` that Brightspace puts before it, or the `.0` that a spreadsheet adds."""
    return re.sub(r"^#|(?<=\d)[.,]00?$", "", id)


def id_key(id: str) -> str:
    """The form in which details are compared. A spreadsheet may save 012345 as 12,345."""
    key = plain_id(name_key(id))
    digits = re.sub(r"\D", "", key) if _GROUPED_DIGITS.fullmatch(key) else key
    return (digits.lstrip("0") or "0") if digits.isdigit() else key


def share_a_word(one: Person, other: Person) -> bool:
    """Whether their names could be one person's, as after a marriage. A missing name could be."""
    ours, theirs = (set(re.findall(r"\w+", name_key(p.name))) for p in (one, other))
    return not (ours and theirs) or bool(ours & theirs)


def may_be_two(known: Person, new: Person) -> bool:
    """For two records that have a detail in common: whether to doubt that they are one person."""
    pairs = {key: (getattr(known, key), getattr(new, key)) for key in ("owner", *DETAILS)}
    same = {key: id_key(a) == id_key(b) for key, (a, b) in pairs.items() if a and b}
    agreed = {key for key, is_same in same.items() if is_same}
    differ = same.keys() - agreed - {"owner"}
    if "id" in differ:
        return True
    if not differ or len(agreed - {"owner"}) > 1:
        return False
    if differ == {"name"} and agreed - {"owner"}:
        return not share_a_word(known, new)
    return len(agreed) < 2
