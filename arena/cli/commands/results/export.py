"""Records of play: `replay`, `export` and `verify`."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from arena.cli.support.option_groups import Anywhere, Commands
from arena.cli.support.options import Data, Json
from arena.cli.support.output import print_json, print_untrusted
from arena.cli.support.viewer import open_viewer
from engine import InputError, Record
from engine.text import counted, ordinal, printable

app = Commands()

MISMATCH = 1
_LINE_LIMIT = 2000

File = Annotated[
    Path, Argument(metavar="FILE", help="JSON, or one value a line; - for standard input.")
]


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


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
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Step through deal records or exported matches, and tell each deal as a story."""
    from arena.client.stored_matches import values_to_replay
    from arena.files.json_values import explained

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


@app.command(epilog="Example: arena export --data arena-data > matches.jsonl")
def export(
    data: Data,
    form: Annotated[
        ExportFormat,
        Option("--format", case_sensitive=False, help="csv has a row for each entrant."),
    ] = ExportFormat.JSONL,
    as_json: Annotated[bool, Option("--json", help="The same as --format jsonl.")] = False,
    site: Annotated[
        Path | None, Option(metavar="DIR", help="Write a static web site there instead.")
    ] = None,
    replays: Annotated[
        int,
        Option(
            metavar="N",
            min=0,
            max=10_000,
            help="With --site: the newest N get a page, as do deciding matches.",
        ),
    ] = 100,
    seat_views: Annotated[
        bool, Option("--seat-views", help="With --site: also what each seat saw; much larger.")
    ] = False,
) -> None:
    """Write every match, oldest first, to standard output. Or write a site to publish."""
    if site:
        if form is ExportFormat.CSV:
            raise InputError("give --site or --format csv, not both")
        _export_site(data, site, replays, seat_views, as_json)
        return
    from arena.queries.callers import ORGANISER
    from arena.queries.matches import oldest_first
    from arena.queries.reader import Reader
    from arena.records.match_json import to_json
    from arena.records.match_sheets import write_matches
    from arena.settings.config import Config
    from arena.storage.store import open_reader

    if as_json and form is ExportFormat.CSV:
        raise InputError("give --json or --format csv, not both")
    with open_reader(data) as db:
        matches = oldest_first(Reader(db, Config(), ORGANISER))
        if form is ExportFormat.CSV:
            write_matches(sys.stdout, matches)
        else:
            for match in matches:
                print_json(to_json(match))


@app.command(epilog="Example: arena verify matches.jsonl")
def verify(file: File, as_json: Json = False) -> None:
    """Check exported matches: commitment, seeds, every move, points and places.

    Exits 1 on a mismatch.
    """
    from arena.files.json_values import explained, read_values
    from arena.records.verify import mismatches

    matches, wrong, found = 0, 0, []
    for where, value in read_values(file):
        with explained(where):
            sentences = mismatches(value)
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


def _export_site(data: Path, folder: Path, replays: int, seat_views: bool, as_json: bool) -> None:
    from arena.web.export import export_site

    written = export_site(data, folder, replays, seat_views)
    if as_json:
        print_json(written)
        return
    shown = printable(str(folder), _LINE_LIMIT)
    print(
        f"Wrote {counted(written.files, 'file')} to {shown}, with replays of"
        f" {written.replays:,} of {counted(written.matches, 'match')}. Private ones are left out."
    )
    print(
        f'Copy it to any web host, or try it with: python -m http.server -b 127.0.0.1 -d "{shown}"'
    )


def _deals(value: object, only: int | None) -> Iterator[_Deal]:
    from arena.records.match_json import ClaimedMatch, is_match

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
                    notes.append(
                        (note.at_move, f"{match.entrants[note.entrant].bot} notes: {note.text}")
                    )
            if deal.forfeits:
                order = sorted(zip(deal.places, names, strict=True))
                placed = "; ".join(f"{ordinal(place)} {name}" for place, name in order)
                notes.append((len(deal.moves), f"After forfeits: {placed}."))
            heading = f"Match {printable(match.id, 60)}, deal {number} of {len(match.deals)}"
            yield _Deal(heading, match.record(deal), names, notes)


def _steps(record: Record) -> dict[str, Any]:
    from engine import replay

    steps, state = replay(record)
    return {
        "steps": [{"seat": s.seat, "legal": s.legal, "move": s.move} for s in steps],
        "to_move": state.to_move,
        "legal": state.legal,
        "places": state.places,
    }


def _tell(deal: _Deal) -> None:
    from engine.story import tell

    story, notes = tell(deal.record, deal.names), deal.notes
    lines = [deal.heading, *story.opening]
    for made, sentence in enumerate(story.moves):
        lines += [f"   ! {note}" for at, note in notes if at == made]
        lines.append(f"{made + 1:>3}. {sentence}")
    lines += [story.ending, *(note for at, note in notes if at >= len(story.moves))]
    print_untrusted(*lines, "")
