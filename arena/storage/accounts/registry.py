"""Bots, and each bot's versions. The migrations here also make the tables of owners."""

import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlite_utils import Database, Migrations

from arena.competition.names import name_key
from arena.competition.ratings.ledger import VersionAdded
from arena.competition.ratings.rater import Rater
from arena.storage.accounts import uploads
from arena.storage.accounts.owners import NameTaken, Owner, new_token
from arena.storage.ratings import rating_log
from arena.storage.rows import insert
from engine import InputError
from engine.text import listed, quote

migrations = Migrations("accounts")


@migrations()
def create_tables(db: Database) -> None:
    db.table("admin").create({"token_hash": bytes}, pk="token_hash", strict=True)
    # The owner of a house bot or a local entrant has no key and no token.
    db.table("owners").create(
        {
            "id": int,
            "name": str,
            "key": str,
            "token_hash": bytes,
            "banned": int,
            "created_at": float,
        },
        pk="id",
        defaults={"banned": 0},
        strict=True,
    )
    db.table("bots").create(
        {
            "id": int,
            "owner_id": int,
            "pool": str,
            "name": str,
            "key": str,
            "kind": str,
            "state": str,
            "description": str,
            "version_id": int,  # the one that is listed, and plays on the ladder
        },
        pk="id",
        foreign_keys=[("owner_id", "owners", "id")],
        defaults={"state": "active", "description": ""},
        strict=True,
    )
    db.table("versions").create(
        {
            "id": int,
            "bot_id": int,
            "number": int,
            "token_hash": bytes,
            "endpoint": str,
            "source": str,  # what a house bot or a local entrant was started from
            "passed_trial": int,
            "created_at": float,
        },
        pk="id",
        foreign_keys=[("bot_id", "bots", "id")],
        strict=True,
    )
    for table, columns in (
        ("owners", ["key"]),
        ("owners", ["token_hash"]),
        ("bots", ["pool", "key"]),
        ("versions", ["bot_id", "number"]),
        ("versions", ["token_hash"]),
    ):
        db.table(table).create_index(columns, unique=True)
    db.table("bots").create_index(["owner_id"])
    db.table("bots").create_index(["key"])


@migrations()
def add_next_version(db: Database) -> None:
    db.table("bots").add_column("next_version_id", int)  # it takes over if it passes its trial


@migrations()
def add_uploaded(db: Database) -> None:
    db.table("versions").add_column("uploaded", int, not_null_default=0)


@migrations()
def add_teams(db: Database) -> None:
    db.table("owners").add_column("team_id", int)  # see teams.py
    db.table("owners").create_index(["team_id"])
    db.table("owners").add_column("invitation_hash", bytes)
    db.table("owners").create_index(["invitation_hash"])
    for member in ("maker_id", "holder_id"):  # who submitted it, and who was shown its token
        db.table("versions").add_column(member, int)
        db.table("versions").create_index([member])
        db.execute(
            f"""update versions set {member} =
            (select owner_id from bots where id = bot_id and kind = 'submitted')"""
        )
    # More tokens for a version, so that team-mates need not share one.
    columns = {"version_id": int, "member_id": int, "token_hash": bytes}
    db.table("bot_tokens").create(columns, pk=("version_id", "member_id"), strict=True)
    db.table("bot_tokens").create_index(["token_hash"], unique=True)
    db.table("bot_tokens").create_index(["member_id"])


class BotKind(StrEnum):
    SUBMITTED = "submitted"
    HOUSE = "house"
    LOCAL = "local"
    """Started by the command line for a tournament or a match. It stays off the ladder."""


