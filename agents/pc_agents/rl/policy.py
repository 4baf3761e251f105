"""Stable-Baselines3 policies around the networks that score candidates."""

from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from pc_agents.rl.networks import READ, SHARPNESS, DeepScorer, Scorer
from pc_gym.protocol import PROGRESS, UPDATES


def as_parts(observations: Tensor | dict[str, Tensor]) -> dict[str, Tensor]:
    """A tensor is from `ScoresOnly`."""
    if not isinstance(observations, Tensor):
        return observations
    split = -len(PROGRESS)
    return {"scores": observations[:, :split], "progress": observations[:, split:]}


class Reader(BaseFeaturesExtractor):
    """Takes from an observation only what a network reads."""

    def __init__(self, space: gymnasium.Space[Any], is_deep: bool) -> None:
        super().__init__(space, 1)  # the networks take any width
        self.read = DeepScorer.read if is_deep else Scorer.read

    def forward(self, observations: Tensor | dict[str, Tensor]) -> Tensor:
        return self.read(as_parts(observations))


class _AsExtractor(nn.Module):
    """A network in the place of Stable-Baselines3's `MlpExtractor`."""

    def forward_actor(self, features: Tensor) -> Any:
        return self.forward(features)[0]

    def forward_critic(self, features: Tensor) -> Any:
        return self.forward(features)[1]


class _Duelling(nn.Module):
    def forward(self, features: Tensor) -> Any:
        advantages, value = super().forward(features)
        return value + (advantages - advantages.mean(1, keepdim=True)) / SHARPNESS


class _ActorCritic(_AsExtractor, Scorer): ...


class DeepActorCritic(_AsExtractor, DeepScorer): ...


class _QValues(_Duelling, Scorer): ...


class _DeepQValues(_Duelling, DeepScorer): ...


def declares(action_space: Any) -> bool:
    if not isinstance(action_space, gymnasium.spaces.Discrete):
        raise ValueError("this policy chooses among candidates, so it cannot compose queries")
    return bool(action_space.n % UPDATES)


class _AnyCandidates(BasePolicy):
    """Lets `predict` take any number of candidates and items, whatever it was trained on."""

    def __init__(
        self,
        observation_space: Any,
        action_space: Any,
        *args: Any,
        deep: bool = False,
        **kwargs: Any,
    ) -> None:
        has_details = "beliefs" in getattr(observation_space, "spaces", {})
        vars(self)["deep"] = declares(action_space) or has_details or deep
        kwargs |= {"features_extractor_class": Reader}
        kwargs |= {"features_extractor_kwargs": {"is_deep": self.deep}}
        super().__init__(observation_space, action_space, *args, **kwargs)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), "deep": self.deep}

    def obs_to_tensor(self, observation: Any) -> tuple[Any, bool]:
        space = self.observation_space
        if isinstance(observation, dict) and isinstance(space, gymnasium.spaces.Dict):
            parts = {k: self._batch(observation[k]) for k in READ if k in space.spaces}
            return parts, np.ndim(observation["progress"]) > 1
        return self._batch(observation), np.ndim(observation) > 1

    def _batch(self, values: Any) -> Tensor:
        return torch.tensor(np.atleast_2d(values), device=self.device).contiguous()


class CandidatePolicy(_AnyCandidates, ActorCriticPolicy):
    """Pass it to PPO, A2C or DQN in place of "MultiInputPolicy".

    It has the deeper of two networks if it observes details, may declare, or is given `deep=True`.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # DQN needs another base class. Only PPO and A2C pass `use_sde`; a copy passes nothing.
        if (args or kwargs) and "use_sde" not in kwargs:
            return _CandidateQPolicy(*args, **kwargs)
        return super().__new__(cls)

    def _build(self, lr_schedule: Any) -> None:
        scorer = DeepActorCritic(declares(self.action_space)) if self.deep else _ActorCritic()
        use_scorer(self, scorer, lr_schedule)


def use_scorer(policy: Any, scorer: nn.Module, lr_schedule: Any) -> None:
    """Make a network the whole of an actor-critic policy."""
    policy.mlp_extractor = policy.scorer = scorer
    policy.action_net = policy.value_net = nn.Identity()
    options = {"lr": lr_schedule(1), **policy.optimizer_kwargs}
    policy.optimizer = policy.optimizer_class(policy.parameters(), **options)


class _CandidateQPolicy(_AnyCandidates, DQNPolicy):
    def make_q_net(self) -> QNetwork:
        network: Any = super().make_q_net()
        network.q_net = _DeepQValues(declares(self.action_space)) if self.deep else _QValues()
        return network  # type: ignore[no-any-return]

    @property
    def scorer(self) -> nn.Module:
        return self.q_net.q_net
