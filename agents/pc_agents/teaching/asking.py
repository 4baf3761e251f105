"""Chooses each question of a teaching session, with one of the environments' agents."""

from typing import Any

import numpy as np

from pc_agents.agent import scores
from pc_agents.evaluation import roster
from pc_gym.checks import whole
from pc_gym.domains.interface import BaseDomain
from pc_gym.env import TaskDescription
from pc_gym.protocol import BLIND, REPAIR, UPDATES, action
from pc_gym.round.actions import action_count
from pc_gym.round.interactive import InteractiveLearner
from pc_gym.round.options import MAX_ROUNDS, make_settings

CANDIDATES = 8  # even for an agent that draws blind: asking again after an undo takes one


class Asker:
    def __init__(self, agent: Any, domain: BaseDomain, epsilon: float, delta: float) -> None:
        entrant = roster.entrant_for("agent", agent)
        if entrant.algorithm:
            usual = make_settings(domain, **entrant.options)
            entrant = roster.with_shipped_policy(entrant, usual)
        if not entrant.factories:
            raise ValueError(f"no policy is shipped for {agent!r}; give a saved policy's folder")
        options = {**roster.needs_of(entrant), "epsilon": epsilon, "delta": delta}
        options["candidates"] = options.get("candidates") or CANDIDATES
        self.settings = make_settings(domain, **options, stop="certified", max_rounds=MAX_ROUNDS)
        self.agent = entrant.factories[0](TaskDescription(self.settings))
        self.state: Any = None

    def forget(self) -> None:
        self.state = None

    def choose(self, learner: InteractiveLearner) -> int:
        """The next action."""
        observations, status = learner.observe(), learner.status
        if status.certified:
            # Go on looking for mistakes, and change nothing until one shows.
            return action(1 + int(scores(observations, "information").argmax()), REPAIR)
        starts = np.array([self.state is None])
        actions, self.state = self.agent.predict(observations, self.state, starts, True)
        if status.passed:
            return action(BLIND, REPAIR)
        chosen = whole("the agent's action", actions[0], 0, action_count(self.settings) - 1)
        slot, update = divmod(chosen, UPDATES)
        # A contradicted hypothesis is never held: a person should not correct it twice.
        return action(slot, max(update, REPAIR))
