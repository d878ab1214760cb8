"""`duel`, `simulate` and `tune`: many deals on this machine or on a cluster."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Annotated, Any, TypeVar

from typer import Argument, Exit, Option

from arena import lab
from arena.cli.support.interrupts import INTERRUPTED
from arena.cli.support.local_play import DuelOptions, RunOptions, TermsOptions, bots_running
from arena.cli.support.option_groups import Commands
from arena.cli.support.options import BOT_FORMS, Json
from arena.cli.support.output import (
    print_json,
    print_rows,
    print_table,
    print_untrusted,
    progress_bar,
    say,
)
from arena.lab import Duel, MatchRecord, Summary, Terms, Tuning, Verdict
from arena.lab.simulation import Score, Tally
from arena.records.match_json import to_json
from arena.sdk.loading.sources import Source
from engine import InputError
from engine.text import counted, printable, quote

app = Commands()

T = TypeVar("T")
_TRIALS_SHOWN = 5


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

    def report(result: Duel, interrupted: bool) -> None:
        _warn_of_trouble(result.summary, terms)
        if as_json:
            print_json(_duel_json(result, seed))
        else:
            _print_duel(result, seed)

    with _reporting(report) as keep, bots_running(run.debug), progress_bar(run.debug) as bars:
        bar = bars.add_task("Starting", total=None)

        def show(standing: Duel) -> None:
            keep(standing)
            gain = f"Gain {standing.gain:+.3f} ({standing.low:+.3f} to {standing.high:+.3f}); deals"
            bars.update(bar, description=gain, completed=standing.deals)
            matches = standing.deals // terms.deals
            if bars.disable and matches >= 16 and matches.bit_count() == 1:
                say(f"After {standing.deals:,} deals: {_estimate(standing)}")

        lab.duel(new, old, terms, seed=seed, workers=workers, on_progress=show, **test.keywords())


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
    with bots_running(run.debug), progress_bar(run.debug) as bars:
        bar = bars.add_task("Deals", total=deals)

        def keep(match: MatchRecord) -> None:
            bars.advance(bar, len(match.deals))
            if records:
                with redirect_stdout(results):
                    print_json(to_json(match))

        summary = lab.simulate(bots, terms, deals, seed=seed, workers=workers, on_match=keep)
    _warn_of_trouble(summary, terms)
    title = f"{terms.setup.game.title}, {counted(deals, 'deal')}{_seeded(seed)}"
    if records:
        say(title)
    elif as_json:
        about = {"game": terms.setup.game.name, "deals": deals, "seed": seed}
        print_json(about | {"bots": _bots_json(summary)})
    else:
        ranked = sorted(summary.bots.items(), key=lambda bot: -bot[1].overall.mean)
        print_rows(title, [_row(name, tally) for name, tally in ranked])


@app.command(epilog="Example: arena tune bot.py --range weight=-1..1 --game GAME")
def tune(
    bot: Annotated[
        str, Argument(metavar="BOT", help="A Python bot. Its settings are the starting values.")
    ],
    ranges: Annotated[
        list[str],
        Option(
            "--range",
            metavar="NAME=VALUES",
            help="LOW..HIGH, LOW..HIGH:log or A,B,C. May be repeated.",
        ),
    ],
    trials: Annotated[int, Option(metavar="N", help="Candidates to try.")] = 32,
    deals: Annotated[int, Option(metavar="N", help="For each candidate.")] = 600,
    *,
    asked: TermsOptions,
    test: DuelOptions,
    run: RunOptions,
    as_json: Json = False,
) -> None:
    """Search for a bot's best settings, and check them in a duel on fresh deals.

    It needs: pip install optuna
    """
    terms, source = asked.resolve(test.seats), Source.parse(bot)
    bots = [bot, *(test.field or ())]
    if any(Source.parse(one).speaks_grpc for one in bots):
        raise InputError(
            "every candidate meets the same deals, so cmd: and grpc:// bots cannot play"
        )
    workers, seed = run.workers_for(bots)

    def report(found: Tuning, interrupted: bool) -> None:
        _warn_of_trouble(found.summary, terms)
        if found.duel:
            _warn_of_trouble(found.duel.summary, terms)
        best = source.with_settings(found.best.settings).text
        if as_json:
            final = found.duel and _duel_json(found.duel, found.duel.summary.seed)
            winner = {"best": best, "settings": found.best.settings}
            print_json(winner | {"duel": final, "trials": found.trials, "seed": seed})
        else:
            _print_tuning(found, best, deals, interrupted)

    with _reporting(report) as keep, bots_running(run.debug), progress_bar(run.debug) as bars:
        bar = bars.add_task("Candidates", total=trials + 1)

        def show(standing: Tuning) -> None:
            keep(standing)
            if standing.duel:
                bars.update(bar, description="Duel", completed=standing.duel.deals, total=None)
            else:
                bars.update(bar, completed=len(standing.trials))
                if bars.disable and (best := standing.best) is standing.trials[-1]:
                    say(f"Best so far: {printable(best.name)}, {best.mean:.3f} a deal")

        given: dict[str, Any] = dict(test.keywords(), trials=trials, deals=deals)
        lab.tune(
            bot, _by_name(ranges), terms, seed=seed, workers=workers, on_progress=show, **given
        )


@contextmanager
def _reporting(report: Callable[[T, bool], None]) -> Iterator[Callable[[T], None]]:
    """Reports the last standing that was kept, and whether Ctrl-C ended the block."""
    latest = deque[T](maxlen=1)
    try:
        yield latest.append
    except KeyboardInterrupt:
        for standing in latest:
            report(standing, True)
        raise Exit(INTERRUPTED) from None
    report(latest[0], False)


def _seeded(seed: str | None) -> str:
    return "" if seed is None else f", seed {printable(seed, 100)}"


def _estimate(duel: Duel) -> str:
    return f"{duel.gain:+.3f} points a deal (90% interval {duel.low:+.3f} to {duel.high:+.3f})"


def _duel_json(duel: Duel, seed: str | None) -> dict[str, Any]:
    keys = ("verdict", "deals", "new", "old", "gain", "low", "high")
    found = {key: getattr(duel, key) for key in keys}
    return found | {"seed": seed, "bots": _bots_json(duel.summary)}


def _print_duel(duel: Duel, seed: str | None) -> None:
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


def _warn_of_trouble(summary: Summary, terms: Terms) -> None:
    """Say what would make the numbers mislead."""
    for name, tally in summary.bots.items():
        name = printable(name, 100)
        if tally.first_incident:
            counts = f"incidents: {tally.incidents:,}, deals forfeited: {tally.forfeits:,}"
            say(f"{name} ({counts}). The first: {printable(tally.first_incident)}")
        if tally.conduct.traceback:
            say(f"{name} raised an exception:\n{tally.conduct.traceback.rstrip()}")
        if tally.conduct.slowest > terms.move_time:
            say(
                f"{name} took {tally.conduct.slowest:.2f} s over a move. An arena allows"
                f" {terms.move_time:g} s, and a bank of {terms.bank:g} s for the match."
            )


def _by_name(ranges: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in ranges:
        name, equals, values = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"--range {quote(text)} is not NAME=VALUES, such as weight=-1..1")
        if name in found:
            raise InputError(f"--range {quote(name)} is given twice; keep one")
        found[name] = values
    return found


def _print_tuning(found: Tuning, best: str, deals: int, interrupted: bool) -> None:
    ranked = sorted(found.trials, key=lambda trial: -trial.mean)
    print_table(
        f"{counted(len(ranked), 'candidate')} on the same {counted(deals, 'deal')},"
        f" seed {found.summary.seed}",
        (">Rank", "Bot", ">Points a deal", ""),
        [
            (rank, trial.name, f"{trial.mean:.3f}", "" if trial.settings else "starting values")
            for rank, trial in enumerate(ranked, 1)
            if rank <= _TRIALS_SHOWN or not trial.settings
        ],
    )
    print()
    if found.duel:
        print("On fresh deals:")
        _print_duel(found.duel, found.duel.summary.seed)
    if found.duel and found.duel.verdict is Verdict.STRONGER:
        print(f"Use it as: {printable(best, 2000)}")
    elif interrupted:
        print("It was stopped early, so the lead of the best may be luck.")
    else:
        print("Keep the starting values: nothing was shown to be better.")
