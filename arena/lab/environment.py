"""Any installed game as a PettingZoo AEC environment. An episode is one deal."""

from collections.abc import Iterable, Mapping
from random import Random
from typing import Any

from arena.lab.encoding import Encoding, Observation
from engine import BaseState, InputError, MalformedMove, Record, open_game, tell
from engine.text import quote

try:
    import numpy as np
    from gymnasium import spaces
    from pettingzoo import AECEnv
except ModuleNotFoundError as error:
    error.add_note("The environment needs more packages: pip install gymnasium numpy pettingzoo")
    raise


class CardEnv(AECEnv):  # type: ignore[misc]  # PettingZoo ships no types
    """Seat N is the agent `seat_N`. The only reward is the seat's points, at the deal's end.

    A deal that a game's own limit stops has places like any other, so nothing is truncated.
    """

    def __init__(
        self,
        game: str,
        players: int | None = None,
        options: Mapping[str, object] | None = None,
        *,
        render_mode: str | None = None,
        extra_moves: Iterable[str] = (),
    ) -> None:
        super().__init__()
        if render_mode not in (None, "ansi"):
            raise InputError(f"render_mode {quote(render_mode)} is not known; choose ansi or None")
        self.setup = open_game(game).setup(players, options)
        self.encoding = Encoding(self.setup, extra_moves)
        self.metadata = {"name": game, "render_modes": ["ansi"], "is_parallelizable": False}
        self.render_mode = render_mode
        self.possible_agents = [f"seat_{seat}" for seat in range(self.setup.players)]
        actions = len(self.encoding.moves)
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(-1, 1, (self.encoding.size,), np.float32),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        self._seeds = Random()
        self._state: BaseState | None = None

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Deal. A seed fixes this deal and those after it; `options["deck"]` stacks this one."""
        if seed is not None:
            self._seeds.seed(int(seed))
        deck = (options or {}).get("deck")
        deal_seed = self._seeds.randbytes(32).hex()
        self._state = self.setup.start(deal_seed, deck)
        self._seed, self._deck = deal_seed, None if deck is None else tuple(deck)
        self._moves: list[str] = []
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, int]] = {agent: {} for agent in self.agents}
        self._follow_deal()

    def observe(self, agent: str) -> Observation:
        """What that seat sees. Its mask is all zeros unless it is on turn."""
        state, seat = self._deal(), self.possible_agents.index(agent)
        return self.encoding.observe(state.view(seat), state.legal if seat == state.to_move else ())

    def step(self, action: object) -> None:
        """Play for the agent on turn. A masked action raises `MoveError` and changes nothing."""
        state, moves = self._deal(), self.encoding.moves
        if not self.agents:
            raise InputError("the deal is over; call reset() for the next")
        if state.places is not None:
            self._was_dead_step(action)
            return
        if isinstance(action, np.ndarray) and action.ndim == 0:
            action = action.item()
        if not isinstance(action, int | np.integer) or not 0 <= action < len(moves):
            raise MalformedMove(
                f"action {quote(action)} is not a whole number from 0 to {len(moves) - 1}"
            )
        state.play(moves[action])
        self._moves.append(moves[action])
        self._follow_deal()

    def record(self) -> Record:
        """The deal so far, hidden cards and all, in the form that `arena replay` reads."""
        self._deal()
        return Record(self.setup, self._seed, tuple(self._moves), self._deck)

    def render(self) -> str | None:
        """With `render_mode="ansi"`, the deal so far as a story, with every hand shown."""
        if self.render_mode is None:
            return None
        story = tell(self.record())
        return "\n".join([*story.opening, *story.moves, story.ending])

    def close(self) -> None:
        """There is nothing to release, but PettingZoo wants this wherever there is `render`."""

    def _deal(self) -> BaseState:
        if self._state is None:
            raise InputError("nothing has been dealt; call reset() first")
        return self._state

    def _follow_deal(self) -> None:
        state = self._deal()
        if state.places is None:
            assert state.to_move is not None
            self.agent_selection = self.possible_agents[state.to_move]
            return
        self.rewards = dict(zip(self.agents, state.final_points(), strict=True))
        self.terminations = dict.fromkeys(self.agents, True)
        self.infos = {a: {"place": p} for a, p in zip(self.agents, state.places, strict=True)}
        self._accumulate_rewards()
        self.agent_selection = self.agents[0]
