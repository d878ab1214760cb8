"""Finds the bot among a hand-in's files, by reading them. None of their code runs."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from pydantic import Field

from arena.files.archives import Packed, is_archive
from arena.files.text import decode
from arena.files.toml import TomlTable, read_settings
from arena.sandboxed.launch import Launch
from engine import InputError
from engine.text import listed, printable, quote

MANIFEST = "bot.toml"
SCRIPT_ENDINGS = (".py", ".js", ".mjs", ".cjs")
NOTEBOOK = ".ipynb"
UNREAD = (".rar", ".7z", ".py.txt", ".js.txt", ".toml.txt")
"""Archives that cannot be opened here, and what Notepad makes of a file's name."""
READ_LIMIT = 500_000
"""Bytes of each file that are searched."""

_NOT_THE_BOT = re.compile(r"(^|/)(\.|site-packages/|tests?/|test_|conftest)|[._]test\.")
_CLASS = re.compile(r"^\s*class\s+(\w+)\s*\(([^)\n]{0,200})\)", re.MULTILINE)
_READS_TURNS = re.compile(r"\bstdin\b|readFileSync\(0|\binput\(\)")
_EXPORTS_MOVE = re.compile(
    r"^\s*export\s+(((async\s+)?function|const|let)\s+move\b|\{[^}]{0,200}\bmove\b)", re.MULTILINE
)
_SHOWN = 5


class Unclear(InputError):
    """A hand-in may hold a bot to mark. That is a doubt for the teacher, and earns no 0."""


class SeveralBots(Unclear):
    pass


class Manifest(TomlTable):
    """`bot.toml`."""

    build: str = Field("", max_length=1_000, pattern="^[^\x00]*$")
    run: str = Field("", max_length=1_000, pattern="^[^\x00]*$")
    python: str = Field("", max_length=1_000)


def find_bot(folder: Path, choice: str = "") -> tuple[Launch, str]:
    """How to start the bot, and how to build it. Raises `InputError` unless there is just one."""
    paths, texts = _scripts(folder)
    if choice:
        return _chosen(choice, texts), ""
    if manifests := _manifests(paths):
        return _from_manifest(folder, manifests, texts)
    match _candidates(texts):
        case [only]:
            return only, ""
        case [] if shut := [p for p in paths if is_archive(p) or p.casefold().endswith(UNREAD)]:
            raise Unclear(f"its bot may be in {_some(shut)}, so unpack or rename that")
        case []:
            raise InputError(_why_none(paths, texts))
        case several:
            python = next((launch.python for launch in several if launch.python), None)
            line = f'python = "{python}"' if python else 'run = "COMMAND"'
            raise SeveralBots(
                f"it has {len(several)} bots, {_some([*map(str, several)])}, and does not say"
                f" which to use; hand in only one, or add a file {MANIFEST} with a line such as"
                f" {printable(line, 200)}"
            )


def has_bot(folder: Path) -> bool:
    paths, texts = _scripts(folder)
    return bool(_manifests(paths) or _candidates(texts))


def holds_one_bot(files: Sequence[Packed]) -> bool:
    """Whether a folder has one bot, and that among its own files and not in a folder below."""
    found = _candidates({f.path: f.text(READ_LIMIT) for f in files if _is_script(f.path)})
    return len(found) == 1 and len(found[0].file.parts) == 2


