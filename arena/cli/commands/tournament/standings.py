"""Reading tournaments: `list` and `standings`. A folder can be read while it is in use."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from arena.cli.commands.tournament.places import ADMIN_OR_OWNER, Name, Place
from arena.cli.support.options import Ca, Json, MaybeData, Server, Token
from arena.cli.support.output import print_json
from engine import InputError

if TYPE_CHECKING:
    from arena.lab.organising import Desk

app = Typer()


@app.command("list", epilog="Example: arena tournament list --server localhost:50051")
def list_(
    data: MaybeData = None,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """List tournaments, newest first."""
    from arena.cli.commands.tournament import printing
    from arena.client.target import as_json_value
    from arena.queries.tournaments import PAGE_LIMIT, brief
    from arena.storage.store import open_reader
    from arena.storage.tournaments import newest_first
    from arena.v1.tournaments_pb2 import ListTournamentsRequest, Tournament

    async def every_page(desk: "Desk") -> list[Tournament]:
        found: list[Tournament] = []
        request = ListTournamentsRequest(page_size=PAGE_LIMIT)
        while True:
            page = await desk.call(desk.stub.ListTournaments, request)
            found += page.tournaments
            if not page.next_page_token:
                return found
            request.page_token = page.next_page_token

    place = Place(data, server, token, ca)
    if data:
        with open_reader(data) as db:
            found = [brief(one) for one in newest_first(db, sys.maxsize, as_organiser=True)]
    else:
        found = place.visit(every_page, ADMIN_OR_OWNER)
    if as_json:
        print_json([as_json_value(tournament) for tournament in found])
    else:
        printing.print_list(found)


@app.command(epilog="Example: arena tournament standings Cup --data arena-data --csv > marks.csv")
def standings(
    name: Name,
    fixtures: Annotated[bool, Option("--fixtures", help="List every table too.")] = False,
    csv: Annotated[
        bool, Option("--csv", help="Write a gradebook sheet; with --fixtures, a row a seat.")
    ] = False,
    data: MaybeData = None,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """Show the standings, and a knockout's bracket."""
    from arena.cli.commands.tournament import printing
    from arena.client.target import as_json_value
    from arena.queries.tournaments import whole
    from arena.records import gradebook
    from arena.storage.store import open_reader
    from arena.v1.tournaments_pb2 import GetTournamentRequest

    if csv and as_json:
        raise InputError("give --csv or --json, not both")
    place = Place(data, server, token, ca)
    request = GetTournamentRequest(tournament=name, with_fixtures=fixtures)
    if data:
        with open_reader(data) as db, db.atomic():
            reply = whole(db, request, as_organiser=True)
    else:
        reply = place.visit(
            lambda desk: desk.call(desk.stub.GetTournament, request), ADMIN_OR_OWNER
        )
    if as_json:
        print_json(as_json_value(reply))
    elif csv:
        write = gradebook.write_fixtures if fixtures else gradebook.write_gradebook
        write(sys.stdout, reply)
    else:
        printing.print_fixtures(reply.fixtures)
        printing.print_standings(reply)
