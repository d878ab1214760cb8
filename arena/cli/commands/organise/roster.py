"""A class list becomes owners and a sheet of their tokens, and at the end of term is erased."""

import sys
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from arena.actions import people
from arena.actions.action import Reason
from arena.actions.organising import NOT_ERASED
from arena.cli.support.actions import client_of
from arena.cli.support.option_groups import Anywhere, Commands
from arena.cli.support.options import Columns, Encoding, Json
from arena.cli.support.output import print_json, print_result, print_table, say
from arena.files.roster import parse_columns, read_class_list
from arena.files.text import source_name, write_private
from arena.protocol.plain_values import as_json_value
from arena.v1 import admin_pb2
from engine import InputError
from engine.text import counted, listed, printable, quote

app = Commands()

Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]
_HEADINGS = ("Owner", "Name", "Email", "Id", "Login")
_LINE_LIMIT = 2000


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
    division: Annotated[
        list[str] | None,
        Option(
            metavar="HEADING",
            help='A column to keep and make public. Default: as last time; "" for none.',
        ),
    ] = None,
    yes: Yes = False,
    *,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Give each person in a class list a token, and write a sheet of them.

    Each is an owner, unless a team column makes one owner of several. Import it again when people
    join or change teams: the others keep their tokens, and the newcomers get a sheet of their own.
    Spectators see only bots' names, never who is behind them.
    """
    read = read_class_list(file, parse_columns(column or ()), encoding, say)
    sheet = None if dry_run else _new_sheet(file, out)
    with client_of(target, ("admin",)) as client:
        request = people.import_request(client, read, division or (), overwrite, say)
        for line in (moves := people.moves_of(client, request)):
            say(printable(line, _LINE_LIMIT))
        if moves and not dry_run:
            _ask("Make these moves?", yes)
        request.dry_run, request.allow_moves = dry_run, bool(moves)
        found = client.admin.ImportRoster(request, timeout=None).enrolments
    new = [enrolment for enrolment in found if enrolment.is_new]
    if new and sheet:
        _write_tokens(sheet, people.new_tokens(new))
    if as_json:
        shown = [
            as_json_value(p := e.person)
            | {"owner": p.team or p.owner, "member": p.owner}
            | {"token": e.token or None, "is_new": e.is_new, "changes": list(e.changes)}
            for e in found
        ]
        path = str(sheet) if new and sheet else None
        print_json({"sheet": path, "people": shown, "moves": list(moves)})
        return
    if rows := [
        (*_row(e.person), "; ".join(e.changes) or "new") for e in found if e.is_new or e.changes
    ]:
        title = "What it would add and change" if dry_run else "Added and changed"
        print_table(title, (*_HEADINGS, "Change"), rows)
    if dry_run:
        print(f"Nothing was stored. It would make {people.made(new)}.")
        return
    if new:
        print(f"Made {people.made(new)}. The only copy of their tokens is in {sheet}")
    if known := len(found) - len(new):
        who = counted(known, "member" if read.has_teams else "owner")
        print(f"{who} on the roster already got no new token.")


@app.command(epilog="Example: arena admin erase-roster --data arena-data")
def erase_roster(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A class list. Default: the arena's roster.")
    ] = None,
    column: Columns = None,
    encoding: Encoding = None,
    reason: Reason = "",
    yes: Yes = False,
    *,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Erase everyone on a roster, after showing whom. This cannot be undone.

    Each goes as by `arena admin erase`, and so does each team that has nobody left.
    """
    request = admin_pb2.EraseRosterRequest(reason=reason)
    if file:
        read = read_class_list(file, parse_columns(column or ()), encoding, say)
        request.people.extend(people.people_of(read))
    with client_of(target, ("admin",)) as client:
        reply = client.admin.EraseRoster(request, timeout=None)
        for title, found in ("Not on the roster", reply.unknown), ("To be erased", reply.people):
            if found:
                print_table(title, _HEADINGS, map(_row, found), stderr=as_json)
        if reply.teams:
            say(f"And these teams, with their bots: {listed(map(quote, reply.teams), 'and')}.")
        if reply.people or reply.teams:
            _ask(f"Erase {people.erased(reply)} for good?", yes)
            request.whom = reply.whom
            client.admin.EraseRoster(request, timeout=None)
    print_result(as_json, reply, f"Erased {people.erased(reply)}. {NOT_ERASED}")


def _ask(question: str, yes: bool) -> None:
    if not (yes or sys.stdin.isatty()):
        raise InputError(f"nothing was changed. {question} To say so, add --yes")
    if not yes:
        confirm(question, abort=True, err=True)


def _row(person: admin_pb2.Person) -> tuple[str, ...]:
    owner = f"{person.team} ({person.owner})" if person.team else person.owner
    return owner, person.name, person.email, person.id, person.login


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


def _write_tokens(sheet: Path, text: str) -> None:
    try:
        write_private(sheet, text)
    except InputError:
        say(f"The roster is imported. Copy its tokens from here:\n\n{text}")
        raise
