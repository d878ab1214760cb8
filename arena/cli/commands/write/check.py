"""`check`: whether a bot in any language, or a game in one file, is ready for an arena."""

from pathlib import Path
from textwrap import fill, indent
from typing import Annotated

from typer import Argument, Exit, Typer

from arena.cli.support import interrupts
from arena.cli.support.local_play import TermsOptions
from arena.cli.support.options import (
    BOT_FORMS,
    Bank,
    GameName,
    GameOptions,
    Json,
    MoveTime,
    PoolName,
    game_options,
)
from arena.cli.support.output import print_result
from arena.lab.conformance.checks import CheckResult, Finding, check_bot
from arena.lab.conformance.rules_check import check_rules
from arena.sdk.loading.sources import Source
from engine import InputError
from engine.registry import is_file
from engine.text import counted, printable

app = Typer()


@app.command(epilog='Example: arena check "stdio:python3 bot.py" --game GAME')
def check(
    bot: Annotated[
        str | None, Argument(metavar="[BOT]", help=f"What to check: {BOT_FORMS}.")
    ] = None,
    game: GameName = None,
    pool: PoolName = None,
    move_time: MoveTime = None,
    bank: Bank = None,
    option: GameOptions = None,
    as_json: Json = False,
) -> None:
    """Take a bot through all that an arena may do to it, and say what to mend.

    It meets every kind of turn, a refused move, a dropped connection and parallel matches. The
    command exits 1 if it fails any of them. With no BOT, it checks the rules in --game FILE.py
    under random play, and names the line at fault.
    """
    report = (lambda finding: None) if as_json else _print_finding
    if bot is not None:
        terms = TermsOptions(game, pool, move_time, bank, option).resolve()
        findings = interrupts.run(check_bot(Source.parse(bot), terms, report))
    elif game and is_file(game):
        findings = [check_rules(Path(game), lambda rules: game_options(rules, option))]
        report(findings[0])
    else:
        raise InputError("give a BOT to check, or a file of rules as --game FILE.py")
    failed = sum(finding.verdict is CheckResult.FAILED for finding in findings)
    verdict = f"It failed {counted(failed, 'check')}." if failed else "It is ready to play."
    print_result(as_json, {"passed": not failed, "checks": findings}, "", verdict)
    if failed:
        raise Exit(1)


def _print_finding(finding: Finding) -> None:
    print(f"{finding.verdict:<8} {finding.check}")
    for text in filter(None, (finding.detail, finding.advice and f"To mend it: {finding.advice}")):
        print(indent(fill(printable(text), 91), " " * 9), flush=True)
