"""What every agent shares: Stable-Baselines3's batched `predict`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.protocol import PROGRESS, SCORES, Array

Observations = dict[str, Array]


def attribute_of(env: Any, name: str) -> Any:
    """Of a single, vector or Stable-Baselines3 environment, however wrapped."""
    base = env.unwrapped
    try:
        return getattr(base, name, None) or getattr(base.get_attr("unwrapped")[0], name)
    except AttributeError:
        raise ValueError(f"{env!r} is not a partial-correction environment") from None


def progress(observations: Observations, name: str) -> Array:
    """One column of `progress`."""
    return observations["progress"][:, PROGRESS.index(name)]


def scores(observations: Observations, name: str) -> Array:
    """One of the `scores`, as [episode, candidate]."""
    return observations["scores"][:, SCORES.index(name) :: len(SCORES)]


def _as_dict(observation: Any) -> Observations:
    if isinstance(observation, np.ndarray) and observation.ndim in (1, 2):  # from ScoresOnly
        split = observation.shape[-1] - len(PROGRESS)
        if split >= 0 and split % len(SCORES) == 0:
            return {"scores": observation[..., :split], "progress": observation[..., split:]}
    if isinstance(observation, Mapping) and "progress" in observation:
        return dict(observation)
    raise ValueError(
        f"predict takes an observation, and this {type(observation).__name__} is not one."
        " Gymnasium's reset returns a pair: write `observation, info = env.reset()`"
    )


class Agent(ABC):
    """Reads only an environment's spaces, settings and observations."""

    options: Mapping[str, Any] = MappingProxyType({})  # what it needs of the environment
    counters = 0  # numbers it keeps for each episode
    counter_type: Any = np.int64

    def __init__(self, env: Any) -> None:
        self.settings: Settings = attribute_of(env, "settings")

    @abstractmethod
    def act(self, observations: Observations, counters: Array) -> Array:
        """An action for each row. `counters[episode, i]` start at 0; change them in place."""

    def predict(
        self,
        observation: Observations | Array,
        state: tuple[Array, ...] | None = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, tuple[Array, ...] | None]:
        """Actions for one observation or a batch, and the state to pass to the next call."""
        observation = _as_dict(observation)
        single = observation["progress"].ndim == 1
        batch = {k: v[None] for k, v in observation.items()} if single else observation
        rounds = progress(batch, "round")
        counters = np.zeros((len(rounds), self.counters), self.counter_type)
        if state is not None and self.counters:
            begun = rounds == 0 if episode_start is None else np.asarray(episode_start, bool)
            counters = state[0] * ~begun.reshape(-1, 1)
        actions = np.asarray(self.act(batch, counters))
        return actions[0, ...] if single else actions, (counters,)
