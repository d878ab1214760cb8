"""The checks. Each returns what it saw, or raises `Failed` or `Skipped`."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from random import Random
from time import monotonic
from typing import TypeAlias

from arena.lab.arenas.local_arena import START_TIME
from arena.lab.conformance.bot_under_check import AT_ONCE, BotUnderCheck, Failed, start_under_check
from arena.referee import causes
from arena.referee.deal import stand_in
from arena.referee.results import Incident, IncidentKind
from arena.referee.terms import Terms
from arena.sdk.loading.sources import Form, Source, command_words
from arena.v1 import play_pb2 as pb
from engine import BaseGame, Choice, InputError, Setup, is_card
from engine.text import counted, listed

PONG_TIME = 10.0
RETURN_TIME = 10.0
"""Seconds. A match waits 30 in all, which must do for several drops."""
MOST_DEALS = 200
"""Of one variant, while waiting for a kind of turn to come up."""

_PING_ID = 4_000_000_000  # above any that the arena sends, and any signed 32-bit number
_UNKNOWN_KIND = b"\xfa\x07\x00"  # field 127, empty
_SPOILED = "spoiled by arena check"
_WEBHOOK_ADVICE = (
    'Answer a POST that has `legal` with {"move": one of them}, and any other with 200 and {}.'
    " If the bot checks signatures, put its secret in ARENA_ENDPOINT_TOKEN."
)
TurnKind: TypeAlias = frozenset[str]
"""The sorts of move on offer: `a card`, or a word without its argument, such as `pay`."""

_DEALS = 100
_RAREST = 3
"""A kind that one seat meets in fewer of those deals would take too long to come up."""


class CheckResult(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: CheckResult
    detail: str = ""
    advice: str = ""
    """How to mend a failure."""


class Skipped(Exception):
    """The check does not apply."""


async def check_bot(
    source: Source, terms: Terms, report: Callable[[Finding], None] = lambda finding: None
) -> list[Finding]:
    """Run the checks in order, as far as the first failure, since later ones would repeat it."""
    if source.form in (Form.STDIO, Form.COMMAND):
        command_words(source)
    elif source.form is Form.FILE and not source.path.is_file():
        raise InputError(f"{source.text}: there is no such file")
    findings: list[Finding] = []
    async with start_under_check(source, terms) as bot:
        for name, check in CHECKS.items():
            try:
                if any(finding.verdict is CheckResult.FAILED for finding in findings):
                    raise Skipped
                finding = Finding(name, CheckResult.PASSED, await check(bot))
            except Failed as failed:
                advice = _WEBHOOK_ADVICE if source.form is Form.WEBHOOK else failed.advice
                finding = Finding(name, CheckResult.FAILED, failed.detail, advice)
            except Skipped as skipped:
                finding = Finding(name, CheckResult.SKIPPED, str(skipped))
            findings.append(finding)
            report(finding)
    return findings


@contextmanager
def _explained(preface: str = "", advice: str = "") -> Iterator[None]:
    """Say what led up to a failure in the block, and replace its advice if there is better."""
    try:
        yield
    except Failed as failed:
        raise Failed(preface + failed.detail, advice or failed.advice) from None


async def _connects(bot: BotUnderCheck) -> str:
    advice = (
        "Open a PlayService.Play stream to $ARENA_SERVER, with the metadata"
        " `authorization: Bearer $ARENA_TOKEN`, and send Hello first."
    )
    await bot.until(lambda: bot.player.transport or bot.interceptor.complaint, START_TIME)
    if not bot.player.transport:
        why = bot.interceptor.complaint or f"no Hello came within {START_TIME:g} s"
        raise Failed(f"It did not get in: {why}.", advice)
    if not await bot.until(lambda: bot.player.capacity, PONG_TIME):
        raise Failed("It takes no matches.", "Set matches_at_once in Hello to 1 or more.")
    return ""


async def _answers_pings(bot: BotUnderCheck) -> str:
    if not await _pong(bot, _PING_ID):
        raise Failed(
            f"No Pong came within {PONG_TIME:g} s, so its network's delay would be charged to it.",
            "Answer each Ping at once with a Pong that has the same id.",
        )
    return ""


async def _ignores_the_unknown(bot: BotUnderCheck) -> str:
    advice = "Skip any message whose kind you do not know. A newer arena may send more kinds."
    if transport := bot.player.transport:
        transport.send(pb.ArenaMessage.FromString(_UNKNOWN_KIND))
    with _explained(advice=advice):
        if await _pong(bot, _PING_ID + 1) and bot.player.transport is transport:
            return ""
    raise Failed("It stopped answering, or hung up.", advice)


async def _pong(bot: BotUnderCheck, ping_id: int) -> bool:
    if transport := bot.player.transport:
        transport.send(pb.ArenaMessage(ping=pb.Ping(id=ping_id)))
    return await bot.until(lambda: ping_id in bot.interceptor.pongs, PONG_TIME)


async def _plays_every_kind_of_turn(bot: BotUnderCheck) -> str:
    usual, setups = bot.terms.setup, list(variants(bot.terms.setup))
    met: set[TurnKind] = set()
    wanted: set[TurnKind] = set()
    for setup in setups:
        wanted |= (kinds := kinds_in(setup))
        with _explained(f"With {text}: " if (text := difference(setup, usual)) else ""):
            for _ in range(MOST_DEALS // 2):
                async with bot.matches(setup=setup) as tables:
                    await bot.play(tables)
                    met.update(kind_of(setup.game, turn.legal) for turn in bot.interceptor.turns)
                if kinds <= met:
                    break
    missed = f" These never came up: {describe(wanted - met)}." if wanted - met else ""
    return f"In {counted(len(setups), 'variant')} of the game it met: {describe(met)}.{missed}"


async def _tries_again(bot: BotUnderCheck) -> str:
    def spoil(move: pb.Move) -> None:
        move.move, bot.interceptor.on_move = _SPOILED, lambda move: None

    async with bot.matches() as tables:
        bot.interceptor.on_move = spoil
        with _explained(
            "One of its moves was spoiled on the way, and refused. Then: ",
            "A turn with `refusal` set asks for the same move again, under a new turn id."
            " Answer it like any other, and count a move as made only when the events show it.",
        ):
            await bot.play(tables, excused=lambda incident: _SPOILED in incident.detail)
    return ""


async def _plays_in_parallel(bot: BotUnderCheck) -> str:
    count = min(bot.player.capacity, AT_ONCE)
    if count < 2:
        raise Skipped("It asks for one match at a time.")
    async with bot.matches(count) as tables:
        with _explained(
            f"With {count} matches at once: ",
            "Keep each match's state apart: in Python on `self`, not in the class or the"
            " module; over gRPC by match_id. Or play only one match at a time.",
        ):
            await bot.play(tables)
    return f"It played {count} at once."


async def _resumes(bot: BotUnderCheck) -> str:
    interceptor, count = bot.interceptor, max(1, min(bot.player.capacity, AT_ONCE))
    hellos, cut_at = interceptor.hellos, None

    def cut(move: pb.Move) -> bool:
        nonlocal cut_at
        if all(table.match.deal for table in tables):
            cut_at, interceptor.on_move = monotonic(), lambda move: None
        return cut_at is not None

    def dropped(incident: Incident) -> bool:
        is_disconnect = incident.kind is IncidentKind.DISCONNECT
        return is_disconnect and incident.detail.startswith(causes.DROPPED)

    async with bot.matches(count) as tables:
        interceptor.on_move = cut
        await bot.play(tables, lambda: cut_at, dropped)
        with _explained(
            "Its connection was dropped in the middle of a move. Then: ",
            "When the stream ends, open another within 2 s and send Hello. The arena repeats"
            " each open match's Offer and Turn. Answer them, even if you have before.",
        ):
            if not await bot.until(lambda: interceptor.hellos > hellos, RETURN_TIME):
                raise Failed(f"It did not come back within {RETURN_TIME:g} s.", "")
            away = monotonic() - (cut_at or 0)
            await bot.play(tables, excused=dropped)
    return f"It was back in {away:.1f} s, and finished {counted(count, 'match')}."


CHECKS: dict[str, Callable[[BotUnderCheck], Awaitable[str]]] = {
    "connects": _connects,
    "answers a ping": _answers_pings,
    "ignores a message that it does not know": _ignores_the_unknown,
    "plays every kind of turn": _plays_every_kind_of_turn,
    "tries again after a refused move": _tries_again,
    "plays matches in parallel": _plays_in_parallel,
    "resumes after a dropped connection": _resumes,
}


def kind_of(game: BaseGame, legal: Iterable[str]) -> TurnKind:
    if game.edition:  # nothing is known of what its moves mean
        return frozenset(["a move"])
    return frozenset("a card" if is_card(move) else move.partition(":")[0] for move in legal)


def describe(kinds: Iterable[TurnKind]) -> str:
    """Such as `a card or take; draw`."""
    return "; ".join(sorted(listed(sorted(kind)) for kind in kinds))


def variants(usual: Setup) -> Iterator[Setup]:
    """The usual setup, then each other table size, then each other value of each worded option."""
    yield usual
    changes = [(seats, dict[str, str]()) for seats in usual.game.seats if seats != usual.players]
    for option in usual.game.options:
        for value in option.values if isinstance(option, Choice) else ():
            if value != usual.options.get(option.name, value):
                changes.append((usual.players, {option.name: value}))
    for seats, options in changes:
        with suppress(InputError):  # some sizes and options do not go together
            yield usual.varied(seats, options)


def difference(setup: Setup, usual: Setup) -> str:
    """How `arena play` would be told of a variant; empty for the usual setup."""
    changed = [f"--option {k}={v}" for k, v in setup.options.items() if v != usual.options.get(k)]
    seats = [f"{setup.players} seats"] if setup.players != usual.players else []
    return " ".join(seats + changed)


def kinds_in(setup: Setup) -> set[TurnKind]:
    """What a bot can expect to meet among stand-ins."""
    if setup.game.edition:
        return set()
    chance, deals_with = Random(0), Counter[TurnKind]()
    for number in range(_DEALS):
        state, met = setup.start(sha256(bytes([number])).hexdigest()), set()
        while (seat := state.to_move) is not None:
            if seat == number % setup.players:
                met.add(kind_of(setup.game, state.legal))
                state.play(chance.choice(state.legal))
            else:
                state.play(stand_in(state.legal))
        deals_with.update(met)
    return {kind for kind, deals in deals_with.items() if deals >= _RAREST}
