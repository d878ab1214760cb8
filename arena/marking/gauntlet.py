"""A marking as a stored gauntlet, so that it resumes, exports and verifies like any tournament."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import gcd

from sqlite_utils import Database

from arena.competition.formats.plan import Format
from arena.competition.formats.progress import is_over, next_fixtures, replay
from arena.competition.formats.tournament import Fixture, Result, Tournament, TournamentState
from arena.competition.ratings.rater import Rater
from arena.files.toml import check_settings
from arena.marking.matches import MarkedMatch
from arena.referee.terms import Terms
from arena.settings.config import Config
from arena.settings.drafts import Draft
from arena.settings.tournament_file import TournamentSettings
from arena.storage import audit_log, tournaments
from arena.storage.accounts import registry
from arena.storage.accounts.registry import BotKind, Version
from arena.storage.matches import match_log, voids
from arena.storage.matches.match_log import FinishedMatch, Purpose
from arena.storage.tournaments import Stored, match_ids_of
from engine import InputError
from engine.text import quote

TRIAL_ROUNDS = 2
"""A hand-in that finishes no deal in so many matches forfeits the rest unplayed."""
_MOST_ROUNDS = 100


@dataclass(frozen=True)
class GauntletPlan:
    settings: TournamentSettings
    terms: Terms
    deals: int
    """That each hand-in plays."""

    @classmethod
    def of(cls, name: str, terms: Terms, opponents: Sequence[str], deals: int) -> "GauntletPlan":
        """`deals` is rounded up, so that every seat and every opponent comes round evenly."""
        line_ups = len(opponents) // gcd(len(opponents), terms.setup.players - 1)
        cycles = -(-deals // (line_ups * terms.deals))
        longer = -(-cycles // _MOST_ROUNDS)
        rounds, terms = -(-cycles // longer), replace(terms, deals=terms.deals * longer)
        table = {
            "name": name,
            "game": terms.setup.game.id,
            "format": Format.GAUNTLET,
            "seats": terms.setup.players,
            "options": dict(terms.setup.options),
            "rounds": rounds,
            "deals": terms.deals,
            "move_time": terms.move_time,
            "bank": terms.bank,
            "opponents": list(opponents),
        }
        settings = check_settings(table, "the marking", TournamentSettings)
        return cls(settings, terms, rounds * line_ups * terms.deals)


def enter(
    db: Database, plan: GauntletPlan, opponents: Mapping[str, str], entrants: Mapping[str, str]
) -> Stored:
    """Bring the gauntlet into line with these bots, each given with the text of its origin.

    An entrant whose origin has changed has its matches voided, to be played again.
    """
    draft = Draft.of(plan.settings, Config().with_opened_games())
    pool, name = draft.pool, plan.settings.name
    if found := tournaments.find(db, name, as_organiser=True):
        id = found.id
    else:
        id = tournaments.create(db, draft)
        for bot, origin in opponents.items():
            tournaments.add_member(db, id, _version(db, pool, bot, origin), None, opponent=True)
        audit_log.record(db, "create tournament", name)
    before = tournaments.load(db, id)
    if before.summary.state is TournamentState.CANCELLED:
        raise InputError(f"{quote(name)} was cancelled; give --fresh-cards to start again")
    for bot, origin in {**opponents, **entrants}.items():
        version = _version(db, pool, bot, origin)
        if old := before.members.get(bot):
            if old.version.source != origin:
                if old.opponent:
                    raise InputError(
                        f"the opponent {quote(bot)} has changed since this marking began; put it"
                        " back, or give --fresh-cards to mark everyone again"
                    )
                _forget(db, before, [f.key for f in before.tournament.fixtures if f.bots[0] == bot])
            tournaments.remove_member(db, id, old.version)
        tournaments.add_member(db, id, version, None, opponent=bot in opponents)
    for bot in before.members.keys() - opponents.keys() - entrants.keys():
        tournaments.withdraw_member(db, id, before.members[bot].version)
    fixtures = next_fixtures(tournaments.load(db, id).tournament)
    if before.summary.started_at is None:
        tournaments.start(db, id, fixtures, len(fixtures), "")
    else:
        tournaments.add_fixtures(db, id, fixtures)
    return settle(db, id)


def settle(db: Database, id: int) -> Stored:
    """Give up on the hopeless, and mark the gauntlet as finished if it is."""
    stored = tournaments.load(db, id)
    for bot, own in fixtures_by_entrant(stored.tournament).items():
        trials = [stored.tournament.results.get(fixture.key) for fixture in own[:TRIAL_ROUNDS]]
        outcomes = [result.outcomes[bot] if result else None for result in trials]
        if own[TRIAL_ROUNDS:] and all(o and o.forfeited and not o.still_a_rival for o in outcomes):
            tournaments.withdraw_member(db, id, stored.members[bot].version)
    is_done = is_over(tournaments.load(db, id).tournament)
    state = TournamentState.FINISHED if is_done else TournamentState.RUNNING
    if state is not stored.summary.state:
        tournaments.set_state(db, id, state)
    return tournaments.load(db, id)


def save(db: Database, stored: Stored, fixture: Fixture, played: MarkedMatch, id: str) -> None:
    """Store a match under a new id and its bots' own names, with its fixture's result."""
    versions = [stored.members[bot].version for bot in fixture.bots]
    pairs = zip(played.record.entrants, versions, strict=True)
    record = replace(
        played.record,
        id=id,
        entrants=tuple(replace(entrant, bot=v.bot, version=v.number) for entrant, v in pairs),
        pool=stored.summary.pool,
        tournament=stored.summary.name,
        finished_at=time.time(),
    )
    finished = FinishedMatch(
        record, Purpose.TOURNAMENT, versions, played.time_use, notes=record.notes
    )
    seq, _ = match_log.save(db, Rater(), finished)
    tournaments.count_result(db, stored.summary.id, fixture, Result.of(fixture, record), seq)


def fixtures_by_entrant(tournament: Tournament) -> dict[str, list[Fixture]]:
    """In the order of the rounds."""
    found: dict[str, list[Fixture]] = {}
    for fixture in sorted(tournament.fixtures, key=lambda fixture: fixture.round):
        found.setdefault(fixture.bots[0], []).append(fixture)
    return found


def forget_forfeits(db: Database, stored: Stored) -> None:
    """Have every forfeited match played again, since the fault was the machine's."""
    results = stored.tournament.results
    _forget(db, stored, [key for key, r in results.items() if len(r.finishers) < len(r.outcomes)])
    tournaments.set_state(db, stored.summary.id, TournamentState.RUNNING)


def _version(db: Database, pool: str, bot: str, origin: str) -> Version:
    return registry.enter_own(db, Rater(), pool, bot, BotKind.LOCAL, origin)[0]


def _forget(db: Database, stored: Stored, keys: Sequence[str]) -> None:
    id, after = stored.summary.id, stored.tournament
    keys = [key for key in keys if key in after.results]
    for match_id in match_ids_of(db, id, keys):
        voids.void_match(db, match_id, "the hand-in changed, or its sandbox changed or failed")
    for key in keys:
        after = replay(after, key)
    tournaments.apply(db, id, stored.tournament, after)
