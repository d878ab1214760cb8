"""A game in one file: from its text to a game. Its edition starts that text's SHA-256."""

import inspect
import linecache
import re
import sys
from collections.abc import Mapping, Sequence
from hashlib import sha256
from importlib.util import decode_source
from math import inf
from pathlib import Path
from types import ModuleType
from typing import Any

from engine.errors import GameFault, InputError
from engine.options import Choice, Whole, check_options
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
    vars(module)["print"] = _print
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise GameFault.of(error, file) from None
    try:
        return LOADED.setdefault(edition, FileGame(_the_rules(module), edition, source, file))
    except InputError as error:
        raise InputError(f"{printable(file, 200)}: {error}") from None


def _print(*words: object, file: Any = None, **how: Any) -> None:
    """A game's `print`. Standard output may be a command's results, or a bot's answers."""
    print(*words, file=file or sys.stderr, **how)


def _the_rules(module: ModuleType) -> type[Rules]:
    classes = (each for each in vars(module).values() if inspect.isclass(each))
    own = {c for c in classes if issubclass(c, Rules) and c.__module__ == module.__name__}
    found = [c for c in own if not own.intersection(c.__subclasses__())]
    if len(found) != 1:
        raise InputError(f"it has {len(found)} subclasses of engine.Rules, and a game needs one")
    if why := _fault_in(found[0]):
        raise InputError(why)
    check_options(found[0].options, {})
    return found[0]


def _fault_in(rules: type[Rules]) -> str:
    seats, options, bots = getattr(rules, "seats", None), rules.options, rules.bots
    if missing := sorted(rules.__abstractmethods__):
        return f"{rules.__name__} needs {listed((f'`{name}`' for name in missing), 'and')}"
    if not re.fullmatch("[a-z][a-z0-9_-]{0,39}", str(getattr(rules, "name", ""))):
        return 'give it a `name` of up to 40 small letters, digits and dashes, as in name = "nim"'
    if not (isinstance(seats, range) and seats and 2 <= seats[0] <= seats[-1] <= 8):
        return "give it `seats` from 2 to 8, as in seats = range(2, 3) for exactly two"
    if not isinstance(rules.open_information, bool):
        return "`open_information` is True or False"
    if not (isinstance(options, Sequence) and all(isinstance(o, Choice | Whole) for o in options)):
        return "its `options` are a list of Choice and Whole values"
    if any(option.name == OPENING.name for option in options):
        return f"the option {quote(OPENING.name)} is the referee's; give yours another name"
    if not (isinstance(bots, Mapping) and all(isinstance(name, str) for name in bots)):
        return 'its `bots` are classes by name, as in bots = {"greedy": Greedy}'
    if not (isinstance(rules.widest_gap, int | float) and 0 <= rules.widest_gap < inf):
        return "its `widest_gap` is a number of points, from 0"
    for name in "__init__", "apply", "observe", "picture":
        given = [*inspect.signature(getattr(Rules, name)).parameters]
        try:
            inspect.signature(getattr(rules, name)).bind(*given)
        except TypeError:
            return f"write `{name}` as `def {name}({', '.join(given)})`"
    return ""
