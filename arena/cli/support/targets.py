"""One parameter of a command can stand for the options that choose an arena, or a pool."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Annotated, Any

from typer import Typer

from arena.cli.support.options import Ca, GameName, MaybeData, PoolName, Server, Token, pool_name
from arena.client.target import Target


@dataclass(frozen=True)
class _Spread:
    options: dict[str, Any]
    join: Callable[..., object]
    """Makes the parameter's value from the options, which it takes by name."""


_REMOTE, _POOL = {"server": Server, "token": Token, "ca": Ca}, {"game": GameName, "pool": PoolName}
OnServer = Annotated[Target, _Spread(_REMOTE, Target)]
Anywhere = Annotated[
    Target, _Spread({"data": MaybeData} | _REMOTE, partial(Target, takes_data=True))
]
OnePool = Annotated[str, _Spread(_POOL, pool_name)]
AnyPool = Annotated[str, _Spread(_POOL, lambda game, pool: pool or game or "")]


class Commands(Typer):
    """Its commands may have keyword-only parameters of the four types above."""

    def command(self, *names: Any, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(*names, **settings)
        return lambda command: register(_with_options(command))


def _with_options(command: Callable[..., None]) -> Callable[..., None]:
    signature, spreads, parameters = inspect.signature(command), {}, []
    for own in signature.parameters.values():
        spread = getattr(own.annotation, "__metadata__", [None])[0]
        if isinstance(spread, _Spread):
            spreads[own.name], options = spread, spread.options.items()
            parameters += [own.replace(name=n, annotation=a, default=None) for n, a in options]
        else:
            parameters.append(own)

    @wraps(command)
    def run(**given: Any) -> None:
        for name, spread in spreads.items():
            given[name] = spread.join(**{option: given.pop(option) for option in spread.options})
        command(**given)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
