"""Finds the arena's notice, or a pool, owner, bot or tournament by its name or its `slug`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from hashlib import sha256

from arena.competition.names import name_key
from arena.competition.people import EXACTLY
from arena.protocol.errors import Reason, Refusal
from arena.queries.reader import Reader, Role
from arena.settings.config import Pool
from arena.storage import notices, schedule, tournaments
from arena.storage.accounts import deadlines, registry, roster, teams
from arena.storage.accounts.owners import Owner
from arena.storage.accounts.registry import Version
from arena.storage.matches import pool_terms
from arena.storage.notices import ArenaNotice
from arena.storage.ratings import snapshots
from arena.storage.ratings.snapshots import Snapshot
from arena.storage.tournaments import TournamentSummary
from engine import InputError
from engine.text import listed, quote

_CANDIDATES = 10


def slug(name: str) -> str:
    """A name as part of a path. One that a URL or a file system could misread becomes a hash."""
    key = name_key(name)
    if re.fullmatch(r"[a-z0-9_-]+", key):
        return key
    return "~" + sha256(key.encode(errors="replace")).hexdigest()[:16]


def find_pool(reader: Reader, name: str) -> Pool:
    """One that the settings no longer have stays readable, with the terms of its last match."""
    if name not in reader.config.all_pools and (terms := pool_terms.last_played(reader.db, name)):
        return Pool(name, terms)
    return reader.config.pool(name)


def every_pool(reader: Reader) -> list[Pool]:
    """Those of the settings, and then those that have played and been removed."""
    names = dict.fromkeys([*reader.config.all_pools, *pool_terms.played_pools(reader.db)])
    return [find_pool(reader, name) for name in names]


def busiest_pool(reader: Reader) -> Pool:
    """The one with most bots, house bots aside."""
    entered = registry.entered_by_pool(reader.db)
    return max(reader.config.all_pools.values(), key=lambda pool: entered.get(pool.name, 0))


def find_bot(reader: Reader, pool: str, name: str) -> Version:
    """A bot's current version."""
    pool = find_pool(reader, pool).name
    plain = _unslugged(name, lambda: registry.bot_names(reader.db, pool))
    if (found := registry.find_bot(reader.db, pool, plain)) and reader.knows(found):
        return found
    raise Refusal(Reason.NOT_FOUND, f"{pool} has no bot named {quote(name)}; see its leaderboard")


def find_bots(reader: Reader, pool: str, name: str) -> list[Version]:
    """The bot of that name in a pool, or with no pool in each that has one."""
    if pool:
        return [find_bot(reader, pool, name)]
    if found := [bot for bot in registry.bots_named(reader.db, name) if reader.knows(bot)]:
        return found
    raise Refusal(Reason.NOT_FOUND, f"there is no bot named {quote(name)}")


def find_own_bot(reader: Reader, pool: str, name: str) -> Version:
    """The current version of a bot that the viewer manages. `pool` may be empty."""
    found = [bot for bot in registry.bots_named(reader.db, name) if reader.manages(bot)]
    if pool:
        if not any(bot.pool == pool for bot in found):
            pool = find_pool(reader, pool).name
        found = [bot for bot in found if bot.pool == pool]
    if not found:
        who, where = "you have" if reader.viewer.owner else "there is", pool and f" in {pool}"
        raise Refusal(Reason.NOT_FOUND, f"{who} no bot named {quote(name)}{where}")
    if len(found) > 1:
        pools = listed([bot.pool for bot in found])
        raise Refusal(Reason.BAD_REQUEST, f"{quote(name)} is in several pools; name one: {pools}")
    return found[0]


def find_owner(reader: Reader, text: str) -> Owner:
    """By its name, or by the owner name, id, email address, login or name of a member."""
    found = {teams.owner_for(reader.db, each): each for each in _called(reader, text)}
    return teams.owner_for(reader.db, _only(reader, text, list(found.values())))


def find_person(reader: Reader, text: str) -> Owner:
    """As `find_owner`, for one member. A team's name will do unless it has several."""
    called = _called(reader, text)
    found = (member for each in called for member in teams.members_of(reader.db, each) or [each])
    return _only(reader, text, list(dict.fromkeys(found)))


def _called(reader: Reader, text: str) -> list[Owner]:
    if reader.sees_people and (found := roster.called(reader.db, text[:1000])):
        return found
    why = f"nobody has that id, email or name, and there is no owner named {quote(text)}"
    raise Refusal(Reason.NOT_FOUND, why, "`arena admin owners` lists them")


def _only(reader: Reader, text: str, found: list[Owner]) -> Owner:
    if len(found) == 1:
        return found[0]
    choices = [
        f"{quote(EXACTLY + each.name)} for {roster.described(roster.person_of(reader.db, each.id))}"
        for each in found[:_CANDIDATES]
    ]
    why = f"{quote(text)} could mean any of {len(found)}; give {listed(choices)}"
    raise Refusal(Reason.BAD_REQUEST, why)


def find_tournament(reader: Reader, name: str) -> TournamentSummary:
    plain = _unslugged(name[:1000], lambda: tournaments.names(reader.db))
    if summary := tournaments.find(reader.db, plain, reader.sees_private):
        return summary
    why = f"there is no tournament named {quote(name)}"
    raise Refusal(Reason.NOT_FOUND, why, "see `arena tournament list`")


def find_snapshot(reader: Reader, pool: str, name: str) -> Snapshot:
    taken = snapshots.of_pool(reader.db, pool)
    for snapshot in taken:
        if slug(snapshot.name) in (name, slug(name[:1000])):
            return snapshot
    newest = [quote(snapshot.name) for snapshot in taken[:-6:-1]]
    choice = f"the newest are {listed(newest, 'and')}" if taken else "none has been taken"
    raise Refusal(Reason.NOT_FOUND, f"{pool} has no snapshot named {quote(name)}; {choice}")


def version_number(typed: str) -> int:
    """From `3` or `v3`."""
    if not (digits := typed.strip().lower().removeprefix("v")).isdecimal() or len(digits) > 9:
        raise InputError(f"the version, {quote(typed)}, is not a whole number")
    return int(digits)


def _unslugged(given: str, names: Callable[[], Iterable[str]]) -> str:
    return next((n for n in names() if slug(n) == given), given) if given[:1] == "~" else given


def arena_notice(reader: Reader) -> ArenaNotice:
    """It always has a title. An arena that requires sign-in tells a stranger nothing more."""
    stored = notices.get(reader.db)
    title = stored.title or reader.config.name
    if reader.viewer.role is Role.STRANGER:
        return ArenaNotice(title)
    return replace(stored, title=title)


def coming(reader: Reader) -> list[schedule.Coming]:
    return schedule.coming(reader.db) if reader.viewer.role in Role.READER else []


def deadlines_for(reader: Reader) -> dict[str, float]:
    """By pool, with the viewer's own extensions."""
    due = deadlines.in_force(reader.db, reader.viewer.owner)
    shown = reader.config.all_pools if reader.viewer.role in Role.READER else ()
    return {pool: due[pool] for pool in shown if pool in due}
