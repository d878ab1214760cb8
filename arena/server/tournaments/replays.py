"""Which of a tournament's fixtures can be played again, and the write that reopens them."""

from dataclasses import dataclass, field

from sqlite_utils import Database

from arena.competition.formats.progress import check_replay, lost_by_replay, replay, resting_on
from arena.competition.formats.tournament import TournamentState
from arena.protocol.errors import Reason, Refusal
from arena.referee.causes import was_absent
from arena.storage import audit_log, tournaments
from arena.storage.matches import voids
from arena.storage.tournaments import Stored
from engine import InputError
from engine.text import listed


@dataclass
class Replays:
    """A plan. Nothing is changed until it is stored."""

    stored: Stored
    may_discard: bool
    """Whether results may go that no replay of the same table will replace."""
    keys: list[str] = field(default_factory=list)
    discarded: list[str] = field(default_factory=list)
    """The later fixtures that rest on those."""
    left: dict[str, str] = field(default_factory=dict)
    """By key: why a fixture is not played again."""

    def add(self, fixture: str) -> None:
        """By key or match id. Raises `InputError` if it cannot be played again."""
        stored, name = self.stored, fixture.strip().casefold()
        key = next((key for key, match in stored.match_ids.items() if match == name), name)
        check_replay(stored.tournament, key, stored.gone)
        if not self.may_discard and (lost := lost_by_replay(stored.tournament, key, stored.gone)):
            why = f"playing {key} again would discard {listed(lost, 'and')} for good"
            raise Refusal(Reason.NOT_ALLOWED, f"{why}, which only the organiser may do")
        self.keys.append(key)
        later = resting_on(stored.tournament, key)
        self.discarded += [each.key for each in later if each.key not in self.discarded]

    def add_missed(self, bot: str) -> None:
        """Earliest first, since a later fixture may be discarded with an earlier one."""
        event = self.stored.tournament
        for fixture in sorted(event.fixtures, key=lambda fixture: fixture.turn):
            own = (result := event.results.get(key := fixture.key)) and result.outcomes.get(bot)
            if not (own and own.forfeited) or key in self.discarded:
                continue
            if bot in self.stored.gone:
                self.left[key] = "it is withdrawn, retired or banned"
            elif not was_absent(own.cause):
                self.left[key] = "it came to that match, and forfeited it in play"
            else:
                try:
                    self.add(key)
                except InputError as error:
                    self.left[key] = str(error)

    def store(self, db: Database, reason: str) -> None:
        """It reads the tournament afresh, since a discarded fixture may have ended meanwhile."""
        summary = self.stored.summary
        match_ids = tournaments.match_ids_of(db, summary.id, [*self.keys, *self.discarded])
        before = after = tournaments.load(db, summary.id).tournament
        for key in self.keys:
            audit_log.record(db, "replay", f"{key} of {summary.name}", reason)
            after = replay(after, key) if key in after.results else after
        tournaments.apply(db, summary.id, before, after)
        for match_id in match_ids:
            voids.void_match(db, match_id, reason)
        if self.keys and summary.state is TournamentState.FINISHED:
            tournaments.set_state(db, summary.id, TournamentState.RUNNING)
