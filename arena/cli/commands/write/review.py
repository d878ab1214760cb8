"""`review`: the moves that cost a bot most."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from arena import lab
from arena.cli.support.option_groups import AnyPool, Anywhere, Commands
from arena.cli.support.options import Jobs, Json
from arena.cli.support.output import (
    hand_and_table,
    print_json,
    print_table,
    print_untrusted,
    progress_bar,
)
from arena.cli.support.viewer import open_viewer
from arena.client.stored_matches import stored_matches
from arena.lab import Habit, MatchRecord, Mistake, Review
from arena.lab.rerunning import find_entrant
from arena.lab.review.playouts import policy
from arena.lab.review.reviewing import SAMPLES
from arena.records.match_json import to_json
from engine import InputError
from engine.observed import Observed
from engine.text import counted

app = Commands()


@app.command(epilog="Example: arena review matches.jsonl --as careful")
def review(
    entrant: Annotated[str, Option("--as", metavar="NAME", help="The bot whose moves to judge.")],
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="Matches, as `simulate` writes them. Default: your arena."),
    ] = None,
    match_id: Annotated[
        str | None, Option("--match", metavar="ID", help="Default: that bot's last match.")
    ] = None,
    matches: Annotated[
        int | None, Option(metavar="N", min=1, max=1000, help="Take that bot's last N matches.")
    ] = None,
    top: Annotated[int, Option(metavar="N", min=0, help="How many moves to print.")] = 5,
    samples: Annotated[int, Option(metavar="N", help="Guesses that measure a move.")] = SAMPLES,
    seed: Annotated[str, Option("--seed", metavar="TEXT", help="For other guesses.")] = "0",
    playouts: Annotated[
        str | None,
        Option(metavar="BOT", help="Who plays on in that seat, such as the bot itself. Slower."),
    ] = None,
    jobs: Jobs = None,
    web: Annotated[bool, Option("--web", help="Mark the moves in the site's viewer.")] = False,
    *,
    pool: AnyPool,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """List a bot's costliest moves, with better ones, and sum up its habits.

    Each move is judged only by what its seat could know.
    """
    if match_id and matches:
        raise InputError("give --match or --matches, not both")
    if web and as_json:
        raise InputError("give --web or --json, not both")
    played = stored_matches(file, target, entrant, match_id, matches or 1, pool)
    with progress_bar() as bars:
        bar = bars.add_task("Turns", total=None)
        found = lab.review(
            played,
            entrant,
            samples=samples,
            seed=seed,
            playouts=playouts,
            jobs=jobs,
            on_progress=lambda done, turns: bars.update(bar, completed=done, total=turns),
        )
    setup = played[0].terms.setup
    if as_json:
        moves, habits = [*map(_json, found.mistakes)], found.habits
        counts = {"bot": found.bot, "deals": found.deals, "turns": found.turns, "samples": samples}
        print_json({"moves": moves, "habits": habits, "playouts": policy(setup, playouts)} | counts)
        return
    _print(found, played, top)
    what = "playouts" if setup.game.edition else "guesses at the hidden cards"
    print(f"\nEach cost is the mean of {samples:,} {what}, with a 99% interval.")
    print(policy(setup, playouts))
    if web:
        _show(found, played)


def _json(mistake: Mistake) -> dict[str, Any]:
    at = mistake.position
    seen: dict[str, Any] = {"hand": at.view.hand, "table": at.view.table}
    if isinstance(table := seen["table"], Observed):
        seen = {"observation": table.observation}
    return {
        **{key: getattr(at, key) for key in ("match", "deal", "at_move", "played")},
        **{key: getattr(mistake, key) for key in ("better", "cost", "cost_low", "cost_high")},
        "kind": at.kind,
        "seat": at.view.seat,
        **seen,
        "legal": at.legal,
    }


def _print(found: Review, played: Sequence[MatchRecord], top: int) -> None:
    what = f"match {played[0].id}" if len(played) == 1 else counted(len(played), "match")
    counts = f"{counted(len(found.mistakes), 'mistake')} in {counted(found.turns, 'choice')}"
    lines = [f"{found.bot} in {what}: {counts}."]
    for number, mistake in enumerate(found.mistakes[:top], 1):
        at = mistake.position
        where = f"Match {at.match}, deal" if len(played) > 1 else "Deal"
        sizes = "" if at.setup.game.edition else ", ".join(map(str, at.view.table.hand_sizes))
        lines += [
            "",
            f"{number}. {where} {at.deal + 1}, move {at.at_move + 1}: {mistake}",
            f"   {hand_and_table(at.view)}",
            f"   It is in seat {at.view.seat}{sizes and f', and the hands have {sizes} cards'}.",
        ]
    if more := len(found.mistakes[top:]):
        lines += ["", f"And {more:,} more; --top {len(found.mistakes)} shows all."]
    print_untrusted(*lines, "")
    if found.habits:
        print_table(
            f"Habits over {counted(found.deals, 'deal')}",
            ("Kind of turn", ">Choices", ">Mistakes", ">Lost a deal", ">± 95%", "Mostly better"),
            map(_habit_row, found.habits),
        )


def _habit_row(habit: Habit) -> tuple[object, ...]:
    error = "" if habit.error is None else f"{habit.error:.2f}"
    return habit.kind, habit.turns, habit.mistakes, f"{habit.cost:.2f}", error, habit.remedy or ""


def _show(found: Review, played: Sequence[MatchRecord]) -> None:
    from arena.web.replay.pages import MoveMark

    seats = {match.id: find_entrant(match, found.bot) for match in played}
    told = [(mistake.position, str(mistake)) for mistake in found.mistakes]
    marks = [MoveMark(at.match, at.deal, at.at_move, seats[at.match], text) for at, text in told]
    open_viewer([to_json(match) for match in played], marks)
