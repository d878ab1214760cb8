"""TOML into a pydantic model, with errors that say what would be right."""

import difflib
import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError

from arena.files.text import explained, tidy
from engine.errors import InputError
from engine.text import listed, printable, quote

SIZE_LIMIT = 500_000
NESTING_LIMIT = 8
# The parser's time grows with the square of the number of parts in a dotted key.
DOTS_A_LINE_LIMIT = 200

M = TypeVar("M", bound=BaseModel)
_Place = tuple[str | int, ...]

_TOO_DEEP = f"tables and lists are nested too deeply; the limit is {NESTING_LIMIT} levels"
_COMPLAINTS = {
    "int_": "is not a whole number",
    "float_": "is not a number",
    "bool_": "is not true or false",
    "string_type": "is not text; put it in double quotes",
    "string_too_short": "is too short; the least is {min_length} character(s)",
    "string_too_long": "is too long; the limit is {max_length:,} characters",
    "too_long": "has too many items; the limit is {max_length:,}",
    "greater_than_equal": "is too small; the least is {ge:,}",
    "greater_than": "is too small; it must be above {gt:,}",
    "less_than_equal": "is too large; the most is {le:,}",
    "less_than": "is too large; it must be below {lt:,}",
    "datetime_": "is not a date and time, such as 2030-05-17T09:00:00+02:00",
    "list_type": "is not a list",
    "tuple_type": "is not a list",
    "dict_type": "is not a table",
    "model_type": "is not a table",
}


