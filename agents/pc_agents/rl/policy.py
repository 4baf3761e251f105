"""Policies that score each candidate with shared weights, so they work at any K and size."""

from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from pc_gym.protocol import PROGRESS, SCORES, UPDATES
from pc_gym.wrappers import PORTABLE, scores_space

HIDDEN = 32
TINY = 1e-6
SHARPNESS = 4.0  # lets a policy become decisive in few gradient steps


class Scorer(nn.Module):
    """From `scores` followed by `progress`: a number for each action, and one for the state."""

    def __init__(self) -> None:
        super().__init__()
        situation = len(PROGRESS) + 1 + len(SCORES)
        self.situation = nn.Sequential(nn.Linear(situation, HIDDEN), nn.Tanh())
        # The situation sets the weights with which every candidate's features are summed.
        self.weights = nn.Linear(HIDDEN, 2 * len(SCORES))
        self.updates = nn.Linear(HIDDEN, 2 * UPDATES)
        self.value = nn.Sequential(nn.Linear(situation, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 1))
        for head in (self.weights, self.updates):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        progress = features[:, -len(PROGRESS) :]
        scores = features[:, : -len(PROGRESS)]
        scores = scores.reshape(len(scores), scores.shape[1] // len(SCORES), len(SCORES))
        best = scores.amax(1) if scores.shape[1] else scores.sum(1)
        log_error = torch.log(progress[:, PROGRESS.index("estimated_error"), None] + TINY) / 4
        situation = torch.cat([progress, log_error, best], 1)
        hidden = self.situation(situation)
        # Scores shrink as the learner closes in, so each is also seen relative to the best.
        candidates = torch.cat([scores, scores / (best[:, None] + TINY)], 2)
        merit = (candidates * self.weights(hidden)[:, None]).sum(2, keepdim=True)
        blind, chosen = self.updates(hidden).split(UPDATES, 1)
        actions = torch.cat([blind, (merit + chosen[:, None]).flatten(1)], 1)
        return SHARPNESS * actions, self.value(situation)


class _Portable(BaseFeaturesExtractor):
    """Reads only `scores` and `progress`, so a policy cannot memorise a target."""

    def __init__(self, space: gymnasium.Space[Any]) -> None:
        flat = scores_space(space) if isinstance(space, gymnasium.spaces.Dict) else space
        super().__init__(space, gymnasium.spaces.flatdim(flat))

    def forward(self, observations: Tensor | dict[str, Tensor]) -> Tensor:
        if isinstance(observations, Tensor):
            return observations
        return torch.cat([observations[k] for k in PORTABLE if k in observations], 1)


class _ActorCritic(Scorer):
    """The scorer in the place of Stable-Baselines3's `MlpExtractor`."""

    def forward_actor(self, features: Tensor) -> Tensor:
        return self.forward(features)[0]

    def forward_critic(self, features: Tensor) -> Tensor:
        return self.forward(features)[1]


class _Duelling(Scorer):
    def forward(self, features: Tensor) -> Tensor:  # type: ignore[override]
        advantages, value = super().forward(features)
        return value + (advantages - advantages.mean(1, keepdim=True)) / SHARPNESS


class _AnyCandidates(BasePolicy):
    """Lets `predict` take any number of candidates and items, whatever it was trained on."""

    def obs_to_tensor(self, observation: Any) -> tuple[Any, bool]:
        space = self.observation_space
        if isinstance(observation, dict) and isinstance(space, gymnasium.spaces.Dict):
            parts = {k: self._batch(observation[k]) for k in PORTABLE if k in space.spaces}
            return parts, np.ndim(observation["progress"]) > 1
        return self._batch(observation), np.ndim(observation) > 1

    def _batch(self, values: Any) -> Tensor:
        return torch.tensor(np.atleast_2d(values), device=self.device).contiguous()


class CandidatePolicy(_AnyCandidates, ActorCriticPolicy):
    """Pass it to PPO, A2C or DQN in place of "MultiInputPolicy"."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # DQN needs another base class. Only PPO and A2C pass `use_sde`; a copy passes nothing.
        if (args or kwargs) and "use_sde" not in kwargs:
            return _CandidateQPolicy(*args, **kwargs)
        return super().__new__(cls)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "features_extractor_class": _Portable})

    def _build(self, lr_schedule: Any) -> None:
        self.mlp_extractor = self.scorer = _ActorCritic()  # type: ignore[assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)


class _CandidateQPolicy(_AnyCandidates, DQNPolicy):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "features_extractor_class": _Portable})

    def make_q_net(self) -> QNetwork:
        network = super().make_q_net()
        network.q_net = _Duelling()  # type: ignore[assignment]
        return network

    @property
    def scorer(self) -> nn.Module:
        return self.q_net.q_net
