"""Saving a token that is shown only once."""

from collections.abc import Callable

from arena.cli.support.output import say
from engine import InputError


def remember(save: Callable[[], None]) -> bool:
    """A failure to save must not keep the token from being shown."""
    try:
        save()
    except InputError as error:
        say(f"The token was not saved. {error}")
        return False
    return True
