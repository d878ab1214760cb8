"""Makes a Jupyter notebook, or a script that was saved from one, into plain Python."""

import ast
import json
import re
from pathlib import Path

from arena.marking.intake.finding import NOTEBOOK, has_bot, parsed, script_text
from engine import InputError
from engine.text import quote

_MAGIC = re.compile(r"^([ \t]*)(?:get_ipython\(\)\.|[!%]+[a-zA-Z]).*", re.MULTILINE)
_DEFINITIONS = (ast.ClassDef, ast.FunctionDef)


def notebooks_to_scripts(folder: Path) -> list[str]:
    """Returns a note of each change. A notebook beside a bot is only its author's workbench."""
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
