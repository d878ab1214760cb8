"""From a tournament file: `run`, `preview` and `create`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.actions.tournaments import resume, start
from arena.cli.commands.tournament import printing
from arena.cli.support import interrupts
from arena.cli.support.option_groups import Anywhere, Commands
from arena.cli.support.options import Allowed, Json, allowed_names
from arena.cli.support.output import print_json, say
from arena.lab.arenas import organising
from arena.lab.arenas.local_entrants import read_entrants, sandboxed, start_faults, unchecked
from arena.lab.workers.cores import usable_cores
from arena.settings.config import Config
from arena.settings.drafts import settings_to_json
from arena.storage.store import DATABASE
from arena.v1 import tournaments_pb2 as pb
from engine import InputError
from engine.text import counted

app = Commands()

File = Annotated[Path, Argument(metavar="FILE", help="The tournament file, in TOML.")]


@app.command(epilog="Example: arena tournament run cup.toml --data arena-data")
def run(
    file: File,
    *,
    target: Anywhere,
    matches_at_once: Annotated[
        int | None,
        Option(metavar="N", min=1, max=256, help="Default: one a core, if any entrant has a run."),
    ] = None,
    sandbox: Annotated[
        bool, Option("--sandbox", help="Shut each entrant's run in, as `arena mark` does.")
    ] = False,
    allow: Allowed = None,
    as_json: Json = False,
) -> None:
    """Play or resume a tournament, and print the standings.

    Entrants with a `run` are started on this machine. Stop at any moment: the same command
    goes on from there.
    """
    is_own = target.is_stopped
    settings, sources = read_entrants(file, all_local=is_own)
    for bot, why in start_faults(sources).items():
        say(f"{bot} will forfeit: {why}")
    if matches_at_once is None:
        has_runs = is_own or settings != settings.without_runs()
        matches_at_once = usable_cores() if has_runs else 0
    if allow and not sandbox:
        raise InputError("--allow has no meaning without --sandbox")
    private = [path for path in (target.data, Path.cwd(), Path.home()) if path]
    with (
        sandboxed(sources if sandbox else {}, allowed_names(allow) or (), private) as shut_in,
        organising.running_arena(target, may_be_new=True, then_rebuild=True) as client,
    ):
        tournament = organising.create(client, settings, sources, or_continue=True)
        name = tournament.name
        if tournament.state == pb.TOURNAMENT_STATE_PAUSED:
            tournament = resume(client, name, "run again").value
        if is_own and tournament.sign_up_open and not tournament.HasField("starts_at"):
            start(client, name)  # nobody else can reach this arena
        try:
            with printing.reporting() as report:
                interrupts.run(
                    organising.host(client, name, sources, matches_at_once, report, shut_in)
                )
        except SystemExit:
            say("Stopped. The results so far are kept, and the same command goes on from there.")
            raise
        result = client.tournaments.GetTournament(pb.GetTournamentRequest(tournament=name))
    if as_json:
        print_json(result)
    else:
        printing.print_standings(result)


@app.command(epilog="Example: arena tournament preview cup.toml --entrants 60")
def preview(
    file: File,
    entrants: Annotated[
        int | None, Option(metavar="N", min=1, max=1000, help="Suppose a field of this size.")
    ] = None,
    fixtures: Annotated[bool, Option("--fixtures", help="List the tables known now.")] = False,
    *,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Show a tournament's size, schedule and precision. Nothing is stored or run.

    It refuses what `run` would, and any entrant that could not start. Give --data or --server to
    check an arena's own pools, bots and names too.
    """
    data, (settings, sources) = target.data, read_entrants(file)
    if faults := start_faults(sources):
        raise InputError("\n".join(f"{bot} would forfeit: {why}" for bot, why in faults.items()))
    if others := [] if data or target.server else unchecked(settings, sources):
        say(f"Not checked, with no --data or --server: {counted(len(others), 'submitted bot')}.")
    if target.server or (data and (data / DATABASE).is_file()):
        arena = organising.running_arena(target)
    else:
        arena = organising.own_arena(None, Config.of_folder(data) if data else Config())
    request = pb.PreviewTournamentRequest(
        settings_json=settings_to_json(settings),
        entrants=entrants or 0,
        check_entrants=not others,
        sources=organising.origins({} if others else sources),
    )
    with arena as client:
        reply = client.tournaments.PreviewTournament(request)
    if as_json:
        print_json(reply)
    else:
        printing.print_preview(settings, reply, fixtures)


@app.command(epilog="Example: arena tournament create cup.toml --server localhost:50051 --token T")
def create(file: File, *, target: Anywhere, as_json: Json = False) -> None:
    """Make a tournament, and leave the arena to play it.

    It starts at once, unless it has a start time or takes sign-ups.
    """
    settings, sources = read_entrants(file)
    if settings != settings.without_runs():
        raise InputError(
            "some entrants have a run, and the arena starts no bots; use `arena tournament run`"
        )
    samples = sources if target.is_stopped else {}  # the house takes them over at `arena serve`
    with organising.running_arena(target, may_be_new=True) as client:
        printing.print_state(organising.create(client, settings, samples), as_json)
