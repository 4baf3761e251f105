"""The Gymnasium environment: a batch of one."""

import operator
from typing import Any

import gymnasium
import numpy as np

from pc_gym import rendering
from pc_gym.game import Game, Summary
from pc_gym.protocol import Array, Round
from pc_gym.settings import make_settings, one_of

Observation = dict[str, Array]
METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 2}


class PartialCorrectionEnv(gymnasium.Env[Observation, Any]):
    """A learner shows an expert part of its hypothesis; the expert accepts it or fixes one part.

    docs/environments.md gives the actions, observations, rewards, info and options.
    """

    metadata = METADATA

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        one_of("render_mode", render_mode, [None, *METADATA["render_modes"]])
        self.render_mode = render_mode
        self.settings = make_settings(**options)
        self.game = Game(self.settings, 1)
        self.action_space = gymnasium.spaces.Discrete(self.game.action_count)
        self.observation_space = self.game.layout.space()
        self._action = np.zeros(1, np.int64)
        self._column = self.game.layout.columns(1)
        self._rows = tuple(self.game.layout.rows.items())
        self._keyed_by: np.random.Generator | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if self._keyed_by is not self.np_random:
            self._keyed_by = self.np_random
            self.game.seed(0, self.np_random)
        summary = self.game.reset(np.ones(1, bool), options, self._column)
        observation, _, _, _, info = self._outcome(summary)
        return observation, info

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        game = self.game
        try:
            index = operator.index(action)
        except TypeError:
            raise game.refuse(action) from None
        if not 0 <= index < game.action_count:
            raise game.refuse(action)
        if self._keyed_by is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        self._action[0] = index
        return self._outcome(game.step(self._action, self._column))

    def _outcome(self, summary: Summary) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        terminated, truncated, error, component, accepted, rounds, changes, certified, good = (
            summary
        )
        if terminated or truncated:
            self.game.referee.playing[0] = True  # a caller may play on past the end
        if self.render_mode == "human":
            self.render()
        column = self._column.flatten()
        info = {
            "error": error,
            "component_error": component,
            "accepted": accepted,
            "rounds": rounds,
            "hypothesis_changes": changes,
            "certified": certified,
            "is_success": good,
        }
        return {name: column[rows] for name, rows in self._rows}, -1.0, terminated, truncated, info

    def render(self) -> Any:
        return rendering.render(self.game, 0, self.render_mode)

    @property
    def target(self) -> Any:
        """The structure that the expert has in mind. For analysis: agents must not read it."""
        return self.game.experts.target(0)

    @property
    def hypothesis(self) -> Any:
        """The learner's current structure."""
        return self.game.learner.spaces.hypothesis(0)

    @property
    def last_round(self) -> Round | None:
        """The latest query, the answers shown and the correction; None before the first round."""
        return self.game.last_round(0)
