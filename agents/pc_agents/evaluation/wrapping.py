"""Finds the wrappers through which a model saw its environment, so that it can play behind them."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers

from pc_gym.wrappers import PotentialShaping, ScoresOnly

Wrap = Callable[[Any], Any]

# These change neither what an agent sees nor what it does. The task's own cap replaces a limit.
IGNORED = (
    PotentialShaping,
    gymnasium.RewardWrapper,
    wrappers.NormalizeReward,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.HumanRendering,
    wrappers.TimeLimit,
)


class Wrapped:
    """An agent together with the wrappers that it plays behind."""

    def __init__(self, factory: Callable[[Any], Any], wraps: Sequence[Wrap], env: Any) -> None:
        self.agent, self.wrappers = factory(env), wraps

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("agent"), name)


def wrappers_of(agent: Any) -> list[Wrap]:
    """Those of a Stable-Baselines3 model's training environment, from the inside out.

    The list is empty if a whole batch can do the same, as for `ScoresOnly` and `VecNormalize`.
    """
    if not hasattr(agent, "get_env") or agent.get_env() is None:
        return []
    from stable_baselines3.common import monitor, vec_env

    outer: list[Wrap] = []
    batch, is_plain = agent.get_env(), True
    while isinstance(batch, vec_env.VecEnvWrapper):
        if isinstance(batch, vec_env.VecFrameStack):
            outer, is_plain = [partial(_Stacked, batch.stacked_obs.n_stack), *outer], False
        elif isinstance(batch, vec_env.VecNormalize):
            outer.insert(0, partial(_normalised, batch))
        elif isinstance(batch, vec_env.VecExtractDictObs):
            outer, is_plain = [partial(_extracted, batch.key), *outer], False
        elif batch.observation_space != batch.venv.observation_space:
            raise ValueError(f"cannot rebuild {type(batch).__name__}; give compare the wrappers")
        batch = batch.venv
    if getattr(batch, "scores_only", False):
        return [] if is_plain else [ScoresOnly, *outer]
    try:
        env = batch.get_attr("step", 0)[0].__self__  # this also reaches another process
    except OSError, EOFError:  # its worker processes have been closed
        return []
    layers: list[Any] = []
    while isinstance(env, gymnasium.Wrapper):
        if not isinstance(env, (*IGNORED, monitor.Monitor)):
            layers.insert(0, env)
        env = env.env
    if is_plain and all(type(layer) is ScoresOnly for layer in layers):
        return []
    return [*(partial(_rewrapped, _around(layer, None)) for layer in layers), *outer]


def _around(layer: Any, env: Any) -> Any:
    """A copy of a wrapper, with all that it has learned, around another environment."""
    inner = {id(layer.env): env} if layer.env is not None else {}
    rewrapped = copy.deepcopy(layer, inner)
    rewrapped.env = env
    return rewrapped


def _rewrapped(layer: Any, env: Any) -> Any:
    rewrapped = _around(layer, env)
    if isinstance(rewrapped, wrappers.NormalizeObservation):
        rewrapped.update_running_mean = False
    return rewrapped


def _normalised(normaliser: Any, env: Any) -> Any:
    """The wrapper would copy a bound method's owner, which a `VecNormalize` does not survive."""
    return wrappers.TransformObservation(env, lambda seen: normaliser.normalize_obs(seen), None)


def _extracted(key: str, env: Any) -> Any:
    return wrappers.TransformObservation(env, lambda seen: seen[key], env.observation_space[key])


class _Stacked(gymnasium.Wrapper[Any, Any, Any, Any]):
    """`VecFrameStack` for a single environment."""

    def __init__(self, frames: int, env: Any) -> None:
        from stable_baselines3.common.vec_env import StackedObservations

        super().__init__(env)
        self.stack: Any = StackedObservations(1, frames, env.observation_space)
        self.observation_space = self.stack.stacked_observation_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        return _each(self.stack.reset(_each(observation, None)), 0), info

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        stacked, _ = self.stack.update(_each(observation, None), np.array([False]), [{}])
        return _each(stacked, 0), *rest


def _each(observation: Any, index: int | None) -> Any:
    if isinstance(observation, dict):
        return {name: values[index] for name, values in observation.items()}
    return observation[index]
