"""Writes index.json and docs/commands.md from the commands' own help: `make docs`."""

import json
from collections.abc import Iterable, Iterator
from inspect import cleandoc
from typing import Any

from arena.cli.loading import INDEX, commands_in, summary

MODULES = {
    ("arena", "Write a bot"): ("write", "demo new play check duel review rerun"),
    ("arena", "Enter it in an arena"): ("enter", "login actions run bots uploads rivals"),
    ("arena", "See results"): ("results", "leaderboard rate records export"),
    ("arena", "Run an arena"): ("organise", "init serve runner mark backup bench"),
    ("tournament", "Commands"): ("tournament", "run steer standings"),
    ("admin", "Commands"): ("organise", "roster admin"),
}
"""By group and heading: a folder of `commands/`, and its modules in the order of `--help`."""
_OPENING = """\
# Commands

`make docs` writes this page from each command's `--help`.

Results go to standard output, and progress and news to standard error. With `--json`, standard
output holds only JSON. The exit code is 0 on success, 1 if `verify` or `check` finds a fault, 2 for
bad input or a refusal, and 130 after Ctrl-C. These options mean the same wherever they appear:
"""
_SHARED = ("--game", "--pool", "--server", "--token", "--ca", "--json")


def _listed() -> Iterator[tuple[str, str, str, Any]]:
    for (group, heading), (folder, names) in MODULES.items():
        for module in (f"{folder}.{name}" for name in names.split()):
            yield from ((group, heading, module, each) for each in commands_in(module).values())


def commands() -> Iterator[tuple[str, Any]]:
    """Every command, with the words that call it."""
    for group, _, _, command in _listed():
        words = " ".join(dict.fromkeys(("arena", group, command.name)))
        inner = getattr(command, "commands", {}).items()
        yield from [(f"{words} {name}", each) for name, each in inner] or [(words, command)]


def index() -> str:
    found: dict[str, dict[str, object]] = {}
    for group, heading, module, command in _listed():
        entry = {"module": module, "heading": heading, "summary": summary(command)}
        found.setdefault(group, {})[command.name] = entry
    return json.dumps(found, indent=2) + "\n"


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
    INDEX.write_text(index(), "utf-8")
    print(reference(), end="")
