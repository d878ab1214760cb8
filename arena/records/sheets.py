"""Matches and tournaments as CSV."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from google.protobuf.message import Message

from arena.competition.people import DETAILS
from arena.files.sheets import Cell, write_sheet
from arena.referee.results import MatchRecord
from arena.v1 import tournaments_pb2 as pb
from arena.v1.admin_pb2 import Person
from arena.v1.rankings_pb2 import Author, GetLeaderboardResponse
from engine.text import iso_time

_MATCHES = "match,bot,place,points,forfeits,version,game,pool,tournament,status,rated,finished_at"
_GRADEBOOK = (
    "place,bot,owner,points,score,score_low,score_high,matches,forfeits,wins,opposition,byes,"
    "walkovers,withdrawn,version,file_hash"
)
_LEADERBOARD = "rank,bot,version,rating,mu,sigma,matches,rank_low,rank_high,provisional,away"
_AUTHOR = "owner,name,email,id,login"
_FIXTURES = ("fixture", "round", "table", "match", "deals", "bot", "points", "forfeited", "through")


def write_utf8_sheet(
    file: TextIO,
    headings: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    for_excel: bool = False,
) -> None:
    """CSV in UTF-8, in which text stays text: a cell that could be a formula starts with `'`."""
    if isinstance(file, io.TextIOWrapper):
        file.reconfigure(encoding="utf-8")
    if for_excel:
        # The mark would spoil the first heading for a script, so it is there only if it is needed.
        rows = list(rows)
        if not all(str(cell).isascii() for row in rows for cell in row):
            file.write("\ufeff")
    write_sheet(file, headings, rows)


def write_matches(file: TextIO, matches: Iterable[MatchRecord]) -> None:
    """A row for each entrant of each match. In a void match the place is empty."""
    rows = (
        (
            match.id,
            entrant.bot,
            entrant.place,
            entrant.points,
            entrant.forfeits,
            entrant.version,
            match.terms.setup.game.name,
            match.pool,
            match.tournament,
            "void" if match.void_reason else "finished",
            _word(match.rated),
            match.finished_at and iso_time(match.finished_at),
        )
        for match in matches
        for entrant in match.entrants
    )
    write_utf8_sheet(file, _MATCHES.split(","), rows)


def write_gradebook(file: TextIO, reply: pb.GetTournamentResponse) -> None:
    """A row for each entrant, best first, or for each member if it is a team's."""
    columns = _GRADEBOOK.split(",")
    rows = (
        [
            *(_cell(row, column) for column in columns),
            who.name or (who.team and who.owner),
            who.email,
            who.id,
            who.login,
        ]
        for row in reply.standings
        for who in row.people or [Person()]
    )
    write_utf8_sheet(file, [*columns, *DETAILS], rows, for_excel=True)


def write_leaderboard(file: TextIO, reply: GetLeaderboardResponse) -> None:
    """A row for each bot or, if the reply has authors, for each of those."""
    columns, details = _LEADERBOARD.split(","), _AUTHOR.split(",") if reply.authors else []
    behind = defaultdict(list)
    for author in reply.authors:
        behind[author.bot].append(author)
    rows = (
        [*(_cell(row, column) for column in columns), *(getattr(author, key) for key in details)]
        for row in reply.rows
        for author in behind[row.bot] or [Author()]
    )
    write_utf8_sheet(file, columns + details, rows, for_excel=True)


def write_fixtures(file: TextIO, reply: pb.GetTournamentResponse) -> None:
    """A row for each seat. Only a bracket fills `through`."""
    rounds = [*reply.bracket, *(r for s in reply.stages for g in s.groups for r in g.bracket)]
    tables = [table for round in rounds for table in round.tables]
    through = {key: table.through for table in tables for key in table.fixtures if table.through}

    def rows() -> Iterator[tuple[Cell, ...]]:
        for f in reply.fixtures:
            for seat in f.seats:
                went_on = _word(seat.bot in through[f.key]) if f.key in through else None
                own = (_cell(seat, column) for column in ("bot", "points", "forfeited"))
                yield f.key, f.round, f.table, f.match_id, f.deals, *own, went_on

    write_utf8_sheet(file, _FIXTURES, rows(), for_excel=True)


def _cell(message: Message, field: str) -> Cell:
    if message.DESCRIPTOR.fields_by_name[field].has_presence and not message.HasField(field):
        return None
    value: Cell = getattr(message, field)
    if isinstance(value, bool):
        return _word(value)
    return round(value, 4) if isinstance(value, float) else value


def _word(value: bool) -> str:
    return "true" if value else "false"
