"""Someone on an organiser's roster."""

from dataclasses import dataclass
from unicodedata import category

from arena.competition.names import check_name
from engine import InputError
from engine.text import quote

DETAIL_LIMIT = 200


@dataclass(frozen=True, slots=True)
class Person:
    """Everyone may see `owner`, and only organisers the rest. What is not known is empty."""

    owner: str = ""
    name: str = ""
    email: str = ""

    @classmethod
    def checked(cls, owner: str, name: str, email: str) -> "Person":
        """A person as they are stored, or `InputError`."""
        for detail in (name, email):
            if len(detail) > DETAIL_LIMIT:
                raise InputError(
                    f"{quote(detail)} is too long; the limit is {DETAIL_LIMIT} characters"
                )
            if any(category(c) == "Cc" and not c.isspace() for c in detail):
                raise InputError(f"{quote(detail)} holds a control code; type it again without")
        owner = owner.strip() and check_name(owner, "owner name")
        person = cls(owner, " ".join(name.split()), " ".join(email.split()))
        if person == cls():
            raise InputError("a person needs an owner name, a name or an email address")
        return person

    def __str__(self) -> str:
        return quote(self.name or self.email or self.owner)
