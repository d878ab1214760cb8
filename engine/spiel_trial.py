"""A program that plays one of OpenSpiel's games at random, to see if its parameters are safe."""

import json
import sys
from random import Random

_MEMORY, _DEALS, _MOVES = 1 << 30, 20, 1_000


def play(name: str, parameters: dict[str, object]) -> None:
    import pyspiel

    game, rng, made = pyspiel.load_game(name, parameters), Random(0), 0
    kind, seats = game.get_type(), range(game.num_players())
    for _ in range(_DEALS):
        state = game.new_initial_state()
        while not state.is_terminal() and (made := made + 1) < _MOVES:
            if state.is_simultaneous_node():
                choices = (state.legal_actions(s) or [pyspiel.INVALID_ACTION] for s in seats)
                state.apply_actions([rng.choice(actions) for actions in choices])
            else:
                state.action_to_string(action := rng.choice(state.legal_actions()))
                state.apply_action(action)
            for seat in seats if not state.is_chance_node() else ():
                if kind.provides_observation_string:
                    state.observation_string(seat)
                if kind.provides_information_state_string:
                    state.information_state_string(seat)
        if not made:
            raise ValueError("a deal is over before its first move")


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        play(sys.argv[1], json.load(sys.stdin))
    except Exception as error:
        print(error)
        sys.exit(1)
