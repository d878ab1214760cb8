"""`duel` and `simulate`: many deals on this machine or on a cluster."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer

from arena.cli.support.debugging import Debug, bots_running
from arena.cli.support.options import (
    BOT_FORMS,
    Bank,
    GameName,
    GameOptions,
    Json,
    MoveTime,
    PoolName,
    chosen_terms,
)
from arena.cli.support.output import print_json, print_table, progress_bar, say
from engine import InputError
from engine.text import printable

if TYPE_CHECKING:
    from arena.lab import Duel, MatchRecord, Summary, Terms
    from arena.lab.playing import Workers
    from arena.lab.tallies import Score

app = Typer()

_LINE_LIMIT = 1000

Seed = Annotated[
    str | None, Option("--seed", metavar="TEXT", help="Repeats a run. Default: a fresh one.")
]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", help="Processes. Default: one a core.")]
Ray = Annotated[
    str | None, Option("--ray", metavar="ADDRESS", help="Play on this Ray cluster, or `auto`.")
]
Seats = Annotated[int | None, Option("--seats", metavar="N", help="Default: the pool's.")]
Field = Annotated[
    list[str] | None,
    Option("--field", metavar="BOT", help="Fills the other seats. May be repeated. Default: low."),
]
Margin = Annotated[
    float | None,
    Option(
        "--margin", metavar="POINTS", help="The least gain a deal worth finding. Default: 0.05."
    ),
]
MaxDeals = Annotated[
    int | None,
    Option("--max-deals", metavar="N", help="End a duel after this many. Default: 24,000."),
]


@app.command(epilog="Example: arena duel new.py old.py --game GAME")
def duel(
    new: Annotated[str, Argument(metavar="NEW", help=f"The changed bot: {BOT_FORMS}.")],
    old: Annotated[str, Argument(metavar="OLD", help="The bot to compare it with.")],
    game: GameName = None,
    pool: PoolName = None,
    seats: Seats = None,
    field: Field = None,
    margin: Margin = None,
    max_deals: MaxDeals = None,
    move_time: MoveTime = None,
    bank: Bank = None,
    option: GameOptions = None,
    seed: Seed = None,
    jobs: Jobs = None,
    ray: Ray = None,
    debug: Debug = False,
    as_json: Json = False,
) -> None:
    """Find out whether NEW is stronger than OLD.

    Both play the same deals against the same field, until a sequential test decides.
    """
    from arena.cli.support.interrupts import INTERRUPTED
    from arena.lab.duels import duelling

    terms = chosen_terms(game, pool, seats, option, None, move_time, bank)
    field = field or list(duelling.FIELD)
    workers, seed = choose_workers([new, old, *field], seed, jobs, ray, debug)
    latest: list[Duel] = []
    interrupted = False
    with bots_running(debug), progress_bar(hidden=debug) as bars:
        bar = bars.add_task("Starting", total=None)

        def show(standing: "Duel") -> None:
            latest[:] = [standing]
            gain = f"Gain {standing.gain:+.3f} ({standing.low:+.3f} to {standing.high:+.3f}); deals"
            bars.update(bar, description=gain, completed=standing.deals)
            matches = standing.deals // terms.deals
            if bars.disable and matches >= 16 and matches.bit_count() == 1:
                say(f"After {standing.deals:,} deals: {_estimate(standing)}")

        try:
            duelling.duel(
                *(new, old, terms),
                field=field,
                margin=duelling.MARGIN if margin is None else margin,
                max_deals=duelling.MOST_DEALS if max_deals is None else max_deals,
                seed=seed,
                workers=workers,
                on_progress=show,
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
    game: GameName = None,
    pool: PoolName = None,
    deals: Annotated[int, Option(metavar="N", help="In all.")] = 1200,
    records: Annotated[
        bool, Option("--records", help="Print each match as a line of JSON, and no summary.")
    ] = False,
    move_time: MoveTime = None,
    bank: Bank = None,
    option: GameOptions = None,
    seed: Seed = None,
    jobs: Jobs = None,
    ray: Ray = None,
    debug: Debug = False,
    as_json: Json = False,
) -> None:
    """Play many deals quickly, and sum them up by bot and seat."""
    from arena import lab
    from arena.records.match_json import to_json

    terms = chosen_terms(game, pool, len(bots), option, None, move_time, bank)
    workers, seed = choose_workers(bots, seed, jobs, ray, debug)
    results = sys.stdout
    with bots_running(debug), progress_bar(hidden=debug) as bars:
        bar = bars.add_task("Deals", total=deals)

        def keep(match: "MatchRecord") -> None:
            bars.advance(bar, len(match.deals))
            if records:
                with redirect_stdout(results):
                    print_json(to_json(match))

        summary = lab.simulate(bots, terms, deals, seed=seed, workers=workers, on_match=keep)
    warn_of_trouble(summary, terms)
    title = f"{terms.setup.game.title}, {deals:,} deal{'s' * (deals != 1)}{_seeded(seed)}"
    if records:
        say(title)
    elif as_json:
        run = {"game": terms.setup.game.name, "deals": deals, "seed": seed}
        print_json(run | {"bots": _bots_json(summary)})
    else:
        _print_summary(title, summary, terms.setup.players)


def choose_workers(
    bots: Sequence[str], seed: str | None, jobs: int | None, ray: str | None, debug: bool
) -> tuple["Workers", str | None]:
    """Where to play, and the seed if one can repeat the run."""
    from arena import lab
    from arena.lab.entries import entries
    from arena.lab.playing import seed_text

    given = {"--jobs": jobs is not None, "--ray": ray is not None, "--debug": debug}
    places = [flag for flag, is_given in given.items() if is_given]
    if len(places) > 1:
        raise InputError(f"give {places[0]} or {places[1]}, not both")
    if foreign := [entry.name for entry in entries(bots) if entry.speaks_grpc]:
        from arena.lab.workers.over_grpc import wired

        why = f"{printable(foreign[0], 100)} speaks gRPC, so it plays in a local arena"
        if places or seed is not None:
            raise InputError(f"{why}, with fresh deals; leave out {[*places, '--seed'][0]}")
        say(f"{why}: one match at a time, with fresh deals and a running clock.")
        return wired, None
    if debug:
        return lab.here(strict=True), seed_text(seed)
    return lab.cores(jobs) if ray is None else lab.cluster(ray), seed_text(seed)


def _seeded(seed: str | None) -> str:
    return "" if seed is None else f", seed {printable(seed, 100)}"


def _estimate(duel: "Duel") -> str:
    return f"{duel.gain:+.3f} points a deal (90% interval {duel.low:+.3f} to {duel.high:+.3f})"


def duel_json(duel: "Duel", seed: str | None) -> dict[str, Any]:
    keys = ("verdict", "deals", "new", "old", "gain", "low", "high")
    found = {key: getattr(duel, key) for key in keys}
    return found | {"seed": seed, "bots": _bots_json(duel.summary)}


def print_duel(duel: "Duel", seed: str | None) -> None:
    from arena.lab import Verdict

    sentence = {
        Verdict.STRONGER: f"{duel.new} is stronger than {duel.old}.",
        Verdict.NOT_STRONGER: f"{duel.new} is not stronger than {duel.old}"
        + (": it is weaker." if duel.high < 0 else ": any gain is below the margin."),
        Verdict.UNDECIDED: f"Undecided: telling {duel.new} from {duel.old} needs more deals.",
    }[duel.verdict]
    new, old = (duel.summary.bots[name].overall.mean for name in (duel.new, duel.old))
    lines = [
        sentence,
        f"Gain: {_estimate(duel)}.",
        f"They scored {new:.3f} and {old:.3f} over {duel.deals:,} deals each{_seeded(seed)}.",
    ]
    print(*(printable(line, _LINE_LIMIT) for line in lines), sep="\n")


def _print_summary(title: str, summary: "Summary", seats: int) -> None:
    print_table(
        title,
        (
            *("Bot", ">Points a deal", ">± 95%", ">First"),
            *(f">Seat {seat}" for seat in range(seats)),
            ">ms a move",
        ),
        [
            (
                name,
                f"{tally.overall.mean:.3f}",
                "" if tally.overall.error is None else f"{tally.overall.error:.3f}",
                f"{tally.overall.wins / tally.overall.deals:.0%}",
                *(f"{score.mean:.2f}" if score.deals else "" for score in tally.by_seat),
                f"{1000 * tally.conduct.seconds / max(1, tally.conduct.moves):.2f}",
            )
            for name, tally in sorted(summary.bots.items(), key=lambda bot: -bot[1].overall.mean)
        ],
    )


def _bots_json(summary: "Summary") -> list[dict[str, Any]]:
    """With no times, so that a seed gives the same bytes."""

    def score_json(score: "Score") -> dict[str, Any]:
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


def warn_of_trouble(summary: "Summary", terms: "Terms") -> None:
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
