"""The paper's two algorithms. Both see only blind draws from μ."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from pc_agents.agent import Agent, Observations, progress
from pc_agents.switches import declare_after_a_run, tuned_switches
from pc_gym.checks import one_of, whole
from pc_gym.domains.registry import Switches
from pc_gym.protocol import BLIND, Array, Update, action
from pc_gym.round.actions import declaring_action
from pc_gym.round.options import MAX_ROUNDS
from pc_gym.theory import bounds

BLIND_ONLY = MappingProxyType({"candidates": 0})


class ConsistentLearner(Agent):
    """Always holds a hypothesis that agrees with all feedback: a nearby one, or the central one."""

    options: Mapping[str, Any] = BLIND_ONLY

    def __init__(
        self, env: Any, update: Update | str = Update.REPAIR, switches: Switches | None = None
    ) -> None:
        super().__init__(env)
        self.switches = switches or tuned_switches(self.settings)
        name = update.name.lower() if isinstance(update, Update) else update
        one_of("update", name, ["repair", "central"])
        self.action = action(BLIND, Update[name.upper()])

    def act(self, observations: Observations, counters: Array) -> Array:
        actions = np.full(len(counters), self.action)
        return declare_after_a_run(observations, actions, self.settings, self.switches)


class CentralLearner(ConsistentLearner):
    """The consistent learner that takes the best single guess in every round."""

    def __init__(self, env: Any, switches: Switches | None = None) -> None:
        super().__init__(env, Update.CENTRAL, switches)


class StickWithIt(Agent):
    """Keeps each consistent hypothesis for k rounds, even once it is contradicted.

    A block of k acceptances verifies its hypothesis. It then declares, if it may.
    """

    options: Mapping[str, Any] = BLIND_ONLY
    counters = 3  # rounds played, acceptances in this block, and the round of verification

    def __init__(self, env: Any, k: int | None = None) -> None:
        super().__init__(env)
        if k is None and self.settings.epsilon == 0:
            raise ValueError("stick-with-it has no default k when epsilon=0; give one")
        default = k is None and bounds.block_length(self.settings.ell, self.settings.epsilon)
        self.k = whole("k", default or k, 1, MAX_ROUNDS)
        if self.settings.max_rounds < self.k:
            raise ValueError(
                f"max_rounds={self.settings.max_rounds:,} is below stick-with-it's k={self.k:,}, so"
                " it would never update; use max_rounds='theorem'"
            )

    def act(self, observations: Observations, counters: Array) -> Array:
        played, accepted, verified_at = counters.T
        if (progress(observations, "round")[played == 0] > 0).any() and not played.any():
            raise ValueError("stick-with-it counts rounds: pass predict the state it last returned")
        accepted += progress(observations, "accepted") > 0
        np.copyto(verified_at, played, where=(accepted == self.k) & (verified_at == 0))
        accepted *= played % self.k != 0
        played += 1
        actions = np.where(
            played % self.k, action(BLIND, Update.HOLD), action(BLIND, Update.REPAIR)
        )
        if self.settings.stop == "declared":
            actions[verified_at > 0] = declaring_action(self.settings)
        return actions

    @staticmethod
    def verified(state: tuple[Array, ...]) -> Array:
        """For each episode, the round at which a block first verified its hypothesis, or 0."""
        return state[0][:, 2].copy()
