"""`arena admin roster`: a class list becomes owners, and a sheet of their tokens."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.cli.support.option_groups import Anywhere, Commands
from arena.cli.support.options import Columns, Encoding, Json
from arena.cli.support.output import print_json, print_table, say
from arena.competition.people import Person
from arena.files.roster import parse_columns, read_class_list, token_sheet
from arena.files.text import source_name, write_private
from arena.protocol.plain_values import as_json_value, from_proto
from arena.v1 import admin_pb2
from arena.v1.admin_pb2 import Enrolment, ImportRosterRequest
from engine import InputError
from engine.text import counted, listed, quote

app = Commands()


@app.command(epilog="Example: arena admin roster class.csv --data arena-data")
def roster(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A CSV or .xlsx with a name, email or id column.")
    ],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A new file for the tokens. Default: beside the roster."),
    ] = None,
    column: Columns = None,
    encoding: Encoding = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would be added and changed, and store nothing.")
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace details even if they look like another person's.")
    ] = False,
    *,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Make an owner for each person in a class list, and write a sheet of their tokens.

    Import it again when people join: the others keep their tokens and bots, and the newcomers get
    a sheet of their own. Spectators see only bots' names, never who is behind them.
    """
    read = read_class_list(file, parse_columns(column or ()), encoding, say)
    if read.unused:
        say(f"Columns not used: {listed(map(quote, read.unused[:20]), 'and')}. See --column.")
    people = [admin_pb2.Person(**asdict(each.person)) for each in read.people]
    request = ImportRosterRequest(people=people, dry_run=dry_run, overwrite=overwrite)
    sheet = None if dry_run else _new_sheet(file, out)
    with target.connect("admin") as client:
        found = client.admin.ImportRoster(request).enrolments
    new = [enrolment for enrolment in found if enrolment.is_new]
    if new and sheet:
        _write_tokens(sheet, new)
    if as_json:
        shown = [
            as_json_value(e.person)
            | {"token": e.token or None, "is_new": e.is_new, "changes": list(e.changes)}
            for e in found
        ]
        print_json({"sheet": str(sheet) if new and sheet else None, "people": shown})
        return
    if rows := [
        (p.owner, p.name, p.email, p.id, p.login, "; ".join(e.changes) or "new")
        for e in found
        if (p := e.person) and (e.is_new or e.changes)
    ]:
        title = "What it would add and change" if dry_run else "Added and changed"
        print_table(title, ("Owner", "Name", "Email", "Id", "Login", "Change"), rows)
    if dry_run:
        print(f"Nothing was stored. It would make {counted(len(new), 'owner')}.")
        return
    if new:
        print(f"Made {counted(len(new), 'owner')}. The only copy of their tokens is in {sheet}")
    if known := len(found) - len(new):
        print(f"{counted(known, 'owner')} on the roster already kept the same token.")


def _new_sheet(roster: Path, out: Path | None) -> Path:
    """Where the tokens will go. An earlier sheet may hold the only copy of others, so not there."""
    if out is None:
        names = (f"{roster.stem}-tokens{f'-{n}' * (n > 1)}.csv" for n in count(1))
        out = next(path for name in names if not (path := roster.with_name(name)).exists())
    elif out.exists():
        raise InputError(f"{source_name(out)}: it is there already; give --out a new file")
    write_private(out, "")  # to fail now, before there are tokens to lose
    out.unlink()
    return out


def _write_tokens(sheet: Path, new: Sequence[Enrolment]) -> None:
    text = token_sheet((from_proto(Person, e.person), e.token) for e in new)
    try:
        write_private(sheet, text)
    except InputError:
        say(f"The roster is imported. Copy its tokens from here:\n\n{text}")
        raise
