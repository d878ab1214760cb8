"""One parameter of a command can stand for several options, such as those that choose an arena."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, isfunction, signature
from typing import Annotated, Any

from typer import Option, Typer

from arena.cli.support.options import Ca, GameName, MaybeData, PoolName, Server, Token
from arena.client.target import Target
from engine import InputError, open_game
from engine.registry import is_file


def _on_server(server: Server = None, token: Token = None, ca: Ca = None) -> Target:
    return Target(server=server, token=token, ca=ca)


def _anywhere(
    data: MaybeData = None, server: Server = None, token: Token = None, ca: Ca = None
) -> Target:
    return Target(data=data, server=server, token=token, ca=ca, takes_data=True)


def _any_pool(game: GameName = None, pool: PoolName = None) -> str:
    """A file of rules is loaded, for whatever the command then plays or replays."""
    game = open_game(game).name if game and is_file(game) else game
    return pool or game or ""


def pool_name(game: GameName = None, pool: PoolName = None) -> str:
    if name := _any_pool(game, pool):
        return name
    raise InputError("name a game with --game, or a pool with --pool")


def _own_rules(
    games: Annotated[
        list[str] | None,
        Option("--game", metavar="FILE", help="The rules, once for each game in one file."),
    ] = None,
) -> None:
    for game in games or ():
        open_game(game)


# Each is made by a function, whose parameters are the options.
WithRules = Annotated[None, _own_rules]
OnServer = Annotated[Target, _on_server]
Anywhere = Annotated[Target, _anywhere]
AnyPool = Annotated[str, _any_pool]
OnePool = Annotated[str, pool_name]


class Commands(Typer):
    """A keyword-only parameter may be of the types above, or a dataclass of options."""

    def command(self, *names: Any, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(*names, **settings)
        return lambda command: register(_with_options(command))


def _with_options(command: Callable[..., None]) -> Callable[..., None]:
    makers, parameters = {}, []
    for own in signature(command).parameters.values():
        if maker := _maker_of(own):
            makers[own.name] = maker
            parameters += [p.replace(kind=own.kind) for p in signature(maker).parameters.values()]
        else:
            parameters.append(own)

    @wraps(command)
    def run(**given: Any) -> None:
        for name, maker in makers.items():
            given[name] = maker(**{key: given.pop(key) for key in signature(maker).parameters})
        command(**given)

    vars(run)["__signature__"] = signature(command).replace(parameters=parameters)
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def _maker_of(parameter: Parameter) -> Any:
    if is_dataclass(parameter.annotation):
        return parameter.annotation
    mark = getattr(parameter.annotation, "__metadata__", [None])[0]
    return mark if isfunction(mark) else None
