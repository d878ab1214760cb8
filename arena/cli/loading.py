"""Imports a command's module only when that command is called, so that each starts quickly.

`--help` reads every command's summary from index.json, which `make docs` writes.
"""

import json
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping
from importlib import import_module
from inspect import cleandoc
from pathlib import Path
from typing import Any

from typer.core import TyperGroup
from typer.main import get_group

INDEX = Path(__file__).with_name("index.json")
_LEAST_WIDTH = 12  # so that the summaries under all headings start in one column


class LazyGroup(TyperGroup):
    """It lists its commands under headings, with no summary cut short."""

    def __init__(self, name: str, commands: dict[str, Any], **settings: Any) -> None:
        self._entries = json.loads(INDEX.read_text("utf-8"))[name]
        self._groups = commands
        lazy: Any = _Unloaded({word: entry["module"] for word, entry in self._entries.items()})
        super().__init__(name=name, commands=ChainMap(commands, lazy), **settings)  # type: ignore[arg-type]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = defaultdict(list)
        for word, entry in self._entries.items():
            rows[entry["heading"]].append((word.ljust(_LEAST_WIDTH), entry["summary"]))
        for word, group in self._groups.items():
            rows[group.rich_help_panel].append((word.ljust(_LEAST_WIDTH), summary(group)))
        for heading, listed in rows.items():
            with formatter.section(heading):
                formatter.write_dl(listed)


class _Unloaded(Mapping[str, Any]):
    def __init__(self, modules: Mapping[str, str]) -> None:
        self._modules = modules

    def __getitem__(self, word: str) -> Any:
        return commands_in(self._modules[word])[word]

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)


def commands_in(module: str) -> Mapping[str, Any]:
    """Those of the `app` in a module under `commands/`."""
    app = import_module(f"arena.cli.commands.{module}").app
    app.rich_markup_mode = None  # Rich would double the time to start
    return get_group(app).commands


def summary(command: Any) -> str:
    """The first sentence of its help."""
    first_paragraph = " ".join(cleandoc(command.help).partition("\n\n")[0].split())
    return first_paragraph.partition(". ")[0].rstrip(".") + "."
