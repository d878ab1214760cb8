"""Removes a person from the data. Their matches stay under made-up names, so ratings hold."""

import json
import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import count

from sqlite_utils import Database

from arena.competition.formats.progress import lots_after_renaming
from arena.competition.names import name_key
from arena.records import packing
from arena.storage import audit_log, tournaments
from arena.storage.accounts import registry, roster, uploads
from arena.storage.accounts.registry import Owner, Version
from arena.storage.rows import LAST_SEQ
from engine import InputError
from engine.text import quote

ERASED_TEXT = "Its owner's details were erased."

_THEIR_BOTS = "select id from bots where owner_id = :owner"
_THEIR_MATCHES = f"select match_seq from entrants where bot_id in ({_THEIR_BOTS})"
_THEIR_TOURNAMENTS = f"select tournament_id from tournament_members where bot_id in ({_THEIR_BOTS})"
_BEFORE_A_WORD = re.compile(r"\b(the|an?|its|his|her|their|our|your|every|each) $", re.IGNORECASE)
_BEFORE_A_NAME = re.compile(r"\b(with|from|by|against|of|bot|owner|named) $", re.IGNORECASE)
_AFTER_A_NAME = re.compile(r"[\"'`’”]| (is|was|has|had|[a-z]{3,}ed)\b")
_EVERYDAY = re.compile(
    "the|an?|and|in|it|is|no|not|on|to|will|may|can|mark|first|second|last|final|round|match|late"
)


@dataclass(frozen=True)
class Erased:
    owner: str
    bots: tuple[str, ...]


def shut_out(db: Database, owner: Owner) -> None:
    """The first step: no token of theirs works, and no new match seats their bots."""
    under_way = db.execute(
        f"""select name from tournaments where id in ({_THEIR_TOURNAMENTS})
        and started_at not null and ended_at is null""",
        {"owner": owner.id},
    ).fetchone()
    if under_way:
        raise InputError(
            f"{quote(owner.name)} has a bot in {quote(under_way[0])}, which is under way; erase"
            " them when it has ended or is cancelled. Until then, you can ban them"
        )
    registry.replace_owner_token(db, owner.id)
    for version in registry.versions_where(db, "b.owner_id = ?", owner.id):
        registry.replace_version_token(db, version.id)
        db.table("versions").update(version.id, {"endpoint": None})
    db.execute("update bots set state = 'retired', description = '' where owner_id = ?", [owner.id])


def erase(db: Database, owner: Owner, reason: str) -> Erased:
    """Call this when none of their matches is open. Then wipe the file's free space."""
    shut_out(db, owner)
    person, bots = roster.person_behind(db, owner.name), registry.bots_of(db, owner.id)
    alias = _unused(db, "owners", f"erased-{owner.id}")
    aliases = {bot.bot_id: _unused(db, "bots", f"erased-bot-{bot.bot_id}") for bot in bots}
    details = dict.fromkeys([owner.name, *filter(None, astuple(person) if person else ())], alias)
    names, theirs = details | {bot.bot: aliases[bot.bot_id] for bot in bots}, {"owner": owner.id}
    scrub, scrub_own = (partial(without_names, aliases=names, likely=n) for n in (details, names))

    for bot in bots:
        _rename_bot(db, bot, aliases[bot.bot_id])
    # An opponent stays, under its new name, since a gauntlet's line-ups need it.
    db.execute(
        f"""delete from tournament_members where bot_id in ({_THEIR_BOTS}) and not opponent
        and tournament_id in (select id from tournaments where started_at is null)""",
        theirs,
    )
    uploads.erase(db, owner.id)
    for table in ("roster", "move_notes", "deadlines"):
        db.execute(f"delete from {table} where owner_id = ?", [owner.id])
    db.table("owners").update(owner.id, {"name": alias, "key": alias})
    # An organiser may have named them as the owner of a local entrant.
    labels = {name_key(detail) for detail in details}
    _rewrite(db, "tournament_members", "owner", lambda o: alias if name_key(o) in labels else o)
    _rewrite(db, "tournaments", "settings", partial(_in_json, {"owner"}, labels, alias))
    subjects = _subjects(db, owner, bots, names)
    for act in audit_log.newest_first(db, LAST_SEQ):
        is_name = not act.act.endswith(("tournament", "rebuild", "pause", "resume"))
        own = subjects.get(name_key(act.subject)) if is_name else None
        subject = own or (scrub(act.subject) if act.act == "notice" else act.subject)
        reason = (scrub_own if own else scrub)(act.reason)
        db.execute(
            "update acts set subject = ?, reason = ? where id = ?", [subject, reason, act.id]
        )
    _rewrite(db, "tournaments", "note", scrub)
    _rewrite(db, "notices", "title", scrub)
    _rewrite(db, "notices", "text", scrub)
    _rewrite(db, "rests", "cause", scrub_own)
    _rewrite(db, "matches", "void_reason", scrub, "void_reason like 'the organiser%'")
    _rewrite(db, "matches", "void_reason", scrub_own, f"seq in ({_THEIR_MATCHES})", theirs)
    audit_log.record(db, "erase", alias, scrub_own(reason))
    return Erased(alias, tuple(aliases.values()))


