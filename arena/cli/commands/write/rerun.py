"""`rerun`: how a bot would play a stored match now."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from arena import lab
from arena.cli.support.local_play import Debug, bots_running
from arena.cli.support.option_groups import Anywhere, Commands, WithRules
from arena.cli.support.options import Json
from arena.cli.support.output import hand_and_table, print_json, print_untrusted, say
from arena.client.stored_matches import stored_matches
from arena.lab import Difference, MatchRecord, Rerun
from arena.lab.entries import entries
from engine import InputError
from engine.text import ordinal, quote

app = Commands()

_SHOWN_A_DEAL = 3


@app.command(epilog="Example: arena rerun mine.py matches.jsonl --as careful")
def rerun(
    bot: Annotated[
        str,
        Argument(metavar="BOT", help="A sample's name, file.py, module:Class or stdio:COMMAND."),
    ],
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="Matches, as `export`, `play` or `simulate` writes them."),
    ] = None,
    entrant: Annotated[
        str | None,
        Option("--as", metavar="NAME", help="Whose seat to take. Default: the bot's own name."),
    ] = None,
    match_id: Annotated[
        str | None,
        Option("--match", metavar="ID", help="Default: that entrant's last match in the file."),
    ] = None,
    deal: Annotated[
        int | None, Option(metavar="N", min=1, help="Show all of this deal, from 1, and no other.")
    ] = None,
    *,
    rules: WithRules,
    target: Anywhere,
    debug: Debug = False,
    as_json: Json = False,
) -> None:
    """Show a bot a stored match as one entrant saw it, and list where it now plays differently."""
    name = entries([bot])[0].name if entrant is None else entrant
    if not (file or match_id):
        raise InputError("give a FILE of matches, or --match ID with --server HOST:PORT")
    [match] = stored_matches(file, target, name, match_id)
    if deal and match.deals and deal > len(match.deals):
        raise InputError(f"there is no deal {deal}; the match has {len(match.deals)}")
    with bots_running(debug):
        result = lab.rerun(bot, match, name, strict=debug)
    if result.traceback:
        say(f"The bot raised an exception:\n{result.traceback.rstrip()}")
    if as_json:
        shown = [_json(d) for d in result.differences if deal in (None, d.deal + 1)]
        who = match.entrants[result.entrant].bot
        print_json({"match": match.id, "bot": who, "turns": result.turns, "differences": shown})
    else:
        print_untrusted(*_lines(match, result, deal))


def _json(difference: Difference) -> dict[str, Any]:
    return {
        "deal": difference.deal + 1,
        "move": difference.at_move + 1,
        "seat": difference.view.seat,
        "hand": difference.view.hand,
        "legal": difference.legal,
        "then": difference.then,
        "now": difference.now,
    }


def _lines(match: MatchRecord, result: Rerun, only: int | None) -> Iterator[str]:
    me = match.entrants[result.entrant]
    placed = f"was {ordinal(me.place)} with {me.points:g} points" if me.place else "had no result"
    yield f"Match {match.id}: {me.bot} {placed}."
    for number, group in groupby(result.differences, lambda difference: difference.deal):
        if only not in (None, number + 1):
            continue
        differences = list(group)
        shown, seat = differences if only else differences[:_SHOWN_A_DEAL], differences[0].view.seat
        yield ""
        yield f"Deal {number + 1}, seat {seat}, placed {ordinal(match.deals[number].places[seat])}"
        for d in shown:
            now = "an exception" if d.now is None else d.now
            if d.now is not None and d.now not in d.legal:
                now = f"{quote(d.now)}, which is not legal"
            yield f"  Move {d.at_move + 1}: then {d.then or 'a forfeit'}, now {now}"
            yield f"    {hand_and_table(d.view)}"
        if more := len(differences) - len(shown):
            yield f"  And {more} more; --deal {number + 1} shows all."
    yield ""
    yield f"It now plays {len(result.differences):,} of its {result.turns:,} turns differently."
