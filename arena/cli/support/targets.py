"""A command's `target` parameter stands for the options that choose an arena."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Typer

from arena.cli.support.options import Ca, MaybeData, Server, Token
from arena.client.target import Target

OnServer = Annotated[Target, {"server": Server, "token": Token, "ca": Ca}]
Anywhere = Annotated[Target, {"data": MaybeData, "server": Server, "token": Token, "ca": Ca}]


class Commands(Typer):
    """Its commands may have a keyword-only parameter `target: Anywhere` or `target: OnServer`."""

    def command(self, *names: Any, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(*names, **settings)
        return lambda command: register(_with_options(command))


def _with_options(command: Callable[..., None]) -> Callable[..., None]:
    signature = inspect.signature(command)
    if not (target := signature.parameters.get("target")):
        return command
    options: dict[str, Any] = target.annotation.__metadata__[0]

    @wraps(command)
    def run(**given: Any) -> None:
        chosen = {name: given.pop(name) for name in options}
        command(**given, target=Target(**chosen, takes_data="data" in options))

    spread = [target.replace(name=n, annotation=kind, default=None) for n, kind in options.items()]
    parameters = [
        q for p in signature.parameters.values() for q in (spread if p is target else [p])
    ]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
