"""`bench`: how fast the arena is on this machine."""

from dataclasses import asdict
from typing import Annotated

from typer import Option, Typer

from arena.cli.support import interrupts
from arena.cli.support.options import GameName, Json
from arena.cli.support.output import print_result, progress_bar
from arena.lab.arenas.bench import USUAL_BOT, Load, measure
from arena.sdk.loading.sources import Source
from engine import game_names, open_game
from engine.registry import is_file
from engine.text import counted

app = Typer()


@app.command(epilog="Example: arena bench --connections 16 --seconds 30")
def bench(
    game: GameName = None,
    bot: Annotated[
        str | None,
        Option(
            "--bot",
            metavar="BOT",
            help="What plays each seat. Default: random, skipping forced moves.",
        ),
    ] = None,
    connections: Annotated[
        int, Option(metavar="N", min=2, max=64, help="Bots, each in its own process.")
    ] = 4,
    matches: Annotated[int, Option(metavar="N", min=1, max=5000, help="Matches at once.")] = 256,
    seconds: Annotated[
        int | None,
        Option(
            metavar="S",
            min=1,
            max=3600,
            help="How long to count. Default: from 15 to 120, until the first matches are stored.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure decisions a second through the whole arena: gRPC, clocks, storage and ratings."""
    pool = open_game(game).name if game and (is_file(game) or ":" in game) else game
    load = Load(pool or game_names()[0], Source.parse(bot or USUAL_BOT), connections, matches)
    with progress_bar() as bars:
        bar = bars.add_task("Seconds", total=seconds)
        speed = interrupts.run(measure(load, seconds, lambda s: bars.update(bar, completed=s)))
    print_result(
        as_json,
        {**asdict(speed), "game": load.pool},
        f"{speed.decisions_per_second:,.0f} decisions a second,"
        f" and {speed.deals_per_second:,.0f} deals a second",
        f"{load.pool}, {counted(matches, 'match')} at once, {connections} connections:"
        f" {counted(speed.matches_stored, 'match')} stored and rated in {speed.seconds:.0f} s,"
        f" {counted(speed.deals_forfeited, 'deal')} forfeited.",
    )
