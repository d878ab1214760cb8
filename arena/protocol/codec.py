"""A game's views and events to and from its protobuf view message."""

import dataclasses
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from operator import attrgetter, call
from typing import Any, Generic, TypeAlias, TypeVar

from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

import engine
from arena.protocol.pieces import by_identity, head_of, piece_of
from arena.protocol.plain_values import is_repeated
from arena.v1 import observed_pb2 as pb
from engine import Event, InputError, Table, View
from engine.base import make_view
from engine.frozen import quick_maker
from engine.observed import Moved, Observed, Rolled
from engine.registry import installed
from engine.text import quote

CODECS_GROUP = "card_arena.codecs"
_EVENTS_CACHED = 4096

T = TypeVar("T")


class _Shape(Generic[T]):
    """A dataclass and the message with the same field names."""

    def __init__(self, cls: type[T], descriptor: Descriptor) -> None:
        names = [field.name for field in dataclasses.fields(cls)]  # type: ignore[arg-type]
        fields = descriptor.fields_by_name
        if set(names) != set(fields) or any(field.message_type for field in fields.values()):
            raise TypeError(
                f"{descriptor.full_name} must have the fields of {cls.__name__}"
                f" ({', '.join(names)}), each a scalar, an optional one or a repeated one"
            )
        self._make, self._names = quick_maker(cls), names
        self._pieces = [piece_of(descriptor, name) for name in names]
        self._get = attrgetter(*names) if len(names) > 1 else self._get_few
        self._repeated = [i for i, name in enumerate(names) if is_repeated(fields[name])]
        self._optional = [(i, name) for i, name in enumerate(names) if fields[name].has_presence]

    def serialised(self, value: T) -> bytes:
        try:
            return b"".join(map(call, self._pieces, self._get(value)))
        except TypeError:  # a plug-in game's table may hold a list, which cannot be looked up
            kept = (tuple(v) if isinstance(v, list) else v for v in self._get(value))
            return b"".join(map(call, self._pieces, kept))

    def value(self, message: Message) -> T:
        values = list(self._get(message))
        for i in self._repeated:
            values[i] = tuple(values[i][:])  # a slice is much faster than iterating
        for i, name in self._optional:
            if not message.HasField(name):
                values[i] = None
        return self._make(*values)

    def _get_few(self, source: object) -> tuple[Any, ...]:
        return tuple(getattr(source, name) for name in self._names)


class ObservedCodec:
    """One for all games without cards."""

    type_url = f"type.googleapis.com/{pb.ObservedView.DESCRIPTOR.full_name}"

    def encode(self, view: View[Any], events: Sequence[Event]) -> bytes:
        message = pb.ObservedView(seat=view.seat, observation=view.table.text)
        for event in events:
            if isinstance(event, Moved):
                moved = message.events.add().moved
                moved.seat, moved.move = event.seat, event.move
            elif isinstance(event, Rolled):
                message.events.add().rolled.results.extend(event.results)
        return message.SerializeToString()

    def decode(self, data: bytes) -> tuple[View[Any], list[Event]]:
        message, events = pb.ObservedView.FromString(data), list[Event]()
        for event in message.events:
            if (moved := event.moved).move:
                events.append(Moved(moved.seat, moved.move))
            elif event.HasField("rolled"):
                events.append(Rolled(tuple(event.rolled.results)))
        return make_view(message.seat, (), Observed(message.observation)), events


class Codec:
    """Maps one game by names. One instance is listed in the `card_arena.codecs` entry points.

    `message` has the fields `seat`, `hand`, `table` and `events`. Its table has the fields of
    `table`. Its event is a `oneof kind` of messages named after event classes: the engine's own,
    and any in `events`.
    """

    def __init__(
        self, message: type[Message], table: type[Table], events: Iterable[type[Event]] = ()
    ) -> None:
        parts: Any = message.DESCRIPTOR.fields_by_name
        classes = vars(engine) | {cls.__name__: cls for cls in events}
        kinds = parts["events"].message_type.oneofs_by_name["kind"].fields
        self.type_url = f"type.googleapis.com/{message.DESCRIPTOR.full_name}"
        self._unparsed: Any = _with_events_unparsed(message.DESCRIPTOR)
        self._table = _Shape(table, parts["table"].message_type)
        self._seat, self._hand = (piece_of(message.DESCRIPTOR, name) for name in ("seat", "hand"))
        self._table_head = head_of(message.DESCRIPTOR, "table")
        self._event_head = head_of(message.DESCRIPTOR, "events")
        self._kind_heads = {kind.name: head_of(kind.containing_type, kind.name) for kind in kinds}
        self._kind_of = {classes[kind.message_type.name]: kind.name for kind in kinds}
        self._events = {
            kind.name: _Shape(classes[kind.message_type.name], kind.message_type) for kind in kinds
        }
        self._event_message: Any = GetMessageClass(parts["events"].message_type)
        # The same few events come up in every deal, and go to every seat.
        self._event_pieces = by_identity(self._encode_event)
        self._event_from = lru_cache(_EVENTS_CACHED)(self._decode_event)

    def encode(self, view: View[Any], events: Sequence[Event]) -> bytes:
        """A view and its events, serialised."""
        table = self._table.serialised(view.table)
        head = self._seat(view.seat), self._hand(view.hand), self._table_head(len(table)), table
        return b"".join([*head, *self._event_pieces(events)])

    def decode(self, data: bytes) -> tuple[View[Any], list[Event]]:
        """The reverse of `encode`. Events of a kind that is not known are left out."""
        message = self._unparsed.FromString(data)
        view = make_view(message.seat, tuple(message.hand[:]), self._table.value(message.table))
        return view, [*filter(None, map(self._event_from, message.events[:]))]

    def _encode_event(self, event: Event) -> bytes:
        kind = self._kind_of[type(event)]
        body = self._events[kind].serialised(event)
        body = self._kind_heads[kind](len(body)) + body
        return self._event_head(len(body)) + body

    def _decode_event(self, data: bytes) -> Event | None:
        message = self._event_message.FromString(data)
        kind = message.WhichOneof("kind")
        event: Event | None = kind and self._events[kind].value(getattr(message, kind))
        return event


ViewCodec: TypeAlias = Codec | ObservedCodec


def _with_events_unparsed(view: Any) -> type[Message]:
    """A twin of a view message that reads each event as bytes, which is how they are looked up."""
    file = FileDescriptorProto(
        name=f"unparsed/{view.full_name}.proto",
        package=f"unparsed.{view.full_name}",
        dependency=[view.fields_by_name["table"].message_type.file.name],
        syntax="proto3",
    )
    view.CopyToProto(twin := file.message_type.add())
    events = next(field for field in twin.field if field.name == "events")
    events.type = FieldDescriptorProto.TYPE_BYTES
    events.ClearField("type_name")
    added = view.file.pool.AddSerializedFile(file.SerializeToString())
    return GetMessageClass(added.message_types_by_name[view.name])


@cache
def find_codec(game: str) -> ViewCodec:
    """The mapping of the game with that id."""
    if "@" in game:
        return ObservedCodec()
    entry = installed(CODECS_GROUP).get(game)
    codec = entry.load() if entry else None
    if not isinstance(codec, Codec):
        raise InputError(f"game {quote(game)} has no Codec in the {CODECS_GROUP} entry points")
    return codec
