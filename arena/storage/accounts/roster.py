"""Who is behind the owners that the organiser made. A row's `owner_id` is the member's own."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from itertools import count

from sqlite_utils import Database, Migrations

from arena.competition.names import name_key
from arena.competition.people import DETAILS, EXACTLY, Person, id_key, may_be_two
from arena.storage.accounts import owners, registry, teams
from arena.storage.accounts.owners import NameTaken, Owner
from arena.storage.accounts.registry import Version
from arena.storage.rows import first_unused, insert
from engine import InputError
from engine.text import quote

migrations = Migrations("roster")

_MOST_WORDS = 12
_MAKERS_SHOWN = 20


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
    changes: tuple[str, ...]
    """Each detail that was added to such a person, or replaced."""
    member: Owner


@dataclass(frozen=True, slots=True)
class OwnerDetails:
    id: int
    owner: str
    members: list[Person]
    banned: bool
    created_at: float
    bots: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Maker:
    version: int
    name: str
    time: float


def enrol(db: Database, people: list[Person], overwrite: bool = False) -> list[Enrolment]:
    """Give each newcomer a token. An empty field never wipes what is known of the others.

    Unless told to `overwrite`, it refuses a row that may be someone else than the one it matches.
    It puts nobody in a team: `form_teams` does.
    """
    seen: dict[Owner, Person] = {}
    asked_for = {name_key(name) for person in people for name in (person.owner, person.team)}
    numbered = (f"entrant-{number}" for number in count(db.table("roster").count + 1))
    enrolments, names = [], (name for name in numbered if name not in asked_for)
    for person in people:
        token = ""
        if not (member := _recognise(db, person)):
            token = owners.add_owner(db, name := person.owner or first_unused(db, "owners", names))
            member = owners.find_owner(db, name)
            assert member
        known = person_of(db, member.id)
        if member in seen:
            raise InputError(
                f"the roster lists {seen[member]} and {person}, who cannot be told apart;"
                " remove one, or give each an id, email address or owner name of their own"
            )
        if may_be_two(known, person) and not overwrite:
            raise InputError(
                f"{described(person)} would replace {described(known)} on the roster. If they"
                " are two people, give the new one an owner name, id or email address of their"
                " own. If they are one, use `arena admin roster --overwrite`"
            )
        seen[member] = person
        now = replace(known, **{key: new for key in DETAILS if (new := getattr(person, key))})
        row = {key: getattr(now, key) for key in DETAILS}
        row |= {f"{key}_key": id_key(value) for key, value in row.items()}
        insert(db, "roster", [row | {"owner_id": member.id}], replace=True)
        enrolments.append(Enrolment(now, token, () if token else _changes(known, now), member))
    return enrolments


def form_teams(
    db: Database, enrolments: Sequence[Enrolment], names: Sequence[str]
) -> tuple[list[Enrolment], list[str]]:
    """Put each person in the team of that name, or alone if it is empty.

    It also returns what the organiser should agree to: who gains or loses the use of which bots.
    """
    places, placed, moves = {}, [], []
    for each, name in zip(enrolments, names, strict=True):
        places[each.member] = place = teams.named(db, name) if name else each.member
        old, new = each.person.team, name and place.name
        changes = each.changes
        if old != new and not each.token:
            steps = [f"leaves {quote(old)}"] * bool(old) + [f"joins {quote(new)}"] * bool(new)
            changes += (" and ".join(steps),)
            moves.append(f"{each.person} {changes[-1]}.")
        placed.append(replace(each, person=replace(each.person, team=new), changes=changes))
    return placed, moves + teams.move(db, places)


def owner_details(db: Database, limit: int, after: int | None) -> list[OwnerDetails]:
    """A page, oldest first. `after` is the id of the previous page's last."""
    rows = db.execute(
        """select id, name, banned, created_at from owners o
        where key is not null and team_id is null and id > ? and (token_hash not null
            or exists (select 1 from owners where team_id = o.id)
            or exists (select 1 from bots where owner_id = o.id))
        order by id limit ?""",
        [after or 0, limit],
    )
    found = []
    for id, name, banned, created_at in rows.fetchall():
        people = members(db, Owner(id, name, banned))
        bots = tuple(dict.fromkeys(bot.bot for bot in registry.bots_in_use(db, id)))
        found.append(OwnerDetails(id, name, people, bool(banned), created_at, bots))
    return found


def members(db: Database, owner: Owner) -> list[Person]:
    """Oldest first. One who is not on the roster has only an owner name."""
    return [person_of(db, member.id) for member in teams.members_of(db, owner)]


