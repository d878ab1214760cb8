"""Where Python packages are installed, so that a sandbox can show some and hide the rest."""

import ast
import re
import sys
from collections.abc import Iterable
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from arena.processes.programs import MachineFault
from engine.text import quote

OWN_MODULES = ("arena", "engine", "sample_bots", "pyspiel")
"""The last is the rules of OpenSpiel's games, if it is installed."""


def base_python() -> Path:
    """The interpreter itself, outside any virtual environment."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def imported_by(source: str) -> list[str]:
    """The modules that a script needs to load, other than Python's and ours."""
    top = ast.parse(source).body
    names = [alias.name for n in top if isinstance(n, ast.Import) for alias in n.names]
    names += [n.module for n in top if isinstance(n, ast.ImportFrom) and n.module]
    return sorted({n.partition(".")[0] for n in names} - sys.stdlib_module_names - {*OWN_MODULES})


def module_paths(names: Iterable[str]) -> set[Path]:
    """The file or folder of each module's package, and the record of its entry points."""
    paths, owners = set[Path](), metadata.packages_distributions()
    for name in {name.partition(".")[0] for name in names}:
        if spec := find_spec(name):
            paths.update(map(Path, spec.submodule_search_locations or [spec.origin or ""]))
        for owner in owners.get(name, ["card-arena"]):
            paths.update(path for path in _tops(owner) if path.suffix == ".dist-info")
    return paths


def package_paths(name: str) -> set[Path]:
    """The top-level files of a package, and of those that it needs. `name` may be a module's."""
    found = [name] if _tops(name) else metadata.packages_distributions().get(name, [])
    if not found:
        raise MachineFault(
            f"the package {quote(name)} is not installed here, so it cannot be allowed;"
            " install it with pip, beside card-arena"
        )
    paths, seen, waiting = set[Path](), set[str](), list(found)
    while waiting:
        if (package := waiting.pop()) in seen or not (tops := _tops(package)):
            continue
        seen.add(package)
        paths |= tops
        needs = [need for need in metadata.requires(package) or () if "extra ==" not in need]
        waiting += [re.split(r"[^\w.-]", need)[0] for need in needs]
    return paths


def main_module(name: str) -> str:
    """What an author imports of an installed package. `name` may be that module's already."""
    owners = metadata.packages_distributions()
    if name in owners:
        return name
    package = metadata.distribution(name).name
    modules = [m for m, own in owners.items() if package in own and m.isidentifier()]
    usual = package.lower().replace("-", "_")
    return min(modules, key=lambda m: (m != usual, m.startswith("_"), m), default="sys")


def is_compiled(path: Path) -> bool:
    return any(file.suffix in (".so", ".pyd") for file in (path, *path.rglob("*")))


def _tops(package: str) -> set[Path]:
    try:
        installed = metadata.distribution(package)
    except (metadata.PackageNotFoundError, ValueError):
        return set()
    names = {file.parts[0] for file in installed.files or ()} - {"..", "__pycache__"}
    return {Path(str(installed.locate_file(name))) for name in names}
