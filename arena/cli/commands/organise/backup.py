"""`backup`: a copy of an arena's data."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from arena.cli.support.options import Data, Json
from arena.cli.support.output import print_result
from arena.storage.backups import UNUSED_FILE, back_up
from engine.text import counted

app = Typer()


@app.command(epilog="Example: arena backup --data arena-data backups/monday")
def backup(
    target: Annotated[Path, Argument(metavar="FOLDER", help="A new or empty folder.")],
    data: Data,
    as_json: Json = False,
) -> None:
    """Copy an arena's data and settings, even while it runs.

    The copy is a data folder. To restore it, give it to `arena serve --data`.
    """
    matches = back_up(data, target)
    news = f"Copied {counted(matches, 'match')} to {target}, and checked the copy."
    if (target / UNUSED_FILE).exists():
        news += f" It has the settings last in force. The folder's own differ: see {UNUSED_FILE}."
    print_result(as_json, {"folder": str(target), "matches": matches}, news)
