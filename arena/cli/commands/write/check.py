"""For authors in any language: `check` and `proto`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Typer

from arena.cli.support.local_play import TermsOptions
from arena.cli.support.options import BOT_FORMS, Bank, GameName, Json, MoveTime, PoolName
from arena.cli.support.output import print_result
from engine.text import counted, printable

if TYPE_CHECKING:
    from arena.lab.conformance import Finding

app = Typer()

_TEXT_LIMIT = 1000


@app.command(epilog='Example: arena check "stdio:python3 bot.py" --game GAME')
def check(
    bot: Annotated[str, Argument(metavar="BOT", help=f"What to check: {BOT_FORMS}.")],
    game: GameName = None,
    pool: PoolName = None,
    move_time: MoveTime = None,
    bank: Bank = None,
    as_json: Json = False,
) -> None:
    """Take a bot through all that an arena may do to it, and say what to mend.

    It meets every kind of turn, a refused move, a dropped connection and parallel matches. The
    command exits 1 if it fails any of them.
    """

    from arena.cli.support import interrupts
    from arena.lab.conformance import CheckResult, check_bot
    from arena.sdk.loading.sources import Source

    terms = TermsOptions(game, pool, move_time, bank).resolve()
    report = (lambda finding: None) if as_json else _print_finding
    findings = interrupts.run(check_bot(Source.parse(bot), terms, report))
    failed = sum(finding.verdict is CheckResult.FAILED for finding in findings)
    verdict = f"It failed {counted(failed, 'check')}." if failed else "It is ready to play."
    print_result(as_json, {"passed": not failed, "checks": findings}, "", verdict)
    if failed:
        raise Exit(1)


@app.command(epilog="Example: arena proto proto")
def proto(
    folder: Annotated[Path, Argument(metavar="DIR", help="It is made if need be.")],
    as_json: Json = False,
) -> None:
    """Write out the .proto files, to generate a gRPC client in any language."""
    from arena.protocol.definitions import write_definitions

    written = write_definitions(folder)
    print_result(
        as_json,
        {"files": [str(path) for path in written]},
        f"Wrote {counted(len(written), 'file')} to {written[0].parent}. Start with play.proto.",
        f"Give protoc this include path: -I {folder}",
    )


def _print_finding(finding: "Finding") -> None:
    from textwrap import fill

    print(f"{finding.verdict:<8} {finding.check}")
    for text in (finding.detail, finding.advice and f"To mend it: {finding.advice}"):
        if text:
            text = printable(text, _TEXT_LIMIT)
            print(fill(text, 100, initial_indent=" " * 9, subsequent_indent=" " * 9), flush=True)
