"""The Gymnasium environment: a batch of one."""

import operator
from typing import Any

import gymnasium
import numpy as np

from pc_gym.checks import one_of
from pc_gym.domains.interface import Settings
from pc_gym.experts.estimate import Rates
from pc_gym.protocol import Array, Doubt, Round
from pc_gym.round import actions, doubts, rendering
from pc_gym.round.game import Game
from pc_gym.round.observation import Layout
from pc_gym.round.options import make_setup
from pc_gym.round.referee import Outcome

Observation = dict[str, Array]
METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 2}


class TaskDescription(gymnasium.Env[Observation, Any]):
    """The settings and spaces of an environment, which are all that an agent is built from."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.action_space = actions.action_space(settings)
        self.observation_space = Layout(settings).space()


class PartialCorrectionEnv(TaskDescription):
    """A learner shows an expert part of its hypothesis; the expert accepts it or fixes one part.

    docs/environments.md gives the actions, observations, rewards, info and options.
    """

    metadata = METADATA

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        one_of("render_mode", render_mode, [None, *METADATA["render_modes"]])
        self.render_mode = render_mode
        self.setup = make_setup(**options)
        self.game = Game(self.setup, 1)
        super().__init__(self.setup.settings)
        self._action = np.zeros(1, np.int64)
        self._column = self.game.layout.columns(1)
        self._rows = tuple(self.game.layout.rows.items())
        self._choices = 0 if self.settings.composes else actions.action_count(self.settings)
        self._declares = self.settings.stop == "declared"
        self._keyed_by: np.random.Generator | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if self._keyed_by is not self.np_random:
            self._keyed_by = self.np_random
            self.game.referee.seed(0, self.np_random)
        outcome = self.game.reset(np.ones(1, bool), options, self._column)
        observation, _, _, _, info = self._report(outcome)
        return observation, info

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        game = self.game
        if self._keyed_by is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        if not self._choices:
            return self._report(game.step(game.checked([action]), self._column))
        try:
            index = operator.index(action)
        except TypeError:
            raise actions.refusal(action, self.settings) from None
        if not 0 <= index < self._choices:
            raise actions.refusal(action, self.settings)
        self._action[0] = index
        return self._report(game.step(self._action, self._column))

    def _report(self, outcome: Outcome) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        terminated, truncated, (error, component, accepted, rounds, changes, certified, good) = (
            outcome
        )
        if terminated or truncated:
            self.game.referee.playing[0] = True  # a caller may play on past the end
        if self.render_mode == "human":
            self.render()
        column = self._column.flatten()
        info = {  # written out, since zipping with `INFO` would slow a threshold step
            "error": error,
            "component_error": component,
            "accepted": accepted,
            "rounds": rounds,
            "hypothesis_changes": changes,
            "certified": certified,
            "is_success": good,
        }
        reward = self.game.referee.reward.item() if self._declares else -1.0
        return (
            {name: column[rows] for name, rows in self._rows},
            reward,
            terminated,
            truncated,
            info,
        )

    def render(self) -> Any:
        return rendering.render(self.game, 0, self.render_mode)

    @property
    def target(self) -> Any:
        """The structure that the expert has in mind. For analysis: agents must not read it."""
        return self.game.targets.target(0)

    @property
    def hypothesis(self) -> Any:
        """The learner's current structure."""
        return self.game.learner.beliefs.hypothesis(0)

    @property
    def last_round(self) -> Round | None:
        """The latest query, the answers shown and the correction; None if no round was played."""
        return self.game.last_round(0)

    def doubtful_replies(self) -> list[Doubt]:
        """A tolerant learner's past replies, starting with the likeliest to be a mistake."""
        return doubts.doubtful_replies(self.settings, self.game.learner.beliefs, 0)

    def expert_estimate(self) -> Rates:
        """What a tolerant learner believes of the expert's rates and habit."""
        return doubts.expert_estimate(self.settings, self.game.learner.beliefs, 0)
