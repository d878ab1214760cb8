"""Imports a Python bot, and says plainly why if it cannot.

Every sandboxed match starts by loading this, so it imports little.
"""

import ast
import importlib
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec, module_from_spec, source_hash, spec_from_loader
from inspect import isabstract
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
    clashes = _clashes(code) if isinstance(code, Path) else []
    arguments, sys.argv = sys.argv, [program]  # a bot that parses options must not find ours
    try:
        module = _run_file(code) if isinstance(code, Path) else importlib.import_module(code)
    except (Exception, SystemExit) as error:
        raise InputError(". ".join([f"{where}: {_describe(error)}", *clashes])) from None
    finally:
        sys.argv = arguments
    for clash in clashes:
        from arena.sdk.seat import log

        log.error("%s: %s.", where, clash)
    return _find_class(module, name, where)


def _run_file(path: Path) -> ModuleType:
    name = f"_bot_{source_hash(bytes(path.resolve())).hex()}"
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_loader(name, loader)
    assert spec
    sys.modules[name] = module = module_from_spec(spec)
    # Compiled afresh: cached byte code can miss an edit made within the same second.
    exec(loader.source_to_code(path.read_bytes(), str(path)), vars(module))
    return module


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


def _clashes(path: Path) -> list[str]:
    """A sentence for each module beside the bot that it imports, but will not get."""
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError, OSError, RecursionError):
        return []
    imported = [a.name for node in nodes if isinstance(node, ast.Import) for a in node.names]
    imported += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    clashes = []
    for name in sorted({name.partition(".")[0] for name in imported} - {"", "__main__"}):
        for own in (path.parent / f"{name}.py", path.parent / name / "__init__.py"):
            spec = find_spec(name) if own.is_file() and own != path else None
            if spec and Path(spec.origin or "").resolve() != own.resolve():
                clashes.append(
                    f"`import {name}` gives an installed module of that name, and not your"
                    f" {own.relative_to(path.parent)}; rename yours if that is the one you want"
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
