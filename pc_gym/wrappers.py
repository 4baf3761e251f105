"""Wrappers for training."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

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

    Neither names an item or a hypothesis, so a policy cannot memorise a target. It wraps a single
    environment or a vector one.
    """

    def __new__(cls, env: Any = None) -> Any:
        return _VectorScoresOnly(env) if isinstance(env, VectorEnv) else super().__new__(cls)

    def __init__(self, env: Any) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.ObservationWrapper.__init__(self, env)
        self.observation_space = scores_space(env.observation_space)

    def observation(self, observation: dict[str, Array]) -> Array:
        return scores_only(observation)


class _VectorScoresOnly(VectorWrapper):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.single_observation_space = scores_space(env.single_observation_space)
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        observations, info = self.env.reset(seed=seed, options=options)
        return scores_only(observations), info

    def step(self, actions: Any) -> Any:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        for e in np.flatnonzero(info.get("_final_obs", [])):
            info["final_obs"][e] = scores_only(info["final_obs"][e])
        return scores_only(observations), rewards, terminated, truncated, info


class Shaper:
    """Potential-based shaping, γ·Φ(next) − Φ(now), for the episodes of a game.

    Φ is about minus the rounds that are left. Each halving of err_c down to ε counts as `scale`.
    Under `stop="certified"` each draw that the trial still needs counts as 1, and the chance that
    one of them is corrected counts as a whole trial more.
    """

    def __init__(self, game: Any, gamma: float, scale: float) -> None:
        self.game, self.gamma, self.scale = game, gamma, scale
        self.begin()

    def potential(self) -> Array:
        settings, referee = self.game.settings, self.game.referee
        floor = (settings.epsilon or 1e-3) / settings.domain.components
        potential: Array = -self.scale * np.log2(np.maximum(referee.component_error / floor, 1))
        if settings.stop == "certified":
            draws = referee.certificate.draws_left()
            failure = 1 - (1 - referee.error) ** draws
            potential -= draws + failure * referee.certificate.lengths[1]
        return potential

    def begin(self) -> None:
        self.before = self.potential()

    def bonus(self, terminated: Any) -> Array:
        before = self.before
        self.begin()
        return np.asarray(self.gamma * np.where(terminated, 0.0, self.before) - before)


class PotentialShaping(
    gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs
):
    """Rewards each halving of the true component error by about `scale`, and each draw of a trial.

    The best policies stay the same if `gamma` is the learner's discount (Ng, Harada and Russell,
    1999). The reward depends on the target, so use it for training only. It wraps a single
    environment or a vector one.
    """

    def __new__(cls, env: Any = None, gamma: float = 0.99, scale: float = 1.0) -> Any:
        is_vector = isinstance(env, VectorEnv)
        return _VectorShaping(env, gamma, scale) if is_vector else super().__new__(cls)

    def __init__(self, env: Any, gamma: float = 0.99, scale: float = 1.0) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, gamma=gamma, scale=scale)
        gymnasium.Wrapper.__init__(self, env)
        self._shaper = Shaper(env.get_wrapper_attr("game"), gamma, scale)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._shaper.begin()
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        bonus = self._shaper.bonus(terminated).item()
        return observation, float(reward) + bonus, terminated, truncated, info


class _VectorShaping(VectorWrapper):
    """The batch itself applies the shaper, since an episode may end and restart within its step."""

    def __init__(self, env: Any, gamma: float, scale: float) -> None:
        super().__init__(env)
        if not hasattr(env.unwrapped, "shaper"):
            raise ValueError(
                "PotentialShaping needs the native batch; for another, pass it to make_vec in"
                " wrappers=[...]"
            )
        env.unwrapped.shaper = Shaper(env.unwrapped.game, gamma, scale)
