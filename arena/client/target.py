"""Which arena a command talks to, and as whom: flags, then the environment, then what is saved."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.message import Message

from arena.client import logins
from arena.client.arena_client import CALL_TIME, ArenaClient
from arena.client.logins import Holder
from arena.protocol.channels import Address
from arena.protocol.errors import Reason, Refusal
from engine import InputError

T = TypeVar("T")


class _SavedClient(ArenaClient):
    """Its token was not typed, so a refusal has to say where it came from."""

    def call(self, method: Callable[..., T], request: Any, timeout: float | None = CALL_TIME) -> T:
        try:
            return super().call(method, request, timeout)
        except Refusal as refusal:
            if refusal.reason is not Reason.BAD_TOKEN:
                raise
            advice = "It is the one that was saved; use `arena login` again, or `arena logout`"
            raise Refusal(refusal.reason, f"{refusal}. {advice}") from None


def server_address(server: str | None, ca: Path | None) -> Address:
    if text := server or os.environ.get("ARENA_SERVER"):
        return logins.with_saved_trust(text, ca)
    if latest := logins.latest():
        return Address.parse(latest.server, ca or latest.ca)
    raise InputError("name the arena with --server HOST:PORT, set ARENA_SERVER, or `arena login`")


def chosen_token(token: str | None) -> str | None:
    """The flag, or else the environment."""
    return token or os.environ.get("ARENA_TOKEN")


def connect(
    server: str | None, token: str | None, ca: Path | None, holder: Holder | None = None
) -> ArenaClient:
    """A client for the arena and token that the options mean. Use it in a `with`.

    Of the tokens saved for that arena it takes the latest: a `holder`'s, or else any but a bot's.
    """
    address = server_address(server, ca)
    if given := chosen_token(token):
        return ArenaClient(address, given)
    saved = logins.saved_for(address, *([holder] if holder else [Holder.OWNER, Holder.ADMIN]))
    return _SavedClient(address, saved[-1].token) if saved else ArenaClient(address)


def connect_as_owner(server: str | None, token: str | None, ca: Path | None) -> ArenaClient:
    return connect(server, token, ca, Holder.OWNER)


def connect_as_admin(
    data: Path | None, server: str | None, token: str | None, ca: Path | None
) -> ArenaClient:
    """With `data`, to the arena that is running on that folder, with the token that is there."""
    if data is None:
        return connect(server, token, ca, Holder.ADMIN)
    if server:
        raise InputError("give --data or --server, not both")
    from arena.storage.accounts.admin_token import arena_in

    address, kept = arena_in(data)
    return ArenaClient(address, token or kept)


def as_json_value(message: Message) -> dict[str, object]:
    """Every field of a message. One that is unset is None, and a time is ISO 8601."""
    from arena.records.match_json import iso_time

    values: dict[str, object] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.has_presence and not message.HasField(field.name):
            value = None
        elif field.message_type and field.message_type.GetOptions().map_entry:
            value = dict(value)
        elif field.is_repeated:
            value = [as_json_value(item) if field.message_type else item for item in value]
        elif field.message_type:
            value = as_json_value(value)
        elif field.enum_type:
            names = field.enum_type.values_by_number
            value = (
                names[value].name.removeprefix(names[0].name.removesuffix("UNSPECIFIED")).lower()
            )
        elif field.name == "time" or field.name.endswith("_at"):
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
