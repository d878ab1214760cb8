"""`arena mark`: from a class's hand-ins to marks and feedback."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Context, Option

from arena.cli.support.option_groups import Anywhere, Commands, pool_name
from arena.cli.support.options import (
    Allowed,
    Bank,
    Columns,
    Encoding,
    GameOptions,
    Image,
    Json,
    Memory,
    MoveTime,
    PoolName,
    SnapshotName,
    allowed_names,
    game_options,
)
from arena.cli.support.output import print_json, print_table, progress_bar, say
from arena.files.roster import SIZE_LIMIT, parse_columns
from arena.files.sheets import read_sheet_text
from arena.files.text import source_name
from arena.marking.intake.admitting import Wishes
from arena.marking.intake.collecting import ArenaHandIns, collect
from arena.marking.joining import Student
from arena.marking.marking import Marking, MarkingRequest
from arena.marking.reports.mark_sheets import mark_values
from arena.marking.reports.marks import NOTHING_HANDED_IN, Assignment, Estimate, Mark
from arena.marking.state import HandIn, OtherOptions, PlayOptions
from arena.processes.sandbox import Isolation, find_isolation
from engine import InputError, open_game
from engine.text import counted, printable, quote

app = Commands()


@app.command(epilog="Example: arena mark hand-ins.zip --game handmaiden --out marks")
def mark(
    context: Context,
    hand_ins: Annotated[
        Path | None,
        Argument(metavar="[HAND_INS]", help="A zip or a folder, as your platform gives it."),
    ] = None,
    *,
    game: Annotated[str, Option("--game", metavar="GAME", help="The game.")],
    out: Annotated[Path, Option("--out", metavar="DIR", help="The folder for this marking.")],
    roster: Annotated[
        Path | None, Option(metavar="FILE", help="The class list or grade sheet: CSV or .xlsx.")
    ] = None,
    deals: Annotated[
        int | None,
        Option(
            metavar="N", min=1, max=50_000, help="For each. Default: 600; fewer in an open game."
        ),
    ] = None,
    opponent: Annotated[
        list[str] | None,
        Option(metavar="BOT", help="May be repeated. Default: graded bots for the game."),
    ] = None,
    baseline: Annotated[
        list[str] | None,
        Option(metavar="BOT", help="A sample, file or folder. Default: the usual opponents."),
    ] = None,
    grades: Annotated[
        str | None, Option(metavar="BANDS", help="Each grade's lowest score: A=0.55,B=0.45,F=0.")
    ] = None,
    fill: Annotated[
        str | None, Option(metavar="HEADING", help="The roster's column to fill in, for upload.")
    ] = None,
    out_of: Annotated[
        float | None,
        Option(metavar="POINTS", min=1, max=99_999, help="That column's maximum, if not stated."),
    ] = None,
    choose: Annotated[
        list[str] | None,
        Option(metavar="STUDENT=FILE", help="Which bot to mark, if a hand-in has several."),
    ] = None,
    restore: Annotated[
        list[str] | None,
        Option(metavar="STUDENT", help="Mark these files, though newer ones had replaced them."),
    ] = None,
    pick: Annotated[
        list[str] | None,
        Option(metavar="BOT:VERSION", help="In an arena: the upload that counts for its owner."),
    ] = None,
    snapshot: SnapshotName = "",
    one: Annotated[bool, Option("--one", help="HAND_INS is one hand-in, such as yours.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what was found.")] = False,
    fresh_cards: Annotated[
        bool, Option("--fresh-cards", help="Mark everyone again, on new cards.")
    ] = False,
    allow: Allowed = None,
    memory: Memory = None,
    image: Image = None,
    no_sandbox: Annotated[
        bool, Option("--no-sandbox", help="Run the hand-ins with your own rights.")
    ] = False,
    players: Annotated[int | None, Option(metavar="N", help="Seats at the table.")] = None,
    option: GameOptions = None,
    move_time: MoveTime = None,
    bank: Bank = None,
    seed: Annotated[
        str | None, Option(metavar="TEXT", help="Fixes the cards. Keep it long and secret.")
    ] = None,
    column: Columns = None,
    encoding: Encoding = None,
    jobs: Annotated[
        int | None,
        Option(
            metavar="N", min=1, max=256, help="Matches at once. Default: enough for every core."
        ),
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on a Ray cluster: HOST:PORT or auto.")
    ] = None,
    pool: PoolName = None,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Mark a class's bots, and write DIR/marks.csv and a page of feedback for each student.

    Every hand-in plays the same deals, in a sandbox. Run it again to go on after a stop, or to add
    late or mended hand-ins. DIR remembers the options. With --data or --server in place of
    HAND_INS, it marks an arena's uploads for those on its roster, on the pool's terms.
    """
    if bool(hand_ins) == bool(target.data or target.server):
        raise InputError("give either HAND_INS, or an arena with --data DIR or --server ADDRESS")
    if hand_ins and (pick or pool or snapshot):
        raise InputError("--pick, --pool and --snapshot are for an arena's uploads; leave them out")
    source: Path | ArenaHandIns
    if hand_ins:
        source, usual = hand_ins, open_game(game).setup(players)
    else:
        scratch = Path(context.with_resource(TemporaryDirectory(prefix="arena-")))
        with target.connect("admin") as client:
            source = collect(client, pool_name(game, pool), snapshot, pick or (), scratch)
        usual = source.terms.setup
    rules = usual.game
    options = dict(usual.varied(players, game_options(rules, option)).options)
    opponents, baselines = (tuple(bots) if bots else None for bots in (opponent, baseline))
    people = read_sheet_text(roster, SIZE_LIMIT, encoding, say) if roster else None
    columns = parse_columns(column or ()) if column or roster else None
    request = MarkingRequest(
        source,
        out,
        PlayOptions(
            rules.id, deals, opponents, players, options if option else None, move_time, bank, seed
        ),
        OtherOptions(
            baselines, allowed_names(allow), memory, image, people, columns, grades, fill, out_of
        ),
        _isolation(no_sandbox or dry_run),
        source_name(roster) if roster else "the class list",
        Wishes(_choices(choose or ()), restore or ()),
        one,
        fresh_cards,
    )
    with closing(Marking(request, say)) as marking:
        if dry_run:
            _print_found(marking.look(), as_json)
            return
        if no_sandbox:
            say("There is no sandbox: each hand-in can read and change all that you can.")
        _print_found(marking.take_in(), as_json=False, as_news=True)
        try:
            with progress_bar() as bar:
                task = bar.add_task("Matches", total=None)
                for done, total in marking.play(jobs, ray):
                    bar.update(task, completed=done, total=total)
        except KeyboardInterrupt:
            say("Stopped. The results so far are kept, and the same command goes on from there.")
            raise
        marks, assignment = marking.report()
    if as_json:
        print_json({"marks": list(map(mark_values, marks)), "tournament": marking.tournament})
    else:
        _print_marks(marks, assignment)
        print(
            f"The marks are in {out / 'marks.csv'}, and the students' pages in {out / 'feedback'}"
        )


