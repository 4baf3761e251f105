"""The native Gymnasium vector environment: the same round over many episodes."""

import copy
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pc_gym.checks import one_of, whole
from pc_gym.env import METADATA, Observation
from pc_gym.protocol import Array
from pc_gym.round import rendering
from pc_gym.round.game import Game
from pc_gym.round.options import MAX_ROUNDS, make_setup
from pc_gym.wrappers import Shaper

MAX_ENVS = 2**20
# As with `gym.make`, these keep every frame since the last reset or render.
LIST_MODES = {"ansi_list": "ansi", "rgb_array_list": "rgb_array"}


class PartialCorrectionVectorEnv(VectorEnv[Observation, Array, Array]):
    """Matches `SyncVectorEnv` over the single environment step for step."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        disable_env_checker: bool | None = None,  # as `gym.make` takes it; a batch has no checker
        **options: Any,
    ) -> None:
        one_of("render_mode", render_mode, [None, *METADATA["render_modes"], *LIST_MODES])
        if not isinstance(autoreset_mode, AutoresetMode):
            one_of("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.num_envs, self.render_mode = whole("num_envs", num_envs, 1, MAX_ENVS), render_mode
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**copy.deepcopy(METADATA), "autoreset_mode": self.autoreset_mode}
        self.setup = make_setup(**options)
        self.settings = self.setup.settings
        restart = self.autoreset_mode is AutoresetMode.NEXT_STEP
        self.game = Game(self.setup, self.num_envs, restart)
        self._time_limit = max_episode_steps and whole(
            "max_episode_steps", max_episode_steps, 1, MAX_ROUNDS
        )
        if self._time_limit:
            self.game.referee.max_rounds = min(self._time_limit, self.settings.max_rounds)
        self.single_action_space = self.game.action_space
        self.single_observation_space = self.game.layout.space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._keyed = np.zeros(self.num_envs, bool)
        self._ready = False
        self.shaper: Shaper | None = None
        self._frames: dict[int, list[Any]] = {}
        self.info = self.game.referee.info_arrays()
        self._mask_names = [f"_{name}" for name in self.info]
        self._everyone = np.ones((len(self.info), self.num_envs), bool)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.info = self.game.referee.info_arrays()  # views come apart when they are copied

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", self._everyone[0]))
        if mask.dtype != bool or mask.shape != (self.num_envs,) or not mask.any():
            raise ValueError(
                f"reset_mask={mask!r} must be {self.num_envs} booleans, at least one of them True"
            )
        if not (self._ready or mask.all()):
            raise gymnasium.error.ResetNeeded("reset every environment before using reset_mask")
        self._seed(seed, mask)
        columns = self.game.layout.columns(self.num_envs)
        self.game.reset(mask, options, columns)
        self._ready = True
        if self.shaper:
            self.shaper.begin()
        self._collect_frames(mask)
        return self.game.layout.split(columns), self._masked_info(mask)

    def _seed(self, seed: Any, mask: Array) -> None:
        if isinstance(seed, Integral):
            super().reset(seed=int(seed))
            seed = range(int(seed), int(seed) + self.num_envs)
        seeds: Any = [None] * self.num_envs if seed is None else seed
        if len(seeds) != self.num_envs:
            raise ValueError(f"seed has {len(seeds)} entries; give one, or {self.num_envs}")
        for e in np.flatnonzero(mask).tolist():
            if seeds[e] is not None:
                self.game.referee.seed(e, seeding.np_random(int(seeds[e]))[0])
            elif not self._keyed[e]:
                self.game.referee.seed(e, self.np_random)
        self._keyed |= mask

    def step(self, actions: Any) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        game, referee = self.game, self.game.referee
        if not self._ready:
            raise gymnasium.error.ResetNeeded("call reset before step")
        actions = game.checked(actions)
        if self.autoreset_mode is AutoresetMode.DISABLED and not referee.playing.all():
            raise gymnasium.error.ResetNeeded(
                f"environments {np.flatnonzero(~referee.playing).tolist()} have ended;"
                " reset them with options={'reset_mask': mask}"
            )
        columns = game.layout.columns(self.num_envs)
        were_playing = referee.playing.copy() if self.shaper else False
        game.step(actions, columns)
        reward = referee.reward.copy()
        terminated, truncated = referee.terminated.copy(), referee.truncated.copy()
        if self.shaper:
            reward += were_playing * self.shaper.bonus(terminated)
        if self._time_limit:  # TimeLimit truncates even an episode that terminates
            truncated |= terminated & (self.info["rounds"] >= self._time_limit)
        final = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and not referee.playing.all():
            final = self._restart(terminated | truncated, columns)
        info = {name: values.copy() for name, values in self.info.items()}
        info.update(zip(self._mask_names, self._everyone.copy(), strict=True), **final)
        if self.render_mode == "human":
            self.render()
        self._collect_frames(self._everyone[0])
        return game.layout.split(columns), reward, terminated, truncated, info

    def _restart(self, ended: Array, columns: Array) -> dict[str, Any]:
        """Begin new episodes in place of the ended ones, and return how those ended."""
        observations = np.full(self.num_envs, None, object)
        rows = self.game.layout.rows.items()
        for e, column in zip(np.flatnonzero(ended), columns.T[ended], strict=True):
            observations[e] = {name: column[part] for name, part in rows}
        final = {"final_obs": observations, "final_info": self._masked_info(ended)}
        self.game.reset(ended, None, columns)
        if self.shaper:
            self.shaper.begin()
        return {**final, "_final_obs": ended, "_final_info": ended.copy()}

    def _masked_info(self, mask: Array) -> dict[str, Any]:
        info = {name: values * mask for name, values in self.info.items()}
        return info | {name: mask.copy() for name in self._mask_names}

    def _collect_frames(self, mask: Array) -> None:
        if self.render_mode not in LIST_MODES:
            return
        for e in np.flatnonzero(mask).tolist():
            earlier = self._frames.get(e, []) if self.info["rounds"][e] else []
            self._frames[e] = [
                *earlier,
                rendering.render(self.game, e, LIST_MODES[self.render_mode]),
            ]

    def render(self) -> tuple[Any, ...]:
        if self.render_mode in LIST_MODES:
            return tuple(self._frames.pop(e, []) for e in range(self.num_envs))
        return tuple(rendering.render(self.game, e, self.render_mode) for e in range(self.num_envs))
