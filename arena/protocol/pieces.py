"""Serialising by joining remembered pieces, for the messages that are made for every move.

Serialised messages that are joined end to end read as one, with their lists joined. Protobuf itself
makes each piece, once.
"""

from collections.abc import Callable, Iterable
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message_factory import GetMessageClass

from arena.protocol.plain_values import is_repeated

_REMEMBERED = 4096
_LENGTH_DELIMITED = 2

Piece = Callable[[Any], bytes]


class _Memory(dict[Any, bytes]):
    """Quicker than `lru_cache`. When it is full, it starts again."""

    def __init__(self, make: Piece) -> None:
        self._make = make

    def __missing__(self, key: Any) -> bytes:
        if len(self) >= _REMEMBERED:
            self.clear()
        made = self[key] = self._make(key)
        return made


def piece_of(message: Any, name: str) -> Piece:
    """For a message's descriptor: a function from a field's value to the bytes that hold it."""
    kind: Any = GetMessageClass(message)
    field = message.fields_by_name[name]
    if not (is_repeated(field) and field.type == FieldDescriptor.TYPE_STRING):
        return _Memory(lambda value: kind(**{name: value}).SerializeToString()).__getitem__
    # A list of cards is seldom the same twice, so each card is a piece.
    item = _Memory(lambda text: kind(**{name: [text]}).SerializeToString()).__getitem__

    def items(texts: Iterable[str]) -> bytes:
        return b"".join(map(item, texts))

    return items


def by_identity(make: Piece) -> Callable[[Iterable[Any]], list[bytes]]:
    """The pieces for shared objects whose hashes would be slow to work out."""
    known: dict[int, tuple[bytes, object]] = {}  # an object that is kept keeps its id

    def remember(value: object) -> tuple[bytes, object]:
        if len(known) >= _REMEMBERED:
            known.clear()
        made = known[id(value)] = make(value), value
        return made

    return lambda values: [(known.get(id(value)) or remember(value))[0] for value in values]


def head_of(message: Any, name: str) -> Piece:
    """A function of a length: what goes before so many bytes, to make them that field's value."""
    tag = _varint(message.fields_by_name[name].number << 3 | _LENGTH_DELIMITED)
    return _Memory(lambda length: tag + _varint(length)).__getitem__


def _varint(number: int) -> bytes:
    rest, low = divmod(number, 128)
    return bytes([low | 128]) + _varint(rest) if rest else bytes([low])
