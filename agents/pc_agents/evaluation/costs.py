"""Quick estimates of an agent's cost on training seeds, for choosing settings and checkpoints."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from pc_agents.evaluation.episodes import is_solved, penalties, rounds_of
from pc_agents.evaluation.roster import Factory
from pc_gym.env import PartialCorrectionEnv
from pc_gym.protocol import Array
from pc_gym.round.game import Game

BATCHES_AT_ONCE = 8  # of the size that a comparison plays
PATIENCE = 4  # an episode is cut off at this many times the longest that a good agent plays


class Costs(NamedTuple):
    rounds: Array
    costs: Array  # an unsolved episode counts as twice its rounds, and any penalty


def training_seeds(seed: int, episodes: int) -> list[int]:
    """They lie below 2³², and so apart from those of every comparison."""
    first = int(np.random.default_rng([seed, 1]).integers(2**31))
    return list(range(first, first + episodes))


def games(env: PartialCorrectionEnv, seeds: list[int]) -> Iterator[tuple[Game, list[int]]]:
    size = BATCHES_AT_ONCE * env.settings.domain.episodes_a_batch
    for first in range(0, len(seeds), size):
        batch = seeds[first : first + size]
        yield Game(env.setup, len(batch)), batch


def measure(factory: Factory, options: Mapping[str, Any], seeds: list[int]) -> Costs:
    env, rounds, costs = PartialCorrectionEnv(**options), [], []
    agent = factory(env)
    for game, batch in games(env, seeds):
        deque(rounds_of(agent, game, batch), maxlen=0)
        rounds.append(game.learner.counters.rounds)
        costs.append(rounds[-1] * (2 - is_solved(game)) + penalties(game))
        if env.settings.stop == "never":  # every agent has the same rounds
            costs[-1] = game.referee.bounded
    return Costs(np.concatenate(rounds), np.concatenate(costs))


def with_patience(options: Mapping[str, Any], good: Costs) -> dict[str, Any]:
    """The options, with a cap on rounds that spares waiting for an agent that never ends."""
    most = min(options["max_rounds"], PATIENCE * int(good.rounds.max()) + 10)
    return {**options, "max_rounds": most}
