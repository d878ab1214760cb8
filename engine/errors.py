"""Errors that are the sender's fault."""


class InputError(ValueError):
    """Bad input. The text says what was wrong, where, and what would be right."""


class MoveError(InputError):
    """A move that cannot be played. The text shows nothing that its seat cannot see."""


class MalformedMove(MoveError):
    """Text that is not a move of the game at all."""


class IllegalMove(MoveError):
    """A well-formed move that the rules do not allow now."""