class TomlTable(BaseModel):
    """A table of a settings file, or the whole of one."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    def seen_from(self, folder: Path) -> Self:
        """With its paths made absolute."""
        paths = {name: value for name, value in self if isinstance(value, Path)}
        return self.model_copy(
            update={name: (folder / path.expanduser()).absolute() for name, path in paths.items()}
        )


def read_settings(text: str, source: str, model: type[M], context: object = None) -> M:
    """TOML as a `model`. `source` names the file in errors. See `check_settings`."""
    if len(text) > SIZE_LIMIT:
        raise InputError(f"{source}: too large; the limit is {SIZE_LIMIT:,} characters")
    text = tidy(text)
    for number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > DOTS_A_LINE_LIMIT:
            raise InputError(
                f"{source}, line {number}: more than {DOTS_A_LINE_LIMIT} dots; use several lines"
            )
    try:
        table = tomllib.loads(text + "\n")  # so that a fault on the last line has a number
    except RecursionError:
        raise InputError(f"{source}: {_TOO_DEEP}") from None
    except ValueError as error:
        reason = printable(str(error), 200)
        raise InputError(f"{source}: not valid TOML: {reason}{_hint(text, reason)}") from None
    return check_settings(table, source, model, context)


def check_settings(
    table: Mapping[str, object], source: str, model: type[M], context: object = None
) -> M:
    """Values from TOML, JSON or a form as a `model`.

    Keys and choices (a `Literal` or an `Enum`) match in any letter case and with `-` or `_`.
    An unknown key is an error. A validator's `ValueError` is shown after the name of its key.
    """
    with explained(source):
        try:
            return model.model_validate(_respell(table, model, ()), context=context)
        except ValidationError as error:
            raise InputError(_explain(error.errors()[0])) from None


def plain_key(word: str) -> str:
    """The form in which keys and choices are compared."""
    return word.strip().casefold().replace("-", "_").replace(" ", "_")


def dashed(name: str) -> str:
    """A game's or a pool's name as it is spelled here, however it was typed."""
    return plain_key(name).replace("_", "-")


def _hint(text: str, reason: str) -> str:
    if "Invalid" in reason and any(mark in text for mark in "“”‘’"):
        return '; use straight quotes (") in place of curly ones'
    if "\\" in text and any(word in reason for word in ("Unescaped", "hex value")):
        return "; put a path with backslashes in single quotes"
    if "Cannot overwrite" in reason:
        return "; this key is given twice, so keep one"
    if "\xa0" in text:
        return "; the file has no-break spaces, so retype any that are outside quotes"
    if "Invalid value" in reason:
        return "; text goes in double quotes, and true and false in lower case"
    return ""


def _alternatives(annotation: object) -> Iterator[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from _alternatives(member)
    elif annotation is not NoneType:
        yield annotation


def _is_a(kind: object, base: type) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, base)


def _choices(kind: Any) -> Sequence[object]:
    if _is_a(kind, Enum):
        return [member.value for member in kind]
    return get_args(kind) if get_origin(kind) is Literal else ()


def _respell(value: object, annotation: object, place: _Place) -> object:
    """The value with its keys and choices spelled as the model spells them."""
    if len(place) > NESTING_LIMIT:
        raise InputError(_TOO_DEEP)
    kinds = list(_alternatives(annotation))
    if isinstance(value, Mapping):
        for kind in kinds:
            if _is_a(kind, BaseModel):
                return _respell_table(value, kind, place)
        inner = next((get_args(k)[1] for k in kinds if get_origin(k) in (dict, Mapping)), Any)
        return {key: _respell(item, inner, (*place, key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        inner = next((get_args(k)[0] for k in kinds if get_origin(k) in (list, tuple)), Any)
        return [_respell(item, inner, (*place, i)) for i, item in enumerate(value)]
    # pydantic would take true for 1, and lets nan through a range.
    is_switch = isinstance(value, bool) and bool not in kinds and (int in kinds or float in kinds)
    if is_switch or (isinstance(value, float) and not math.isfinite(value)):
        raise InputError(f"{_name(place)} {_shown(value)} is not a number")
    if value is None or not kinds or not all(_choices(kind) for kind in kinds):
        return value
    choices = [choice for kind in kinds for choice in _choices(kind)]
    for choice in choices:
        if plain_key(str(choice)).replace("_", "") == plain_key(_text(value)).replace("_", ""):
            return choice
    raise InputError(f"{_name(place)} {_shown(value)} is not known; choose {listed(choices)}")


def _respell_table(table: Mapping[str, object], model: type[BaseModel], place: _Place) -> object:
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    known = {plain_key(name): name for name in fields}
    where = f"{_name(place)}: " if place else ""
    respelled: dict[str, object] = {}
    for key, value in table.items():
        name = known.get(plain_key(key))
        if name is None:
            near = difflib.get_close_matches(plain_key(key)[:100], known, n=1)
            advice = f"did you mean {known[near[0]]}?" if near else f"choose {listed(fields)}"
            if place and not near:
                advice += ", or move it above the first [table] if it belongs to the whole file"
            raise InputError(f"{where}key {quote(key)} is not known; {advice}")
        if name in respelled:
            raise InputError(f"{where}{name} is given twice; keep one")
        respelled[name] = _respell(value, fields[name].annotation, (*place, name))
    return respelled


def _text(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 256:
        return "(a very long number)"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _shown(value: object) -> str:
    return quote(value) if isinstance(value, str) else printable(_text(value), 60)


def _name(place: _Place) -> str:
    """Such as `limits.bots` or `entrants #3, bot`."""
    name = ""
    for before, part in zip(("", *place), place, strict=False):
        if isinstance(part, int):
            name += f" #{part + 1}"
        else:
            name += (", " if isinstance(before, int) else "." if name else "") + printable(part, 60)
    return name


def _explain(problem: Mapping[str, Any]) -> str:
    name, kind, context = _name(problem["loc"]), problem["type"], problem.get("ctx", {})
    if kind == "missing":
        return f"{name} is missing; add it"
    if kind == "value_error":
        return f"{name}: {context['error']}" if name else str(context["error"])
    if not isinstance(problem["input"], Mapping | list):
        name = f"{name} {_shown(problem['input'])}"
    for start, complaint in _COMPLAINTS.items():
        if kind.startswith(start):
            return f"{name} {complaint.format(**context)}"
    return f"{name} is not valid: {problem['msg'][0].lower()}{problem['msg'][1:]}"
