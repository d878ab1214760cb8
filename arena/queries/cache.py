"""The one cache."""

from collections.abc import Callable, Hashable
from threading import Lock
from time import monotonic, thread_time
from typing import Any, TypeVar, cast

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
        self._answers: dict[Hashable, tuple[float, Any]] = {}
        self._lock = Lock()

    def get(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """The recent answer for `key`, or else a new one. A `Refusal` is an answer too."""
        answer: T | Refusal
        with self._lock:
            self._drop_expired(began := monotonic())
            if key in self._answers:
                return cast(T, _given(self._answers[key][1]))
            cpu_before = thread_time()
            try:
                answer = work_out()
            except Refusal as refusal:
                answer = _copy(refusal)
            if thread_time() - cpu_before >= self._cheap:
                kept_for = max(self._seconds, self._times_cost * (monotonic() - began))
                self._answers[key] = monotonic() + kept_for, answer
                if len(self._answers) > self._KEPT:
                    del self._answers[next(iter(self._answers))]
        return _given(answer)

    def _drop_expired(self, now: float) -> None:
        """Many keys are asked for only once, and one answer may list thousands of bots."""
        for key in [key for key, (until, _) in self._answers.items() if until <= now]:
            del self._answers[key]


def _copy(refusal: Refusal) -> Refusal:
    """With no traceback, which would keep its frames' variables alive."""
    return Refusal(refusal.reason, refusal.message, refusal.advice)


def _given(answer: T | Refusal) -> T:
    if isinstance(answer, Refusal):
        raise _copy(answer)
    return answer
