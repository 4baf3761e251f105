"""Policies whose action is the query itself."""

from typing import Any

import gymnasium
import torch
from stable_baselines3.common.policies import MultiInputActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.sac.policies import MultiInputPolicy
from torch import Tensor

from pc_agents.rl.networks import LEARNER_FEATURES, learner_features, read_state

LAYERS = [64, 64]
ITEM_KEYS = "hypothesis", "doubts"
START_LOG_DEVIATION = -1.5  # of PPO's points, which lie in [0, 1]


class _Reader(BaseFeaturesExtractor):
    """Points are quantiles, so they need only the learner's state. Items need more."""

    def __init__(self, space: Any, picks_items: bool) -> None:
        self.keys = [key for key in ITEM_KEYS if picks_items and key in space.spaces]
        super().__init__(space, LEARNER_FEATURES + sum(space[key].shape[0] for key in self.keys))

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        state = learner_features(read_state(observations))
        return torch.cat([state, *(observations[key] for key in self.keys)], 1)


def composing_policy(algorithm: str, action_space: Any) -> tuple[Any, dict[str, Any]]:
    """The policy's class and its keyword arguments."""
    picks_items = not isinstance(action_space, gymnasium.spaces.Box)
    options: dict[str, Any] = {"net_arch": LAYERS, "features_extractor_class": _Reader}
    options["features_extractor_kwargs"] = {"picks_items": picks_items}
    if algorithm == "sac":
        return MultiInputPolicy, options
    return MultiInputActorCriticPolicy, options | {"log_std_init": START_LOG_DEVIATION}
