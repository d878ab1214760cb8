"""`rate`: ratings for results from anywhere, with no arena."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.cli.commands.results.leaderboard import in_seconds, print_leaderboard
from arena.cli.support.option_groups import Commands
from arena.cli.support.options import Encoding, Json
from arena.cli.support.output import print_json, say
from arena.competition.ratings.ranking import rank, rate_results
from arena.competition.ratings.rater import Rater
from arena.files.results import SIZE_LIMIT, read_results
from arena.files.sheets import read_sheet_text
from arena.files.text import source_name
from arena.storage.ratings.leaderboard import Row
from arena.v1 import rankings_pb2 as pb
from engine.text import counted

app = Commands()


class System(StrEnum):
    TRUESKILL = "trueskill"
    OPENSKILL = "openskill"


@app.command(epilog="Example: arena rate results.csv")
def rate(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A CSV or .xlsx of match, bot and place, or the like.")
    ],
    pool: Annotated[
        str | None, Option("--pool", metavar="POOL", help="Only rows with this in the pool column.")
    ] = None,
    unrated: Annotated[
        bool, Option("--unrated", help="Also count matches whose rated column says false.")
    ] = False,
    system: Annotated[
        System, Option(case_sensitive=False, help="The rating system.")
    ] = System.TRUESKILL,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Rate results from anywhere, in the file's order. The winner's place is 1."""
    rater, source = Rater(system.value), source_name(file)
    text = read_sheet_text(file, SIZE_LIMIT, encoding, say)
    results = read_results(text, source, pool, unrated, note=say)
    rows = [pb.Row(**asdict(Row.of(ranked))) for ranked in rank(rate_results(rater, results))]
    if as_json:
        print_json(in_seconds(rows))
    else:
        print_leaderboard(f"{source}: {counted(len(results), 'match')}", rows)
