"""Makes what a caller is sent from a stored value that has the same names."""

from dataclasses import fields
from typing import Any, TypeVar

from google.protobuf.message import Message

T = TypeVar("T")


def copied(kind: type[T], source: object, /, **given: object) -> T:
    """A message or a dataclass. Each field that is not given is the source's of that name.

    Only `kind` decides which fields there are, so one that the source gains is never sent unasked.
    """
    shape: Any = kind
    declared = shape.DESCRIPTOR.fields if issubclass(shape, Message) else fields(shape)
    return kind(
        **{f.name: getattr(source, f.name) for f in declared if f.name not in given}, **given
    )
