"""The entry point: lists the commands, and turns errors into exit codes."""

import os
import sys
from typing import NoReturn

import typer

from arena.cli.commands import tournament
from arena.cli.commands.enter import bots, login, rivals, submit
from arena.cli.commands.organise import admin, admin_ratings, backup, bench, mark, serve
from arena.cli.commands.results import export, leaderboard
from arena.cli.commands.write import check, demo, duel, new, play, rerun, review, tune
from arena.cli.support.listing import Listing
from engine import InputError
from engine.text import printable, quote

BAD_INPUT = 2
_PATH_LIMIT = 200

app = typer.Typer(
    name="arena",
    cls=Listing,
    help="Card Arena: bots play card games over gRPC, and are ranked.",
    epilog="Example: arena demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
admin.app.add_typer(admin_ratings.app)
for heading, groups in {
    "Write a bot": (demo, new, play, check, duel, review, tune, rerun),
    "Enter it in an arena": (submit, login, bots, rivals),
    "See results": (leaderboard, export),
    "Run an arena": (serve, mark, backup, bench),
}.items():
    for group in groups:
        for command in group.app.registered_commands:
            command.rich_help_panel = heading
        app.add_typer(group.app)
app.add_typer(tournament.app, name="tournament", rich_help_panel="Run an arena", cls=Listing)
app.add_typer(admin.app, name="admin", rich_help_panel="Run an arena", cls=Listing)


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