class BotState(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    RETIRED = "retired"


@dataclass(frozen=True, slots=True)
class Version:
    """One version, with what is known of its bot and its owner."""

    id: int
    number: int
    token_hash: bytes
    endpoint: str | None
    source: str | None
    passed_trial: bool
    created_at: float
    current: bool
    """Whether it is the one that is listed, and plays on the ladder."""
    is_next: bool
    """Whether it takes over from the current one if it passes its trial."""
    bot_id: int
    bot: str
    pool: str
    kind: BotKind
    state: BotState
    description: str
    owner: Owner
    uploaded: bool = False
    """Whether a runner plays it. Its author is never given its token."""
    maker_id: int | None = None
    """The member who submitted it."""

    @property
    def is_self_hosted(self) -> bool:
        """Whether its author runs it, and so could run any code in its name."""
        return self.kind is BotKind.SUBMITTED and not self.uploaded

    def label(self, named: str | None = None) -> str | None:
        """Its owner in a tournament: a submitted bot's own, whatever the file has `named`."""
        return self.owner.name if self.kind is BotKind.SUBMITTED else named

    @property
    def plays_on_ladder(self) -> bool:
        is_active = self.state is BotState.ACTIVE and not self.owner.banned
        return self.current and self.passed_trial and is_active and self.kind is not BotKind.LOCAL


def submit(
    db: Database,
    rater: Rater,
    owner_id: int,
    pool: str,
    name: str,
    endpoint: str | None = None,
    description: str | None = None,
    upload: uploads.Upload | None = None,
    arrived: float | None = None,
    member_id: int | None = None,
) -> tuple[Version, str]:
    """Enter a bot with a checked name, or its next version. Returns that and its token.

    A version that has passed its trial stays current until the next one has too.
    """
    old = find_bot(db, pool, name)
    if old and old.owner.id != owner_id:
        raise NameTaken(f"another owner has a bot named {quote(old.bot)} in {pool}; choose another")
    bot_id = old.bot_id if old else _add_bot(db, owner_id, pool, name, BotKind.SUBMITTED)
    is_revived = old and old.state is BotState.RETIRED
    update_bot(db, bot_id, BotState.ACTIVE if is_revived else None, description)
    row: dict[str, object] = {"endpoint": endpoint, "passed_trial": False, "uploaded": bool(upload)}
    row["maker_id"] = member_id or owner_id
    row["holder_id"] = None if upload else row["maker_id"]
    version_id, token = _add_version(db, bot_id, row | {"created_at": arrived or time.time()})
    if upload:
        uploads.put(db, version_id, upload)
    if old and old.passed_trial:
        db.table("bots").update(bot_id, {"next_version_id": version_id})
    else:
        _make_current(db, rater, version_id)
    return get_version(db, version_id), token


def enter_own(
    db: Database, rater: Rater, pool: str, name: str, kind: BotKind, source: str
) -> tuple[Version, str]:
    """Enter a house bot or a local entrant, with an owner to itself and a fresh token.

    It stays the same version for as long as `source` does.
    """
    old = find_bot(db, pool, name)
    if old is None:
        owner = insert(db, "owners", [{"name": name, "created_at": time.time()}])
        bot_id = _add_bot(db, owner, pool, name, kind)
    elif old.kind is BotKind.SUBMITTED:
        raise NameTaken(
            f"a bot named {quote(old.bot)} was submitted to {pool}; choose another name"
        )
    else:
        bot_id = old.bot_id
        set_kind(db, bot_id, kind)
        if old.source == source:
            token = replace_version_token(db, old.id)
            return get_version(db, old.id), token
    version_id, token = _add_version(db, bot_id, {"source": source, "passed_trial": True})
    _make_current(db, rater, version_id)
    return get_version(db, version_id), token


def set_kind(db: Database, bot_id: int, kind: BotKind) -> None:
    db.table("bots").update(bot_id, {"kind": kind.value})


def replace_version_token(db: Database, version_id: int, member_id: int | None = None) -> str:
    """Every token that the version had stops working."""
    token, hashed = new_token("bot")
    sql = "update versions set token_hash = ?, holder_id = ? where id = ?"
    db.execute(sql, [hashed, member_id, version_id])
    db.execute("delete from bot_tokens where version_id = ?", [version_id])
    return token


def add_version_token(db: Database, version_id: int, member_id: int) -> str:
    """It replaces only the one that this member last got in this way."""
    token, hashed = new_token("bot")
    row = {"version_id": version_id, "member_id": member_id, "token_hash": hashed}
    insert(db, "bot_tokens", [row], replace=True)
    return token


def pass_trial(db: Database, rater: Rater, version_id: int) -> None:
    """If it is still the next version, it takes over."""
    db.execute("update versions set passed_trial = 1 where id = ?", [version_id])
    if get_version(db, version_id).is_next:
        _make_current(db, rater, version_id)


def roll_back(db: Database, rater: Rater, bot_id: int, number: int | None) -> Version:
    """Make an earlier version current, and give up any that is on trial.

    By default it is the last to pass its trial before the `latest`. It carries on from the rating
    that is listed now.
    """
    latest = latest_version(db, bot_id)
    choice = {version.number: version for version in fallbacks(db, latest)}
    if number is None:
        number = max((earlier for earlier in choice if earlier < latest.number), default=None)
    if number not in choice:
        others = f"choose {listed(list(choice)[-10:])}" if choice else "submit a new one"
        which = "earlier version" if number is None else f"version {number} to go back to"
        why = f"{quote(latest.bot)} has no {which} that has passed its trial and is not pruned"
        raise InputError(f"{why}; {others}")
    _make_current(db, rater, choice[number].id)
    return get_version(db, choice[number].id)


def fallbacks(db: Database, latest: Version) -> list[Version]:
    """The versions that `roll_back` can bring back, oldest first."""
    where = "v.bot_id = ? and v.passed_trial and v.id != ?"
    passed = versions_where(db, where, latest.bot_id, latest.id)
    return [each for each in passed if not each.uploaded or uploads.is_kept(db, each.id)]


def numbered_version(db: Database, bot: Version, number: int) -> Version:
    for version in versions_where(db, "v.bot_id = ? and v.number = ?", bot.bot_id, number):
        return version
    raise InputError(f"{quote(bot.bot)} has no version {number}")


def latest_version(db: Database, bot_id: int) -> Version:
    """The one that its owner last chose: the next version, or else the current one."""
    where = "b.id = ? and v.id = ifnull(b.next_version_id, b.version_id)"
    return versions_where(db, where, bot_id)[0]


def current_version(db: Database, bot_id: int) -> Version:
    return versions_where(db, "b.id = ? and v.id = b.version_id", bot_id)[0]


def get_version(db: Database, version_id: int) -> Version:
    return versions_where(db, "v.id = ?", version_id)[0]


def version_with_token(db: Database, hashed: bytes) -> Version | None:
    where = "v.token_hash = ? or v.id = (select version_id from bot_tokens where token_hash = ?)"
    return next(iter(versions_where(db, where, hashed, hashed)), None)


def find_bot(db: Database, pool: str, name: str) -> Version | None:
    """A bot's current version."""
    where = "b.pool = ? and b.key = ? and v.id = b.version_id"
    return next(iter(versions_where(db, where, pool, name_key(name))), None)


def bot_names(db: Database, pool: str) -> list[str]:
    return [name for (name,) in db.execute("select name from bots where pool = ?", [pool])]


def entered_by_pool(db: Database) -> dict[str, int]:
    """How many bots each pool has, house bots aside."""
    return dict(db.execute("select pool, count(*) from bots where kind != 'house' group by pool"))


def with_endpoints(db: Database) -> list[Version]:
    """The current and next versions that the arena is to call."""
    return versions_where(db, "v.id in (b.version_id, b.next_version_id) and v.endpoint not null")


def versions_where(db: Database, where: str, *values: object) -> list[Version]:
    """`where` may use `v`, `b` and `o`: version, bot and owner."""
    rows = db.query(
        f"""select v.*, v.id = b.version_id as current, v.id is b.next_version_id as is_next,
            b.name as bot, b.pool, b.kind, b.state, b.description,
            b.owner_id, o.name as owner, o.banned
        from versions v join bots b on b.id = v.bot_id join owners o on o.id = b.owner_id
        where {where} order by v.id""",
        values,
    )
    return [_version(row) for row in rows]


def _version(row: dict[str, Any]) -> Version:
    row["owner"] = Owner(row.pop("owner_id"), row["owner"], bool(row.pop("banned")))
    row |= {flag: bool(row[flag]) for flag in ("passed_trial", "current", "is_next", "uploaded")}
    row["kind"], row["state"] = BotKind(row["kind"]), BotState(row["state"])
    del row["holder_id"]
    return Version(**row)


def _add_bot(db: Database, owner_id: int, pool: str, name: str, kind: BotKind) -> int:
    row = {"owner_id": owner_id, "pool": pool, "name": name, "key": name_key(name), "kind": kind}
    return insert(db, "bots", [row])


def _add_version(db: Database, bot_id: int, more: dict[str, object]) -> tuple[int, str]:
    token, hashed = new_token("bot")
    number = db.table("versions").count_where("bot_id = ?", [bot_id]) + 1
    row = {"bot_id": bot_id, "number": number, "token_hash": hashed, "created_at": time.time()}
    return insert(db, "versions", [row | more]), token


def _make_current(db: Database, rater: Rater, version_id: int) -> None:
    sql = "select b.id, pool, version_id from bots b join versions v on b.id = bot_id and v.id = ?"
    bot_id, pool, previous = db.execute(sql, [version_id]).fetchone()
    db.table("bots").update(bot_id, {"version_id": version_id, "next_version_id": None})
    if previous != version_id:
        rating_log.append(db, rater, pool, VersionAdded(version_id, previous), time.time())


def bots_of(db: Database, owner_id: int) -> list[Version]:
    """The current version of each."""
    return versions_where(db, "b.owner_id = ? and v.id = b.version_id", owner_id)


def bots_in_use(db: Database, owner_id: int) -> list[Version]:
    return [bot for bot in bots_of(db, owner_id) if bot.state is not BotState.RETIRED]


def bots_named(db: Database, name: str) -> list[Version]:
    """The current version of each, whatever its pool and owner."""
    return versions_where(db, "b.key = ? and v.id = b.version_id", name_key(name))


def submission_times(db: Database, owner_id: int, since: float) -> list[float]:
    """Oldest first."""
    found = versions_where(db, "b.owner_id = ? and v.created_at > ?", owner_id, since)
    return [version.created_at for version in found]


def update_bot(db: Database, bot_id: int, state: BotState | None, description: str | None) -> None:
    """What is None stays as it is."""
    db.execute(
        """update bots set state = coalesce(?, state), description = coalesce(?, description)
        where id = ?""",
        [state, description, bot_id],
    )
