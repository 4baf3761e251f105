"""Wrappers for training."""

from typing import Any

import gymnasium
import numpy as np

from pc_gym.protocol import Array

PORTABLE = ("scores", "progress")  # mean the same in every domain and at every size


def scores_only(observation: dict[str, Array]) -> Array:
    """`scores` followed by `progress`, of one observation or a batch."""
    return np.concatenate([observation[k] for k in PORTABLE if k in observation], axis=-1)


def scores_space(parts: Any) -> gymnasium.spaces.Box:
    size = sum(parts[name].shape[0] for name in PORTABLE if name in parts.spaces)
    return gymnasium.spaces.Box(0, 1, (size,), np.float32)


class ScoresOnly(
    gymnasium.ObservationWrapper[Array, Any, dict[str, Array]],
    gymnasium.utils.RecordConstructorArgs,
):
    """Observes `scores` followed by `progress` as one Box, for CleanRL and `MlpPolicy`.

    Neither names an item or a hypothesis, so a policy cannot memorise a target.
    """

    def __init__(self, env: gymnasium.Env[dict[str, Array], Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.ObservationWrapper.__init__(self, env)
        self.observation_space = scores_space(env.observation_space)

    def observation(self, observation: dict[str, Array]) -> Array:
        return scores_only(observation)


def potential(component_error: Any, floor: float) -> Any:
    """Minus the number of halvings that would bring err_c down to `floor`."""
    return -np.log2(np.maximum(component_error / floor, 1))


class Shaper:
    """Potential-based shaping, γ·Φ(next) − Φ(now), for one episode or a batch."""

    def __init__(self, settings: Any, gamma: float, scale: float) -> None:
        self.gamma, self.scale = gamma, scale
        self.floor = (settings.epsilon or 1e-3) / settings.domain.components
        self.before: Any = 0.0

    def begin(self, component_error: Any) -> None:
        self.before = self.scale * potential(component_error, self.floor)

    def bonus(self, component_error: Any, terminated: Any) -> Any:
        before = self.before
        self.begin(component_error)
        return self.gamma * np.where(terminated, 0.0, self.before) - before


class PotentialShaping(
    gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs
):
    """Rewards each halving of the true component error by about `scale`.

    The best policies stay the same if `gamma` is the learner's discount (Ng, Harada and Russell,
    1999). The reward depends on the target, so use it for training only.
    """

    def __init__(
        self, env: gymnasium.Env[Any, Any], gamma: float = 0.99, scale: float = 1.0
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, gamma=gamma, scale=scale)
        gymnasium.Wrapper.__init__(self, env)
        self._shaper = Shaper(env.get_wrapper_attr("settings"), gamma, scale)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._shaper.begin(info["component_error"])
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        bonus = self._shaper.bonus(info["component_error"], terminated)
        return observation, float(reward) + float(bonus), terminated, truncated, info
