import shlex
import tomllib
from pathlib import Path

import pytest

from arena.cli.loading import INDEX
from arena.cli.reference import commands, index, reference

COMMANDS = dict(commands())


@pytest.mark.parametrize("words", COMMANDS)
def test_every_command_and_option_has_help_and_the_example_parses(arena, words):
    command = COMMANDS[words]
    assert f"Example: {words}" in " ".join(arena(*words.split()[1:], "--help").out.split())
    assert [param.name for param in command.params if not param.help] == []
    example = command.epilog.removeprefix(f"Example: {words}").partition(" > ")[0]
    command.make_context(words, shlex.split(example))


def test_the_reference_is_current():
    page = Path(__file__).parents[2] / "docs" / "commands.md"
    assert page.read_text("utf-8") == reference(), "run `make docs`"
    assert INDEX.read_text("utf-8") == index(), "run `make docs`"


def test_the_version_is_the_projects_and_a_mistyped_command_gets_a_hint(arena):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    assert arena("--version").out == f"arena {project['project']['version']}\n"
    assert "Did you mean 'ban'" in arena("admin", "bann", code=2).err


@pytest.mark.parametrize(
    ("words", "unneeded"),
    [
        ("--help", "arena.cli.commands"),
        ("verify --help", "grpc"),
        ("review --help", "grpc"),
        ("bots --help", "sqlite3"),
        ("tournament pause --help", "arena.server"),
    ],
)
def test_a_command_loads_only_what_it_needs(shell, words, unneeded):
    loaded = shell.run(*words.split(), env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.split()
    assert "typer" in loaded
    assert unneeded not in loaded
