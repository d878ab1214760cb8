"""The organiser's token, and named ones for those who work for them, each with a role."""

import time
from dataclasses import dataclass
from enum import StrEnum

from sqlite_utils import Database, Migrations

from arena.competition.names import name_key
from arena.protocol.errors import Reason, Refusal
from arena.storage import audit_log
from arena.storage.accounts.owners import NameTaken, Owner, new_token
from engine.text import quote

LIMIT = 1_000
LOCAL_RUNNER = "local"
BOT_TOKEN = "bot-token"
"""The act of getting one, for a new version or an old one."""
_KEPT_NAMES = audit_log.ORGANISER, audit_log.SCHEDULE, audit_log.ARENA, LOCAL_RUNNER

migrations = Migrations("staff")


@migrations()
def create_tables(db: Database) -> None:
    columns = {"key": str, "name": str, "role": str, "token_hash": bytes, "created_at": float}
    db.table("staff").create(columns, pk="key", strict=True)
    db.table("staff").create_index(["token_hash"], unique=True)


@migrations()
def add_resets(db: Database) -> None:
    db.table("staff_resets").create({"owner_id": int, "name": str}, pk="owner_id", strict=True)


class StaffRole(StrEnum):
    ASSISTANT = "assistant"
    RUNNER = "runner"


@dataclass(frozen=True, slots=True)
class Staff:
    name: str
    role: StaffRole
    created_at: float


def is_admin_token(db: Database, hashed: bytes) -> bool:
    return bool(db.table("admin").count_where("token_hash = ?", [hashed]))


def replace_admin_token(db: Database) -> str:
    token, hashed = new_token("admin")
    db.execute("delete from admin")
    db.table("admin").insert({"token_hash": hashed})
    return token


def add(db: Database, name: str, role: StaffRole) -> str:
    """Add one with a checked name, log the act, and return the token."""
    if db.table("staff").count_where("key = ?", [name_key(name)]):
        raise NameTaken(f"there is a token named {quote(name)} already; choose another name")
    if name_key(name) in _KEPT_NAMES or name_key(name).startswith("owner "):
        raise NameTaken(f"in the log, {quote(name)} would mean someone else; choose another name")
    if db.table("staff").count >= LIMIT:
        raise Refusal(Reason.LIMIT_REACHED, f"the limit is {LIMIT:,} named tokens; revoke one")
    token, hashed = new_token(role)
    row = {"key": name_key(name), "name": name, "role": role.value, "token_hash": hashed}
    db.table("staff").insert(row | {"created_at": time.time()})
    audit_log.record(db, "add-staff", f"{name} as {role}")
    return token


def revoke(db: Database, name: str, reason: str) -> Staff:
    """Its name is free again afterwards, for one whose token was lost."""
    if not (found := _where(db, "key = ?", name_key(name))):
        why = f"there is no token named {quote(name)}"
        raise Refusal(Reason.NOT_FOUND, why, "`arena admin staff list` lists them")
    db.execute("delete from staff where key = ?", [name_key(name)])
    audit_log.record(db, "revoke-staff", f"{found[0].name} as {found[0].role}", reason)
    return found[0]


def everyone(db: Database) -> list[Staff]:
    return _where(db, "true")


def with_token(db: Database, hashed: bytes) -> Staff | None:
    return next(iter(_where(db, "token_hash = ?", hashed)), None)


def has_any(db: Database, role: StaffRole) -> bool:
    return bool(db.table("staff").count_where("role = ?", [role]))


def note_reset(db: Database, owner_id: int, assistant: str) -> None:
    """An assistant who resets a token can act as its holder, until the organiser resets it.

    The holder's own change of token does not end that, since the assistant may have made it.
    """
    db.execute("delete from staff_resets where owner_id = ?", [owner_id])
    if assistant:
        db.execute("insert into staff_resets values (?, ?)", [owner_id, assistant])


def seen_by(db: Database, member: Owner) -> str:
    """The assistant who can still act as a member, if there is one."""
    found = db.execute("select name from staff_resets where owner_id = ?", [member.id])
    return next((name for (name,) in found), "")


def may_hold_bot_tokens(db: Database, member: Owner) -> bool:
    """Whether any was made with a token that an assistant saw, since the organiser's last reset."""
    made = audit_log.last(db, BOT_TOKEN, by=f"owner {member.name}")
    reset = audit_log.last(db, "reset-token", member.name, audit_log.ORGANISER)
    return made is not None and (reset is None or reset.id < made.id)


def reset_by(db: Database, assistant: str) -> list[str]:
    """The owners as whom an assistant can still act."""
    sql = "select o.name from staff_resets r join owners o on o.id = owner_id where r.name = ?"
    return [name for (name,) in db.execute(sql, [assistant])]


def _where(db: Database, condition: str, *values: object) -> list[Staff]:
    sql = f"select name, role, created_at from staff where {condition} order by rowid"
    return [Staff(name, StaffRole(role), at) for name, role, at in db.execute(sql, values)]
