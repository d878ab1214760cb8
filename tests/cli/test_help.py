import shlex
from pathlib import Path

import pytest

from arena.cli.reference import commands, reference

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
