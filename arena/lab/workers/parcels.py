"""Sends bots to worker processes, even those that a worker cannot import, as in a notebook."""

import pickle
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache

from arena.lab.entries import LocalBot
from engine import InputError
from engine.text import printable, quote

_TEXT_LIMIT = 300

_received: dict[str, bytes] = {}


def pack(entries: Iterable[LocalBot]) -> dict[str, bytes]:
    """The bots, by name. Each worker gets them once, as it starts."""
    return {entry.name: _pickled(entry) for entry in entries}


def receive(parcels: Mapping[str, bytes]) -> None:
    """The worker's end."""
    _received.update(parcels)


@cache
def received(name: str) -> LocalBot:
    entry: LocalBot = pickle.loads(_received[name])
    return entry


def _pickled(entry: LocalBot) -> bytes:
    import cloudpickle

    # A worker imports a script again, so a name is enough, whatever the script's globals hold.
    if hasattr(sys.modules["__main__"], "__file__"):
        with suppress(pickle.PicklingError, AttributeError, TypeError):
            return pickle.dumps(entry)
    try:
        by_value: bytes = cloudpickle.dumps(entry)
    except Exception as error:
        raise InputError(
            f"bot {quote(entry.name)} cannot be sent to other processes"
            f" ({printable(str(error), _TEXT_LIMIT)}); make that object in `on_match_start`, or"
            " leave out `workers`"
        ) from None
    return by_value
