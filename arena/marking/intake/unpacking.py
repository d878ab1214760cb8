"""Unpacks one hand-in into a folder of its own, and undoes what its author's tools did to it."""

import ast
import json
import re
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.files.archives import Allowance, OverAllowance, Packed, contents, is_archive, unpack
from arena.marking.intake.finding import NOTEBOOK, has_bot, parsed, script_text
from arena.processes.sandbox import MB
from arena.sdk.loading.own_files import listing_hash
from engine import InputError
from engine.text import quote

SIZE_LIMIT, FILE_LIMIT, NESTING_LIMIT = 50 * MB, 2_000, 3
ARCHIVES_LIMIT = 500 * MB
"""For the archives themselves, which may be large only for the tools that are left out."""
TOO_LARGE_WITH_MODULES = "node_modules is left out, since the hand-in is too large with it."
_MAGIC = re.compile(r"^([ \t]*)(?:get_ipython\(\)\.|[!%]+[a-zA-Z]).*", re.MULTILINE)
_DEFINITIONS = (ast.ClassDef, ast.FunctionDef)


def unpack_hand_in(files: Sequence[Packed], folder: Path, notes: list[str]) -> str:
    """Archives at its top are unpacked too. Raises `InputError`, with the student's fault.

    Returns its `file_hash`: the SHA-256 of what `sha256sum` prints for its files, sorted by path.
    """
    try:
        notes += _unpack(files, folder)
    except OverAllowance:  # most bots need nothing from there, and a small one is kept
        shutil.rmtree(folder)
        notes += _unpack(files, folder, without="node_modules")
        notes.append(TOO_LARGE_WITH_MODULES)
    notes += notebooks_to_scripts(folder)
    paths = [path for path in folder.rglob("*") if path.is_file()]
    for path in paths:
        _make_runnable(path)
    return listing_hash(folder, paths)


def _unpack(files: Sequence[Packed], top: Path, without: str = "") -> list[str]:
    """Returns what its author should be told."""
    kept, archives = Allowance(SIZE_LIMIT, FILE_LIMIT), Allowance(ARCHIVES_LIMIT, FILE_LIMIT)
    links: list[str] = []

    def unpack_into(folder: Path, files: Sequence[Packed], depth: int) -> None:
        files = [file for file in files if without not in file.parts]
        while len({file.parts[0] for file in files}) == 1 and all(f.parts[1:] for f in files):
            files = [replace(file, parts=file.parts[1:]) for file in files]
        for file in files:
            if not file.is_plain:
                links.append(file.path)
            elif len(file.parts) > 1 or not is_archive(file.path):
                unpack(file, folder, kept)
            elif depth == NESTING_LIMIT:
                raise InputError(f"its archives are nested more than {NESTING_LIMIT} deep")
            else:
                # Beside other files it gets a folder, so that neither replaces the other.
                stem = file.path.rpartition(".")[0].strip(". ") or "archive"  # not ".." of "...zip"
                with TemporaryDirectory(prefix="arena-") as scratch, ExitStack() as stack:
                    inner = contents(unpack(file, Path(scratch), archives), stack)
                    unpack_into(folder if len(files) == 1 else folder / stem, inner, depth + 1)

    top.mkdir(parents=True)
    unpack_into(top, files, 0)
    return [f"Links are left out, such as {quote(link)}." for link in links[:1]]


def _make_runnable(path: Path) -> None:
    """Windows and the platforms drop a program's right to run, and a shell trips on a CR."""
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    is_script = (data.startswith(b"#!") or path.suffix.casefold() == ".sh") and b"\0" not in data
    if is_script:
        path.write_bytes(data.replace(b"\r\n", b"\n"))
    if is_script or data.startswith(b"\x7fELF"):
        path.chmod(0o755)


def notebooks_to_scripts(folder: Path) -> list[str]:
    """Make each Jupyter notebook, or script that was saved from one, into plain Python.

    Returns a note of each change. A notebook beside a bot is only its author's workbench.
    """
    scripts = {}
    for path in (path for path in folder.rglob("*.py") if path.is_file()):
        text = script_text(path)
        if ("get_ipython()" in text or not parsed(text)) and _MAGIC.search(text):
            scripts[path] = path, [path.read_text("utf-8-sig", "replace")]
    for path in () if has_bot(folder) else sorted(folder.rglob(f"*{NOTEBOOK}")):
        if path.is_file() and not (script := path.with_name(f"{path.stem}_notebook.py")).exists():
            scripts[path] = script, _cells(path)
    for script, cells in scripts.values():
        script.write_text(_as_script(cells), "utf-8", "replace", newline="\n")
    return [f"{quote(path.name)} is run without its magics and trials." for path in scripts]


def _cells(path: Path) -> list[str]:
    try:
        cells = json.loads(path.read_bytes())["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"the notebook {quote(path.name)} is damaged") from None


def _as_script(cells: list[str]) -> str:
    """Less all that uses `arena.lab`, which tries a bot out and is not in the sandbox."""
    lines: list[str] = []
    from_lab: set[str] = set()
    for cell in cells:
        is_python = parsed(cell) and "get_ipython()" not in cell
        text = cell if is_python else _MAGIC.sub(r"\1pass", cell)
        own, tree = text.split("\n"), parsed(text)
        for statement in tree.body if tree else ():
            nodes = list(ast.walk(statement))
            names = [node for node in nodes if isinstance(node, ast.Name)]
            is_import = isinstance(statement, ast.Import | ast.ImportFrom)
            first, last = statement.lineno - 1, statement.end_lineno or 0
            if is_import and re.search(r"\barena(\.| import )lab\b", own[first]):
                from_lab |= {n.asname or n.name for n in nodes if isinstance(n, ast.alias)}
            elif from_lab & {n.id for n in names} and not isinstance(statement, _DEFINITIONS):
                from_lab |= {n.id for n in names if isinstance(n.ctx, ast.Store)}
            else:
                continue
            own[first:last] = [""] * (last - first)  # so that an error's line number stays true
        if tree or "class " in text:  # a notebook goes on after a cell that is not Python
            lines += own
    return "\n".join(lines)
