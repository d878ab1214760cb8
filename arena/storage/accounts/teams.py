"""Who acts for each owner.

Everyone who has a token is a row of `owners`, and a member of one owner: that row itself, or the
team that it points to. A team is a row with a name and no token. Bots belong to the owner.
"""

import time
from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass
from itertools import count

from sqlite_utils import Database

from arena.competition.names import name_key
from arena.competition.people import id_key
from arena.storage.accounts import deadlines, owners, registry
from arena.storage.accounts.owners import NameTaken, Owner, owners_where
from arena.storage.accounts.registry import BotState
from arena.storage.rows import first_unused, insert
from engine import InputError
from engine.text import listed, quote

INVITATION = "team_"
"""How the code of one begins."""
_MOST_DIGITS = 9
_IS_TEAM = "key not null and token_hash is null"


@dataclass(frozen=True, slots=True)
class _Estate:
    """What an owner has."""

    bots: list[registry.Version]
    extensions: dict[str, float]

    def __str__(self) -> str:
        names = [quote(name) for name in dict.fromkeys(bot.bot for bot in self.bots)]
        bots = [f"its bots ({', '.join(names)}) with their uploads and ratings"] * bool(names)
        return listed(bots + [f"its extension in {pool}" for pool in self.extensions], "and")


def owner_for(db: Database, member: Owner) -> Owner:
    where = "id = (select ifnull(team_id, id) from owners where id = ?)"
    return owners_where(db, where, member.id)[0]


def members_of(db: Database, owner: Owner) -> list[Owner]:
    """Oldest first. A team that all have left has none."""
    where = "team_id = ? or id = ? and team_id is null and token_hash not null"
    return owners_where(db, where, owner.id, owner.id)


def empty_teams(db: Database) -> list[Owner]:
    return owners_where(db, f"{_IS_TEAM} and id not in (select ifnull(team_id, 0) from owners)")


def find(db: Database, name: str) -> list[Owner]:
    """The team of that name, if there is one. A spreadsheet may have saved 01 as 1 or 1.0."""
    number, keys = id_key(name), [name_key(name)]
    keys += [number.zfill(width) for width in range(_MOST_DIGITS + 1) if number.isdigit()]
    return owners_where(db, f"{_IS_TEAM} and key in ({', '.join('?' * len(keys))})", *keys)[:1]


def named(db: Database, name: str) -> Owner:
    """The team with a checked name. It is made if there is none."""
    for team in find(db, name):
        return team
    if person := owners.find_owner(db, name):
        raise NameTaken(f"a person has the owner name {quote(person.name)}; give the team another")
    row = {"name": name, "key": name_key(name), "created_at": time.time()}
    return Owner(insert(db, "owners", [row]), name, False)


def move(db: Database, places: Mapping[Owner, Owner]) -> list[str]:
    """Make each member one of its new owner. Returns what becomes of the bots of those they leave.

    Bots stay while any member does. If all go to one place, as when a team is renamed, the bots go
    too. Otherwise they are retired, so that neither newcomers nor nobody go on playing them.
    """
    leavers = defaultdict(list)
    for member, new in places.items():
        if (old := owner_for(db, member)) == new:
            continue
        if old.banned or new.banned:
            name = quote(old.name if old.banned else new.name)
            raise InputError(
                f"{name} is banned, so nobody can join or leave it; lift the ban first"
            )
        leavers[old].append(member)
    # All is read before anything is written, since two teams may swap their names.
    estates = {old: _Estate(registry.bots_of(db, old.id), deadlines.of(db, old)) for old in leavers}
    emptied = {old for old in leavers if len(members_of(db, old)) == len(leavers[old])}
    together = {old for old in emptied if len({places[member] for member in leavers[old]}) == 1}
    places, renamings = _with_fresh_teams(db, places, together)
    heirs = {old: places[leavers[old][0]] for old in leavers if old in together}
    for old in heirs:
        db.execute("delete from deadlines where owner_id = ?", [old.id])
    for old, members in leavers.items():
        for member in members:
            team_id = None if places[member] == member else places[member].id
            db.execute("update owners set team_id = ? where id = ?", [team_id, member.id])
            if old not in heirs:
                revoke_bot_tokens(db, member)
    said = []
    for old, estate in estates.items():
        fate = f"keeps {estate}"
        if old in heirs:
            fate = f"hands {quote(heirs[old].name)} {estate}"
            _hand_over(db, estate, old, heirs[old])
        elif old in emptied:
            fate = f"breaks up, and {fate}" + ". The bots are retired" * bool(estate.bots)
            for bot in estate.bots:
                registry.update_bot(db, bot.bot_id, BotState.RETIRED, None)
        elif any(bot.is_self_hosted for bot in estate.bots):
            fate += ". Any that a leaver runs is cut off"
        if estate.bots or estate.extensions:
            said.append(f"{quote(old.name)} {fate}.")
    entries = [each for heir in dict.fromkeys(heirs.values()) for each in _entries(db, heir)]
    return said + renamings + entries


