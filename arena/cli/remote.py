"""Which arena a command talks to, and as whom."""

import os
from pathlib import Path
from typing import TypeVar

from google.protobuf.message import Message

from arena.protocol.channels import Address
from arena.protocol.client import Client
from engine import InputError

T = TypeVar("T")


def server_address(server: str | None, ca: Path | None) -> Address:
    """The flag, or else the environment."""
    if text := server or os.environ.get("ARENA_SERVER"):
        return Address.parse(text, ca)
    raise InputError("name the arena with --server HOST:PORT, or set ARENA_SERVER")


def chosen_token(token: str | None) -> str | None:
    """The flag, or else the environment."""
    return token or os.environ.get("ARENA_TOKEN")


def connect(server: str | None, token: str | None, ca: Path | None) -> Client:
    """A client for the arena and token that the options mean. Use it in a `with`."""
    return Client(server_address(server, ca), chosen_token(token))


def from_proto(kind: type[T], message: Message) -> T:
    """The dataclass that has a flat message's fields. An optional field that is absent is None."""
    values = {
        field.name: getattr(message, field.name)
        for field in message.DESCRIPTOR.fields
        if not field.has_presence or message.HasField(field.name)
    }
    return kind(**values)
