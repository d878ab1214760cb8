"""Makes a command of each action."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from inspect import Parameter, Signature, cleandoc, signature
from typing import Any

from arena.actions.action import Action, Actions, Done
from arena.cli.support.option_groups import AnyPool, Anywhere, Commands, OnePool, OnServer
from arena.cli.support.options import Json
from arena.cli.support.output import print_result
from arena.client.arena_client import ArenaClient
from arena.client.target import Target, Who


def add_actions(
    app: Commands, group: str, actions: Actions, wrappers: Mapping[str, Callable[..., Done]] = {}
) -> None:
    """A wrapper is called in its action's place, to do what only a terminal can.

    Its keyword-only parameters are more options.
    """
    for name, action in actions.items():
        about = cleandoc(action.do.__doc__ or "") + " This cannot be undone." * action.final
        words = group, action.command, action.example, "--data arena-data" * ("admin" in action.who)
        add = app.command(
            action.command, help=about, epilog=f"Example: {' '.join(filter(None, words))}"
        )
        add(_command(action, wrappers.get(name)))


def _command(action: Action, wrapper: Callable[..., Done] | None) -> Callable[..., None]:
    def command(target: Target, as_json: bool, **given: Any) -> None:
        with client_of(target, action.who, action.rebuilds) as client:
            done = (wrapper or action.do)(client, **given)
        tokens = (f"\n  {new.token}" for new in done.tokens)
        print_result(as_json, done.value, *filter(None, (done.said, *tokens, done.advice)))

    named = Parameter.KEYWORD_ONLY
    fields = [_with_pool_options(field).replace(kind=named) for field in action.fields]
    if wrapper:
        fields += [own for own in signature(wrapper).parameters.values() if own.kind is named]
    fields += [
        Parameter("target", named, annotation=Anywhere if "admin" in action.who else OnServer),
        Parameter("as_json", named, default=False, annotation=Json),
    ]
    vars(command)["__signature__"] = Signature(fields)
    return command


def _with_pool_options(field: Parameter) -> Parameter:
    if field.name != "pool":
        return field
    return field.replace(annotation=OnePool if field.default is field.empty else AnyPool)


def client_of(
    target: Target, who: Sequence[Who], rebuilds: bool = False
) -> AbstractContextManager[ArenaClient]:
    """A stopped arena is run for as long as it is open."""
    if not target.is_stopped:
        return target.connect(*who)
    from arena.lab.arenas.organising import running_arena  # which loads the whole server

    return running_arena(target, then_rebuild=rebuilds)
