"""`new` and `proto`: files to start from."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from arena.cli.support.options import Json
from arena.cli.support.output import print_result
from arena.lab import projects
from engine import InputError, game_names, open_game
from engine.registry import is_file
from engine.text import counted, shell_word

app = Typer()


class Language(StrEnum):
    PYTHON = "python"
    NODE = "node"
    GO = "go"
    JAVA = "java"
    CPP = "cpp"


@app.command(epilog="Example: arena new my-bot --lang python")
def new(
    folder: Annotated[
        Path, Argument(metavar="NAME", help="The folder to make, or NAME.py for a game.")
    ],
    lang: Annotated[
        Language | None, Option(case_sensitive=False, help="The bot's language. Default: python.")
    ] = None,
    game: Annotated[
        str | None, Option("--game", metavar="GAME", help="The game in the bot's instructions.")
    ] = None,
    game_plugin: Annotated[
        bool, Option("--game-plugin", help="Make a package for a card game, and not a bot.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Make a working project: a bot, or a new game. NAME.py makes a whole game in one file."""
    one_file, path = is_file(folder.name) and not game_plugin, shell_word(str(folder))
    if (one_file or game_plugin) and (lang not in (None, Language.PYTHON) or game):
        cause = "NAME.py" if one_file else "--game-plugin"
        raise InputError(f"{cause} makes a game, in Python; leave out --lang and --game")
    if one_file:
        files = projects.new_rules(folder)
        steps = [f"arena check --game {path}", f"arena play random random --game {path}"]
    elif game_plugin:
        files = projects.new_game(folder)
        steps = [f"cd {path}", 'pip install --editable ".[test]"', "pytest"]
        steps.append(f"arena play low high random --game {projects.game_name(folder)}")
    else:
        rules = open_game(game or game_names()[0])
        there = Path(os.path.relpath(game, folder)).as_posix() if game and is_file(game) else ""
        files = projects.new_bot(folder, lang or Language.PYTHON, rules, there)
        steps = [f"cd {path}", *projects.first_steps(lang or Language.PYTHON, rules, there)]
    made = f"Made {folder}.{'' if one_file else ' Its README.md says more.'} To try it:\n"
    value = {"folder": str(folder), "files": [str(file) for file in files]}
    print_result(as_json, value, made, *(f"  {step}" for step in steps))


@app.command(epilog="Example: arena proto proto")
def proto(
    folder: Annotated[Path, Argument(metavar="DIR", help="It is made if need be.")],
    as_json: Json = False,
) -> None:
    """Write out the .proto files, to generate a gRPC client in any language."""
    written = projects.write_definitions(folder)
    print_result(
        as_json,
        {"files": [str(path) for path in written]},
        f"Wrote {counted(len(written), 'file')} to {written[0].parent}. Start with play.proto.",
        f"Give protoc this include path: -I {folder}",
    )
