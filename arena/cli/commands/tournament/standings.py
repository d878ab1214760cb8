"""Reading tournaments: `list` and `standings`. A folder can be read while it is in use."""

import sys
from contextlib import suppress
from typing import Annotated

from typer import Option

from arena.cli.commands.tournament import printing
from arena.cli.support.option_groups import Anywhere, Commands
from arena.cli.support.options import Json, TournamentName
from arena.cli.support.output import print_json
from arena.client.arena_client import paged
from arena.records import sheets
from arena.v1 import tournaments_pb2 as pb
from engine import InputError

app = Commands()


@app.command("list", epilog="Example: arena tournament list --server localhost:50051")
def list_(*, target: Anywhere, as_json: Json = False) -> None:
    """List tournaments, newest first."""
    request = pb.ListTournamentsRequest()
    with target.connect("admin", "owner") as client:
        found = list(paged(client.tournaments.ListTournaments, request, "tournaments"))
    if as_json:
        print_json(found)
    else:
        printing.print_list(found)


@app.command(epilog="Example: arena tournament standings Cup --data arena-data --csv > marks.csv")
def standings(
    name: TournamentName,
    fixtures: Annotated[bool, Option("--fixtures", help="List every table too.")] = False,
    csv: Annotated[
        bool, Option("--csv", help="Write a gradebook sheet; with --fixtures, a row a seat.")
    ] = False,
    *,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Show the standings, with any stages, bracket or crosstable."""
    if csv and as_json:
        raise InputError("give --csv or --json, not both")
    with target.connect("admin", "owner") as client:
        request = pb.GetTournamentRequest(tournament=name, with_fixtures=fixtures)
        reply = client.tournaments.GetTournament(request)
        progress = pb.Progress()
        if reply.tournament.state == pb.TOURNAMENT_STATE_RUNNING and not target.is_stopped:
            watching = pb.WatchTournamentRequest(tournament=name)
            with suppress(InputError):  # a marking has the folder open, but takes no calls
                progress = next(client.tournaments.WatchTournament(watching)).progress
    if as_json:
        print_json(reply)
    elif csv:
        write = sheets.write_fixtures if fixtures else sheets.write_gradebook
        write(sys.stdout, reply)
    else:
        printing.print_fixtures(reply.fixtures)
        printing.print_standings(reply)
        printing.print_hold_up(progress)