def parsed(text: str) -> ast.Module | None:
    """None if it is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _scripts(folder: Path) -> tuple[list[str], dict[str, str]]:
    """Every path, and the text of each script."""
    paths = sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
    return paths, {path: script_text(folder / path) for path in paths if _is_script(path)}


def _manifests(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if PurePosixPath(path).name.casefold() == MANIFEST]


def _from_manifest(
    folder: Path, manifests: Sequence[str], texts: Mapping[str, str]
) -> tuple[Launch, str]:
    tops = [path for path in manifests if "/" not in path] or manifests
    if len(tops) > 1:
        raise SeveralBots(f"it has {len(tops)} files named {MANIFEST}, {_some(tops)}; keep one")
    [path] = tops
    manifest = read_settings(script_text(folder / path), MANIFEST, Manifest)
    if bool(manifest.run) == bool(manifest.python):
        raise InputError(f'{MANIFEST}: give either run = "COMMAND" or python = "FILE.py"')
    within = PurePosixPath(path).parent
    if manifest.python:
        return _chosen(str(within / manifest.python.replace("\\", "/")), texts), manifest.build
    return Launch(command=manifest.run, within=str(within)), manifest.build


def _chosen(choice: str, texts: Mapping[str, str]) -> Launch:
    file, _, name = choice.partition(":")
    if file not in texts:
        raise InputError(f"it has no file {quote(file)}; choose {_some(list(texts))}")
    found = _candidates({file: texts[file]})
    if not _is_python(file):
        return found[0] if found else Launch(script=file)
    return (
        Launch(script=file) if not name and Launch(script=file) in found else Launch(python=choice)
    )


def _candidates(texts: Mapping[str, str]) -> list[Launch]:
    usual = {path: text for path, text in texts.items() if not _NOT_THE_BOT.search(path)}
    if len(usual) < len(texts) and (found := _candidates(usual)):
        return found
    classes = [
        (path, name, bases)
        for path, text in texts.items()
        if _is_python(path)
        for name, bases in _classes(text)
    ]
    bots: list[tuple[str, str, set[str]]] = []
    while more := [c for c in classes if c[2] & {"Bot", *(name for _, name, _ in bots)}]:
        bots, classes = bots + more, [c for c in classes if c not in more]
    found = [
        Launch(python=f"{path}:{name}")
        for path, name, _ in sorted(bots)
        if not any(name in bases for _, other, bases in bots if other != name)  # it is only a base
    ]
    found += [
        Launch(script=path)
        for path, text in texts.items()
        if _READS_TURNS.search(text) and not (bots and _is_python(path))
    ]
    if all(_is_python(str(launch.file)) for launch in found):  # else a script may be its caller
        found += [Launch(javascript=path) for path in texts if _EXPORTS_MOVE.search(texts[path])]
    return list(dict.fromkeys(found))


def _classes(text: str) -> Iterator[tuple[str, set[str]]]:
    """Each class, with the names of its bases. A sample bot counts as `Bot`."""
    if not (tree := parsed(text)):
        # It is the bot all the same, and its author will be shown the error.
        for name, bases in _CLASS.findall(text):
            yield name, set(re.findall(r"\w+", bases))
        return
    meant = {
        alias.asname or alias.name: "Bot" if "sample_bots" in (node.module or "") else alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    } | {"sample_bots": "Bot"}
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            parts = (n for b in node.bases if not isinstance(b, ast.Subscript) for n in ast.walk(b))
            bases = [getattr(part, "id", getattr(part, "attr", "")) for part in parts]
            yield node.name, {meant.get(base, base) for base in bases}


def _why_none(paths: Sequence[str], texts: Mapping[str, str]) -> str:
    if not paths:
        return "it has no files"
    if any("ARENA_SERVER" in text for text in texts.values()):
        return (
            "its bot connects over gRPC, but has no network here. In JavaScript, hand in a bot.js"
            " with `export function move(turn, match)`, as `arena new --lang node` makes. In"
            f" another language, read turns from standard input, and add a {MANIFEST} with a run"
        )
    return (
        f"no bot was found in {_some(paths)}; it needs a Python subclass of arena.sdk.Bot, a"
        " JavaScript file with `export function move`, a script that reads standard input, or a"
        f" {MANIFEST}"
    )


def _is_script(path: str) -> bool:
    return path.casefold().endswith(SCRIPT_ENDINGS) and "node_modules/" not in path


def _is_python(path: str) -> bool:
    return path.casefold().endswith(".py")


def script_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(READ_LIMIT)
    try:
        return decode(data)
    except InputError:
        return data.decode(errors="replace")


def _some(names: Sequence[str]) -> str:
    more = [f"{len(names) - _SHOWN:,} more"] if len(names) > _SHOWN else []
    return listed([*map(quote, names[:_SHOWN]), *more], "and")
