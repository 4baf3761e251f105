"""Chooses each question of a teaching session, with one of the environments' agents."""

from typing import Any

import numpy as np

from pc_agents.agent import scores
from pc_agents.evaluation import roster
from pc_gym.checks import whole
from pc_gym.domains.interface import BaseDomain
from pc_gym.env import TaskDescription
from pc_gym.protocol import BLIND, CENTRAL, REPAIR, UPDATES
from pc_gym.round.actions import action_count
from pc_gym.round.interactive import InteractiveLearner
from pc_gym.round.options import MAX_ROUNDS, make_settings

CANDIDATES = 8  # even for an agent that draws blind: a certified tree is refined with them


class Asker:
    def __init__(self, agent: Any, domain: BaseDomain, epsilon: float, delta: float) -> None:
        entrant = roster.entrant_for("agent", agent)
        if entrant.algorithm:
            usual = make_settings(domain, **entrant.options)
            entrant = roster.with_shipped_policy(entrant, usual)
        if not entrant.factories:
            raise ValueError(f"no policy is shipped for {agent!r}; give a saved policy's folder")
        options = {**roster.needs_of(entrant), "epsilon": epsilon, "delta": delta}
        options |= {"candidates": options.get("candidates") or CANDIDATES, "tolerant": True}
        self.settings = make_settings(domain, **options, stop="certified", max_rounds=MAX_ROUNDS)
        self.agent = entrant.factories[0](TaskDescription(self.settings))
        self.state: Any = None
        self.is_central = True  # whether it wants the best single guess, or only repairs

    def choose(self, learner: InteractiveLearner) -> int:
        """The next query's slot."""
        status = learner.status
        if status.passed and not status.certified:
            return BLIND
        observations = learner.observe()
        if status.certified:  # go on looking for mistakes
            return 1 + int(scores(observations, "information").argmax())
        starts = np.array([self.state is None])
        actions, self.state = self.agent.predict(observations, self.state, starts, True)
        chosen = whole("the agent's action", actions[0], 0, action_count(self.settings) - 1)
        slot, update = divmod(chosen, UPDATES)
        # A contradicted hypothesis is never held: a person should not correct it twice.
        if update in (REPAIR, CENTRAL):
            self.is_central = update == CENTRAL
        return slot
