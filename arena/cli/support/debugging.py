"""Running authors' code from a command: what it prints, and `--debug`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Annotated

from typer import Exit, Option

from engine import InputError

BOT_FAILED = 1

Debug = Annotated[
    bool,
    Option("--debug", help="Play in this process, and open a debugger at a bot's first exception."),
]


@contextmanager
def bots_running(debug: bool) -> Iterator[None]:
    """Inside, all that is printed goes to standard error, so that it cannot mix with results."""
    import pdb
    import traceback
    from bdb import BdbQuit

    with redirect_stdout(sys.stderr):
        try:
            yield
        except BdbQuit:
            raise Exit(BOT_FAILED) from None
        except Exception as error:
            if not debug or isinstance(error, InputError | BrokenPipeError):
                raise
            traceback.print_exception(error)
            if sys.stdin.isatty():
                pdb.post_mortem(error.__traceback__)
            raise Exit(BOT_FAILED) from None
