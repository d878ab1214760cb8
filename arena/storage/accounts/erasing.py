"""Removes people from the data. Their matches stay under made-up names, so ratings hold."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from sqlite_utils import Database

from arena.competition.formats.progress import lots_after_renaming
from arena.competition.names import name_key
from arena.competition.people import DETAILS
from arena.records import packing
from arena.storage import audit_log, tournaments
from arena.storage.accounts import registry, roster, teams
from arena.storage.accounts.owners import Owner, replace_owner_token
from arena.storage.accounts.registry import Version
from arena.storage.rows import LAST_SEQ, first_unused
from engine import InputError
from engine.text import quote

ERASED_TEXT = "Its owner's details were erased."

_THEM = "select value from json_each(:them)"
_THEIR_BOTS = f"select id from bots where owner_id in ({_THEM})"
_THEIR_VERSIONS = f"select id from versions where bot_id in ({_THEIR_BOTS})"
_THEIR_MATCHES = f"select match_seq from entrants where bot_id in ({_THEIR_BOTS})"
_THEIR_TOURNAMENTS = (
    f"select distinct tournament_id from tournament_members where bot_id in ({_THEIR_BOTS})"
)
_CODE = ("uploads", "builds", "logs")
_OWN = ("roster", "move_notes", "deadlines", "staff_resets")
_BEFORE_A_WORD = re.compile(r"\b(the|an?|its|his|her|their|our|your|every|each) $", re.IGNORECASE)
_BEFORE_A_NAME = re.compile(r"\b(with|from|by|against|of|bot|owner|named) $", re.IGNORECASE)
_AFTER_A_NAME = re.compile(r"[\"'`’”]| (is|was|has|had|[a-z]{3,}ed)\b")
_EVERYDAY = re.compile(
    "the|an?|and|in|it|is|no|not|on|to|will|may|can|mark|first|second|last|final|round|match|late"
)


def with_their_teams(db: Database, members: Sequence[Owner]) -> list[Owner]:
    """All that goes with these members: themselves, and each team that has no other."""
    owners, leaving = dict.fromkeys(teams.owner_for(db, each) for each in members), set(members)
    left_empty = (owner for owner in owners if leaving.issuperset(teams.members_of(db, owner)))
    return list(dict.fromkeys([*members, *left_empty]))


def shut_out(db: Database, owners: Sequence[Owner]) -> None:
    """The first step: no token of theirs works, and no new match seats their bots."""
    theirs = _ids(owners)
    under_way = db.execute(
        f"""select o.name, t.name from tournament_members m
        join tournaments t on t.id = tournament_id join bots b on b.id = bot_id
        join owners o on o.id = b.owner_id
        where o.id in ({_THEM}) and started_at not null and ended_at is null""",
        theirs,
    ).fetchone()
    if under_way:
        raise InputError(
            f"{quote(under_way[0])} has a bot in {quote(under_way[1])}, which is under way; erase"
            " them when it has ended or is cancelled. Until then, you can ban them"
        )
    db.execute(f"update versions set endpoint = null where holder_id in ({_THEM})", theirs)
    for owner in owners:
        replace_owner_token(db, owner.id)
        teams.revoke_bot_tokens(db, owner)
    for (version_id,) in db.execute(_THEIR_VERSIONS, theirs).fetchall():
        registry.replace_version_token(db, version_id)
    for sql in (
        f"update versions set endpoint = null where id in ({_THEIR_VERSIONS})",
        f"update bots set state = 'retired', description = '' where owner_id in ({_THEM})",
    ):
        db.execute(sql, theirs)


def erase(db: Database, owners: Sequence[Owner], reason: str) -> tuple[str, list[str]]:
    """Call this when none of their matches is open. Then wipe the file's free space.

    Each table is gone through once, however many they are. It returns the new names of the last
    owner and of all the bots.
    """
    shut_out(db, owners)
    theirs, details = _ids(owners), dict[str, str]()
    aliases = {owner: _unused(db, "owners", f"erased-{owner.id}") for owner in owners}
    bots = {
        bot: _unused(db, "bots", f"erased-bot-{bot.bot_id}")
        for owner in owners
        for bot in registry.bots_of(db, owner.id)
    }
    for owner, alias in aliases.items():
        person = roster.person_of(db, owner.id)
        details |= dict.fromkeys(filter(None, (getattr(person, key) for key in DETAILS)), alias)
    details |= {owner.name: alias for owner, alias in aliases.items()}
    names = details | {bot.bot: alias for bot, alias in bots.items()}
    # A team's number says nothing of anyone, and "round 3" is not about team 3.
    in_text = {name: names[name] for name in names if not (name.isdecimal() and len(name) < 4)}
    scrub = _scrubber(in_text, details)
    scrub_own = _scrubber(_parts_of_names(db, aliases) | in_text, names)

    _rename_bots(db, bots, theirs)
    for sql in (
        # An opponent stays, under its new name, since a gauntlet's line-ups need it.
        f"""delete from tournament_members where bot_id in ({_THEIR_BOTS}) and not opponent
        and tournament_id in (select id from tournaments where started_at is null)""",
        *(f"delete from {table} where version_id in ({_THEIR_VERSIONS})" for table in _CODE),
        *(f"delete from {table} where owner_id in ({_THEM})" for table in _OWN),
        f"delete from divisions where member_id in ({_THEM})",
    ):
        db.execute(sql, theirs)
    # With a token, which nobody has, a team is not taken for one that is still to be erased.
    sql = """update owners set name = :alias, key = :alias, team_id = null,
        token_hash = randomblob(32) where id = :id"""
    for owner, alias in aliases.items():
        db.execute(sql, {"alias": alias, "id": owner.id})
    # An organiser may have named them as the owner of a local entrant.
    labels = {name_key(detail): alias for detail, alias in details.items()}
    _rewrite(db, "tournament_members", "owner", lambda o: labels.get(name_key(o), o))
    _rewrite(db, "tournaments", "settings", partial(_in_json, {"owner"}, labels))
    subjects = _subjects(db, aliases, bots)
    for act in audit_log.newest_first(db, LAST_SEQ):
        is_name = not act.act.endswith(("tournament", "rebuild", "pause", "resume"))
        own = subjects.get(name_key(act.subject)) if is_name else None
        subject = own or (scrub(act.subject) if act.act == "notice" else act.subject)
        why = (scrub_own if own else scrub)(act.reason)
        db.execute("update acts set subject = ?, reason = ? where id = ?", [subject, why, act.id])
    actors = {f"owner {owner.name}": f"owner {alias}" for owner, alias in aliases.items()}
    _rewrite(db, "acts", "actor", lambda actor: actors.get(actor, actor))
    _rewrite(db, "tournaments", "note", scrub)
    _rewrite(db, "notices", "title", scrub)
    _rewrite(db, "notices", "text", scrub)
    _rewrite(db, "rests", "cause", scrub_own)
    _rewrite(db, "matches", "void_reason", scrub, "void_reason like 'the organiser%'")
    _rewrite(db, "matches", "void_reason", scrub_own, f"seq in ({_THEIR_MATCHES})", theirs)
    for alias in aliases.values():
        audit_log.record(db, "erase", alias, scrub_own(reason))
    return aliases[owners[-1]], [*bots.values()]


def _ids(owners: Iterable[Owner]) -> dict[str, str]:
    return {"them": json.dumps([owner.id for owner in owners])}


def _parts_of_names(db: Database, aliases: Mapping[Owner, str]) -> dict[str, str]:
    """First names and surnames, but for those that could mean someone who stays."""
    names = {owner: roster.person_of(db, owner.id).name for owner in roster.everyone(db)}
    parts = [(part, o) for o, name in names.items() for part in re.findall(r"[^\s,.]{3,}", name)]
    kept = {name_key(part) for part, owner in parts if owner not in aliases}
    return {part: aliases[owner] for part, owner in parts if name_key(part) not in kept}


def _subjects(
    db: Database, owners: Mapping[Owner, str], bots: Mapping[Version, str]
) -> dict[str, str]:
    """Each subject that an act about them could have, by `name_key`, and what it becomes."""
    subjects = {owner.name: alias for owner, alias in owners.items()}
    for bot, alias in bots.items():
        events = db.execute("select name from tournaments where pool = ?", [bot.pool])
        ends = [
            f"in {bot.pool}",
            *(f"{way} {name}" for (name,) in events for way in ("to", "from")),
        ]
        subjects |= {f"{bot.bot} {end}": f"{alias} {end}" for end in ends}
    sql = f"""select id from matches where void_reason not null and seq in ({_THEIR_MATCHES})
        union select f.key || ' of ' || name from fixtures f join tournaments on id = tournament_id
        where exists (select 1 from json_each(f.bots)
            where value in (select name from bots where owner_id in ({_THEM})))"""
    subjects |= {same: same for (same,) in db.execute(sql, _ids(owners))}
    return {name_key(old): new for old, new in subjects.items()}


def _in_json(keys: Container[str], aliases: Mapping[str, str], text: str) -> str:
    """With the alias for each of the `name_key`s that stands under one of these keys."""

    def renamed(value: object, key: str = "") -> object:
        if isinstance(value, list):
            return [renamed(item, key) for item in value]
        if isinstance(value, dict):
            return {name: renamed(item, name) for name, item in value.items()}
        is_name = key in keys and isinstance(value, str)
        return aliases.get(name_key(str(value)), value) if is_name else value

    return json.dumps(renamed(json.loads(text)))


def _rename_bots(db: Database, bots: Mapping[Version, str], theirs: dict[str, str]) -> None:
    by_id = {bot.bot_id: alias for bot, alias in bots.items()}
    for (id,) in db.execute(_THEIR_TOURNAMENTS, theirs).fetchall():
        stored = tournaments.load(db, id)
        entered = {bot: member.version.bot_id for bot, member in stored.members.items()}
        new = {bot: by_id[bot_id] for bot, bot_id in entered.items() if bot_id in by_id}
        kept = lots_after_renaming(stored.tournament, new)
        db.table("tournaments").update(id, {"kept_lots": json.dumps(kept)})
        in_json = partial(_in_json, {"", "bot"}, {name_key(bot): new[bot] for bot in new})
        _rewrite(db, "tournaments", "settings", in_json, f"id = {id}")
        sql = "select rowid, bots, result from fixtures where tournament_id = ? and result != ''"
        for rowid, seated, result in db.execute(sql, [id]).fetchall():
            outcomes = [
                [v and ERASED_TEXT if type(v) is str and bot in new else v for v in outcome]
                for bot, outcome in zip(json.loads(seated), json.loads(result), strict=True)
            ]
            sql = "update fixtures set result = ? where rowid = ?"
            db.execute(sql, [json.dumps(outcomes), rowid])
        _rewrite(db, "fixtures", "bots", in_json, f"tournament_id = {id}")
    for bot_id, alias in by_id.items():
        _erase_incidents(db, bot_id)
        db.execute("update entrants set bot = ? where bot_id = ?", [alias, bot_id])
        db.execute("update bots set name = ?, key = ? where id = ?", [alias, alias, bot_id])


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
    return first_unused(db, table, (stem + f"-{number}" * (number > 1) for number in count(1)))


def _scrubber(aliases: Mapping[str, str], likely: Container[str]) -> Callable[[str], str]:
    """`without_names`, looking only for those whose words a text has: they may be thousands."""
    by_words = defaultdict(list)
    for name in aliases:
        by_words[_words(name)].append(name)
    lengths = set(map(len, by_words))

    def scrub(text: str) -> str:
        words = _words(text)
        runs = {words[i : i + length] for length in lengths for i in range(len(words) + 1)}
        found = {name: aliases[name] for run in runs for name in by_words.get(run, ())}
        return without_names(text, found, likely) if found else text

    return scrub


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(name_key, re.findall(r"\w+", text)))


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
