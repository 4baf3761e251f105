"""The native Stable-Baselines3 `VecEnv`: the same round over many episodes."""

from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvObs, VecEnvStepReturn

from pc_agents.evaluation.task import Task
from pc_gym import wrappers
from pc_gym.domains.registry import DEFAULT, IDS
from pc_gym.env import PartialCorrectionEnv
from pc_gym.protocol import Array
from pc_gym.vector import PartialCorrectionVectorEnv


class NativeVecEnv(VecEnv):
    """Matches `DummyVecEnv` over the single environment step for step.

    `scores_only` and `shaping` (a discount and a scale) do what the wrappers of `pc_gym` do.
    With `keys`, observations hold only those.
    """

    def __init__(
        self,
        n_envs: int,
        scores_only: bool = False,
        shaping: tuple[float, float] | None = None,
        render_mode: str | None = "rgb_array",
        max_episode_steps: int | None = None,
        keys: Collection[str] | None = None,
        **options: Any,
    ) -> None:
        options = Task(**options).shared({})
        self.batch = PartialCorrectionVectorEnv(
            n_envs, AutoresetMode.DISABLED, max_episode_steps, render_mode, **options
        )
        self.setup, self.settings = self.batch.setup, self.batch.settings
        self.scores_only = scores_only
        self.batch.shaper = wrappers.Shaper(self.batch.game, *shaping) if shaping else None
        every: Any = self.batch.single_observation_space
        self.keys = [key for key in every.spaces if keys is None or key in keys]
        space = gymnasium.spaces.Dict({key: every[key] for key in self.keys})
        seen = wrappers.scores_space(space) if scores_only else space
        super().__init__(n_envs, seen, self.batch.single_action_space)

    def reset(self) -> VecEnvObs:
        for e, options in enumerate(self._options):
            self.batch.game.configure(e, options)
        observations, _ = self.batch.reset(seed=self._seeds)
        self.reset_infos = self._infos(slice(None))
        self._reset_seeds()
        self._reset_options()
        return self._as_seen(observations)

    def step_async(self, actions: Array) -> None:
        self.actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, _ = self.batch.step(self.actions)
        infos, dones = self._infos(slice(None), truncated & ~terminated), terminated | truncated
        ended = np.flatnonzero(dones)
        if len(ended):
            last = {key: observations[key][ended] for key in self.keys}
            flat = wrappers.scores_only(last)
            observations, _ = self.batch.reset(options={"reset_mask": dones})
            for i, (e, fresh) in enumerate(zip(ended.tolist(), self._infos(ended), strict=True)):
                terminal = flat[i] if self.scores_only else {k: v[i] for k, v in last.items()}
                infos[e]["terminal_observation"], self.reset_infos[e] = terminal, fresh
        return self._as_seen(observations), rewards.astype(np.float32), dones, infos

    def _as_seen(self, observations: dict[str, Array]) -> VecEnvObs:
        if self.scores_only:
            return wrappers.scores_only(observations)
        return {key: observations[key] for key in self.keys}

    def _infos(self, rows: slice | Array, truncated: Array | None = None) -> list[dict[str, Any]]:
        columns = {name: values[rows].tolist() for name, values in self.batch.info.items()}
        if truncated is not None:
            columns["TimeLimit.truncated"] = truncated.tolist()
        return [
            dict(zip(columns, row, strict=False)) for row in zip(*columns.values(), strict=True)
        ]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        game = self.batch.game
        own = {
            "target": game.targets.target,
            "hypothesis": game.learner.beliefs.hypothesis,
            "last_round": game.last_round,
        }
        if attr_name in own:
            return [own[attr_name](e) for e in self._get_indices(indices)]
        single = attr_name in ("observation_space", "action_space")
        value = getattr(self if single else self.batch, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: options are fixed when the env is made")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "render":
            raise AttributeError(f"the episodes of a NativeVecEnv have no method {method_name!r}")
        frames = self.batch.render()
        return [frames[e] for e in self._get_indices(indices)]

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return self.batch.render()

    def close(self) -> None:
        self.batch.close()


def _registered_options(env_id: str) -> dict[str, Any]:
    """The options behind an id, which must be a plain partial-correction environment."""
    module, _, name = env_id.rpartition(":")
    if module:
        import_module(module)
    spec = gymnasium.spec(name)
    ours = PartialCorrectionEnv, gymnasium.spec(IDS[DEFAULT]).entry_point
    if spec.entry_point not in ours or spec.additional_wrappers:
        raise ValueError(
            f"{env_id!r} is not a plain partial-correction environment, so it has no native batch;"
            " use stable_baselines3.common.env_util.make_vec_env"
        )
    return {"max_episode_steps": spec.max_episode_steps, **spec.kwargs}


def make_vec_env(
    env_id: str = IDS[DEFAULT], n_envs: int = 64, seed: int | None = None, **options: Any
) -> VecMonitor:
    """A monitored `NativeVecEnv`. `options` are its own and those of `gym.make`."""
    env = NativeVecEnv(n_envs, **{**_registered_options(env_id), **options})
    if seed is not None:
        env.seed(seed)
    return VecMonitor(env)
