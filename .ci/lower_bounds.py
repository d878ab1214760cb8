"""Print what the tests need, as pip requirements, with each `>=` of pyproject.toml made `==`."""

import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
# These only lint or generate, and some need newer libraries.
UNWANTED = ("buf-bin", "card-arena", "grpcio-tools", "import-linter", "mypy", "ruff", "types-")


def at_lower_bound(text: str) -> str:
    wanted = Requirement(text)
    bounds = [bound.version for bound in wanted.specifier if bound.operator == ">="]
    if not bounds:
        sys.exit(f"pyproject.toml: give {wanted.name} a lower bound, with >=")
    return text.replace(">=", "==", 1)


def main() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    tools = extras.pop("dev")
    needed = [*project["dependencies"], *(text for extra in extras.values() for text in extra)]
    lines = {canonicalize_name(Requirement(text).name): at_lower_bound(text) for text in needed}
    # The tests' own tools keep their usual pins.
    pins = (ROOT / "constraints.txt").read_text("utf-8").split()
    pinned = {canonicalize_name(Requirement(pin).name): pin for pin in pins}
    for text in tools:
        name = canonicalize_name(Requirement(text).name)
        if not name.startswith(UNWANTED):
            lines.setdefault(name, pinned.get(name, text))
    print(*lines.values(), sep="\n")


if __name__ == "__main__":
    main()
