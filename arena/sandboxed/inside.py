"""Runs a Python bot inside a sandbox. It starts for each match, so it imports little.

Calls come in as pickles. Answers go out as lines of JSON, since the outside must not trust them.
"""

import faulthandler
import gc
import json
import os
import pickle
import random
import signal
import sys
from collections.abc import Awaitable, Callable
from functools import cache
from inspect import isawaitable
from pathlib import Path
from typing import Any

from arena.sdk.bot import Bot, MatchInfo, Turn, has_chosen
from arena.sdk.loading.bot_modules import load_class
from engine import Event, InputError

TRACEBACK_LIMIT = 4_000
_TEXT_LIMIT = 500


class _Calls:
    """A method for each call that comes in. Each returns the text of its answer."""

    def __init__(self) -> None:
        self._bot: Bot
        self._match: MatchInfo
        self._history: list[Event] = []
        self._dice, self._deal = "", -1

    def start(self, file: str, name: str | None, dice: str, match: MatchInfo) -> str:
        self._match, self._dice = match, dice
        random.seed(dice)
        factory = load_class(Path.cwd() / file, name, Path.cwd(), file, file)
        self._seed("start")
        self._bot = factory()
        _finished(self._bot.on_match_start(match))
        return "skip" if has_chosen(self._bot, "skip_forced_moves") else ""

    def move(self, told: int, events: list[Event], fields: dict[str, Any]) -> str:
        self._history[told:] = events
        if fields["deal"] != self._deal:
            self._deal = fields["deal"]
            self._seed(self._deal)
        history = tuple(self._history)
        fields["events"] = history[len(history) - fields["events"] :]
        return str(_finished(self._bot.move(Turn(match=self._match, history=history, **fields))))

    def tell(self, method: str, result: object) -> str:
        _finished(getattr(self._bot, method)(result))
        return ""

    def _seed(self, moment: object) -> None:
        random.seed(f"{self._dice}:{moment}")
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(random.getrandbits(32))


@cache
def _loop_runner() -> Callable[[Any], object]:
    import asyncio

    return asyncio.Runner().run


def _finished(value: object) -> object:
    async def wait(pending: Awaitable[object]) -> object:
        return await pending

    return _loop_runner()(wait(value)) if type(value) is not str and isawaitable(value) else value


def _failure(error: BaseException) -> tuple[str, str]:
    """A phrase for the record, which is public, and the traceback of the bot's own frames."""
    import traceback

    summary = ""
    if isinstance(error, InputError) and error.__suppress_context__:  # it did not load
        summary, error = str(error).partition(": ")[2], error.__context__ or error
    whole = traceback.TracebackException.from_exception(error)
    ours = (str(Path(__file__).parents[1]), "<frozen")
    whole.stack[:] = [frame for frame in whole.stack if not frame.filename.startswith(ours)]
    if whole.stack and not summary:
        last = whole.stack[-1]
        summary = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
    text = "".join(whole.format()).replace(f"{Path.cwd()}{os.sep}", "")
    return summary or str(error).rpartition(".py: ")[2], text[-TRACEBACK_LIMIT:]


def main() -> None:
    gc.freeze()
    gc.enable()
    calls, incoming, outgoing = _Calls(), os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what the bot prints goes to its log
    if sys.platform != "win32":
        faulthandler.register(signal.SIGWINCH, all_threads=False)
    while incoming.peek(1):
        name, arguments = pickle.load(incoming)
        try:
            text, trace = getattr(calls, name)(*arguments), ""
        except BaseException as error:
            text, trace = _failure(error)
        if name != "tell":
            os.write(outgoing, json.dumps([text[:_TEXT_LIMIT], trace]).encode() + b"\n")
        elif trace:
            print(trace, file=sys.stderr)
    os._exit(0)  # without waiting for any thread that the bot has started
