"""The one cache."""

from collections.abc import Callable, Hashable
from threading import Condition
from time import monotonic, thread_time
from typing import Any, NamedTuple, TypeVar, cast

from cachetools import TLRUCache, cached

from arena.protocol.errors import Refusal

T = TypeVar("T")

_KEPT = 512


class _Answer(NamedTuple):
    value: Any
    seconds: float


class TtlCache:
    """Answers that are shared for a moment, so that a crowd costs no more than one visitor."""

    def __init__(self, seconds: float, times_cost: float = 2, cheap: float = 0.0) -> None:
        """An answer is kept for `seconds`, or for `times_cost` times as long as it took.

        One that took less CPU time than `cheap` is not kept, however busy the machine was.
        """
        answers = TLRUCache[Hashable, _Answer](_KEPT, lambda _, a, now: now + a.seconds, monotonic)

        @cached(answers, key=lambda key, _: key, condition=Condition())
        def answer(key: Hashable, work_out: Callable[[], object]) -> _Answer:
            began, cpu_before = monotonic(), thread_time()
            try:
                value = work_out()
            except Refusal as refusal:
                value = _copy(refusal)
            kept_for = max(seconds, times_cost * (monotonic() - began))
            return _Answer(value, 0 if thread_time() - cpu_before < cheap else kept_for)

        self._answer = answer

    def get(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """The recent answer for `key`, or else a new one, for which only that key waits.

        A `Refusal` is an answer too.
        """
        if isinstance(value := self._answer(key, work_out).value, Refusal):
            raise _copy(value)
        return cast(T, value)


def _copy(refusal: Refusal) -> Refusal:
    """With no traceback, which would keep its frames' variables alive."""
    return Refusal(refusal.reason, refusal.message, refusal.advice)
