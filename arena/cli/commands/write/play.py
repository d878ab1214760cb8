"""`play`: one match on this machine."""

import asyncio
from typing import Annotated

from typer import Argument, Option

from arena.cli.support import interrupts
from arena.cli.support.local_play import TermsOptions
from arena.cli.support.option_groups import Commands
from arena.cli.support.options import BOT_FORMS, Json
from arena.cli.support.output import print_json, print_table, print_untrusted, progress_bar
from arena.lab.arenas.local_arena import friendly_matches, with_notes
from arena.records.match_json import to_json
from arena.referee.results import MatchRecord
from arena.referee.terms import Terms
from arena.sdk.loading.sources import Source
from engine import InputError
from engine.text import counted, printable

app = Commands()

_INCIDENTS_SHOWN = 10


@app.command(epilog="Example: arena play first.py low counter random --game GAME")
def play(
    bots: Annotated[list[str], Argument(metavar="BOT...", help=f"One for each seat: {BOT_FORMS}.")],
    deals: Annotated[int | None, Option(metavar="N", help="Default: 12, or 20 for five.")] = None,
    *,
    asked: TermsOptions,
    as_json: Json = False,
) -> None:
    """Play one match here: a process for each bot, over real gRPC."""
    terms = asked.resolve(len(bots), deals)
    sources = [Source.parse(bot, game=terms.setup.game) for bot in bots]
    record = interrupts.run(_play(sources, terms))
    if as_json:
        print_json(to_json(record))
    if record.void_reason:
        raise InputError(f"the match is void: {printable(record.void_reason)}")
    if not as_json:
        _print_match(record)


def _print_match(record: MatchRecord) -> None:
    """A match's result, and what went wrong in it."""
    print_table(
        f"{record.terms.setup.game.title}, {counted(len(record.deals), 'deal')}",
        (">Place", "Bot", ">Points", ">Deals forfeited"),
        [
            (entrant.place, entrant.bot, f"{entrant.points:.1f}", entrant.forfeits or "")
            for entrant in sorted(record.entrants, key=lambda entrant: entrant.place or 0)
        ],
    )
    incidents = [
        f"Deal {number}, {record.entrants[deal.seats[incident.seat]].bot}: {incident.detail}"
        for number, deal in enumerate(record.deals, 1)
        for incident in deal.incidents
    ]
    print_untrusted(*incidents[:_INCIDENTS_SHOWN])
    if more := len(incidents[_INCIDENTS_SHOWN:]):
        print(f"There are {more} more incidents; --json has them all.")


async def _play(sources: list[Source], terms: Terms) -> MatchRecord:
    with progress_bar() as bars:
        bar = bars.add_task("Deals", total=terms.deals)
        async with friendly_matches(sources, terms.setup.game) as open_table:
            table = open_table(range(len(sources)), terms)
            while not table.record.done():
                bars.update(bar, completed=len(table.match.deals))
                await asyncio.wait([table.record], timeout=0.1)
            return await with_notes(table)
