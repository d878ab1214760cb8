"""`tune`: a search for a bot's best settings."""

from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Exit, Option

from arena import lab
from arena.cli.commands.write import duel
from arena.cli.support.debugging import bots_running
from arena.cli.support.interrupts import INTERRUPTED
from arena.cli.support.local_play import DuelOptions, RunOptions, TermsOptions
from arena.cli.support.option_groups import Commands
from arena.cli.support.options import Json
from arena.cli.support.output import print_json, print_table, progress_bar, say
from arena.lab import Tuning, Verdict
from arena.sdk.loading.sources import Source
from engine import InputError
from engine.text import counted, printable, quote

app = Commands()

_SHOWN = 5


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
    latest: list[Tuning] = []
    interrupted = False
    with bots_running(run.debug), progress_bar(hidden=run.debug) as bars:
        bar = bars.add_task("Candidates", total=trials + 1)

        def show(standing: Tuning) -> None:
            if standing.duel:
                bars.update(bar, description="Duel", completed=standing.duel.deals, total=None)
            else:
                bars.update(bar, completed=len(standing.trials))
                if bars.disable and standing.best is standing.trials[-1]:
                    best = standing.best
                    say(f"Best so far: {printable(best.name, 1000)}, {best.mean:.3f} a deal")
            latest[:] = [standing]

        try:
            lab.tune(
                bot,
                _by_name(ranges),
                terms,
                trials=trials,
                deals=deals,
                seed=seed,
                workers=workers,
                on_progress=show,
                **test.keywords(),
            )
        except KeyboardInterrupt:
            interrupted = True
    for found in latest:
        duel.warn_of_trouble(found.summary, terms)
        if found.duel:
            duel.warn_of_trouble(found.duel.summary, terms)
        best = source.with_settings(found.best.settings).text
        if as_json:
            final = found.duel and duel.duel_json(found.duel, found.duel.summary.seed)
            print_json(
                {
                    "best": best,
                    "settings": found.best.settings,
                    "duel": final,
                    "trials": found.trials,
                    "seed": seed,
                }
            )
        else:
            _print(found, best, deals, interrupted)
    if interrupted:
        raise Exit(INTERRUPTED)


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


def _print(found: Tuning, best: str, deals: int, interrupted: bool) -> None:
    ranked = sorted(found.trials, key=lambda trial: -trial.mean)
    print_table(
        f"{counted(len(ranked), 'candidate')} on the same {counted(deals, 'deal')},"
        f" seed {found.summary.seed}",
        (">Rank", "Bot", ">Points a deal", ""),
        [
            (rank, trial.name, f"{trial.mean:.3f}", "" if trial.settings else "starting values")
            for rank, trial in enumerate(ranked, 1)
            if rank <= _SHOWN or not trial.settings
        ],
    )
    print()
    if found.duel:
        print("On fresh deals:")
        duel.print_duel(found.duel, found.duel.summary.seed)
    if found.duel and found.duel.verdict is Verdict.STRONGER:
        print(f"Use it as: {printable(best, 2000)}")
    elif interrupted:
        print("It was stopped early, so the lead of the best may be luck.")
    else:
        print("Keep the starting values: nothing was shown to be better.")
