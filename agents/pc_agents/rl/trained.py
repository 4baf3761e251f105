"""An agent that plays a saved policy."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pc_agents.agent import Agent, Observations
from pc_agents.choosers import certify_when_sure
from pc_agents.policy_files import SHIPPED, SavedPolicy
from pc_agents.rl.policy import Scorer
from pc_gym.protocol import UPDATES, Array
from pc_gym.wrappers import scores_only

WEIGHTS = "weights/"


@contextmanager
def one_thread() -> Iterator[None]:
    """The network is so small that threads only slow it, and results would depend on them."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def load_weights(scorer: torch.nn.Module, policy: SavedPolicy) -> None:
    arrays = {k.removeprefix(WEIGHTS): v for k, v in policy.arrays.items() if k.startswith(WEIGHTS)}
    try:
        scorer.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise ValueError(f"the policy's arrays do not fit the network: {error}") from error


class TrainedAgent(Agent):
    """Takes the best action of a saved policy; by default, of the shipped PPO."""

    counters = 1

    def __init__(self, env: Any, policy: SavedPolicy | str | Path | None = None) -> None:
        super().__init__(env)
        if not isinstance(policy, SavedPolicy):
            policy = SavedPolicy.load(policy or SHIPPED / f"{self.settings.domain.name}-ppo")
        self.options, self.trained_with = policy.options, dict(policy.description["task"])
        with torch.random.fork_rng():  # building a network must not move the caller's seed
            self.scorer = Scorer()
        load_weights(self.scorer, policy)
        trained_to_certify = policy.description["task"]["stop"] == "certified"
        self.needs_rule = self.settings.stop == "certified" and not trained_to_certify

    def act(self, observations: Observations, counters: Array) -> Array:
        with torch.inference_mode(), one_thread():
            values, _ = self.scorer(torch.from_numpy(scores_only(observations)).contiguous())
        if not self.needs_rule:
            return np.asarray(values.numpy().argmax(axis=1))
        # The policy never met an error below ε, so the rule alone says when to draw blind.
        first = UPDATES if self.settings.candidates else 0
        actions = first + values.numpy()[:, first:].argmax(axis=1)
        return certify_when_sure(observations, actions, counters[:, 0], self.settings)
