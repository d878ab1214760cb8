"""Errors that are the fault of whoever sent the input, or wrote the game."""

from pathlib import PurePath

from engine.text import printable


class InputError(ValueError):
    """Bad input. The text says what was wrong, where, and what would be right."""


class MoveError(InputError):
    """A move that cannot be played. The text shows nothing that its seat cannot see."""


class MalformedMove(MoveError):
    """Text that is not a move of the game at all."""


class IllegalMove(MoveError):
    """A well-formed move that the rules do not allow now."""


class GameFault(InputError):
    """A game's own code has failed. No player is to blame."""

    def __init__(self, file: str, line: int | None, what: str) -> None:
        super().__init__(file, line, what)

    def __str__(self) -> str:
        file, line, what = self.args
        return printable(f"{PurePath(file).name}:{line}: {what}", 400)

    @classmethod
    def of(cls, error: BaseException, file: str = "") -> "GameFault":
        """It names the last line that was running in `file`, or else in any file."""
        if isinstance(error, GameFault):
            return error
        if isinstance(error, SyntaxError) and error.filename == file:
            return cls(file, error.lineno, f"SyntaxError: {error.msg}")
        import traceback  # deferred: every sandboxed match imports the engine

        frames = traceback.extract_tb(error.__traceback__)
        last = ([frame for frame in frames if frame.filename == file] or frames)[-1]
        return cls(last.filename, last.lineno, f"{type(error).__name__}: {error}")
