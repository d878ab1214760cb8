"""`duel` and `simulate`: many deals on this machine or on a cluster."""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

from typer import Argument, Exit, Option

from arena import lab
from arena.cli.support.debugging import bots_running
from arena.cli.support.interrupts import INTERRUPTED
from arena.cli.support.local_play import DuelOptions, RunOptions, TermsOptions
from arena.cli.support.option_groups import Commands
from arena.cli.support.options import BOT_FORMS, Json
from arena.cli.support.output import print_json, print_rows, print_untrusted, progress_bar, say
from arena.lab import Duel, MatchRecord, Summary, Terms, Verdict
from arena.lab.simulation import Score, Tally
from arena.records.match_json import to_json
from engine.text import counted, printable

app = Commands()

_LINE_LIMIT = 1000


@app.command(epilog="Example: arena duel new.py old.py --game GAME")
def duel(
    new: Annotated[str, Argument(metavar="NEW", help=f"The changed bot: {BOT_FORMS}.")],
    old: Annotated[str, Argument(metavar="OLD", help="The bot to compare it with.")],
    *,
    asked: TermsOptions,
    test: DuelOptions,
    run: RunOptions,
    as_json: Json = False,
) -> None:
    """Find out whether NEW is stronger than OLD.

    Both play the same deals against the same field, until a sequential test decides.
    """
    terms = asked.resolve(test.seats)
    workers, seed = run.workers_for([new, old, *(test.field or ())])
    latest: list[Duel] = []
    interrupted = False
    with bots_running(run.debug), progress_bar(hidden=run.debug) as bars:
        bar = bars.add_task("Starting", total=None)

        def show(standing: Duel) -> None:
            latest[:] = [standing]
            gain = f"Gain {standing.gain:+.3f} ({standing.low:+.3f} to {standing.high:+.3f}); deals"
            bars.update(bar, description=gain, completed=standing.deals)
            matches = standing.deals // terms.deals
            if bars.disable and matches >= 16 and matches.bit_count() == 1:
                say(f"After {standing.deals:,} deals: {_estimate(standing)}")

        try:
            lab.duel(
                new, old, terms, seed=seed, workers=workers, on_progress=show, **test.keywords()
            )
        except KeyboardInterrupt:
            interrupted = True
    for result in latest:
        warn_of_trouble(result.summary, terms)
        if as_json:
            print_json(duel_json(result, seed))
        else:
            print_duel(result, seed)
    if interrupted:
        raise Exit(INTERRUPTED)


@app.command(epilog="Example: arena simulate mine.py low high random --game GAME --deals 6000")
def simulate(
    bots: Annotated[list[str], Argument(metavar="BOT...", help=f"One for each seat: {BOT_FORMS}.")],
    deals: Annotated[int, Option(metavar="N", help="In all.")] = 1200,
    records: Annotated[
        bool, Option("--records", help="Print each match as a line of JSON, and no summary.")
    ] = False,
    *,
    asked: TermsOptions,
    run: RunOptions,
    as_json: Json = False,
) -> None:
    """Play many deals quickly, and sum them up by bot and seat."""
    terms = asked.resolve(len(bots))
    workers, seed = run.workers_for(bots)
    results = sys.stdout
    with bots_running(run.debug), progress_bar(hidden=run.debug) as bars:
        bar = bars.add_task("Deals", total=deals)

        def keep(match: MatchRecord) -> None:
            bars.advance(bar, len(match.deals))
            if records:
                with redirect_stdout(results):
                    print_json(to_json(match))

        summary = lab.simulate(bots, terms, deals, seed=seed, workers=workers, on_match=keep)
    warn_of_trouble(summary, terms)
    title = f"{terms.setup.game.title}, {counted(deals, 'deal')}{_seeded(seed)}"
    if records:
        say(title)
    elif as_json:
        about = {"game": terms.setup.game.name, "deals": deals, "seed": seed}
        print_json(about | {"bots": _bots_json(summary)})
    else:
        ranked = sorted(summary.bots.items(), key=lambda bot: -bot[1].overall.mean)
        print_rows(title, [_row(name, tally) for name, tally in ranked])


def _seeded(seed: str | None) -> str:
    return "" if seed is None else f", seed {printable(seed, 100)}"


def _estimate(duel: Duel) -> str:
    return f"{duel.gain:+.3f} points a deal (90% interval {duel.low:+.3f} to {duel.high:+.3f})"


def duel_json(duel: Duel, seed: str | None) -> dict[str, Any]:
    keys = ("verdict", "deals", "new", "old", "gain", "low", "high")
    found = {key: getattr(duel, key) for key in keys}
    return found | {"seed": seed, "bots": _bots_json(duel.summary)}


def print_duel(duel: Duel, seed: str | None) -> None:
    sentence = {
        Verdict.STRONGER: f"{duel.new} is stronger than {duel.old}.",
        Verdict.NOT_STRONGER: f"{duel.new} is not stronger than {duel.old}"
        + (": it is weaker." if duel.high < 0 else ": any gain is below the margin."),
        Verdict.UNDECIDED: f"Undecided: telling {duel.new} from {duel.old} needs more deals.",
    }[duel.verdict]
    new, old = (duel.summary.bots[name].overall.mean for name in (duel.new, duel.old))
    print_untrusted(
        sentence,
        f"Gain: {_estimate(duel)}.",
        f"They scored {new:.3f} and {old:.3f} over {duel.deals:,} deals each{_seeded(seed)}.",
    )


def _row(name: str, tally: Tally) -> dict[str, str]:
    overall, by_seat = tally.overall, enumerate(tally.by_seat)
    return {
        "Bot": name,
        ">Points a deal": f"{overall.mean:.3f}",
        ">± 95%": "" if overall.error is None else f"{overall.error:.3f}",
        ">First": f"{overall.wins / overall.deals:.0%}",
        **{f">Seat {seat}": f"{s.mean:.2f}" if s.deals else "" for seat, s in by_seat},
        ">ms a move": f"{1000 * tally.conduct.seconds / max(1, tally.conduct.moves):.2f}",
    }


def _bots_json(summary: Summary) -> list[dict[str, Any]]:
    """With no times, so that a seed gives the same bytes."""

    def score_json(score: Score) -> dict[str, Any]:
        return {"deals": score.deals, "mean": score.mean, "error": score.error, "wins": score.wins}

    return [
        {
            "bot": name,
            **score_json(tally.overall),
            "forfeits": tally.forfeits,
            "incidents": tally.incidents,
            "seats": [score_json(score) for score in tally.by_seat],
        }
        for name, tally in summary.bots.items()
    ]


def warn_of_trouble(summary: Summary, terms: Terms) -> None:
    """Say what would make the numbers mislead."""
    for name, tally in summary.bots.items():
        name = printable(name, 100)
        if tally.first_incident:
            counts = f"incidents: {tally.incidents:,}, deals forfeited: {tally.forfeits:,}"
            say(f"{name} ({counts}). The first: {printable(tally.first_incident, _LINE_LIMIT)}")
        if tally.conduct.traceback:
            say(f"{name} raised an exception:\n{tally.conduct.traceback.rstrip()}")
        if tally.conduct.slowest > terms.move_time:
            say(
                f"{name} took {tally.conduct.slowest:.2f} s over a move. An arena allows"
                f" {terms.move_time:g} s, and a bank of {terms.bank:g} s for the match."
            )
