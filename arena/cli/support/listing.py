"""How `--help` lists commands: under headings, and with no summary cut short."""

from collections import defaultdict
from inspect import cleandoc
from typing import Any

from typer.core import TyperGroup

_LEAST_WIDTH = 12  # so that the summaries under all headings start in one column


class Listing(TyperGroup):
    """A command's heading is its `rich_help_panel`. Rich itself would double the time to start."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, commands in by_heading(self).items():
            with formatter.section(heading):
                formatter.write_dl([(n.ljust(_LEAST_WIDTH), summary(c)) for n, c in commands])


def by_heading(group: Any) -> dict[str, list[tuple[str, Any]]]:
    """A group's commands with their names, in the order of their headings' first use."""
    found = defaultdict(list)
    for name, command in group.commands.items():
        found[command.rich_help_panel or "Commands"].append((name, command))
    return found


def summary(command: Any) -> str:
    """The first sentence of its help."""
    first_paragraph = " ".join(cleandoc(command.help).partition("\n\n")[0].split())
    return first_paragraph.partition(". ")[0].rstrip(".") + "."
