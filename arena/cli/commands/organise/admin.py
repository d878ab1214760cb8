"""`arena admin`: what an organiser does to a running arena."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli.support.option_groups import Anywhere, Commands
from arena.cli.support.options import ActReason, Columns, Encoding, Json
from arena.cli.support.output import local_time, print_json, print_result, print_table, say
from engine import InputError
from engine.text import counted, listed, quote

if TYPE_CHECKING:
    from arena.v1.admin_pb2 import Enrolment

app = Commands()

Owner = Annotated[str, Argument(metavar="OWNER", help="As `arena admin owners` lists it.")]


@app.command(epilog="Example: arena admin owners --data arena-data")
def owners(*, target: Anywhere, as_json: Json = False) -> None:
    """List the owners, their bots, and who is behind each name on the roster."""
    from arena.client.arena_client import paged
    from arena.v1.admin_pb2 import ListOwnersRequest

    with target.connect("admin") as client:
        found = list(paged(client.admin.ListOwners, ListOwnersRequest(), "owners"))
    if as_json:
        print_json(found)
    elif found:
        rows = [
            (o.owner, o.name, o.email, o.id or o.login, ", ".join(o.bots), "banned" * o.banned)
            for o in found
        ]
        print_table(
            counted(len(found), "owner"), ("Owner", "Name", "Email", "Id", "Bots", ""), rows
        )
    else:
        print("Nobody has registered, and no roster has been imported.")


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
    from arena.files.headings import parse_columns
    from arena.files.roster import read_class_list
    from arena.protocol.plain_values import as_json_value
    from arena.v1.admin_pb2 import ImportRosterRequest, Person

    read = read_class_list(file, parse_columns(column or ()), encoding, say)
    if read.unused:
        say(f"Columns not used: {listed(map(quote, read.unused[:20]), 'and')}. See --column.")
    people = [Person(**asdict(each.person)) for each in read.people]
    request = ImportRosterRequest(people=people, dry_run=dry_run, overwrite=overwrite)
    sheet = None if dry_run else _new_sheet(file, out)
    with target.connect("admin") as client:
        found = client.admin.ImportRoster(request).enrolments
    new = [enrolment for enrolment in found if enrolment.is_new or enrolment.token]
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


@app.command(epilog="Example: arena admin erase ada --data arena-data")
def erase(owner: Owner, reason: ActReason = "", *, target: Anywhere, as_json: Json = False) -> None:
    """Remove a person's details for good. It cannot be undone.

    The owner and its bots get made-up names, and their tokens stop working. Their matches stay, so
    nobody else's results or ratings change.
    """
    from arena.lab.arenas.organising import running_arena
    from arena.v1.admin_pb2 import EraseOwnerRequest

    with running_arena(target) as client:
        erased = client.admin.EraseOwner(EraseOwnerRequest(owner=owner, reason=reason))
    print_result(
        as_json,
        erased,
        f"{quote(owner)} is erased. Its results stay under the name {erased.owner}.",
        "Backups, exports, sheets of tokens and the server's own log are not changed.",
    )


def _ban_command(command: str, banned: bool, about: str) -> None:
    @app.command(command, help=about, epilog=f"Example: arena admin {command} ada --data DIR")
    def change(
        owner: Owner, reason: ActReason = "", *, target: Anywhere, as_json: Json = False
    ) -> None:
        from arena.v1.admin_pb2 import SetBanRequest

        request = SetBanRequest(owner=owner, banned=banned, reason=reason)
        with target.connect("admin") as client:
            client.admin.SetBan(request)
        news = f"{quote(owner)} is {'banned' if banned else 'not banned'}."
        print_result(as_json, {"owner": owner, "banned": banned}, news)


_ban_command("ban", True, "Shut an owner out, and take their bots off the leaderboard.")
_ban_command("unban", False, "Let an owner back in, with the same tokens, bots and ratings.")


@app.command(epilog="Example: arena admin reset-token ada --data arena-data")
def reset_token(
    owner: Owner, reason: ActReason = "", *, target: Anywhere, as_json: Json = False
) -> None:
    """Replace an owner's lost or leaked token. Their bots play on."""
    from arena.v1.admin_pb2 import ResetTokenRequest

    request = ResetTokenRequest(owner=owner, reason=reason)
    with target.connect("admin") as client:
        new = client.admin.ResetToken(request).token
    news = f"The new token of {quote(owner)}, which is shown only once:\n\n  {new}"
    print_result(as_json, {"token": new}, news)


