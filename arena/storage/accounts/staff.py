"""Named tokens for those who work for the organiser, each with a role."""

import time
from dataclasses import dataclass
from enum import StrEnum

from sqlite_utils import Database, Migrations

from arena.competition.names import name_key
from arena.storage import audit_log
from arena.storage.accounts.registry import NameTaken, new_token
from engine.text import quote

migrations = Migrations("staff")


@migrations()
def create_tables(db: Database) -> None:
    columns = {"key": str, "name": str, "role": str, "token_hash": bytes, "created_at": float}
    db.table("staff").create(columns, pk="key", strict=True)
    db.table("staff").create_index(["token_hash"], unique=True)


class StaffRole(StrEnum):
    RUNNER = "runner"


@dataclass(frozen=True, slots=True)
class Staff:
    name: str
    role: StaffRole


def add(db: Database, name: str, role: StaffRole) -> str:
    """Add one with a checked name, log the act, and return the token."""
    if db.table("staff").count_where("key = ?", [name_key(name)]):
        raise NameTaken(f"there is a token named {quote(name)} already; choose another name")
    token, hashed = new_token(role)
    row = {"key": name_key(name), "name": name, "role": role.value, "token_hash": hashed}
    db.table("staff").insert(row | {"created_at": time.time()})
    audit_log.record(db, "add-staff", f"{name} as {role}")
    return token


def with_token(db: Database, hashed: bytes) -> Staff | None:
    row = db.execute("select name, role from staff where token_hash = ?", [hashed]).fetchone()
    return row and Staff(row[0], StaffRole(row[1]))


def has_any(db: Database, role: StaffRole) -> bool:
    return bool(db.table("staff").count_where("role = ?", [role]))
