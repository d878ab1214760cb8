"""The entry point: the groups of commands, and errors as exit codes."""

import os
import sys
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from arena.cli.loading import LazyGroup
from engine import InputError
from engine.text import printable, quote

BAD_INPUT = 2
_PATH_LIMIT = 200

app = typer.Typer(
    name="arena",
    cls=LazyGroup,
    help="Card Arena: bots play turn-based games, and are ranked.",
    epilog="Example: arena demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for name, about, example in (
    ("tournament", "Run, steer and follow tournaments.", "run cup.toml"),
    (
        "admin",
        "An organiser's commands for an arena.\n\nOn its machine, give --data DIR. From elsewhere,"
        " give --server and the admin token, or use `arena login`.",
        "owners",
    ),
):
    epilog = f"Example: arena {name} {example} --data arena-data"
    group = typer.Typer(cls=LazyGroup, help=about, epilog=epilog, no_args_is_help=True)
    app.add_typer(group, name=name, rich_help_panel="Run an arena")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"arena {version('card-arena')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Children are spawned, never forked, and gRPC's own logs only repeat our errors.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")  # a name in any script, on any terminal
    try:
        app(prog_name="arena")
    except InputError as error:
        _refuse(str(error))
    except MemoryError:
        _refuse("there is not enough memory for that; give it less at a time")
    except UnicodeEncodeError as error:
        if not any(error.object in word for word in sys.argv):
            raise
        _refuse(f"{quote(error.object)} is not UTF-8 text; set the terminal to UTF-8 and retype it")
    except OSError as error:  # such as a full disk, or a path that the system will not take
        if not error.strerror:
            raise
        where = f"{printable(str(error.filename), _PATH_LIMIT)}: " if error.filename else ""
        _refuse(where + error.strerror)


def _refuse(why: str) -> NoReturn:
    print(f"arena: {why}", file=sys.stderr)
    sys.exit(BAD_INPUT)
