"""What there is to announce, in words that anyone may read."""

import re
from collections.abc import Iterable, Iterator

from arena.competition.formats.tournament import TournamentState
from arena.queries import tournaments
from arena.queries.lookups import slug
from arena.queries.paging import LARGEST_PAGE, Pager
from arena.queries.reader import Reader
from arena.storage.accounts.deadlines import in_force, in_words
from arena.storage.ratings import snapshots
from arena.storage.schedule import is_told

FRESH_FOR = 24 * 3600
LEADERS = 3
_MARKUP = re.compile(r"[!\"#$%&*+./:;<=>?\[\\\]^`{|}~]|(?<![^\W_])_|_(?![^\W_])")
_TO_FULL_WIDTH = 0xFEE0


def untold(reader: Reader, now: float) -> Iterator[tuple[str, str]]:
    """Each item with its key. The reader must be the public's."""
    db, config, since = reader.db, reader.config, now - FRESH_FOR
    for event in tournaments.newest(reader, Pager(LARGEST_PAGE))[0]:
        key = f"tournament {event.id} {event.ended_at}"
        is_fresh = event.state is TournamentState.FINISHED and (event.ended_at or 0) > since
        if is_fresh and not is_told(db, key):
            places = ((row.place, row.bot) for row in tournaments.detail(reader, event).standings)
            said = f"{as_text(event.name)} has finished."
            yield key, _with_leaders(reader, said, places, f"tournaments/{slug(event.name)}")
    for pool in config.all_pools:
        for kept in snapshots.of_pool(db, pool):
            if kept.taken_at > since and not is_told(db, key := f"snapshot {kept.id}"):
                late = f" It is late: it was due at {in_words(kept.due_at)}." if kept.due_at else ""
                said = f"The snapshot {as_text(kept.name)} of {pool} has been taken.{late}"
                ranks = ((row.rank, row.bot) for row in snapshots.rows_of(db, kept) if not row.away)
                path = f"leaderboard/{pool}/snapshots/{slug(kept.name)}"
                yield key, _with_leaders(reader, said, ranks, path)
    for pool, at in in_force(db, None).items():
        is_near = 0 < at - now <= config.news.deadline_hours * 3600
        if is_near and pool in config.all_pools and not is_told(db, key := f"deadline {pool} {at}"):
            yield key, f"The deadline of {pool} is at {in_words(at)}."


def as_text(name: str) -> str:
    """With look-alikes for all that a chat could read as a mention, a link or markup."""
    plain = re.sub("[@＠﹫]", "(at)", name)
    return _MARKUP.sub(lambda sign: chr(ord(sign[0]) + _TO_FULL_WIDTH), plain)


def _with_leaders(reader: Reader, said: str, places: Iterable[tuple[int, str]], path: str) -> str:
    """Where it takes a token to see the rankings, they are not sent."""
    lines, site = [said], reader.config.server.site_url
    if not reader.config.access.sign_in_required:
        leaders = [(place, bot) for place, bot in places if place <= LEADERS]
        lines += [f"Place {place}: {as_text(bot)}" for place, bot in leaders[: 2 * LEADERS]]
        if more := len(leaders[2 * LEADERS :]):
            lines.append(f"{more:,} more are level with the last.")
    return "\n".join([*lines, f"{site.rstrip('/')}/{path}"] if site else lines)
