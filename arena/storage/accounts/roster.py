"""Who is behind the owners that the organiser made. Only an organiser may see it."""

from dataclasses import dataclass, replace
from itertools import count

from sqlite_utils import Database, Migrations

from arena.competition.names import name_key
from arena.competition.people import Person
from arena.storage.accounts import owners, registry
from arena.storage.accounts.registry import NameTaken
from engine import InputError
from engine.text import quote

migrations = Migrations("roster")


@migrations()
def create_tables(db: Database) -> None:
    db.table("roster").create(
        {"owner_id": int, "name": str, "name_key": str, "email": str, "email_key": str},
        pk="owner_id",
        foreign_keys=[("owner_id", "owners", "id")],
        strict=True,
    )
    db.table("roster").create_index(["name_key"])
    db.table("roster").create_index(["email_key"])


@dataclass(frozen=True, slots=True)
class Enrolment:
    person: Person
    token: str
    """Empty for someone who was on the roster already."""


@dataclass(frozen=True, slots=True)
class OwnerDetails:
    id: int
    person: Person
    banned: bool
    created_at: float
    bots: tuple[str, ...]


def enrol(db: Database, people: list[Person]) -> list[Enrolment]:
    """Make an owner for each newcomer. An empty field never wipes what is known of the others."""
    seen: dict[int, Person] = {}
    enrolments = []
    for person in people:
        token = ""
        if not (found := _recognise(db, person)):
            owner = person.owner or _unused_name(db, people)
            token = registry.add_owner(db, owner)
            added = registry.find_owner(db, owner)
            assert added
            found = added.id, Person(owner)
        owner_id, known = found
        if owner_id in seen:
            raise InputError(
                f"the roster lists {seen[owner_id]} and {person}, who cannot be told apart;"
                " remove one, or give each an email address or owner name of their own"
            )
        seen[owner_id] = person
        known = replace(known, name=person.name or known.name, email=person.email or known.email)
        db.execute(
            "insert or replace into roster values (?, ?, ?, ?, ?)",
            [owner_id, known.name, name_key(known.name), known.email, name_key(known.email)],
        )
        enrolments.append(Enrolment(known, token))
    return enrolments


def owner_details(db: Database, limit: int, after: int | None) -> list[OwnerDetails]:
    """A page, oldest first. `after` is the id of the previous page's last."""
    rows = db.execute(
        """select o.id, o.banned, o.created_at, o.name, ifnull(r.name, ''), ifnull(r.email, '')
        from owners o left join roster r on r.owner_id = o.id
        where o.key is not null and o.id > ? order by o.id limit ?""",
        [after or 0, limit],
    )
    return [
        OwnerDetails(
            id=owner_id,
            person=Person(*person),
            banned=bool(banned),
            created_at=created_at,
            bots=tuple(dict.fromkeys(version.bot for version in owners.bots_in_use(db, owner_id))),
        )
        for owner_id, banned, created_at, *person in rows.fetchall()
    ]


def person_behind(db: Database, owner: str) -> Person | None:
    """None for an owner who is not on the roster."""
    known = registry.find_owner(db, owner)
    found = _where(db, "owner_id", known.id) if known else []
    return found[0][1] if found else None


def _recognise(db: Database, person: Person) -> tuple[int, Person] | None:
    """By owner name, else by email, else by a name that no other field contradicts."""
    if person.owner and (owner := registry.find_owner(db, person.owner)):
        if found := _where(db, "owner_id", owner.id):
            return found[0]
        raise NameTaken(
            f"someone has registered the owner name {quote(owner.name)}; give {person} another"
        )
    if person.email and (found := _where(db, "email_key", name_key(person.email))):
        return found[0]
    if person.owner or not person.name:
        return None
    namesakes = _where(db, "name_key", name_key(person.name))
    found = [(id, known) for id, known in namesakes if not (known.email and person.email)]
    if len(found) > 1:
        raise InputError(f"several people are named {person}; add an email or owner column")
    return found[0] if found else None


def _where(db: Database, column: str, value: object) -> list[tuple[int, Person]]:
    rows = db.execute(
        f"""select o.id, o.name, r.name, r.email from roster r join owners o on o.id = r.owner_id
        where r.{column} = ?""",
        [value],
    )
    return [(owner_id, Person(*person)) for owner_id, *person in rows]


def _unused_name(db: Database, people: list[Person]) -> str:
    asked_for = {person.owner.casefold() for person in people if person.owner}
    names = (f"entrant-{number}" for number in count(db.table("roster").count + 1))
    return next(n for n in names if n not in asked_for and not registry.find_owner(db, n))
