"""The roster's columns that the organiser has made public, such as section. No other is kept."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlite_utils import Database, Migrations

from arena.competition.names import check_name, name_key
from arena.competition.people import DETAIL_LIMIT, DETAILS, Person, id_key
from arena.storage.accounts import roster
from arena.storage.rows import insert
from engine import InputError
from engine.text import quote

MOST_COLUMNS = 5

migrations = Migrations("divisions")


@migrations()
def create_tables(db: Database) -> None:
    columns = {"key": str, "member_id": int, "heading": str, "value": str}
    db.table("divisions").create(columns, pk=("key", "member_id"), strict=True)


def put(db: Database, headings: Sequence[str], cells: Mapping[int, Sequence[str]]) -> None:
    """Keep these columns and no others. `cells` are by member; those not listed keep theirs."""
    if len(headings) > MOST_COLUMNS:
        raise InputError(f"the limit is {MOST_COLUMNS} columns for divisions")
    people = {member_id: roster.person_of(db, member_id) for member_id in cells}
    for heading, values in zip(headings, zip(*cells.values(), strict=False), strict=False):
        # One cell may equal its person's id by chance.
        own = [_is_own(v, person) for v, person in zip(values, people.values(), strict=True) if v]
        if sum(own) > len(own) / 2:
            raise InputError(f"{quote(heading)} says who people are, so it cannot be made public")
    keys = [name_key(heading) for heading in headings]
    db.execute(f"delete from divisions where key not in ({', '.join('?' * len(keys))})", keys)
    rows = [
        {
            "key": name_key(heading),
            "member_id": member_id,
            "heading": check_name(heading, "column's heading"),
            "value": value.strip() and check_name(value, f"value of {heading}", DETAIL_LIMIT),
        }
        for member_id, values in cells.items()
        for heading, value in zip(headings, values, strict=False)
    ]
    insert(db, "divisions", rows, replace=True)


def columns(db: Database) -> list[str]:
    return [name for (name,) in db.execute("select min(heading) from divisions group by key")]


def by_owner(db: Database, column: str) -> dict[int, set[str]]:
    """By owner id. A team is in the division of each of its members. Each has one spelling."""
    sql = """select ifnull(team_id, id), value from divisions d join owners on id = member_id
        where d.key = ? and value != '' order by id"""
    found, spellings = defaultdict(set), dict[str, str]()
    for owner_id, value in db.execute(sql, [name_key(column)]):
        found[owner_id].add(spellings.setdefault(id_key(value), value))
    return dict(found)


def _is_own(value: str, person: Person) -> bool:
    is_email = bool(re.search(r"\w@[\w-]+\.\w", value[:DETAIL_LIMIT]))
    return is_email or id_key(value) in {id_key(getattr(person, key)) for key in DETAILS}
