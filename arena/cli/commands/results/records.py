"""`replay` and `verify`: reading matches that have been exported."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import engine
from arena.cli.support.option_groups import Anywhere, Commands, WithRules
from arena.cli.support.options import Json
from arena.cli.support.output import print_json, print_untrusted, say
from arena.cli.support.viewer import open_viewer
from arena.client.stored_matches import values_to_replay
from arena.files.json_values import read_values
from arena.files.text import explained
from arena.records.match_json import ClaimedMatch, is_match
from arena.records.verify import mismatches
from engine import InputError, Record
from engine.story import tell
from engine.text import ordinal, printable

app = Commands()

MISMATCH = 1
_LINE_LIMIT = 2000

File = Annotated[
    Path, Argument(metavar="FILE", help="JSON, or one value a line; - for standard input.")
]


@dataclass(frozen=True)
class _Deal:
    heading: str
    record: Record
    names: Sequence[str] | None = None
    """By seat, if the deal is of a match."""
    notes: Sequence[tuple[int, str]] = ()
    """Each with the number of moves that came before it."""


@app.command(epilog="Example: arena replay matches.jsonl --deal 3")
def replay(
    file: Annotated[
        Path,
        Argument(
            metavar="FILE_OR_ID",
            help="JSON, one value a line, or - for standard input; or a match's id in an arena.",
        ),
    ],
    deal: Annotated[
        int | None, Option(metavar="N", min=1, help="Only this deal of each match, from 1.")
    ] = None,
    web: Annotated[bool, Option("--web", help="Open it in the site's viewer.")] = False,
    *,
    rules: WithRules,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Step through deal records or exported matches, and tell each deal as a story."""
    if web:
        if as_json or deal:
            raise InputError("--web shows every deal; give it without --json and --deal")
        open_viewer([value for _, value in values_to_replay(file, target)])
        return
    for where, value in values_to_replay(file, target):
        with explained(where):
            for shown in _deals(value, deal):
                with explained(shown.heading if shown.names else ""):
                    if as_json:
                        print_json(_steps(shown.record))
                    else:
                        _tell(shown)


@app.command(epilog="Example: arena verify matches.jsonl")
def verify(file: File, *, rules: WithRules, as_json: Json = False) -> None:
    """Check exported matches: commitment, seeds, every move, points and places.

    Exits 1 on a mismatch.
    """
    matches, wrong, found = 0, 0, []
    for where, value in read_values(file):
        with explained(where):
            sentences = mismatches(value)
        if not sentences and ClaimedMatch.read(value).may_have_old_shuffle:
            say(f"{where}: it may be from release 0.1.0, so that release's shuffle passes too.")
        matches, wrong = matches + 1, wrong + bool(sentences)
        found += [printable(f"{where}: {sentence}", _LINE_LIMIT) for sentence in sentences]
    if as_json:
        print_json({"ok": not wrong, "matches": matches, "mismatches": found})
    elif wrong:
        print(*found, f"{wrong:,} of {matches:,} failed.", sep="\n")
    else:
        print(f"{matches:,} {'match verifies' if matches == 1 else 'matches verify'}.")
    if wrong:
        raise Exit(MISMATCH)


def _deals(value: object, only: int | None) -> Iterator[_Deal]:
    if not is_match(value):
        record = Record.from_json(value)
        yield _Deal(f"{record.setup.game.title}, {record.setup.players} players", record)
        return
    match = ClaimedMatch.read(value).record()
    if only and only > len(match.deals) and not match.void_reason:
        raise InputError(f"there is no deal {only}; the match has {len(match.deals)}")
    for number, deal in enumerate(match.deals, 1):
        if only in (None, number):
            names = [match.entrants[entrant].bot for entrant in deal.seats]
            notes = [(i.at_move, f"{names[i.seat]}: {i.detail}") for i in deal.incidents]
            for note in match.notes:
                if note.deal == number - 1 and 0 <= note.entrant < len(names):
                    author = match.entrants[note.entrant].bot
                    notes.append((note.at_move, f"{author} notes: {note.text}"))
            if deal.forfeits:
                order = sorted(zip(deal.places, names, strict=True))
                placed = "; ".join(f"{ordinal(place)} {name}" for place, name in order)
                notes.append((len(deal.moves), f"After forfeits: {placed}."))
            heading = f"Match {printable(match.id, 60)}, deal {number} of {len(match.deals)}"
            yield _Deal(heading, match.record(deal), names, notes)


def _steps(record: Record) -> dict[str, Any]:
    steps, state = engine.replay(record)
    return {
        "steps": [{"seat": s.seat, "legal": s.legal, "move": s.move} for s in steps],
        "to_move": state.to_move,
        "legal": state.legal,
        "places": state.places,
    }


def _tell(deal: _Deal) -> None:
    story, notes = tell(deal.record, deal.names), deal.notes
    lines = [deal.heading, *story.opening]
    for made, sentence in enumerate(story.moves):
        lines += [f"       {line}" for line in story.seen[made]]
        lines += [f"   ! {note}" for at, note in notes if at == made]
        lines.append(f"{made + 1:>3}. {sentence}")
    lines += [f"       {line}" for line in story.seen[-1]]
    lines += [story.ending, *(note for at, note in notes if at >= len(story.moves))]
    print_untrusted(*lines, "")