def people_behind(db: Database, owner: str, member_ids: Sequence[int]) -> list[Person]:
    """Of these members, or else an owner's: those on the roster or, with no roster, in a team."""
    if not member_ids and (known := owners.find_owner(db, owner)):
        member_ids = [known.id, *(member.id for member in teams.members_of(db, known))]
    is_known = "o.team_id not null" if is_empty(db) else "r.owner_id not null"
    where = f"{is_known} and o.id in ({', '.join('?' * len(member_ids))})"
    return list(_people(db, where, *member_ids).values())


def person_of(db: Database, member_id: int) -> Person:
    return next(iter(_people(db, "o.id = ?", member_id).values()))


def maker_of(db: Database, version: Version) -> str:
    """For the bot's team and the staff only. Empty unless the bot is a team's."""
    if version.maker_id is None or version.maker_id == version.owner.id:
        return ""
    return person_of(db, version.maker_id).shown


def makers(db: Database, bot_id: int) -> list[Maker]:
    """Of a bot's last versions, oldest first."""
    where = "v.id in (select id from versions where bot_id = ? order by number desc limit ?)"
    versions = registry.versions_where(db, where, bot_id, _MAKERS_SHOWN)
    return [Maker(each.number, maker_of(db, each), each.created_at) for each in versions]


def is_on(db: Database, member_id: int) -> bool:
    return bool(db.execute("select 1 from roster where owner_id = ?", [member_id]).fetchone())


def is_empty(db: Database) -> bool:
    return not db.execute("select 1 from roster").fetchone()


def everyone(db: Database) -> list[Owner]:
    return owners.owners_where(db, "id in (select owner_id from roster)")


def called(db: Database, text: str) -> list[Owner]:
    """Each team or person with that owner name, id, email address, login or name."""
    if text.startswith(EXACTLY):
        return owners.owners_where(db, "key = ?", name_key(text.removeprefix(EXACTLY)))
    if not (key := id_key(text)):
        return []
    # "King, Ada" on the roster is also "Ada King", and the other way round.
    words = key.replace(",", " ").split()[:_MOST_WORDS]
    turns = [(" ".join(words[i:]), " ".join(words[:i])) for i in range(1, len(words))]
    names = [key, *(f"{a}{comma} {b}" for a, b in turns for comma in ("", ","))]
    where = f"""key = ? or id in (select owner_id from roster where id_key = ? or email_key = ?
        or login_key = ? or name_key in ({", ".join("?" * len(names))}))"""
    found = owners.owners_where(db, where, name_key(text), key, key, key, *names)
    return list(dict.fromkeys(found + teams.find(db, text)))


def recognised(db: Database, person: Person) -> Owner | None:
    """Whom an import would take a row for. It refuses one that may be someone else."""
    member = _recognise(db, person)
    if member and may_be_two(known := person_of(db, member.id), person):
        raise InputError(f"{described(person)} may not be {described(known)}; mend the row")
    return member


def _recognise(db: Database, person: Person) -> Owner | None:
    """By id, owner name, email or login, else by a name that no other field contradicts."""

    def with_same(detail: str) -> dict[Owner, Person]:
        value = getattr(person, detail)
        return _people(db, f"r.{detail}_key = ?", id_key(value)) if value else {}

    if same := with_same("id"):
        # An earlier release may have kept both 7 and 007.
        return min(same, key=lambda member: same[member].id != person.id)
    if person.owner and (owner := owners.find_owner(db, person.owner)):
        if is_on(db, owner.id):
            return owner
        raise NameTaken(
            f"someone has registered the owner name {quote(owner.name)}; give {person} another"
        )
    for detail in ("email", "login") if "@" in person.email else ("login",):
        for member, known in with_same(detail).items():
            if not (known.id and person.id):
                return member
    if person.owner:
        return None
    found = [
        member
        for member, known in with_same("name").items()
        if not any(getattr(known, key) and getattr(person, key) for key in DETAILS[1:])
    ]
    if len(found) > 1:
        raise InputError(f"several people are named {person}; add an id, email or owner column")
    return found[0] if found else None


def _changes(known: Person, now: Person) -> tuple[str, ...]:
    pairs = {key: (getattr(known, key), getattr(now, key)) for key in DETAILS}
    return tuple(
        f"{key} {quote(old)} becomes {quote(new)}" if old else f"{key} {quote(new)} is added"
        for key, (old, new) in pairs.items()
        if old != new
    )


def described(person: Person) -> str:
    others = [quote(value) for value in astuple(person) if value and quote(value) != str(person)]
    return f"{person} ({', '.join(others)})" if others else str(person)


def _people(db: Database, where: str, *values: object) -> dict[Owner, Person]:
    rows = db.execute(
        f"""select o.id, o.name, o.banned, r.name, r.email, r.id, r.login, t.name
        from owners o left join roster r on r.owner_id = o.id
        left join owners t on t.id = o.team_id where {where} order by o.id""",
        values,
    )
    return {
        Owner(id, owner, bool(banned)): Person(owner, *(detail or "" for detail in details))
        for id, owner, banned, *details in rows
    }
