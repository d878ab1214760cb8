"""Train a linear policy by self-play with REINFORCE, and save it for policy_bot.py.

Example: python examples/train_policy.py handmaiden
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from arena.lab.encoding import Observation
from arena.lab.environment import CardEnv
from engine import game_names

DEALS_A_BATCH = 10
RATE, BIAS_RATE = 0.004, 0.06

Array = NDArray[Any]


def scores(weights: Array, seen: Observation) -> Array:
    """A score for each action: row 0 is the bias, and a masked action can never be the best."""
    return np.where(seen["action_mask"], weights[0] + seen["observation"] @ weights[1:], -np.inf)


def gradient_of_a_deal(env: CardEnv, weights: Array, rng: Generator) -> Array:
    """Play every seat, and point towards the moves of those that did better than even."""
    even = (env.max_num_agents - 1) / 2
    agents, inputs, slopes, advantage = [], [], [], {}
    env.reset()
    for agent in env.agent_iter():
        seen, points, over, _, _ = env.last()
        if over:
            advantage[agent] = points - even
            env.step(None)
            continue
        logits = scores(weights, seen)
        action = np.argmax(logits + rng.gumbel(size=len(logits)))  # a sample of the softmax
        odds = np.exp(logits - logits.max())
        slope = -odds / odds.sum()  # of the action's log-probability, by each logit
        slope[action] += 1
        agents.append(agent)
        inputs.append(seen["observation"])
        slopes.append(slope)
        env.step(action)
    weighted = np.array(slopes) * np.array([[advantage[agent]] for agent in agents])
    return np.vstack([weighted.sum(axis=0), np.einsum("ti,ta->ia", inputs, weighted)])


def train(env: CardEnv, deals: int, rng: Generator) -> Array:
    """Gradient ascent, with each weight's step scaled by its past gradients (RMSProp)."""
    weights = np.zeros((1 + env.encoding.size, len(env.encoding.moves)))
    rates = np.array([[BIAS_RATE]] + [[RATE]] * env.encoding.size)
    squares = np.zeros_like(weights)
    for batch in range(1, deals // DEALS_A_BATCH + 1):
        gradient = sum(gradient_of_a_deal(env, weights, rng) for _ in range(DEALS_A_BATCH))
        squares += (gradient**2 - squares) / min(batch, 100)
        weights += rates * gradient / (np.sqrt(squares) + 1e-8)
        if batch % 100 == 0:
            print(f"{batch * DEALS_A_BATCH} of {deals} deals", flush=True)
    return weights


def points_against_random(
    env: CardEnv, weights: Array, deals: int, rng: Generator
) -> Iterator[float]:
    """Yield the points of the policy's best moves in each deal, from each seat in turn."""
    for deal in range(deals):
        env.reset()
        me = env.agents[deal % env.num_agents]
        while not env.terminations[me]:
            seen = env.observe(env.agent_selection)
            if env.agent_selection == me:
                env.step(np.argmax(scores(weights, seen)))
            else:
                env.step(rng.choice(np.flatnonzero(seen["action_mask"])))
        yield env.rewards[me]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=game_names())
    parser.add_argument("--deals", type=int, default=6000, help="deals to learn from")
    parser.add_argument("--test-deals", type=int, default=2000, help="deals to measure it on")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if min(args.deals, args.test_deals) < DEALS_A_BATCH or args.seed < 0:
        parser.error(f"both counts of deals are at least {DEALS_A_BATCH}, and the seed at least 0")

    env, rng = CardEnv(args.game), np.random.default_rng(args.seed)
    env.reset(seed=args.seed)
    weights = train(env, args.deals, rng)
    path = Path(__file__).with_name(f"{env.encoding.name}.npy")
    np.save(path, weights)
    print(f"Saved {path}")

    points = np.array([*points_against_random(env, weights, args.test_deals, rng)])
    margin = 1.96 * points.std(ddof=1) / np.sqrt(len(points))
    print(
        f"Against random: {points.mean():.2f} ± {margin:.2f} points a deal"
        f" (95%, {len(points)} deals; {(env.max_num_agents - 1) / 2} is even)"
    )


if __name__ == "__main__":
    main()