def _ladder_command(command: str, paused: bool, about: str) -> None:
    @app.command(command, help=about, epilog=f"Example: arena admin {command} --data arena-data")
    def change(reason: ActReason = "", *, target: Anywhere, as_json: Json = False) -> None:
        from arena.v1.admin_pb2 import SetLadderRequest

        request = SetLadderRequest(paused=paused, reason=reason)
        with target.connect("admin") as client:
            client.admin.SetLadder(request)
        news = "The ladder is paused. Open matches go on." if paused else "The ladder is on."
        print_result(as_json, {"paused": paused}, news)


_ladder_command("pause", True, "Start no more ladder matches, even after a restart.")
_ladder_command("resume", False, "Start ladder matches again.")


@app.command(epilog='Example: arena admin notice "The final is on Friday" --data arena-data')
def notice(
    text: Annotated[str, Argument(metavar="TEXT", help='Up to 500 characters, or "" for none.')],
    title: Annotated[str, Option(metavar="TEXT", help="Default: the name in arena.toml.")] = "",
    closes_at: Annotated[
        datetime | None,
        Option(
            metavar="TIME",
            formats=["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M%z"],
            help="A closing time to show, such as 2030-05-17T18:00, by this machine's clock.",
        ),
    ] = None,
    *,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Set the site's notice, title and closing time. All three are replaced each time."""
    from arena.lab.arenas.organising import running_arena
    from arena.v1.admin_pb2 import SetNoticeRequest

    if closes_at and not 1970 < closes_at.year < 9999:  # which `timestamp` may not take
        raise InputError("--closes-at must be in the years 1971 to 9998")
    request = SetNoticeRequest(
        title=title, text=text, closes_at=closes_at.timestamp() if closes_at else None
    )
    with running_arena(target) as client:
        client.admin.SetNotice(request)
    print_result(as_json, request, "The title and the notice are saved.")


@app.command(epilog="Example: arena admin log --data arena-data")
def log(
    limit: Annotated[int, Option(metavar="N", min=1, max=10**9, help="How many to show.")] = 50,
    *,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """List what organisers have done, newest first."""
    from arena.client.arena_client import paged
    from arena.v1.admin_pb2 import ListActsRequest

    with target.connect("admin") as client:
        found = list(islice(paged(client.admin.ListActs, ListActsRequest(), "acts"), limit))
    if as_json:
        print_json(found)
    elif found:
        rows = [(local_time(act.time), act.act, act.subject, act.reason) for act in found]
        print_table("Organisers' acts", ("When", "Act", "Subject", "Reason"), rows)
    else:
        print("No organiser has done anything yet.")


def _new_sheet(roster: Path, out: Path | None) -> Path:
    """Where the tokens will go. An earlier sheet may hold the only copy of others, so not there."""
    from arena.files.private import write_private
    from arena.files.text import source_name

    if out is None:
        names = (f"{roster.stem}-tokens{f'-{n}' * (n > 1)}.csv" for n in count(1))
        out = next(path for name in names if not (path := roster.with_name(name)).exists())
    elif out.exists():
        raise InputError(f"{source_name(out)}: it is there already; give --out a new file")
    write_private(out, "")  # to fail now, before there are tokens to lose
    out.unlink()
    return out


def _write_tokens(sheet: Path, new: Sequence["Enrolment"]) -> None:
    from arena.competition.people import Person
    from arena.files.private import write_private
    from arena.files.roster import token_sheet
    from arena.protocol.plain_values import from_proto

    text = token_sheet((from_proto(Person, e.person), e.token) for e in new)
    try:
        write_private(sheet, text)
    except InputError:
        say(f"The roster is imported. Copy its tokens from here:\n\n{text}")
        raise
