"""`BOT@NAME=VALUE,…`: arguments for a Python bot's constructor."""

import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partialmethod
from math import isfinite
from typing import Any, TypeAlias, TypeVar

from engine import InputError
from engine.text import listed, quote

MAX_SETTINGS = 32
MAX_LENGTH = 1_000
_WORDS = {"true": True, "false": False, "none": None}
_NUMBER = re.compile(r"[-+]?\.?[0-9]")

SettingValue: TypeAlias = bool | int | float | str | None
T = TypeVar("T")


def parse_settings(text: str) -> dict[str, SettingValue]:
    """The part after the `@`."""
    pairs = text.split(",")
    if len(pairs) > MAX_SETTINGS or len(text) > MAX_LENGTH:
        raise InputError(f"the limit is {MAX_SETTINGS} settings and {MAX_LENGTH:,} characters")
    settings: dict[str, SettingValue] = {}
    for pair in pairs:
        name, _, value = (part.strip() for part in pair.partition("="))
        if not (name.isidentifier() and value):
            raise InputError(
                f"setting {quote(pair)} is not NAME=VALUE; write them like @weight=0.5,depth=3"
            )
        if name in settings:
            raise InputError(f"setting {quote(name)} is given twice; keep one")
        settings[name] = read_value(value)
    return settings


def read_value(text: str) -> SettingValue:
    """A number, true, false or none. Anything else is text, and so is anything in quotes."""
    text = text.strip().replace("−", "-")
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1]
    if _NUMBER.match(text):
        for kind in (int, float):
            with suppress(ValueError, OverflowError):
                if isfinite(number := kind(text)):
                    return number
    return _WORDS.get(text.casefold(), text)


def write_settings(settings: Mapping[str, SettingValue]) -> str:
    """The reverse of `parse_settings`, with the `@`; empty if there are none."""

    def write(value: SettingValue) -> str:
        if isinstance(value, str):
            return value if value and read_value(value) == value else f"'{value}'"
        return repr(value).lower()

    pairs = [f"{name}={write(value)}" for name, value in settings.items()]
    return "@" + ",".join(pairs) if pairs else ""


def defaults(factory: Callable[..., object]) -> dict[str, Any]:
    """The arguments that can be set by name, with their defaults or `inspect.Parameter.empty`."""
    parameters = inspect.signature(factory).parameters.values()
    return {
        p.name: p.default for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    }


def check_settings(factory: Callable[..., object], settings: Mapping[str, SettingValue]) -> None:
    """Refuse a name that the bot does not take, and a value of another kind than its default."""
    known = defaults(factory)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in inspect.signature(factory).parameters.values())
    for name, value in settings.items():
        if name not in known and not takes_any:
            advice = f"choose {listed(known)}" if known else "its __init__ takes no arguments"
            raise InputError(f"it has no setting {quote(name)}; {advice}")
        wanted = _kind(known.get(name))
        if wanted and value is not None and _kind(value) != wanted:
            hint = "; put it in quotes" * (wanted == "text")
            raise InputError(f"setting {name}: {quote(value)} is not {wanted}{hint}")


def with_settings(cls: type[T], settings: Mapping[str, SettingValue]) -> type[T]:
    """A subclass that needs no arguments."""
    check_settings(cls, settings)
    body = {"__init__": partialmethod(cls.__init__, **settings), "__module__": cls.__module__}
    return type(cls.__name__, (cls,), body)


def _kind(value: object) -> str | None:
    kinds = {bool: "true or false", int: "a number", float: "a number", str: "text"}
    return kinds.get(type(value))
