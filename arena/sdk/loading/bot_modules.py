"""Imports a Python bot, and says plainly why if it cannot.

Every sandboxed match starts by loading this, so it imports little.
"""

import ast
import importlib
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import (
    find_spec,
    module_from_spec,
    source_hash,
    spec_from_file_location,
    spec_from_loader,
)
from inspect import isabstract
from itertools import takewhile
from pathlib import Path
from types import ModuleType

from arena.sdk.bot import Bot
from engine import InputError
from engine.text import listed, printable

_TEXT_LIMIT = 300


def load_class(
    code: Path | str, name: str | None, folder: Path, program: str, where: str
) -> type[Bot]:
    """The bot in a file, or in a module that may lie in `folder`. `program` is its `sys.argv`."""
    if isinstance(code, Path) and not code.is_file():
        raise InputError(f"{where}: there is no such file")
    # Last on the path, so that an author's own random.py or engine.py cannot replace ours.
    if (own := str(code.parent if isinstance(code, Path) else folder)) not in sys.path:
        sys.path.append(own)
    imports = _imports(code) if isinstance(code, Path) else set()
    clashes = _clashes(code, imports) if isinstance(code, Path) else []
    arguments, sys.argv = sys.argv, [program]  # a bot that parses options must not find ours
    try:
        module = (
            _run_file(code, imports) if isinstance(code, Path) else importlib.import_module(code)
        )
    except (Exception, SystemExit) as error:
        raise InputError(". ".join([f"{where}: {_describe(error)}", *clashes])) from None
    finally:
        sys.argv = arguments
    for clash in clashes:
        from arena.sdk.seat import log

        log.error("%s: %s.", where, clash)
    return _find_class(module, name, where)


def _run_file(path: Path, imports: set[str]) -> ModuleType:
    top = _top_package(path, imports)
    name = _name_for(top or path)
    if top:
        if name not in sys.modules:
            spec = spec_from_file_location(name, top / "__init__.py")
            assert spec
            sys.modules[name] = package = module_from_spec(spec)
            if (top / "__init__.py").is_file():
                SourceFileLoader(name, str(top / "__init__.py")).exec_module(package)
        name = ".".join([name, *path.resolve().relative_to(top).with_suffix("").parts])
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_loader(name, loader)
    assert spec
    sys.modules[name] = module = module_from_spec(spec)
    # Compiled afresh: cached byte code can miss an edit made within the same second.
    exec(loader.source_to_code(path.read_bytes(), str(path)), vars(module))
    return module


def _top_package(path: Path, imports: set[str]) -> Path | None:
    """The folder of the package that a file is part of, if its imports treat it as that."""
    folders = path.resolve().parents[:-1]
    marked = len(list(takewhile(lambda folder: (folder / "__init__.py").is_file(), folders)))
    dots = max((len(name) for name in imports if name.startswith(".")), default=0)
    if not (dots or (marked and folders[marked - 1].name in imports)) or dots > len(folders):
        return None
    top = folders[max(dots, marked) - 1]
    if str(top.parent) not in sys.path:
        sys.path.append(str(top.parent))
    return top


def _name_for(path: Path) -> str:
    """Its own if that leads to it, so that a process which it spawns can import it too."""
    name = path.name if path.is_dir() else path.stem
    is_its_own = "." not in name and _leads_to(name, path)
    return name if is_its_own else f"_bot_{source_hash(bytes(path.resolve())).hex()}"


def _leads_to(name: str, path: Path) -> bool:
    with suppress(ValueError):  # as for `__main__`
        if spec := find_spec(name):
            places = spec.submodule_search_locations or [spec.origin or ""]
            return [Path(place).resolve() for place in places] == [path.resolve()]
    return False


def _find_class(module: ModuleType, name: str | None, where: str) -> type[Bot]:
    bots = {k: v for k, v in vars(module).items() if isinstance(v, type) and issubclass(v, Bot)}
    if name is None:
        own = {v: k for k, v in bots.items() if v.__module__ == module.__name__}
        # A class that another extends is a base, and not the bot.
        names = [k for v, k in own.items() if not any(v in other.__mro__[1:] for other in own)]
        if len(names) > 1:
            raise InputError(
                f"{where}: it has several bots, {listed(names, 'and')};"
                f" choose one, as in {where}:{names[0]}"
            )
        if not names:
            raise InputError(f"{where}: it has no subclass of arena.sdk.Bot")
        name = names[0]
    if name not in bots:
        raise InputError(f"{where}: {name} is not a subclass of arena.sdk.Bot there")
    if isabstract(bots[name]):
        raise InputError(f"{where}: {name} needs a method `move(self, turn)`")
    return bots[name]


def _imports(path: Path) -> set[str]:
    """The top-level names that a file imports. A relative import gives its dots."""
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError, OSError, RecursionError):
        return set()
    names = [a.name for node in nodes if isinstance(node, ast.Import) for a in node.names]
    froms = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [node.module or "" for node in froms if not node.level]
    return {name.partition(".")[0] for name in names} | {"." * n.level for n in froms if n.level}


def _clashes(path: Path, imports: set[str]) -> list[str]:
    """A sentence for each module of the bot's own that it imports, but will not get."""
    clashes = []
    for name in sorted(filter(str.isidentifier, imports - {"__main__"})):
        packages = [path.parent / name, *(top for top in path.parents if top.name == name)]
        own = [folder for folder in packages if (folder / "__init__.py").is_file()]
        own += [file for file in [path.parent / f"{name}.py"] if file.is_file() and file != path]
        if own and find_spec(name) and not any(_leads_to(name, place) for place in own):
            clashes.append(
                f"`import {name}` gives an installed module of that name, and not your"
                f" {own[0].name}; rename yours if that is the one you want"
            )
    return clashes


def _describe(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{error.msg}, at {Path(error.filename or '').name} line {error.lineno}"
    import traceback

    what = printable(f"{type(error).__name__}: {error}", _TEXT_LIMIT)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename != __file__ and "importlib" not in frame.filename
    ]
    at = f", at {Path(frames[-1].filename).name} line {frames[-1].lineno}" if frames else ""
    return f"it failed to load with {what}{at}"
