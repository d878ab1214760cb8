"""What a call to a worker is packed in. Bots and folders go apart from it, and only once."""

import io
import pickle
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from arena.lab.entries import LocalBot
from engine import InputError
from engine.text import printable, quote

ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # or the order of a set of cards would differ from worker to worker
    "PYTHONSAFEPATH": "1",  # or an author's own random.py could replace the standard one
}
WORKER_DIED = (
    "a worker process died; a bot may have crashed Python or run out of memory."
    " To find out which, play it with `arena simulate --debug` and the same --seed"
)

Cargo: TypeAlias = LocalBot | Path


@dataclass(frozen=True)
class WorkerPool:
    size: int
    start: Callable[[Callable[[], Any]], Callable[[], Any]]
    """Hands out a call, and returns what waits for its answer."""


class Packer(pickle.Pickler):
    """Pickles a call as `data`, with a number in place of each piece of cargo that it `holds`."""

    def __init__(self, call: Callable[[], object], numbers: Mapping[Cargo, int]) -> None:
        super().__init__(file := io.BytesIO())
        self._numbers, self.holds = numbers, set[int]()
        self.dump(call)
        self.data = file.getvalue()

    def persistent_id(self, value: object) -> int | None:
        if not (isinstance(value, (LocalBot, Path)) and value in self._numbers):
            return None
        self.holds.add(self._numbers[value])
        return self._numbers[value]


class Unpacker(pickle.Unpickler):
    """The worker's end. `cargo` gives its own copy for a number."""

    def __init__(self, data: bytes, cargo: Callable[[int], Cargo]) -> None:
        super().__init__(io.BytesIO(data))
        self._cargo = cargo

    def persistent_load(self, number: int) -> Cargo:
        return self._cargo(number)


def pack_bot(entry: LocalBot, script_is_there: bool) -> bytes:
    """Even a bot that a worker cannot import, as in a notebook."""
    import cloudpickle

    # Where a worker imports the script again, a name is enough, whatever its globals hold.
    if script_is_there and hasattr(sys.modules["__main__"], "__file__"):
        with suppress(pickle.PicklingError, AttributeError, TypeError):
            return pickle.dumps(entry)
    try:
        by_value: bytes = cloudpickle.dumps(entry)
    except Exception as error:
        raise InputError(
            f"bot {quote(entry.name)} cannot be sent to other processes"
            f" ({printable(str(error), 300)}); make that object in `on_match_start`, or"
            " leave out `workers`"
        ) from None
    return by_value
