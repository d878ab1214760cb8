"""`arena tournament`: its commands, grouped by what they are for, and how they print.
Each works on a data folder with `--data`, or on a running arena with `--server`."""

from typer import Typer

from arena.cli.commands.tournament import run, standings, steer

app = Typer(
    help="Run, steer and follow tournaments.",
    epilog="Example: arena tournament run cup.toml --data arena-data",
    no_args_is_help=True,
)
for _group in (run, steer, standings):
    app.add_typer(_group.app)
