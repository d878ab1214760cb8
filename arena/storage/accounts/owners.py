"""Owners and their tokens. A token is shown once, and only its hash is kept."""

import secrets
import time
from dataclasses import dataclass
from hashlib import sha256

from sqlite_utils import Database

from arena.competition.names import name_key
from arena.storage.rows import insert
from engine import InputError
from engine.text import quote


class NameTaken(InputError):
    """Someone else has the name, or one that could pass for it."""


@dataclass(frozen=True, slots=True)
class Owner:
    id: int
    name: str
    banned: bool


def new_token(kind: str) -> tuple[str, bytes]:
    """A token such as `owner_…`, and its hash."""
    token = f"{kind}_{secrets.token_hex(20)}"
    return token, token_hash(token)


def token_hash(token: str) -> bytes:
    """A plain hash is enough: 160 random bits cannot be guessed at any speed."""
    return sha256(token.encode(errors="replace")).digest()


def add_owner(db: Database, name: str) -> str:
    """Make an owner with a checked name, and return its token."""
    if find_owner(db, name):
        raise NameTaken(f"the owner name {quote(name)} is taken; choose another")
    token, hashed = new_token("owner")
    row = {"name": name, "key": name_key(name), "token_hash": hashed, "created_at": time.time()}
    insert(db, "owners", [row])
    return token


def find_owner(db: Database, name: str) -> Owner | None:
    """A team or a person, whether or not that person is in a team."""
    return next(iter(owners_where(db, "key = ?", name_key(name))), None)


def member_with_token(db: Database, hashed: bytes) -> Owner | None:
    return next(iter(owners_where(db, "token_hash = ?", hashed)), None)


def owners_where(db: Database, where: str, *values: object) -> list[Owner]:
    rows = db.execute(f"select id, name, banned from owners where {where} order by id", values)
    return [Owner(id, name, bool(banned)) for id, name, banned in rows]


def owner_count(db: Database) -> int:
    """Those who registered, were invited or are on the roster."""
    return db.table("owners").count_where("token_hash is not null")


def set_banned(db: Database, owner_id: int, banned: bool) -> None:
    db.table("owners").update(owner_id, {"banned": banned})


def replace_owner_token(db: Database, member_id: int) -> str:
    """An invitation that was made with the old one goes too. A team has none, and gets none."""
    token, hashed = new_token("owner")
    sql = """update owners set token_hash = ?, invitation_hash = null
        where id = ? and token_hash not null"""
    db.execute(sql, [hashed, member_id])
    return token
