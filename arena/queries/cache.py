"""The one cache."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from time import monotonic, thread_time
from typing import Any, TypeVar

from arena.protocol.errors import Refusal

T = TypeVar("T")


class TtlCache:
    """Answers that are shared for a moment, so that a crowd costs no more than one visitor."""

    _KEPT = 512

    def __init__(self, seconds: float, times_cost: float = 2, cheap: float = 0.0) -> None:
        """An answer is kept for `seconds`, or for `times_cost` times as long as it took.

        One that took less CPU time than `cheap` is not kept, however busy the machine was.
        """
        self._seconds, self._times_cost, self._cheap = seconds, times_cost, cheap
        self._answers: OrderedDict[Hashable, tuple[float, Any]] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """The recent answer for `key`, or else a new one. A `Refusal` is an answer too."""
        answer: T | Refusal
        with self._lock:
            until, answer = self._answers.get(key, (0.0, None))
            if (began := monotonic()) >= until:
                cpu_before = thread_time()
                try:
                    answer = work_out()
                except Refusal as refusal:
                    answer = refusal
                kept_for = max(self._seconds, self._times_cost * (monotonic() - began))
                if thread_time() - cpu_before < self._cheap:
                    return _given(answer)
                self._answers[key] = monotonic() + kept_for, answer
                self._answers.move_to_end(key)
                if len(self._answers) > self._KEPT:
                    self._answers.popitem(last=False)
        return _given(answer)


def _given(answer: T | Refusal) -> T:
    if isinstance(answer, Refusal):
        raise Refusal(answer.reason, answer.message, answer.advice)
    return answer
