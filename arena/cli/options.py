"""The options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from engine import Game, InputError, Whole
from engine.errors import quote

BOT_FORMS = "a sample's name, file.py, module:Class, stdio:COMMAND, cmd:COMMAND or grpc://HOST:PORT"

Json = Annotated[bool, Option("--json", help="Print only JSON.")]
GameName = Annotated[
    str | None, Option("--game", metavar="GAME", help="A game, which means its default pool.")
]
PoolName = Annotated[str | None, Option("--pool", metavar="POOL", help="Another pool.")]
Data = Annotated[Path, Option("--data", metavar="DIR", help="The arena's data folder.")]
MaybeData = Annotated[Path | None, Option("--data", metavar="DIR", help="An arena's data folder.")]
Server = Annotated[
    str | None,
    Option("--server", metavar="HOST:PORT", help="A running arena. Default: $ARENA_SERVER."),
]
Token = Annotated[str | None, Option("--token", metavar="TOKEN", help="Default: $ARENA_TOKEN.")]
Ca = Annotated[
    Path | None,
    Option(
        "--ca", metavar="FILE", envvar="ARENA_CA", help="The arena's private CA, if it has one."
    ),
]
GameOptions = Annotated[
    list[str] | None,
    Option("--option", metavar="KEY=VALUE", help="One of the game's options. May be repeated."),
]


def pool_name(game: str | None, pool: str | None) -> str:
    """The pool that `--game` and `--pool` mean."""
    if name := pool or game:
        return name
    raise InputError("name a game with --game, or a pool with --pool")


def game_options(game: Game, pairs: Sequence[str] | None) -> dict[str, object]:
    """`--option` values, as `Game.setup` takes them."""
    whole = {option.name for option in game.options if isinstance(option, Whole)}
    options: dict[str, object] = {}
    for pair in pairs or ():
        key, equals, value = (part.strip().casefold() for part in pair.partition("="))
        if not equals:
            raise InputError(f"--option {quote(pair)} is not KEY=VALUE")
        if key in options:
            raise InputError(f"--option {quote(key)} is given twice; keep one")
        is_number = key in whole and value.removeprefix("-").isdecimal() and len(value) < 20
        options[key] = int(value) if is_number else value
    return options
