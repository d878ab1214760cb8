"""Stored tournaments as the messages of tournaments.proto."""

from collections.abc import Iterable
from dataclasses import asdict

from sqlite_utils import Database

from arena.competition.formats import BracketRound, Fixture, Result, bracket, standings
from arena.protocol.errors import Reason, Refusal
from arena.protocol.wire import terms_to_proto
from arena.settings.drafts import Draft
from arena.storage import tournaments
from arena.storage.accounts import roster
from arena.storage.tournaments import Stored, TournamentSummary
from arena.v1 import tournaments_pb2 as pb
from engine import InputError
from engine.text import quote

PAGE = 50
PAGE_LIMIT = 200


def named(db: Database, name: str, as_organiser: bool) -> TournamentSummary:
    """Refuses a private tournament in the same words as one that does not exist."""
    if summary := tournaments.find(db, name[:1000], as_organiser):
        return summary
    why = f"there is no tournament named {quote(name)}; see `arena tournament list`"
    raise Refusal(Reason.NOT_FOUND, why)


def page(
    db: Database, request: pb.ListTournamentsRequest, as_organiser: bool
) -> pb.ListTournamentsResponse:
    size, token = min(request.page_size or PAGE, PAGE_LIMIT), request.page_token
    if token and not (token.isdecimal() and len(token) < 19):
        raise InputError("that page_token is not one that this arena gave")
    found = tournaments.newest_first(db, size + 1, int(token or 0), as_organiser)
    return pb.ListTournamentsResponse(
        tournaments=map(brief, found[:size]),
        next_page_token=str(found[size - 1].id) if len(found) > size else "",
    )


def whole(
    db: Database, request: pb.GetTournamentRequest, as_organiser: bool
) -> pb.GetTournamentResponse:
    stored = tournaments.load(db, named(db, request.tournament, as_organiser).id)
    return pb.GetTournamentResponse(
        tournament=brief(stored.summary),
        standings=_standings(db, stored, as_organiser),
        fixtures=_fixtures(stored) if request.with_fixtures else (),
        bracket=map(_bracket_round, bracket(stored.tournament)),
    )


def brief(summary: TournamentSummary) -> pb.Tournament:
    return pb.Tournament(
        id=summary.id,
        name=summary.name,
        pool=summary.pool,
        format=summary.settings.format.value,
        terms=terms_to_proto(summary.terms),
        state=pb.TournamentState.Value(f"TOURNAMENT_STATE_{summary.state.name}"),
        rated=summary.settings.rated,
        private=summary.settings.private,
        sign_up_open=summary.sign_up_open,
        starts_at=summary.starts_at,
        started_at=summary.started_at,
        ended_at=summary.ended_at,
        entrants=summary.entrants,
        matches_played=summary.matches_played,
        matches_planned=summary.matches_planned,
        note=summary.note,
    )


def previewed(draft: Draft, field: int) -> pb.PreviewTournamentResponse:
    (entrants, preview), starts_at = draft.preview(field), draft.settings.starts_at
    fewest, most = preview.meetings or (None, None)
    return pb.PreviewTournamentResponse(
        terms=terms_to_proto(draft.terms),
        starts_at=starts_at.timestamp() if starts_at else None,
        entrants=entrants,
        matches=preview.matches,
        deals=preview.deals,
        deals_each=preview.deals_each,
        margin=preview.margin,
        fewest_meetings=fewest,
        most_meetings=most,
        rounds=[pb.RoundPreview(**asdict(round)) for round in preview.rounds],
        fixtures=[_fixture(fixture, due=not fixture.is_bye) for fixture in preview.fixtures],
    )


def _standings(db: Database, stored: Stored, as_organiser: bool) -> Iterable[pb.Standing]:
    for row in standings(stored.tournament):
        member = stored.members[row.bot]
        version = member.version.number if stored.summary.started_at else None
        standing = pb.Standing(**asdict(row), version=version, file_hash=member.file_hash)
        if not as_organiser:
            standing.ClearField("owner")
        elif row.owner and (person := roster.person_behind(db, row.owner)):
            standing.name, standing.email = person.name, person.email
        yield standing


def _fixtures(stored: Stored) -> Iterable[pb.Fixture]:
    tournament = stored.tournament
    for fixture in tournament.fixtures:
        due = tournament.is_due(fixture) and not stored.summary.state.ended
        key = fixture.key
        yield _fixture(fixture, due, tournament.results.get(key), stored.match_ids.get(key))


def _fixture(
    fixture: Fixture, due: bool, result: Result | None = None, match_id: str | None = None
) -> pb.Fixture:
    seats = [pb.FixtureSeat(bot=bot) for bot in fixture.bots]
    if result:
        seats = [
            pb.FixtureSeat(
                bot=bot,
                points=sum(outcome.points) if outcome.points and not outcome.forfeited else None,
                forfeited=outcome.forfeited,
                cause=outcome.cause,
            )
            for bot, outcome in sorted(result.outcomes.items(), key=lambda pair: pair[1].place)
        ]
    return pb.Fixture(
        key=fixture.key,
        round=fixture.round,
        table=fixture.table,
        deals=fixture.deals,
        due=due,
        match_id=match_id,
        seats=seats,
    )


def _bracket_round(round: BracketRound) -> pb.BracketRound:
    tables = [
        pb.BracketTable(
            number=table.number,
            onward=table.onward,
            bots=[seat.bot for seat in table.seats],
            through=[seat.bot for seat in table.seats if seat.through],
            fixtures=[fixture.key for fixture in table.fixtures],
            by_lot=table.by_lot,
        )
        for table in round.tables
    ]
    return pb.BracketRound(title=round.title, tables=tables)
