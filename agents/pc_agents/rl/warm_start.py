"""Starts a network by imitating a hand-written agent.

Exploration alone would almost never finish a trial, which takes hundreds of blind draws in a row.
"""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from pc_agents.agent import Agent
from pc_agents.rl.networks import MODES, READ, SHARPNESS, DeepScorer
from pc_gym.protocol import SCORES, UPDATES, Array
from pc_gym.vector import PartialCorrectionVectorEnv

DECISIVENESS = 10.0  # log odds of the most informative candidate over one with no information
EXAMPLES = 6000  # to fit to, half as they were seen and half made up
WEIGHT_DECAY = 1e-5  # more leaves the choices softer, so that training explores more
ITERATIONS = 150

Examples = dict[str, Array]


def watch_teacher(
    teacher: Agent, options: Mapping[str, Any], envs: int, rounds: int, seconds: float, seed: int
) -> Examples:
    """The observations of about that many rounds, or of fewer if time runs out."""
    batch, seen = PartialCorrectionVectorEnv(envs, **options), []
    observations, deadline = batch.reset(seed=seed)[0], time.monotonic() + seconds
    for _ in range(max(rounds // envs, 1)):
        seen.append({key: observations[key] for key in READ if key in observations})
        observations = batch.step(teacher.predict(observations)[0])[0]
        if time.monotonic() > deadline:
            break
    return {key: np.concatenate([one[key] for one in seen]) for key in seen[0]}


def imitate(network: DeepScorer, teacher: Agent, seen: Examples, seed: int) -> None:
    """The merit follows the information, and the mode is fitted to the teacher's."""
    rng = np.random.default_rng(seed)
    examples = _balanced(seen, _modes(teacher, seen), rng)
    modes = torch.from_numpy(_modes(teacher, examples))
    tensors = {key: torch.from_numpy(values) for key, values in examples.items()}
    situation = network.situation(network.read(tensors))[0]
    optimiser = torch.optim.LBFGS(
        network.modes.parameters(),
        max_iter=ITERATIONS,
        history_size=20,
        line_search_fn="strong_wolfe",
    )

    def loss() -> Any:
        optimiser.zero_grad()
        value = functional.cross_entropy(SHARPNESS * network.modes(situation), modes)
        value += WEIGHT_DECAY * sum((weights**2).sum() for weights in network.modes.parameters())
        value.backward()  # type: ignore[no-untyped-call]
        return value

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    network.plain_merit.weight.data[0, SCORES.index("information")] = DECISIVENESS / SHARPNESS


def _modes(teacher: Agent, examples: Examples) -> Array:
    slot, update = np.divmod(teacher.predict(examples)[0], UPDATES)
    return np.where(slot > teacher.settings.candidates, MODES - 1, UPDATES * (slot > 0) + update)


def _balanced(seen: Examples, modes: Array, rng: np.random.Generator) -> Examples:
    """Equally many of each mode. In half of them each number is from another example.

    The teacher can answer for those too, which shows the network what does not matter.
    """
    chances = 1 / np.bincount(modes)[modes]
    rows = rng.choice(len(modes), EXAMPLES, p=chances / chances.sum())
    examples, half = {key: values[rows] for key, values in seen.items()}, EXAMPLES // 2
    for key, values in examples.items():
        is_about_candidates = key in ("scores", "details")
        shuffle = rng.permutation if is_about_candidates else rng.permuted
        values[:half] = shuffle(values[:half], axis=0)
    return examples
