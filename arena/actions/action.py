"""How an action is described.

It is a function that takes an `ArenaClient` and then its fields, makes its call, and returns
`Done`. Each field is annotated as for Typer, and one with a `Label` is also on the form. A form's
other fields come from the link that leads to it. The docstring is the command's help, and what
follows its first paragraph is what the form tells of the consequences.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import Parameter, cleandoc, signature
from typing import Annotated, Any, TypeVar

from typer import Option

from arena.client.target import Who
from arena.v1.accounts_pb2 import OwnBot, VersionToken


@dataclass(frozen=True)
class Done:
    said: str
    """For a terminal and for a page alike."""
    value: Any
    """What `--json` prints."""
    advice: str = ""
    """More for a terminal, which may name commands."""
    tokens: Sequence[VersionToken] = ()
    """Those that were made. They are shown once."""


@dataclass(frozen=True)
class Label:
    text: str
    hint: str = ""
    """By default, the field's help."""
    lines: int = 1
    usual: Callable[[OwnBot], str] | None = None
    """On a bot's form: what is filled in at first."""
    choices: Callable[[OwnBot], Sequence[object]] | None = None
    """On a bot's form: all that it may be. Its hint then names the empty choice."""


@dataclass(frozen=True)
class Action:
    do: Callable[..., Done]
    question: str
    """It may name fields, as in `Ban {owner}?`."""
    button: str
    example: str
    """What follows the command's name."""
    command: str
    who: tuple[Who, ...]
    """Whose saved token a command takes, as for `Target.connect`."""
    final: bool = False
    """Whether it cannot be undone."""
    assistants: bool = False
    """Whether the site offers it to an assistant. It is the RPC that decides."""
    rebuilds: bool = False
    """Whether ratings must then be rebuilt, so that a command on a stopped folder waits."""
    asks: bool = True
    """Whether a bot's page puts the question first, or has a button that does it at once."""
    offered: Callable[[OwnBot], object] = lambda bot: True
    """Whether a bot's page shows it."""

    @property
    def fields(self) -> list[Parameter]:
        return [*signature(self.do).parameters.values()][1:]

    @property
    def consequence(self) -> str:
        return cleandoc(self.do.__doc__ or "").split("\n\n", 1)[-1]


F = TypeVar("F", bound=Callable[..., Done])


class Actions(dict[str, Action]):
    """By the name in a form's address, which is also the command's unless it has another."""

    def __init__(self, *who: Who) -> None:
        self._who = who

    def add(self, question: str, button: str, example: str, **more: Any) -> Callable[[F], F]:
        def add(do: F) -> F:
            name = do.__name__.replace("_", "-")
            settings = {"command": name, "who": self._who, **more}
            self[name] = Action(do, question, button, example, **settings)
            return do

        return add


Reason = Annotated[str, Option(metavar="TEXT", help="It goes in the log."), Label("Reason")]
ShownReason = Annotated[
    str, Option(metavar="TEXT", help="It goes in the log, and spectators see it."), Label("Reason")
]
