"""A game in one file: from its text to a game. Its edition starts that text's SHA-256."""

import inspect
import linecache
import re
import sys
from hashlib import sha256
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from engine.errors import GameFault, InputError
from engine.options import Choice, Whole
from engine.rules import Rules
from engine.rules_game import OPENING, RulesGame
from engine.text import listed, printable, quote

SIZE_LIMIT = 1 << 20

EDITION = re.compile("[0-9a-f]{16}")

LOADED: dict[str, "FileGame"] = {}
"""The games that this process has loaded, by edition."""


class FileGame(RulesGame):
    """It pickles as its text, so another process gets these rules even if the file has changed."""

    def __init__(self, rules: type[Rules], edition: str, source: str, file: str) -> None:
        super().__init__(rules, edition)
        self.source, self.file = source, file

    def __reduce__(self) -> tuple[Any, ...]:
        return game_from_source, (self.source, self.file)


def read_game(path: Path) -> FileGame:
    """This runs the file. So `path` must come from this machine's user, never from a message."""
    try:
        with path.open("rb") as file:
            data = file.read(SIZE_LIMIT + 1)
        if len(data) > SIZE_LIMIT:
            raise ValueError(f"the limit is {SIZE_LIMIT:,} bytes")
        source = decode_source(data)
    except (OSError, SyntaxError, ValueError) as error:
        why = getattr(error, "strerror", error)
        raise InputError(f"{printable(str(path), 200)}: it cannot be read ({why})") from None
    return game_from_source(source, path.name)


def game_from_source(source: str, file: str) -> FileGame:
    edition = sha256(source.encode()).hexdigest()[:16]
    if edition in LOADED:
        return LOADED[edition]
    module = sys.modules[f"rules_{edition}"] = ModuleType(f"rules_{edition}")
    linecache.cache[file] = len(source), None, source.splitlines(True), file
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise GameFault.of(error, file) from None
    return LOADED.setdefault(edition, FileGame(_the_rules(module, file), edition, source, file))


def _the_rules(module: ModuleType, file: str) -> type[Rules]:
    classes = (each for each in vars(module).values() if inspect.isclass(each))
    own = {c for c in classes if issubclass(c, Rules) and c.__module__ == module.__name__}
    found = [c for c in own if not own.intersection(c.__subclasses__())]
    if len(found) != 1:
        why = f"it has {len(found)} subclasses of engine.Rules, and a game needs exactly one"
    elif missing := sorted((rules := found[0]).__abstractmethods__):
        why = f"{rules.__name__} needs {listed((f'`{name}`' for name in missing), 'and')}"
    elif not re.fullmatch("[a-z][a-z0-9_-]{0,39}", str(getattr(rules, "name", ""))):
        why = 'give it a `name` of up to 40 small letters, digits and dashes, as in name = "nim"'
    elif not _are_seats(getattr(rules, "seats", None)):
        why = "give it `seats` from 2 to 8, as in seats = range(2, 3) for exactly two"
    elif not all(isinstance(o, Choice | Whole) and o.name != OPENING.name for o in rules.options):
        why = f"each of its `options` is a Choice or a Whole, and none is {quote(OPENING.name)}"
    else:
        return rules
    raise InputError(f"{printable(file, 200)}: {why}")


def _are_seats(seats: object) -> bool:
    return isinstance(seats, range) and bool(seats) and 2 <= seats[0] <= seats[-1] <= 8
