"""Tries each language that a bot needs, so that this machine's lack is never the bot's fault."""

import compileall
import os
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import packages_distributions
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.processes.confined import CappedLog, Confined
from arena.processes.containers import NODE_IMAGE, PYTHON_IMAGE
from arena.processes.packages import imported_by, main_module
from arena.processes.programs import MachineFault
from arena.processes.sandbox import Isolation, Sandbox
from arena.sandboxed import inside
from arena.sandboxed.launch import Launch
from engine.text import printable

_TRIAL_TIME = 60.0
_PYTHONS = ("python3", "python")
_TRIALS = {
    "node": ("--eval", "require('readline')"),
    "go": ("version",),
    **dict.fromkeys(("java", "javac", "kotlinc"), ("-version",)),
    **dict.fromkeys(("jar", "gcc", "g++", "cc", "c++", "clang", "clang++"), ("--version",)),
    **dict.fromkeys(("make", "cmake", "rustc", "cargo", "dotnet", "ghc", "julia"), ("--version",)),
    **dict.fromkeys(("bash", "perl", "ruby", "php", "Rscript", "deno", "bun"), ("--version",)),
}
"""Arguments that show that each works. Any other program that is missing may be a slip."""
_COMMAND = re.compile(
    r"(?:^#! ?\S*/|^|[;&|(])[ \t]*"  # where a command can begin
    r"(?:(?:exec|env|\w+=\S*) +)*"  # what may stand before its program
    r"([\w+]+)(?!\S)",
    re.MULTILINE,
)
_SCRIPT_LIMIT = 10_000
_GSON, _NLOHMANN = "/usr/share/java/gson.jar", "nlohmann/json.hpp"
_INCLUDES_NLOHMANN = re.compile(rb"^ *# *include *<nlohmann/json\.hpp>", re.MULTILINE)


def fit_for(sandbox: Sandbox, folder: Path, launch: Launch, build: str = "") -> Sandbox:
    """The sandbox, with the image that suits this bot. Raises `MachineFault` if none does."""
    texts = list(_with_scripts(f"{build}\n{launch.command}", folder / launch.folder))
    named = {name for text in texts for name in _COMMAND.findall(text)}
    if launch.javascript or (launch.script and launch.file.suffix.lower() != ".py"):
        named.add("node")
    if sandbox.is_container and not sandbox.image:
        sandbox = replace(sandbox, image=NODE_IMAGE if "node" in named else PYTHON_IMAGE)
    for name in sorted(named):
        if name in _TRIALS:
            _try(sandbox, name, *_TRIALS[name])
        elif name in _PYTHONS:
            _try_python(sandbox, name, "sys")
    if build:
        _try_libraries(sandbox, folder, "\n".join(texts), named)
    if build and sandbox.isolation is not Isolation.NONE:
        _try(sandbox, "tar", "--hard-dereference", "--version")  # which brings a build out
    if launch.python:
        _compile_own_modules()
        _try_python(sandbox, sandbox.python, inside.__name__, *sandbox.modules)
    elif launch.file.suffix.lower() == ".py":
        _try_python(sandbox, sandbox.python, "sys")
    return sandbox


@cache
def with_imports_of(rules: str, sandbox: Sandbox) -> Sandbox:
    """One in which a game's file can load. Raises `MachineFault` if this machine lacks a part."""
    if not (needed := imported_by(rules)):
        return sandbox
    installed = packages_distributions()  # the others are only on the path, as editable ones are
    allowed = *sandbox.allowed, *(n for n in needed if n in installed or not find_spec(n))
    sandbox = replace(sandbox, allowed=allowed, modules=(*sandbox.modules, *needed))
    sandbox.check()
    return sandbox


def _try_libraries(sandbox: Sandbox, folder: Path, commands: str, named: set[str]) -> None:
    """Those that the starters take from the machine, unless the bot brings its own."""
    files = [file for file in folder.rglob("*") if file.is_file() and not file.is_symlink()]
    names = {file.name for file in files}
    if _GSON in commands and "gson.jar" not in names:
        _try(sandbox, "jar", "tf", _GSON, what="Gson (libgoogle-gson-java)")
    sources = (file.read_bytes() for file in files if file.suffix in (".h", ".hpp", ".cpp", ".cc"))
    if "json.hpp" not in names and any(map(_INCLUDES_NLOHMANN.search, sources)):
        folders = [f"-I{path}/include" for path in sandbox.allowed if Path(path).is_absolute()]
        for compiler in sorted(named & {"g++", "c++", "clang++"}):
            words = [compiler, *folders, "-MM", "-include", _NLOHMANN, "-xc++", os.devnull]
            _try(sandbox, *words, what="nlohmann/json (nlohmann-json3-dev)")


def _with_scripts(command: str, folder: Path) -> Iterator[str]:
    """A command, each shell script that it names, and the first line of any other script."""
    yield command
    for file in {folder / word for word in command.split()}:
        with suppress(OSError):
            if not (file.resolve().is_relative_to(folder.resolve()) and file.is_file()):
                continue
            with file.open(encoding="utf-8", errors="replace") as script:
                text = script.read(_SCRIPT_LIMIT)
            first = text.partition("\n")[0] if text.startswith("#!") else ""
            yield text if file.suffix == ".sh" or first.endswith("sh") else first


@cache
def _compile_own_modules() -> None:
    """A sandbox cannot keep byte code, so each Python that starts there would compile it again."""
    top = Path(inside.__file__).parents[2]
    for folder in ("arena/sandboxed", "arena/sdk", "engine", "sample_bots"):
        compileall.compile_dir(top / folder, quiet=2)


@cache
def _try_python(sandbox: Sandbox, python: str, *modules: str) -> None:
    allowed = [main_module(name) for name in sandbox.allowed if not Path(name).is_absolute()]
    _try(sandbox, python, "-c", f"import {', '.join([*modules, *allowed])}")


@cache
def _try(sandbox: Sandbox, *words: str, what: str = "") -> None:
    log = CappedLog()
    with TemporaryDirectory(prefix="arena-") as scratch:
        (empty := Path(scratch, "files")).mkdir()
        with closing(Confined(sandbox, words, empty, ".", log)) as trial:
            if not (code := trial.finish(_TRIAL_TIME)):
                return
    if sandbox.is_container:
        where = f"in the image {printable(sandbox.image or '', 200)}"
        cure = "Give --image one that has it, and the compiled packages that you allow"
    elif sandbox.isolation is Isolation.NONE:
        where, cure = "on this machine", "Install it"
    else:
        where, cure = "in the sandbox", "Install it under /usr, or give its folder to --allow"
    raise MachineFault(
        f"{what or Path(words[0]).name} is needed, but does not work {where}:"
        f" it {trial.ending(code)} ({log.last_words()}). {cure}"
    )
