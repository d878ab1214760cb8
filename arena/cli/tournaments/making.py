"""From a tournament file: `run`, `preview` and `create`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from arena.cli.options import Ca, Json, MaybeData, Server, Token
from arena.cli.output import print_json, say
from arena.cli.tournaments.places import Place
from engine import InputError
from engine.errors import printable, quote

if TYPE_CHECKING:
    from arena.files.tournament_file import TournamentSettings
    from arena.lab.organising import Desk
    from arena.sdk.sources import Source

app = Typer()

File = Annotated[Path, Argument(metavar="FILE", help="The tournament file, in TOML.")]


@app.command(epilog="Example: arena tournament run cup.toml --data arena-data")
def run(
    file: File,
    data: MaybeData = None,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    matches_at_once: Annotated[
        int | None,
        Option(metavar="N", min=1, max=256, help="Default: one a core, if any entrant has a run."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Play or resume a tournament, and print the standings.

    Entrants with a `run` are started on this machine. Stop at any moment: the same command
    goes on from there.
    """
    from arena.cli.remote import as_json_value
    from arena.cli.tournaments import printing
    from arena.v1 import tournaments_pb2 as pb

    place = Place(data, server, token, ca)
    is_own = place.is_own
    settings, sources = _read(file, all_local=is_own)
    if matches_at_once is None:
        has_runs = is_own or settings != settings.without_runs()
        matches_at_once = (os.cpu_count() or 1) if has_runs else 0

    async def play(desk: "Desk") -> pb.GetTournamentResponse:
        tournament = await desk.create(settings, sources, or_continue=True)
        name = tournament.name
        if tournament.state == pb.TOURNAMENT_STATE_PAUSED:
            tournament = await desk.steer(name, pb.STEER_RESUME, "run again")
        if is_own and tournament.sign_up_open and not tournament.HasField("starts_at"):
            await desk.steer(name, pb.STEER_START)  # nobody else can reach this arena
        with printing.reporting() as report:
            await desk.host(name, sources, matches_at_once, report)
        return await desk.call(desk.stub.GetTournament, pb.GetTournamentRequest(tournament=name))

    try:
        result = place.visit(play, may_be_new=True)
    except SystemExit:
        say("Stopped. The results so far are kept, and the same command goes on from there.")
        raise
    if as_json:
        print_json(as_json_value(result))
    else:
        printing.print_standings(result)


@app.command(epilog="Example: arena tournament preview cup.toml --entrants 60")
def preview(
    file: File,
    entrants: Annotated[
        int | None, Option(metavar="N", min=1, max=1000, help="Suppose a field of this size.")
    ] = None,
    fixtures: Annotated[bool, Option("--fixtures", help="List the tables known now.")] = False,
    data: MaybeData = None,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """Show a tournament's size, schedule and precision. Nothing is stored or run.

    It needs --data or --server only for an arena's own pools.
    """
    from arena.cli.remote import as_json_value
    from arena.cli.tournaments import printing
    from arena.server.config import Config
    from arena.server.tournaments.drafts import Draft, settings_to_json
    from arena.server.tournaments.messages import previewed
    from arena.v1.tournaments_pb2 import PreviewTournamentRequest

    place = Place(data, server, token, ca)
    settings, _ = _read(file)
    if server:
        asked = PreviewTournamentRequest(
            settings_json=settings_to_json(settings), entrants=entrants or 0
        )
        reply = place.visit(lambda desk: desk.call(desk.stub.PreviewTournament, asked))
    else:
        draft = Draft.of(settings, Config.of_folder(data) if data else Config())
        reply = previewed(draft.terms, *draft.preview(entrants or 0))
    if as_json:
        print_json(as_json_value(reply))
    else:
        printing.print_preview(settings, reply, fixtures)


@app.command(epilog="Example: arena tournament create cup.toml --server localhost:50051 --token T")
def create(
    file: File,
    data: MaybeData = None,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """Make a tournament, and leave the arena to play it.

    It starts at once, unless it has a start time or takes sign-ups.
    """
    from arena.cli.tournaments import printing

    place = Place(data, server, token, ca)
    settings, sources = _read(file)
    if settings != settings.without_runs():
        raise InputError(
            "some entrants have a run, and the arena starts no bots; use `arena tournament run`"
        )
    samples = sources if place.is_own else {}  # the house takes them over at `arena serve`
    tournament = place.visit(lambda desk: desk.create(settings, samples), may_be_new=True)
    printing.print_state(tournament, as_json)


def _read(
    file: Path, all_local: bool = False
) -> tuple["TournamentSettings", Mapping[str, "Source"]]:
    from arena.files.text import source_name
    from arena.files.tournament_file import read_tournament
    from arena.lab.organising import local_sources
    from arena.sdk.sources import Form

    settings = read_tournament(file)
    sources = local_sources(settings, file)
    for entry in (*settings.entrants, *settings.opponents):
        source = sources.get(entry.bot)
        if source is None and all_local:
            raise InputError(
                f"{source_name(file)}: {quote(entry.bot)} has no run, and no arena is running that"
                " it could connect to; give it a run, or use --server if it is a submitted bot"
            )
        if source and source.form is Form.FILE and source.file_hash() is None:
            missing = printable(str(source.path), 300)
            say(f"{quote(entry.bot)} will forfeit: cannot read {missing}")
    return settings, sources
