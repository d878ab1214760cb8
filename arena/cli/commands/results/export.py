"""`export`: an arena's matches as a file, or as a static site."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from arena.cli.support.option_groups import Commands
from arena.cli.support.options import Data
from arena.cli.support.output import print_json, print_result, say
from arena.queries.matches import oldest_first
from arena.queries.reader import ORGANISER, Reader
from arena.records.match_json import to_json
from arena.records.sheets import write_matches
from arena.settings.config import Config
from arena.storage.store import open_reader
from engine import InputError
from engine.text import counted, printable

app = Commands()

_LINE_LIMIT = 2000


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


@app.command(epilog="Example: arena export --data arena-data > matches.jsonl")
def export(
    data: Data,
    form: Annotated[
        ExportFormat,
        Option("--format", case_sensitive=False, help="csv has a row for each entrant."),
    ] = ExportFormat.JSONL,
    as_json: Annotated[bool, Option("--json", help="The same as --format jsonl.")] = False,
    site: Annotated[
        Path | None, Option(metavar="DIR", help="Write a static web site there instead.")
    ] = None,
    replays: Annotated[
        int,
        Option(
            metavar="N",
            min=0,
            max=10_000,
            help="With --site: the newest N get a page, as do deciding matches.",
        ),
    ] = 100,
    seat_views: Annotated[
        bool, Option("--seat-views", help="With --site: also what each seat saw; much larger.")
    ] = False,
) -> None:
    """Write every match, oldest first, to standard output. Or write a site to publish."""
    if site:
        if form is ExportFormat.CSV:
            raise InputError("give --site or --format csv, not both")
        _export_site(data, site, replays, seat_views, as_json)
        return
    if as_json and form is ExportFormat.CSV:
        raise InputError("give --json or --format csv, not both")
    with open_reader(data) as db:
        matches = oldest_first(Reader(db, Config(), ORGANISER))
        if form is ExportFormat.CSV:
            write_matches(sys.stdout, matches)
        else:
            for match in matches:
                print_json(to_json(match))


def _export_site(data: Path, folder: Path, replays: int, seat_views: bool, as_json: bool) -> None:
    from arena.web.export import export_site  # the site is slow to load

    written = export_site(data, folder, replays, seat_views)
    shown = printable(str(folder), _LINE_LIMIT)
    if Config.of_folder(data).access.sign_in_required:
        say("Anyone who reaches it sees what a signed-in entrant does: the export has no sign-in.")
    print_result(
        as_json,
        written,
        f"Wrote {counted(written.files, 'file')} to {shown}, with replays of"
        f" {written.replays:,} of {counted(written.matches, 'match')}. Private ones are left out.",
        f'Copy it to any web host, or try it with: python -m http.server -b 127.0.0.1 -d "{shown}"',
    )
