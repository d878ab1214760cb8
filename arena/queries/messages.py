"""The one converter from what is read to what an RPC sends. Fields are matched by name.

Only the message decides which fields there are, so one that a value gains is never sent unasked.
"""

from collections.abc import Callable, Mapping
from operator import attrgetter, itemgetter
from types import SimpleNamespace
from typing import Any, TypeVar

from google.protobuf.message import Message

from arena.competition.formats.views import Placings
from arena.protocol.plain_values import is_repeated
from arena.protocol.wire import terms_to_proto

M = TypeVar("M", bound=Message)
Readers = Mapping[str, Callable[[Any], Any]]
"""By `Message.field`: how to read it from a value that has nothing of that name and shape."""

_NOT_MET = SimpleNamespace(score=None, matches=0, deals=0)


def _cross_rows(part: Placings) -> list[tuple[str, object]]:
    table = part.crosstable
    return list(zip(table.bots, table.cells, strict=True)) if table else []


_READERS: Readers = {
    "Act.time": attrgetter("at"),
    "Incident.time": attrgetter("at"),
    "GetTournamentResponse.bracket": attrgetter("rounds"),
    "GetTournamentResponse.crosstable": _cross_rows,
    "Group.bracket": attrgetter("rounds"),
    "Group.crosstable": _cross_rows,
    "BracketTable.number": attrgetter("table"),
    "TableAddress.round": itemgetter(0),
    "TableAddress.table": itemgetter(1),
    "CrossRow.bot": itemgetter(0),
    "CrossRow.cells": lambda row: [cell or _NOT_MET for cell in row[1]],
}


def as_message(
    kind: type[M], source: object = None, more: Readers = _READERS, /, **given: object
) -> M:
    """Each field is what is `given`, or else the source's, and so on all the way down."""
    shape = kind.DESCRIPTOR
    fixed = {f"{shape.name}.{name}": (lambda _, own=own: own) for name, own in given.items()}
    return kind(**_converter(shape, {**_READERS, **more, **fixed})(source))


def _converter(shape: Any, readers: Readers) -> Callable[[object], dict[str, object]]:
    fields = [
        (f.name, readers.get(f"{shape.name}.{f.name}", attrgetter(f.name)), _encoder(f, readers))
        for f in shape.fields
    ]
    return lambda source: {
        name: encode(value) if encode else value
        for name, read, encode in fields
        if (value := read(source)) is not None
    }


def _encoder(field: Any, readers: Readers) -> Callable[[Any], object] | None:
    if field.enum_type:
        prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
        return lambda member: prefix + member.name
    if not field.message_type:
        return None
    if field.message_type.name == "Terms":
        return terms_to_proto
    convert = _converter(field.message_type, readers)
    return (lambda items: map(convert, items)) if is_repeated(field) else convert
