"""Head to head. Each pair's record is a running total. Only that by version scans matches."""

from dataclasses import dataclass

from sqlite_utils import Database, Migrations

from arena.storage.accounts.registry import Version, get_version
from arena.storage.ratings import rating_log
from engine import InputError
from engine.text import quote

migrations = Migrations("meetings")

MATCHES_BY_VERSION = 20_000
VERSION_PAIRS = 200


@migrations()
def create_tables(db: Database) -> None:
    db.execute(
        """create table meetings (
            bot_id integer, other_id integer, private integer,
            ahead integer, level integer, behind integer,
            primary key (bot_id, other_id, private)
        ) strict, without rowid"""
    )


@dataclass(frozen=True, slots=True)
class HeadToHead:
    """`HeadToHead` in rankings.proto describes the fields."""

    bot: str
    other: str
    stronger: float
    ahead: int
    level: int
    behind: int

    @property
    def matches(self) -> int:
        return self.ahead + self.level + self.behind


@dataclass(frozen=True, slots=True)
class VersionRecord:
    """`VersionRecord` in rankings.proto describes the fields."""

    version: int
    other_version: int
    ahead: int
    level: int
    behind: int


def count(db: Database, match_seq: int, times: int = 1) -> None:
    """Add a stored match to the record of each pair in it. `times=-1` takes it out again."""
    db.execute(
        """insert into meetings
        select a.bot_id, b.bot_id, m.private, :times * (a.place < b.place),
            :times * (a.place = b.place), :times * (a.place > b.place)
        from matches m
        join entrants a on a.match_seq = m.seq join entrants b on b.match_seq = m.seq
        where m.seq = :seq and m.void_reason is null and a.bot_id != b.bot_id
        on conflict do update set ahead = ahead + excluded.ahead,
            level = level + excluded.level, behind = behind + excluded.behind""",
        {"seq": match_seq, "times": times},
    )


def head_to_head(
    db: Database, bot: Version, other: Version, private_too: bool = False
) -> HeadToHead:
    """The odds between two versions of one pool, and the record of their bots in all versions."""
    if bot.bot_id == other.bot_id:
        raise InputError(f"{quote(bot.bot)} is named twice; name two different bots")
    ahead, level, behind = db.execute(
        """select total(ahead), total(level), total(behind) from meetings
        where bot_id = ? and other_id = ? and private <= ?""",
        [bot.bot_id, other.bot_id, private_too],
    ).fetchone()
    rated = rating_log.current(db, [bot.id, other.id])
    stronger = rated[bot.id].stronger_than(rated[other.id])
    return HeadToHead(bot.bot, other.bot, stronger, int(ahead), int(level), int(behind))


def by_version(
    db: Database, bot: Version, other: Version, private_too: bool = False
) -> list[VersionRecord]:
    """A record for each two versions that met in the bot's recent matches, newest first."""
    rows = db.execute(
        """select a.version, b.version,
            sum(a.place < b.place), sum(a.place = b.place), sum(a.place > b.place)
        from (
            select match_seq, version, place from entrants
            where bot_id = ? order by match_seq desc limit ?
        ) a cross join entrants b on b.match_seq = a.match_seq
        cross join matches m on m.seq = a.match_seq
        where b.bot_id = ? and m.void_reason is null and m.private <= ?
        group by 1, 2 order by 1 desc, 2 desc limit ?""",
        [bot.bot_id, MATCHES_BY_VERSION, other.bot_id, private_too, VERSION_PAIRS],
    )
    return [VersionRecord(*row) for row in rows]


def rivals(db: Database, bot: Version, most: int, private_too: bool = False) -> list[HeadToHead]:
    """Its records against the bots that it has met most often."""
    met = db.execute(
        """select b.version_id, sum(ahead + level + behind) as matches
        from meetings cross join bots b on b.id = other_id
        where bot_id = ? and private <= ?
        group by other_id having matches > 0 order by matches desc, other_id limit ?""",
        [bot.bot_id, private_too, most],
    ).fetchall()
    return [head_to_head(db, bot, get_version(db, other), private_too) for other, _ in met]
