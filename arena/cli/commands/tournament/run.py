"""From a tournament file: `run`, `preview` and `create`."""

import os
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from arena.cli.commands.tournament.places import Place
from arena.cli.support.options import Ca, Json, MaybeData, Server, Token
from arena.cli.support.output import print_json, say
from engine import InputError
from engine.text import counted, printable, quote

if TYPE_CHECKING:
    from arena.lab.organising import Desk
    from arena.sdk.loading.sources import Source
    from arena.settings.tournament_file import TournamentSettings
    from arena.v1.tournaments_pb2 import PreviewTournamentResponse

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
    from arena.cli.commands.tournament import printing
    from arena.client.target import as_json_value
    from arena.v1 import tournaments_pb2 as pb

    place = Place(data, server, token, ca)
    is_own = place.is_own
    settings, sources = _read(file, all_local=is_own)
    for bot, why in _start_faults(sources).items():
        say(f"{bot} will forfeit: {why}")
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

    It refuses what `run` would, and any entrant that could not start. Give --data or --server to
    check an arena's own pools, bots and names too.
    """
    from arena.cli.commands.tournament import printing
    from arena.cli.support import interrupts
    from arena.client.target import as_json_value
    from arena.lab.organising import own_desk
    from arena.settings.config import Config
    from arena.storage.store import DATABASE

    place = Place(data, server, token, ca)
    settings, sources = _read(file)
    if faults := _start_faults(sources):
        raise InputError("\n".join(f"{bot} would forfeit: {why}" for bot, why in faults.items()))
    checked = sources if data or server or _all_local(settings, sources) else None

    async def ask(desk: "Desk") -> "PreviewTournamentResponse":
        return await desk.preview(settings, entrants or 0, checked)

    async def ask_a_new_arena() -> "PreviewTournamentResponse":
        async with own_desk(None, Config.of_folder(data) if data else Config()) as desk:
            return await ask(desk)

    exists = server or (data and (data / DATABASE).is_file())
    reply = place.visit(ask) if exists else interrupts.run(ask_a_new_arena())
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
    from arena.cli.commands.tournament import printing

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
    from arena.lab.organising import local_sources
    from arena.settings.tournament_file import read_tournament

    settings = read_tournament(file)
    sources = local_sources(settings, file)
    for entry in (*settings.entrants, *settings.opponents):
        if all_local and entry.bot not in sources:
            raise InputError(
                f"{source_name(file)}: {quote(entry.bot)} has no run, and no arena is running that"
                " it could connect to; give it a run, or use --server if it is a submitted bot"
            )
    return settings, sources


def _start_faults(sources: Mapping[str, "Source"]) -> dict[str, str]:
    """Why an entrant cannot start, where that shows without running it. The keys are quoted."""
    from arena.sdk.loading.programs import command_words
    from arena.sdk.loading.sources import Form

    faults = {}
    for bot, source in sources.items():
        if source.form is Form.FILE and source.file_hash() is None:
            faults[quote(bot)] = f"cannot read {printable(str(source.path), 300)}"
        elif source.form in (Form.STDIO, Form.COMMAND):
            try:
                command_words(source)
            except InputError as error:
                faults[quote(bot)] = str(error)
    return faults


def _all_local(settings: "TournamentSettings", sources: Mapping[str, "Source"]) -> bool:
    """With no arena to ask, other names pass with a note, unless one looks like a slip."""
    from arena.settings.samples import sample_names

    others = [e.bot for e in (*settings.entrants, *settings.opponents) if e.bot not in sources]
    for bot in others:
        for sample in get_close_matches(bot.casefold(), sample_names(), 1, 0.8):
            raise InputError(
                f"{quote(bot)} has no run, and is no sample; did you mean {sample}? If it is a"
                " submitted bot, give --data or --server"
            )
    if others:
        say(
            f"Not checked, for want of --data or --server: {counted(len(others), 'submitted bot')}."
        )
    return not others
