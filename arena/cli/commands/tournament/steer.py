"""The actions on a tournament. Each also tells where it then stands."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from arena.actions.action import Done
from arena.actions.tournaments import ACTIONS
from arena.cli.commands.tournament.printing import state_sentence
from arena.cli.support.actions import add_actions
from arena.cli.support.option_groups import Commands
from arena.client.arena_client import ArenaClient


def _with_state(do: Callable[..., Done], client: ArenaClient, **given: Any) -> Done:
    done = do(client, **given)
    state = state_sentence(getattr(done.value, "tournament", done.value))
    return replace(done, advice=f"{done.advice}\n{state}".lstrip())


app = Commands()
_WRAPPERS = {name: partial(_with_state, action.do) for name, action in ACTIONS.items()}
del _WRAPPERS["replay-missed"]  # which may be of several
add_actions(app, "arena tournament", ACTIONS, _WRAPPERS)
