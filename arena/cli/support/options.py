"""The options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from engine import BaseGame, Choice, InputError, Whole
from engine.text import quote

BOT_FORMS = (
    "a sample's name, file.py, module:Class, stdio:COMMAND, cmd:COMMAND, grpc://HOST:PORT or a URL"
)

Json = Annotated[bool, Option("--json", help="Print only JSON.")]
GameName = Annotated[
    str | None, Option("--game", metavar="GAME", help="A game's name, or its file of rules.")
]
SnapshotName = Annotated[
    str, Option("--snapshot", metavar="NAME", help="As it was at this snapshot.")
]
PoolName = Annotated[str | None, Option("--pool", metavar="POOL", help="Another pool.")]
Data = Annotated[Path, Option("--data", metavar="DIR", help="The arena's data folder.")]
MaybeData = Annotated[Path | None, Option("--data", metavar="DIR", help="An arena's data folder.")]
Server = Annotated[
    str | None,
    Option(
        "--server",
        metavar="ADDRESS",
        help="The site's URL, or HOST:PORT. Default: $ARENA_SERVER, or your login.",
    ),
]
Token = Annotated[
    str | None, Option("--token", metavar="TOKEN", help="Default: $ARENA_TOKEN, or your login.")
]
Ca = Annotated[
    Path | None,
    Option(
        "--ca", metavar="FILE", envvar="ARENA_CA", help="The arena's private CA, if it has one."
    ),
]
MoveTime = Annotated[
    float | None, Option("--move-time", metavar="S", help="Seconds for each move.")
]
Bank = Annotated[float | None, Option("--bank", metavar="S", help="Seconds for overruns.")]
TournamentName = Annotated[str, Argument(metavar="NAME", help="The tournament's name.")]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="DETAIL=HEADING",
        help="The class list's column for name, first, last, email, id, login or owner.",
    ),
]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", help="Processes. Default: one a core.")]
Encoding = Annotated[
    str | None,
    Option("--encoding", metavar="NAME", help="Of a sheet that is not UTF-8, such as cp1250."),
]
Allowed = Annotated[
    list[str] | None,
    Option(
        "--allow",
        metavar="PACKAGE",
        help="A Python package, or a folder of programs, to show in the sandbox. May be repeated.",
    ),
]
Memory = Annotated[
    int | None,
    Option("--memory", metavar="MB", min=64, max=1 << 20, help="For a bot. Default: 512."),
]
Image = Annotated[
    str | None, Option("--image", metavar="NAME", help="The image, for Docker or Podman.")
]
MatchJobs = Annotated[
    int | None,
    Option("--jobs", metavar="N", min=1, max=256, help="Matches at once. Default: one a core."),
]
GameOptions = Annotated[
    list[str] | None,
    Option("--option", metavar="KEY=VALUE", help="One of the game's options. May be repeated."),
]


def allowed_names(given: Sequence[str] | None) -> tuple[str, ...] | None:
    """`--allow` values, as a `Sandbox` takes them."""
    if not given:
        return None
    return tuple(str(Path(name).resolve()) if Path(name).name != name else name for name in given)


def game_options(game: BaseGame, pairs: Sequence[str] | None) -> dict[str, object]:
    """`--option` values, as `Game.setup` takes them."""
    declared = {option.name.casefold(): option for option in game.options}
    options: dict[str, object] = {}
    for pair in pairs or ():
        key, equals, value = (part.strip() for part in pair.partition("="))
        option = declared.get(key.casefold())
        key = option.name if option else key
        if not equals:
            raise InputError(f"--option {quote(pair)} is not KEY=VALUE")
        if key in options:
            raise InputError(f"--option {quote(key)} is given twice; keep one")
        options[key] = value
        if isinstance(option, Choice):
            options[key] = {v.casefold(): v for v in option.values}.get(value.casefold(), value)
        elif isinstance(option, Whole) and value.removeprefix("-").isdecimal() and len(value) < 20:
            options[key] = int(value)
    return options
