"""Protobuf messages as JSON values and as dataclasses."""

from typing import Any, TypeVar

from google.protobuf.message import Message

from engine.text import iso_time

T = TypeVar("T")


def is_repeated(field: Any) -> bool:
    """Of a field's descriptor. Protobuf 5 has only `label`, and protobuf 7 only `is_repeated`."""
    if hasattr(field, "is_repeated"):
        return bool(field.is_repeated)
    return bool(field.label == field.LABEL_REPEATED)


def as_json_value(message: Message, iso: bool = True) -> dict[str, object]:
    """Every field of a message. One that is unset is None, and a time is ISO 8601 or seconds."""
    values: dict[str, object] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.has_presence and not message.HasField(field.name):
            value = None
        elif field.message_type and field.message_type.GetOptions().map_entry:
            value = dict(value)
        elif is_repeated(field):
            value = [as_json_value(item, iso) if field.message_type else item for item in value]
        elif field.message_type:
            value = as_json_value(value, iso)
        elif field.enum_type:
            names = field.enum_type.values_by_number
            value = (
                names[value].name.removeprefix(names[0].name.removesuffix("UNSPECIFIED")).lower()
            )
        elif iso and (field.name == "time" or field.name.endswith("_at")):
            value = iso_time(value)
        values[field.name] = value
    return values


def from_proto(kind: type[T], message: Message) -> T:
    """The dataclass that has a flat message's fields. An optional field that is absent is None."""
    values = {
        field.name: getattr(message, field.name)
        for field in message.DESCRIPTOR.fields
        if not field.has_presence or message.HasField(field.name)
    }
    return kind(**values)
