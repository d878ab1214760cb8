"""Tournaments as the messages of tournaments.proto."""

from dataclasses import asdict

from arena.competition.formats import (
    BracketRound,
    Crosstable,
    RaceState,
    StageView,
    Standing,
    chance_of_best,
)
from arena.protocol.wire import terms_to_proto
from arena.queries.copying import copied
from arena.queries.reader import Reader
from arena.queries.tournaments import FixtureRow, TournamentDetail
from arena.settings.drafts import Draft
from arena.storage.accounts import roster
from arena.storage.tournaments import Stored, TournamentSummary
from arena.v1 import tournaments_pb2 as pb


def whole(reader: Reader, found: TournamentDetail, with_fixtures: bool) -> pb.GetTournamentResponse:
    return pb.GetTournamentResponse(
        tournament=brief(found.stored.summary),
        standings=[_standing(reader, found.stored, row) for row in found.standings],
        fixtures=map(_fixture, found.fixtures() if with_fixtures else ()),
        bracket=map(_bracket_round, found.bracket),
        crosstable=_crosstable(found.crosstable),
        race=_race(found.race),
        sure=found.sure,
        stages=[_stage(reader, found.stored, stage) for stage in found.stages],
    )


def brief(summary: TournamentSummary) -> pb.Tournament:
    return copied(
        pb.Tournament,
        summary,
        format=summary.settings.format.value,
        terms=terms_to_proto(summary.terms),
        state=pb.TournamentState.Value(f"TOURNAMENT_STATE_{summary.state.name}"),
        rated=summary.settings.rated,
        private=summary.settings.private,
    )


def previewed(draft: Draft, field: int) -> pb.PreviewTournamentResponse:
    (entrants, preview), starts_at = draft.preview(field), draft.settings.starts_at
    plan, (fewest, most) = draft.plan, preview.meetings or (None, None)
    return copied(
        pb.PreviewTournamentResponse,
        preview,
        terms=terms_to_proto(draft.terms),
        starts_at=starts_at.timestamp() if starts_at else None,
        entrants=entrants,
        fewest_meetings=fewest,
        most_meetings=most,
        rounds=[pb.RoundPreview(**asdict(round)) for round in preview.rounds],
        fixtures=[_fixture(FixtureRow.of(plan, f, due=not f.is_bye)) for f in preview.fixtures],
        stages=[pb.StagePreview(**asdict(stage)) for stage in preview.stages],
        chance_of_best=chance_of_best(plan, entrants),
    )


def _standing(reader: Reader, stored: Stored, row: Standing) -> pb.Standing:
    member = stored.members[row.bot]
    version = member.version.number if stored.summary.started_at else None
    standing = pb.Standing(**asdict(row), version=version, file_hash=member.file_hash)
    if row.owner and (person := roster.person_behind(reader.db, row.owner)):
        standing.name, standing.email = person.name, person.email
        standing.id, standing.login = person.id, person.login
    return standing


def _fixture(row: FixtureRow) -> pb.Fixture:
    return copied(pb.Fixture, row, seats=[copied(pb.FixtureSeat, s) for s in row.seats])


def _bracket_round(round: BracketRound) -> pb.BracketRound:
    tables = [
        copied(
            pb.BracketTable,
            table,
            bots=[seat.bot for seat in table.seats],
            through=[seat.bot for seat in table.seats if seat.through],
            fixtures=[fixture.key for fixture in table.fixtures],
            feeds=[pb.TableAddress(round=at[0], table=at[1]) for at in table.feeds],
            drops=[pb.TableAddress(round=at[0], table=at[1]) for at in table.drops],
        )
        for table in round.tables
    ]
    return copied(pb.BracketRound, round, tables=tables, side=round.side.value)


def _stage(reader: Reader, stored: Stored, stage: StageView) -> pb.Stage:
    groups = [
        copied(
            pb.Group,
            group,
            standings=[_standing(reader, stored, row) for row in group.standings],
            bracket=map(_bracket_round, group.bracket),
            crosstable=_crosstable(group.crosstable),
            race=_race(group.race),
        )
        for group in stage.groups
    ]
    return copied(
        pb.Stage,
        stage,
        format=stage.format.value,
        terms=terms_to_proto(stored.summary.terms_of(stage.number)),
        state=pb.TournamentState.Value(f"TOURNAMENT_STATE_{stage.state.name}"),
        groups=groups,
    )


def _crosstable(table: Crosstable | None) -> list[pb.CrossRow]:
    return [
        pb.CrossRow(bot=bot, cells=[pb.CrossCell(**asdict(c) if c else {}) for c in cells])
        for bot, cells in (zip(table.bots, table.cells, strict=True) if table else ())
    ]


def _race(race: RaceState | None) -> pb.Race | None:
    if race is None:
        return None
    return copied(pb.Race, race, runners=[copied(pb.RaceRunner, r) for r in race.runners])
