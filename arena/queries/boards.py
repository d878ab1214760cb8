"""A pool's leaderboard: now, at the end of a season or at a snapshot, whole or by division."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from arena.competition.people import Person, id_key
from arena.protocol.errors import Reason, Refusal
from arena.queries.lookups import find_snapshot, slug
from arena.queries.reader import Reader
from arena.settings.config import Pool
from arena.storage.accounts import divisions, roster
from arena.storage.accounts.owners import Owner
from arena.storage.ratings import rebuilds, seasons, snapshots
from arena.storage.ratings.leaderboard import Row, among, leaderboard
from arena.storage.ratings.seasons import Season
from arena.storage.ratings.snapshots import Snapshot
from engine import InputError
from engine.text import listed, quote

_CHOICES_NAMED = 20


@dataclass(frozen=True)
class Division:
    """One value of a roster's public column. A team is in that of each of its members."""

    column: str
    value: str
    bots: frozenset[str] = field(compare=False)

    @property
    def slug(self) -> str:
        return f"{slug(self.column)}={slug(self.value)}"

    def goes_by(self, text: str) -> bool:
        column, _, value = text.partition("=")
        values = [text, value] if slug(column) == slug(self.column) else [text]
        return text == self.slug or id_key(self.value) in map(id_key, values)

    def __str__(self) -> str:
        return quote(f"{self.column}={self.value}")


@dataclass(frozen=True)
class Author:
    """One member of a bot's owner."""

    bot: str
    owner: str
    name: str
    email: str
    id: str
    login: str


@dataclass(frozen=True)
class PoolBoard:
    """It is the same for every viewer."""

    pool: Pool
    rows: list[Row]
    closed: Sequence[Season]
    season: Season | None
    """None for the one under way."""
    snapshots: Sequence[Snapshot]
    snapshot: Snapshot | None
    rebuilding: bool
    divisions: Sequence[Division]
    division: Division | None = None

    def within(self, division: Division) -> "PoolBoard":
        return replace(self, rows=among(self.rows, division.bots), division=division)

    def narrowed(self, text: str) -> "PoolBoard":
        """To the division `COLUMN=VALUE`, or `VALUE` if only one column has it; or to none."""
        if not text:
            return self
        found = [each for each in self.divisions if each.goes_by(text[:1000])]
        if len(found) == 1:
            return self.within(found[0])
        why = "is in several columns" if found else "is not known"
        choices = f"choose {listed((found or self.divisions)[:_CHOICES_NAMED])}"
        advice = choices if self.divisions else "the organiser has made no roster column public"
        raise Refusal(Reason.NOT_FOUND, f"the division {quote(text)} {why}; {advice}")


def board(reader: Reader, pool: Pool, season: int | None = None, snapshot: str = "") -> PoolBoard:
    db, name, closed = reader.db, pool.name, seasons.closed(reader.db, pool.name)
    if season and snapshot:
        raise InputError("give a season or a snapshot, not both")
    if kept := find_snapshot(reader, name, snapshot) if snapshot else None:
        rows = snapshots.rows_of(db, kept)
    else:
        rows = seasons.final_leaderboard(db, name, season) if season else leaderboard(db, name)
    return PoolBoard(
        pool=pool,
        rows=rows,
        closed=closed,
        season=closed[season - 1] if season else None,
        snapshots=snapshots.of_pool(db, name),
        snapshot=kept,
        rebuilding=not kept and rebuilds.is_pending(db, name),
        divisions=list(_divisions(reader, name)),
    )


def authors(reader: Reader, board: PoolBoard) -> list[Author]:
    """Who was behind each row then. Only the staff are told."""
    db, found = reader.db, list[Author]()
    for row in board.rows if reader.sees_people else ():
        owner = snapshots.owner_of(db, board.pool.name, row.bot, board.snapshot)
        for each in people_in(reader, owner, snapshots.members_of(db, owner, board.snapshot)):
            found.append(Author(row.bot, owner.name, each.name, each.email, each.id, each.login))
    return found


def people_in(reader: Reader, owner: Owner, members: Sequence[Owner]) -> list[Person]:
    """With `owner` as their team, though they may have moved since."""
    return [
        replace(roster.person_of(reader.db, each.id), team="" if each == owner else owner.name)
        for each in members
    ]


def _divisions(reader: Reader, pool: str) -> Iterator[Division]:
    """As the roster has them now, so that a column which is no longer public shows nowhere."""
    for column in divisions.columns(reader.db):
        values = divisions.by_owner(reader.db, column)
        bots: dict[str, set[str]] = {value: set() for own in values.values() for value in own}
        for bot, owner in reader.db.execute(
            "select name, owner_id from bots where pool = ?", [pool]
        ):
            for value in values.get(owner, ()):
                bots[value].add(bot)
        yield from (Division(column, value, frozenset(bots[value])) for value in sorted(bots))
