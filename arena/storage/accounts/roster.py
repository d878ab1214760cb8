"""Who is behind the owners that the organiser made. Only an organiser may see it."""

from dataclasses import astuple, dataclass, replace
from itertools import count

from sqlite_utils import Database, Migrations

from arena.competition.people import Person, id_key, may_be_two
from arena.storage.accounts import registry
from arena.storage.accounts.registry import NameTaken
from arena.storage.rows import insert
from engine import InputError
from engine.text import quote

migrations = Migrations("roster")

_DETAILS = ("name", "email", "id", "login")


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


@migrations()
def add_ids(db: Database) -> None:
    for column in ("id", "id_key", "login", "login_key"):
        db.execute(f"alter table roster add column {column} text not null default ''")
    db.table("roster").create_index(["id_key"])
    db.table("roster").create_index(["login_key"])


@migrations()
def compare_ids_as_numbers(db: Database) -> None:
    for owner_id, *details in db.execute("select owner_id, name, id, login from roster").fetchall():
        db.execute(
            "update roster set name_key = ?, id_key = ?, login_key = ? where owner_id = ?",
            [*map(id_key, details), owner_id],
        )


@dataclass(frozen=True, slots=True)
class Enrolment:
    person: Person
    token: str
    """Empty for someone who was on the roster already."""
    changes: tuple[str, ...] = ()
    """Each detail that was added to such a person, or replaced."""


@dataclass(frozen=True, slots=True)
class OwnerDetails:
    id: int
    person: Person
    banned: bool
    created_at: float
    bots: tuple[str, ...]


def enrol(db: Database, people: list[Person], overwrite: bool = False) -> list[Enrolment]:
    """Make an owner for each newcomer. An empty field never wipes what is known of the others.

    Unless told to `overwrite`, it refuses a row that may be someone else than the one it matches.
    """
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
                " remove one, or give each an id, email address or owner name of their own"
            )
        if may_be_two(known, person) and not overwrite:
            raise InputError(
                f"{_described(person)} would replace {_described(known)} on the roster. If they"
                " are two people, give the new one an owner name, id or email address of their"
                " own. If they are one, use `arena admin roster --overwrite`"
            )
        seen[owner_id] = person
        now = replace(known, **{key: new for key in _DETAILS if (new := getattr(person, key))})
        row = {key: getattr(now, key) for key in _DETAILS}
        row |= {f"{key}_key": id_key(value) for key, value in row.items()}
        insert(db, "roster", [row | {"owner_id": owner_id}], replace=True)
        enrolments.append(Enrolment(now, token, () if token else _changes(known, now)))
    return enrolments


def owner_details(db: Database, limit: int, after: int | None) -> list[OwnerDetails]:
    """A page, oldest first. `after` is the id of the previous page's last."""
    rows = db.execute(
        """select o.id, o.banned, o.created_at, o.name, ifnull(r.name, ''), ifnull(r.email, ''),
            ifnull(r.id, ''), ifnull(r.login, '')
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
            bots=tuple(
                dict.fromkeys(version.bot for version in registry.bots_in_use(db, owner_id))
            ),
        )
        for owner_id, banned, created_at, *person in rows.fetchall()
    ]


def person_behind(db: Database, owner: str) -> Person | None:
    """None for an owner who is not on the roster."""
    known = registry.find_owner(db, owner)
    found = _where(db, "owner_id", known.id) if known else []
    return found[0][1] if found else None


def _recognise(db: Database, person: Person) -> tuple[int, Person] | None:
    """By id, owner name, email or login, else by a name that no other field contradicts."""
    if person.id and (found := _where(db, "id_key", id_key(person.id))):
        # An earlier release may have kept both 7 and 007.
        return next((each for each in found if each[1].id == person.id), found[0])
    if person.owner and (owner := registry.find_owner(db, person.owner)):
        if found := _where(db, "owner_id", owner.id):
            return found[0]
        raise NameTaken(
            f"someone has registered the owner name {quote(owner.name)}; give {person} another"
        )
    email = person.email if "@" in person.email else ""
    for column, value in (("email_key", email), ("login_key", person.login)):
        for found_one in _where(db, column, id_key(value)) if value else ():
            if not (found_one[1].id and person.id):
                return found_one
    if person.owner or not person.name:
        return None
    found = [
        (id, known)
        for id, known in _where(db, "name_key", id_key(person.name))
        if not any(getattr(known, key) and getattr(person, key) for key in _DETAILS[1:])
    ]
    if len(found) > 1:
        raise InputError(f"several people are named {person}; add an id, email or owner column")
    return found[0] if found else None


def _changes(known: Person, now: Person) -> tuple[str, ...]:
    pairs = {key: (getattr(known, key), getattr(now, key)) for key in _DETAILS}
    return tuple(
        f"{key} {quote(old)} becomes {quote(new)}" if old else f"{key} {quote(new)} is added"
        for key, (old, new) in pairs.items()
        if old != new
    )


def _described(person: Person) -> str:
    others = [quote(value) for value in astuple(person) if value and quote(value) != str(person)]
    return f"{person} ({', '.join(others)})" if others else str(person)


def _where(db: Database, column: str, value: object) -> list[tuple[int, Person]]:
    rows = db.execute(
        f"""select o.id, o.name, r.name, r.email, r.id, r.login
        from roster r join owners o on o.id = r.owner_id where r.{column} = ?""",
        [value],
    )
    return [(owner_id, Person(*person)) for owner_id, *person in rows]


def _unused_name(db: Database, people: list[Person]) -> str:
    asked_for = {person.owner.casefold() for person in people if person.owner}
    names = (f"entrant-{number}" for number in count(db.table("roster").count + 1))
    return next(n for n in names if n not in asked_for and not registry.find_owner(db, n))
