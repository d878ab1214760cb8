"""What has been set aside in a tournament: void matches, and tables that were played again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena.queries import matches
from arena.queries.paging import Pager
from arena.queries.reader import Reader
from arena.storage import audit_log
from arena.storage.matches.match_lists import MatchOutcome, MatchSummary, Selection
from arena.storage.tournaments import TournamentSummary

VOID_MATCHES_KEPT = 200


@dataclass(frozen=True)
class Corrections:
    void: Sequence[MatchSummary]
    """Newest first."""
    replayed: Mapping[str, str]
    """The organiser's reason, by fixture key."""

    def void_reason(self, match_id: str | None) -> str | None:
        return next((match.void_reason for match in self.void if match.id == match_id), None)


def corrections(reader: Reader, summary: TournamentSummary) -> Corrections:
    """Of a tournament that `newest` or `find_tournament` has given this viewer."""
    void = Selection(reader.sees_private, tournament=summary.name, outcome=MatchOutcome.VOID)
    found, _ = matches.page(reader, Pager(VOID_MATCHES_KEPT), void)
    return Corrections(found, audit_log.replay_reasons(reader.db, summary.name))


def last_act(reader: Reader) -> int:
    """A number that changes whenever an organiser does anything."""
    return max((act.id for act in audit_log.newest_first(reader.db, 1)), default=0)
