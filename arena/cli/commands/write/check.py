"""For authors in any language: `check` and `proto`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from arena.cli.support.options import BOT_FORMS, GameName, Json, PoolName, pool_name
from arena.cli.support.output import print_json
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
    move_time: Annotated[float | None, Option(metavar="S", help="Seconds for each move.")] = None,
    bank: Annotated[float | None, Option(metavar="S", help="Seconds for overruns.")] = None,
    as_json: Json = False,
) -> None:
    """Take a bot through all that an arena may do to it, and say what to mend.

    It meets every kind of turn, a refused move, a dropped connection and parallel matches. The
    command exits 1 if it fails any of them.
    """
    from dataclasses import asdict

    from arena.cli.support import interrupts
    from arena.lab.conformance import CheckResult, check_bot
    from arena.referee.terms import Terms
    from arena.sdk.loading.sources import Source
    from arena.settings.config_template import initial_config

    usual = initial_config().pool(pool_name(game, pool)).terms
    terms = Terms.of(
        usual.setup,
        usual.deals,
        usual.move_time if move_time is None else move_time,
        usual.bank if bank is None else bank,
    )
    report = (lambda finding: None) if as_json else _print_finding
    findings = interrupts.run(check_bot(Source.parse(bot), terms, report))
    failed = sum(finding.verdict is CheckResult.FAILED for finding in findings)
    if as_json:
        print_json({"passed": not failed, "checks": [asdict(finding) for finding in findings]})
    else:
        print(f"\nIt failed {counted(failed, 'check')}." if failed else "\nIt is ready to play.")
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
    if as_json:
        print_json({"files": [str(path) for path in written]})
        return
    print(f"Wrote {counted(len(written), 'file')} to {written[0].parent}. Start with play.proto.")
    print(f"Give protoc this include path: -I {folder}")


def _print_finding(finding: "Finding") -> None:
    from textwrap import fill

    print(f"{finding.verdict:<8} {finding.check}")
    for text in (finding.detail, finding.advice and f"To mend it: {finding.advice}"):
        if text:
            text = printable(text, _TEXT_LIMIT)
            print(fill(text, 100, initial_indent=" " * 9, subsequent_indent=" " * 9), flush=True)
