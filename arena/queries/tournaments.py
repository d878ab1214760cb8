"""A stored tournament as one viewer sees it: its view, its fixtures, and what was set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from arena.competition.formats.tournament import Fixture, Outcome, Tournament
from arena.competition.formats.views import TournamentView, group_name, view_of
from arena.queries import matches
from arena.queries.paging import Pager
from arena.queries.reader import Reader
from arena.storage import audit_log, tournaments
from arena.storage.matches.match_lists import MatchOutcome, MatchSummary, Selection
from arena.storage.tournaments import Stored, TournamentSummary

VOID_MATCHES_KEPT = 200


@dataclass(frozen=True)
class FixtureSeat:
    """`FixtureSeat` in tournaments.proto describes the fields."""

    bot: str
    place: int | None = None
    points: float | None = None
    forfeited: bool = False
    cause: str = ""

    @classmethod
    def of(cls, bot: str, own: Outcome) -> "FixtureSeat":
        points = sum(own.points) if own.points and not own.forfeited else None
        return cls(bot, own.place, points, own.forfeited, own.cause)


@dataclass(frozen=True)
class FixtureRow:
    """A fixture and what came of it. `Fixture` in tournaments.proto describes the fields."""

    key: str
    round: int
    table: int
    play_off: int
    deals: int
    due: bool
    match_id: str | None
    seats: Sequence[FixtureSeat]
    stage: int
    group: int
    decider: int
    part: str
    """Those three in words, such as "Groups, Group B, play-off 1". Empty without stages."""

    @classmethod
    def of(
        cls, event: Tournament, f: Fixture, match_id: str | None = None, ended: bool = False
    ) -> "FixtureRow":
        seats = [FixtureSeat(bot) for bot in f.bots]
        if result := event.results.get(f.key):
            by_place = sorted(result.outcomes.items(), key=lambda pair: pair[1].place)
            seats = [FixtureSeat.of(*pair) for pair in by_place]
        stage = event.plan.stages[f.stage - 1].name if f.stage else ""
        words = stage, group_name(f.group), f"play-off {f.decider}" if f.decider else ""
        own = f.key, f.round, f.table, f.play_off, f.deals, event.is_due(f) and not ended
        part = ", ".join(filter(None, words))
        return cls(*own, match_id, seats, f.stage, f.group, f.decider, part)


@dataclass(frozen=True)
class TournamentDetail(TournamentView):
    stored: Stored

    @property
    def summary(self) -> TournamentSummary:
        return self.stored.summary

    def fixtures(self) -> list[FixtureRow]:
        """By stage, group and round."""
        event, ids, ended = self.stored.tournament, self.stored.match_ids, self.summary.state.ended
        return [FixtureRow.of(event, f, ids.get(f.key), ended) for f in event.fixtures]


@dataclass(frozen=True)
class Corrections:
    void: Mapping[str, MatchSummary]
    """By id, newest first."""
    replayed: Mapping[str, str]
    """The organiser's reason, by fixture key."""


def detail(reader: Reader, summary: TournamentSummary) -> TournamentDetail:
    """Of a tournament that `newest` or `find_tournament` has given this viewer."""
    stored = tournaments.load(reader.db, summary.id)
    shown = stored.tournament
    if not reader.sees_people:
        shown = replace(shown, entrants=tuple(replace(e, owner=None) for e in shown.entrants))
    return TournamentDetail(**vars(view_of(shown)), stored=stored)


def corrections(reader: Reader, summary: TournamentSummary) -> Corrections:
    void = Selection(reader.sees_private, tournament=summary.name, outcome=MatchOutcome.VOID)
    found, _ = matches.page(reader, Pager(VOID_MATCHES_KEPT), void)
    return Corrections({m.id: m for m in found}, audit_log.replay_reasons(reader.db, summary.name))


def newest(reader: Reader, pager: Pager) -> tuple[Sequence[TournamentSummary], str]:
    """A page, and the token of the next."""
    found = tournaments.newest_first(reader.db, pager.to_read, pager.key, reader.sees_private)
    return pager.cut(found)


def last_act(reader: Reader) -> int:
    """A number that changes whenever an organiser does anything."""
    return max((act.id for act in audit_log.newest_first(reader.db, 1)), default=0)