def _isolation(none: bool) -> Isolation:
    try:
        return Isolation.NONE if none else find_isolation()
    except InputError as error:
        raise InputError(f"{error}\nTo trust the hand-ins instead, give --no-sandbox.") from None


def _choices(pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"--choose {quote(pair)} is not STUDENT=FILE")
    return {who.strip(): file.strip() for who, _, file in (pair.partition("=") for pair in pairs)}


def _print_found(students: Sequence[Student], as_json: bool, as_news: bool = False) -> None:
    rows = []
    for s in students:
        own = s.hand_in or HandIn("", "", problem=NOTHING_HANDED_IN)
        said = " ".join(filter(None, (s.doubt or own.problem, *own.notes)))
        rows.append((s.name, s.id, str(own.launch or ""), said))
    if as_json:
        keys = ("student", "id", "bot", "note")
        print_json({"found": [{k: v or None for k, v in zip(keys, r, strict=True)} for r in rows]})
    else:
        bots = counted(len({s.hand_in for s in students if s.hand_in and s.hand_in.launch}), "bot")
        title = f"Found {bots} for {counted(len(rows), 'student')}"
        print_table(title, ("Student", "Id", "Bot", "Note"), rows, stderr=as_news)


def _print_marks(marks: Sequence[Mark], assignment: Assignment) -> None:
    def shown(estimate: Estimate | None, sign: str = "") -> str:
        if not estimate:
            return ""
        return f"{estimate.value:{sign}.3f} ±{(estimate.high - estimate.low) / 2:.3f}"

    graded = any(each.grade for each in marks)
    print_table(
        f"{assignment.game}: {counted(assignment.deals, 'deal')} each, with 90% intervals",
        ("Student", "Id", ">Score", f">Gap to {printable(next(iter(assignment.baselines)), 40)}")
        + ("Grade",) * graded,
        [
            (m.student.name, m.student.id, shown(m.score), shown(m.gap, "+"))
            + (m.grade or "",) * graded
            for m in marks
        ]
        + [
            (f"(baseline {name})", "", shown(score)) for name, score in assignment.baselines.items()
        ],
    )
    for each in marks:
        if each.problem:
            print(printable(f"{each.student.name}: {each.problem}", 1_000))
