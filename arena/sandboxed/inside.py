"""Runs a Python bot inside a sandbox. It starts for each match, so it imports little.

It reads the match, and then the lines of a `stdio:` program. Each answer is a line of JSON.
"""

import faulthandler
import gc
import json
import os
import random
import signal
import sys
from collections.abc import Awaitable, Callable
from functools import cache
from importlib import import_module
from inspect import isawaitable
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

from arena import sdk
from arena.sdk.bot import Bot, MatchInfo, has_chosen, hears_results
from arena.sdk.bot_json import Json, read_deal_end, read_match, read_match_end, read_turn
from arena.sdk.loading.bot_modules import load_class
from engine import BaseGame, Event, InputError
from engine.rules_file import game_from_source

TRACEBACK_LIMIT = 4_000
_TEXT_LIMIT = 500


class _Calls:
    """Turns each line into a call on the bot, and returns the answer."""

    def __init__(self) -> None:
        self._bot: Bot
        self._match: MatchInfo
        self._history: tuple[Event, ...] = ()
        self._dice, self._deal = "", -1

    def hear(self, said: Json) -> Json:
        if "legal" in said:
            return self._move(said)
        if "dice" in said:
            return self._start(said)
        if said["type"] == "deal_end":
            _finished(self._bot.on_deal_end(read_deal_end(self._match, said)))
        else:
            _finished(self._bot.on_match_end(read_match_end(said)))
        return {}

    def _start(self, said: Json) -> Json:
        self._match = read_match(said, _game_of(said))
        self._dice = said["dice"]
        random.seed(self._dice)
        file = said["file"]
        factory = load_class(Path.cwd() / file, said["class"], Path.cwd(), file, file)
        self._seed("start")
        self._bot = bot = factory()
        _finished(bot.on_match_start(self._match))
        return {"skip": has_chosen(bot, "skip_forced_moves"), "results": hears_results(bot)}

    def _move(self, said: Json) -> Json:
        turn = read_turn(self._match, said)
        if turn.deal != self._deal:
            self._deal, self._history = turn.deal, ()
            self._seed(turn.deal)
        turn.history = self._history = self._history + turn.events
        move = str(_finished(self._bot.move(turn)))
        return {"move": move[:_TEXT_LIMIT], "note": str(turn.note or "")[:_TEXT_LIMIT]}

    def _seed(self, moment: object) -> None:
        random.seed(f"{self._dice}:{moment}")
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(random.getrandbits(32))


def _game_of(said: Json) -> BaseGame | None:
    if "game_is_at" in said:  # looking through the entry points would be slow
        module, _, name = said["game_is_at"].partition(":")
        return cast(BaseGame, attrgetter(name)(import_module(module)))
    try:
        return game_from_source(*said["game_source"]) if "game_source" in said else None
    except InputError as error:  # as when they read a file
        print(f"[A bot cannot look ahead, since the rules fail in the sandbox: {error}]")
        return None


@cache
def _loop_runner() -> Callable[[Any], object]:
    import asyncio

    return asyncio.Runner().run


def _finished(value: object) -> object:
    async def wait(pending: Awaitable[object]) -> object:
        return await pending

    return _loop_runner()(wait(value)) if type(value) is not str and isawaitable(value) else value


def _failure(error: BaseException) -> Json:
    """A phrase for the record, which is public, and the traceback of the bot's own frames."""
    import traceback

    summary = ""
    if isinstance(error, InputError) and error.__suppress_context__:  # it did not load
        summary, error = str(error).partition(": ")[2], error.__context__ or error
    if isinstance(error, ModuleNotFoundError):
        error.add_note("The sandbox has only those packages that the organiser gives to --allow.")
    whole = traceback.TracebackException.from_exception(error)
    ours = (str(Path(__file__).parents[1]), "<frozen")
    whole.stack[:] = [frame for frame in whole.stack if not frame.filename.startswith(ours)]
    if whole.stack and not summary:
        last = whole.stack[-1]
        summary = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
    text = "".join(whole.format()).replace(f"{Path.cwd()}{os.sep}", "")
    summary = summary or str(error).rpartition(".py: ")[2]
    return {"error": summary[:_TEXT_LIMIT], "traceback": text[-TRACEBACK_LIMIT:]}


def main() -> None:
    gc.freeze()
    gc.enable()
    calls, incoming, outgoing = _Calls(), os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what the bot prints goes to its log
    # A webhook's file makes its app as it loads. The web packages are not here, and nothing calls.
    vars(sdk)["webhook_app"] = lambda *arguments, **options: None
    if sys.platform != "win32":
        faulthandler.register(signal.SIGWINCH, all_threads=False)
    for said in map(json.loads, map(bytes.decode, incoming)):  # or it would guess each encoding
        try:
            answer = calls.hear(said)
        except BaseException as error:
            answer = _failure(error)
        if "type" not in said:
            os.write(outgoing, json.dumps(answer).encode() + b"\n")
        elif answer:  # nothing waits for the answer to a result
            print(answer["traceback"], file=sys.stderr)
    os._exit(0)  # without waiting for any thread that the bot has started
