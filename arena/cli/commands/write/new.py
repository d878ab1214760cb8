"""`new`: a project to start from."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from arena.cli.support.options import Json
from arena.cli.support.output import print_json
from arena.lab import projects
from engine import InputError, find_game, game_names
from engine.text import shell_word

app = Typer()


class Language(StrEnum):
    PYTHON = "python"
    NODE = "node"
    GO = "go"
    JAVA = "java"
    CPP = "cpp"


@app.command(epilog="Example: arena new my-bot --lang python")
def new(
    folder: Annotated[Path, Argument(metavar="NAME", help="Its name, and the folder to make.")],
    lang: Annotated[
        Language | None, Option(case_sensitive=False, help="The bot's language. Default: python.")
    ] = None,
    game: Annotated[
        str | None, Option("--game", metavar="GAME", help="The game in the bot's instructions.")
    ] = None,
    game_plugin: Annotated[
        bool, Option("--game-plugin", help="Make a package for a new game, and not a bot.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Make a working project: a bot, or a new game."""
    if game_plugin:
        if lang not in (None, Language.PYTHON) or game:
            raise InputError("--game-plugin makes a game, in Python; leave out --lang and --game")
        files = projects.new_game(folder)
        steps = ['pip install --editable ".[test]"', "pytest"]
        steps.append(f"arena play low high random --game {projects.game_name(folder)}")
    else:
        rules = find_game(game or game_names()[0])
        files = projects.new_bot(folder, lang or Language.PYTHON, rules)
        steps = projects.first_steps(lang or Language.PYTHON, rules)
    if as_json:
        print_json({"folder": str(folder), "files": [str(file) for file in files]})
    else:
        print(f"Made {folder}. Its README.md says more. To try it:\n")
        print(*(f"  {step}" for step in [f"cd {shell_word(str(folder))}", *steps]), sep="\n")
