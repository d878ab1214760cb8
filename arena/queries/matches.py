"""Matches that are over: one whole, a page in brief, or all of them in turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.rate_limits import DAY
from arena.queries.lookups import find_bots, find_pool, find_tournament, version_number
from arena.queries.paging import Pager
from arena.queries.reader import Reader
from arena.referee.results import MatchRecord
from arena.storage.accounts.registry import Version
from arena.storage.matches import match_lists, match_log, move_notes
from arena.storage.matches.match_lists import MatchOutcome, MatchSummary, Selection
from arena.storage.rows import LAST_SEQ
from engine import InputError
from engine.text import listed, quote


@dataclass(frozen=True)
class MatchFilter:
    """What a visitor may narrow a list by, as it was typed. What is empty narrows nothing."""

    pool: str = ""
    bot: str = ""
    tournament: str = ""
    opponent: str = ""
    version: str = ""
    result: str = ""
    since: str = ""
    until: str = ""
    """These two are days in UTC, and both count."""

    def select(self, reader: Reader) -> Selection:
        """The matches that it means, of those that the viewer may see."""
        outcome = _outcome(self.result) if self.result else None
        of_a_bot = {
            "an opponent": self.opponent,
            "a version": self.version,
            "that result": outcome not in (None, MatchOutcome.VOID),
        }
        for what, given in of_a_bot.items():
            if given and not self.bot:
                raise InputError(f"name a bot to filter by {what}")
        bots, opponents = (
            [bot.bot_id for bot in find_bots(reader, self.pool, name)] if name else []
            for name in (self.bot, self.opponent)
        )
        if opponents and opponents == bots:
            raise InputError("the opponent is the bot itself; name another")
        return Selection(
            private_too=reader.sees_private,
            pool=find_pool(reader, self.pool).name if self.pool else None,
            bot_ids=bots,
            tournament=find_tournament(reader, self.tournament).name if self.tournament else None,
            opponent_ids=opponents,
            version=version_number(self.version) if self.version else None,
            outcome=outcome,
            since=_midnight(self.since) if self.since else None,
            until=_midnight(self.until) + DAY if self.until else None,
        )


def find_match(reader: Reader, match_id: str) -> MatchRecord:
    """With the viewer's own notes."""
    match = match_log.load(reader.db, seq := find_seq(reader, match_id))
    if owner := reader.notes_of:
        return replace(match, notes=move_notes.load(reader.db, seq, owner.id))
    return match


def of_bot(reader: Reader, bot: Version) -> Selection:
    return Selection(private_too=reader.sees_private, pool=bot.pool, bot_ids=[bot.bot_id])


def page(
    reader: Reader, pager: Pager, selection: Selection | None = None, newest_first: bool = True
) -> tuple[list[MatchSummary], str]:
    """Some matches in brief, and the next page's token."""
    start = pager.key if pager.key is not None else LAST_SEQ if newest_first else 0
    selection = selection or MatchFilter().select(reader)
    seqs, more = pager.cut(selection.seqs(reader.db, start, pager.to_read, newest_first), key=int)
    return [match_lists.summary_of(reader.db, seq) for seq in seqs], more


def oldest_first(
    reader: Reader, selection: Selection | None = None, after: int = 0
) -> Iterator[MatchRecord]:
    """In constant memory. `after` is a number from `find_seq`."""
    seqs = match_lists.oldest_first(reader.db, selection or MatchFilter().select(reader), after)
    return (match_log.load(reader.db, seq) for seq in seqs)


def find_seq(reader: Reader, match_id: str) -> int:
    """A match's number in the order of storing."""
    seq = match_log.find_seq(reader.db, match_id)
    if seq is None or (match_log.is_private(reader.db, seq) and not reader.sees_private):
        why = f"there is no match {quote(match_id)}, or it is private or not over"
        raise Refusal(Reason.NOT_FOUND, why)
    return seq


def _outcome(typed: str) -> MatchOutcome:
    try:
        return MatchOutcome(typed.lower())
    except ValueError:
        known = listed(MatchOutcome)
        raise InputError(f"the result {quote(typed)} is not known; choose {known}") from None


def _midnight(typed: str) -> float:
    try:
        return datetime.combine(date.fromisoformat(typed), time(), UTC).timestamp()
    except ValueError:
        raise InputError(f"{quote(typed)} is not a day, such as 2030-05-17") from None
