"""A quicker way to make the frozen values that every move needs."""

from collections.abc import Callable
from dataclasses import fields, make_dataclass
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def quick_maker(frozen: Callable[P, T]) -> Callable[P, T]:
    """For a frozen dataclass: a constructor that takes every field, and is about twice as fast.

    Python's own makes a call for each field, to get past the freezing. This one fills in an
    unfrozen subclass, and then changes the value's class.
    """
    cls: Any = frozen
    if hasattr(cls, "__post_init__"):
        return frozen

    def freeze(value: object) -> None:
        value.__class__ = cls

    hook = {"__post_init__": freeze}
    plain = make_dataclass(cls.__name__, [field.name for field in fields(cls)], namespace=hook)
    unfrozen = {"__setattr__": object.__setattr__, "__delattr__": object.__delattr__}
    namespace = {"__slots__": (), "__init__": vars(plain)["__init__"], **hook, **unfrozen}
    return type(cls.__name__, (cls,), namespace)