def _subjects(
    db: Database, owner: Owner, bots: Sequence[Version], names: Mapping[str, str]
) -> dict[str, str]:
    """Each subject that an act about them could have, by `name_key`, and what it becomes."""
    subjects = {owner.name: names[owner.name]}
    for bot in bots:
        events = db.execute("select name from tournaments where pool = ?", [bot.pool])
        ends = [
            f"in {bot.pool}",
            *(f"{way} {name}" for (name,) in events for way in ("to", "from")),
        ]
        subjects |= {f"{bot.bot} {end}": f"{names[bot.bot]} {end}" for end in ends}
    sql = f"""select id from matches where void_reason not null and seq in ({_THEIR_MATCHES})
        union select f.key || ' of ' || name from fixtures f join tournaments on id = tournament_id
        where exists (select 1 from json_each(f.bots) join bots b on b.name = value
            where b.owner_id = :owner)"""
    subjects |= {same: same for (same,) in db.execute(sql, {"owner": owner.id})}
    return {name_key(old): new for old, new in subjects.items()}


def _in_json(keys: Container[str], names: Container[str], alias: str, text: str) -> str:
    """With the alias for each of the `name_key`s that stands under one of these keys."""

    def renamed(value: object, key: str = "") -> object:
        if isinstance(value, list):
            return [renamed(item, key) for item in value]
        if isinstance(value, dict):
            return {name: renamed(item, name) for name, item in value.items()}
        return (
            alias if key in keys and isinstance(value, str) and name_key(value) in names else value
        )

    return json.dumps(renamed(json.loads(text)))


def _rename_bot(db: Database, bot: Version, alias: str) -> None:
    in_json = partial(_in_json, {"", "bot"}, {name_key(bot.bot)}, alias)
    its = {"bot": bot.bot_id}
    entered = "select tournament_id from tournament_members where bot_id = :bot"
    for (id,) in db.execute(entered, its).fetchall():
        kept = lots_after_renaming(tournaments.load(db, id).tournament, bot.bot, alias)
        db.table("tournaments").update(id, {"kept_lots": json.dumps(kept)})
    _rewrite(db, "tournaments", "settings", in_json, f"id in ({entered})", its)
    _rewrite(db, "fixtures", "bots", in_json, f"tournament_id in ({entered})", its)
    sql = f"select rowid, bots, result from fixtures where tournament_id in ({entered})"
    for rowid, seated, result in db.execute(sql, its).fetchall():
        if result and alias in (names := json.loads(seated)):
            outcomes, own = json.loads(result), names.index(alias)
            outcomes[own] = [v and ERASED_TEXT if type(v) is str else v for v in outcomes[own]]
            sql = "update fixtures set result = ? where rowid = ?"
            db.execute(sql, [json.dumps(outcomes), rowid])
    _erase_incidents(db, bot.bot_id)
    db.execute("update entrants set bot = ? where bot_id = ?", [alias, bot.bot_id])
    db.table("bots").update(bot.bot_id, {"name": alias, "key": name_key(alias)})


def _erase_incidents(db: Database, bot_id: int) -> None:
    """An incident may quote the bot, and a bot may say anything about its author."""
    sql = """select match_seq, position, packed from entrants join match_deals using (match_seq)
        where bot_id = :bot
        and match_seq in (select match_seq from incidents where bot_id = :bot)"""
    for seq, position, packed in db.execute(sql, {"bot": bot_id}).fetchall():
        deals = [
            replace(
                deal,
                incidents=tuple(
                    replace(i, detail=ERASED_TEXT) if deal.seats[i.seat] == position else i
                    for i in deal.incidents
                ),
            )
            for deal in packing.unpack(packed)
        ]
        db.table("match_deals").update(seq, {"packed": packing.pack(deals)})
    db.execute("update incidents set detail = ? where bot_id = ?", [ERASED_TEXT, bot_id])


def _rewrite(
    db: Database,
    table: str,
    column: str,
    change: Callable[[str], str],
    where: str = "true",
    values: Mapping[str, object] | None = None,
) -> None:
    sql = f"select rowid, {column} from {table} where {column} != '' and ({where})"
    for rowid, old in db.execute(sql, dict(values or {})).fetchall():
        if (new := change(old)) != old:
            db.execute(f"update {table} set {column} = ? where rowid = ?", [new, rowid])


def _unused(db: Database, table: str, stem: str) -> str:
    names = (stem + f"-{number}" * (number > 1) for number in count(1))
    return next(name for name in names if not db.table(table).count_where("key = ?", [name]))


def without_names(text: str, aliases: Mapping[str, str], likely: Container[str]) -> str:
    """With an alias for each name, in any letter case.

    A name of nothing but letters could be an ordinary word, so it is replaced where it reads as a
    name. One that is `likely` to be meant is replaced unless it reads as a word.
    """
    names = sorted(aliases, key=len, reverse=True)

    def replaced(found: re.Match[str]) -> str:
        name, word, before = names[(found.lastindex or 1) - 1], found[0], text[: found.start()]
        is_name = not word.isalpha() or bool(_BEFORE_A_NAME.search(before))
        if not (is_name or _BEFORE_A_WORD.search(before)):
            is_name = (
                bool(_AFTER_A_NAME.match(text, found.end()))
                or (word.istitle() and before.strip()[-1:] not in ".!?")
                or (name in likely and not _EVERYDAY.fullmatch(word.lower()))
            )
        return aliases[name] if is_name else word

    choices = "|".join(f"({re.escape(name)})" for name in names)
    return re.sub(rf"(?<![\w-])(?:{choices})(?![\w-])", replaced, text, flags=re.IGNORECASE)
