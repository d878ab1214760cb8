"""Writes docs/commands.md from the commands' own help: `make docs`."""

from collections.abc import Iterable, Iterator
from inspect import cleandoc
from typing import Any

from typer.main import get_command

from arena.cli.main import app
from arena.cli.support.listing import by_heading

_OPENING = """\
# Commands

`make docs` writes this page from each command's `--help`.

Results go to standard output, and progress and news to standard error. With `--json`, standard
output holds only JSON. The exit code is 0 on success, 1 if `verify` or `check` finds a fault, 2 for
bad input or a refusal, and 130 after Ctrl-C. These options mean the same wherever they appear:
"""
_SHARED = ("--game", "--pool", "--server", "--token", "--ca", "--json")


def commands(group: Any = None, path: str = "arena") -> Iterator[tuple[str, Any]]:
    """Every command that does something, with the words that call it."""
    for listed in by_heading(group or get_command(app)).values():
        for name, command in listed:
            if hasattr(command, "commands"):
                yield from commands(command, f"{path} {name}")
            else:
                yield f"{path} {name}", command


def reference() -> str:
    rows = {words: _rows(command) for words, command in commands()}
    shared = {flag: rows["arena leaderboard"][flag] for flag in _SHARED}
    blocks = [_OPENING.rstrip(), _table(shared.values())]
    for words, command in commands():
        blocks += [f"## {words}", cleandoc(command.help)]
        blocks.append(f"```sh\n{command.epilog.removeprefix('Example: ')}\n```")
        if own := [row for flag, row in rows[words].items() if row != shared.get(flag)]:
            blocks.append(_table(own))
        if also := [f"`{flag}`" for flag, row in rows[words].items() if row == shared.get(flag)]:
            blocks.append(f"Also takes {', '.join(also)}.")
    return "\n\n".join(blocks) + "\n"


def _table(rows: Iterable[str]) -> str:
    return "\n".join(["| Takes | Meaning |", "|---|---|", *rows])


def _rows(command: Any) -> dict[str, str]:
    context, rows = command.make_context("", [], resilient_parsing=True), {}
    for param in command.params:
        name, meaning = (text.replace("|", "\\|") for text in param.get_help_record(context))
        if param.param_type_name == "argument":
            name = name.partition(" <")[0]  # its Python type
        rows[param.opts[0]] = f"| `{name}` | {' '.join(meaning.split())} |"
    return rows


if __name__ == "__main__":
    print(reference(), end="")
