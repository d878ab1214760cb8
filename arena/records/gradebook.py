"""A tournament as CSV."""

from collections.abc import Iterator
from typing import TextIO

from google.protobuf.message import Message

from arena.files.sheets import Cell
from arena.records.match_sheets import write_utf8_sheet
from arena.v1 import tournaments_pb2 as pb

_GRADEBOOK = (
    "place,bot,owner,points,score,score_low,score_high,matches,forfeits,wins,opposition,byes,"
    "walkovers,withdrawn,version,file_hash,name,email,id,login"
)
_FIXTURES = ("fixture", "round", "table", "match", "deals", "bot", "points", "forfeited", "through")


def write_gradebook(file: TextIO, reply: pb.GetTournamentResponse) -> None:
    """A row for each entrant, best first."""
    columns = _GRADEBOOK.split(",")
    rows = ([_cell(row, column) for column in columns] for row in reply.standings)
    write_utf8_sheet(file, columns, rows, for_excel=True)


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
