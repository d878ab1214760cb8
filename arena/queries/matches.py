"""Matches that are over: one whole, a page in brief, or all of them in turn."""

from collections.abc import Iterator

from arena.protocol.errors import Reason, Refusal
from arena.queries.lookups import find_bot, find_pool, find_tournament
from arena.queries.reader import Reader
from arena.referee.results import MatchRecord
from arena.storage.matches import match_lists, match_log
from arena.storage.matches.match_lists import MatchSummary, Selection
from engine import InputError
from engine.text import quote


def find_match(reader: Reader, match_id: str) -> MatchRecord:
    return match_log.load(reader.db, _seq(reader, match_id))


def select(
    reader: Reader, pool: str | None = None, bot: str | None = None, tournament: str | None = None
) -> Selection:
    """The matches that these names mean, of those that the viewer may see."""
    if bot and not pool:
        raise InputError("a bot belongs to a pool; give pool as well as bot")
    return Selection(
        private_too=reader.sees_private,
        pool=find_pool(reader, pool).name if pool else None,
        bot_id=find_bot(reader, pool, bot).bot_id if pool and bot else None,
        tournament=find_tournament(reader, tournament).name if tournament else None,
    )


def newest(
    reader: Reader, count: int, selection: Selection | None = None, before: int | None = None
) -> tuple[list[MatchSummary], int | None]:
    """A page, and the `before` of the next if there is one."""
    return match_lists.newest(reader.db, selection or select(reader), count, before)


def oldest_first(
    reader: Reader, selection: Selection | None = None, after: str | None = None
) -> Iterator[MatchRecord]:
    """In constant memory. `after` is a match's id, and is refused at once if it is unknown."""
    start = _seq(reader, after) if after else 0
    seqs = match_lists.oldest_first(reader.db, selection or select(reader), start)
    return (match_log.load(reader.db, seq) for seq in seqs)


def _seq(reader: Reader, match_id: str) -> int:
    seq = match_log.find_seq(reader.db, match_id)
    if seq is None or (match_log.is_private(reader.db, seq) and not reader.sees_private):
        why = f"there is no match {quote(match_id)}, or it is private or not over"
        raise Refusal(Reason.NOT_FOUND, why)
    return seq