def invite(db: Database, host: Owner, most: int) -> str:
    """A code for one team-mate, in place of the host's last. So only the mate sees the token."""
    _check_room(db, owner_for(db, host), most)
    code, hashed = owners.new_token("team")
    db.execute("update owners set invitation_hash = ? where id = ?", [hashed, host.id])
    return code


def join(db: Database, code: str, name: str, most: int) -> tuple[Owner, str]:
    """Add a member with a checked name. Returns the team, new for a lone host, and a token."""
    hosts = owners_where(db, "invitation_hash = ?", owners.token_hash(code))
    if not hosts or (team := owner_for(db, hosts[0])).banned:
        raise InputError("that invitation is wrong, used or replaced; ask for a new one")
    _check_room(db, team, most)
    token, host = owners.add_owner(db, name), hosts[0]
    if team == host:
        names = (f"team-{number}" for number in count(host.id))
        team = named(db, first_unused(db, "owners", names))
        move(db, {host: team})
    db.execute("update owners set invitation_hash = null where id = ?", [host.id])
    db.execute("update owners set team_id = ? where key = ?", [team.id, name_key(name)])
    return team, token


def remove(db: Database, member: Owner) -> None:
    """Take a member out of a team, with no token that works: it would be a new owner's."""
    if len(members_of(db, owner_for(db, member))) < 2:
        raise InputError(f"{quote(member.name)} has no team-mate to be parted from")
    db.execute("update owners set team_id = null where id = ?", [member.id])
    owners.replace_owner_token(db, member.id)
    revoke_bot_tokens(db, member)


def revoke_bot_tokens(db: Database, member: Owner) -> None:
    """Those that a member was given. The others' tokens for the same versions work on."""
    db.execute("delete from bot_tokens where member_id = ?", [member.id])
    sql = "update versions set token_hash = randomblob(32), holder_id = null where holder_id = ?"
    db.execute(sql, [member.id])


def _with_fresh_teams(
    db: Database, places: Mapping[Owner, Owner], moving_on: Container[Owner]
) -> tuple[dict[Owner, Owner], list[str]]:
    """Strangers who take the name of a team that all have left must not get its code."""
    fresh, said, wanted = {}, [], defaultdict(set)
    for member, team in places.items():
        wanted[team].add(member.id)
    for team, ids in wanted.items():
        stays = any(places.get(member, team) == team for member in members_of(db, team))
        if stays or team in moving_on or team.id in ids:
            continue
        makers = {v.maker_id for v in registry.versions_where(db, "b.owner_id = ?", team.id)}
        if makers and ids.isdisjoint(makers):
            names = (f"{team.name} (former {number})" for number in count(1))
            name = first_unused(db, "owners", names)
            db.table("owners").update(team.id, {"name": name, "key": name_key(name)})
            fresh[team] = named(db, team.name)
            said.append(f"{quote(team.name)} starts afresh. Its old bots go by {quote(name)}.")
    return {member: fresh.get(team, team) for member, team in places.items()}, said


def _check_room(db: Database, owner: Owner, most: int) -> None:
    if len(members_of(db, owner)) >= most:
        raise InputError(f"the team is full; the limit is {most}")


def _entries(db: Database, owner: Owner) -> list[str]:
    """Members who entered a tournament apart now have several bots in it."""
    rows = db.execute(
        """select t.name, count(*) from tournaments t cross join bots b
        cross join tournament_members m on m.tournament_id = t.id and m.bot_id = b.id
        where b.owner_id = ? and ended_at is null and not withdrawn and not opponent
        group by t.id having count(*) > 1""",
        [owner.id],
    )
    return [
        f"{quote(owner.name)} has {bots} bots in {quote(name)}, until some are withdrawn."
        for name, bots in rows
    ]


def _hand_over(db: Database, estate: _Estate, old: Owner, heir: Owner) -> None:
    for bot in estate.bots:
        db.execute("update bots set owner_id = ? where id = ?", [heir.id, bot.bot_id])
        # A draw that has been made rests on who owned what then.
        db.execute(
            """update tournament_members set owner = ? where bot_id = ?
            and tournament_id in (select id from tournaments where started_at is null)""",
            [heir.name, bot.bot_id],
        )
        db.execute(
            """update or ignore move_notes set owner_id = ? where owner_id = ?
            and exists (select 1 from entrants e where e.match_seq = move_notes.match_seq
                and bot_id = ?)""",
            [heir.id, old.id, bot.bot_id],
        )
    for pool, at in estate.extensions.items():
        db.execute(
            "insert into deadlines values (?, ?, ?)"
            " on conflict do update set at = max(at, excluded.at)",
            [heir.id, pool, at],
        )
