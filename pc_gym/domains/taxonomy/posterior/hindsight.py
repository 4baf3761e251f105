"""Judges the expert's habit in hindsight.

When a correction is made, few members foresee it. Later they all agree with it and are nearer the
target, so they can tell which other mistakes the expert passed over.
"""

import numpy as np

from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.posterior.likelihood import ChoiceLikelihood
from pc_gym.domains.taxonomy.tuning import CORRECTIONS_JUDGED, JUDGES, JUDGING_STRAY
from pc_gym.experts.habit import HabitEstimate
from pc_gym.jit import Part, kernel
from pc_gym.protocol import Array


class Hindsight(Part):
    choices: ChoiceLikelihood
    habit: HabitEstimate
    members_weigh_choices: bool
    support: Array  # [correction, habit − SUBTLE] its chance, summed over the members

    def __init__(
        self, choices: ChoiceLikelihood, habit: HabitEstimate, members_weigh_choices: bool
    ) -> None:
        self.choices, self.habit, self.members_weigh_choices = choices, habit, members_weigh_choices
        self.support = np.zeros((CORRECTIONS_JUDGED, 3))
        self.publish()

    @kernel
    def judge(self, members: Forest) -> None:
        choices, support, stop = self.choices, self.support, self.choices.replies.count[0]
        count = min(stop, len(support))
        for i in range(count):
            support[i, 0] = support[i, 1] = support[i, 2] = 0
        for t in range(min(JUDGES, len(members.order))):
            choices.tree.load(members, t)
            for i in range(count):
                fit = choices.fit(stop - 1 - i)
                # A member that was drawn to fit one habit must not count as evidence for it.
                weight = 1 / choices.chance(fit) if self.members_weigh_choices else 1.0
                support[i, 0] += weight * fit.if_subtle
                support[i, 1] += weight * fit.if_random
                support[i, 2] += weight * fit.if_glaring
        self.habit.forget()
        for i in range(count):
            for kind in range(3):
                chance = (1 - JUDGING_STRAY) * support[i, kind] + JUDGING_STRAY * support[i, 1]
                self.habit.evidence[kind] += np.log(chance + 1e-9)
        self.habit.normalise()
        self.publish()

    @kernel
    def publish(self) -> None:
        """Have the corrections weighed for an expert who never errs and has these habits."""
        rates = self.choices.rates
        rates[0] = rates[1] = 0
        rates[2], rates[3], rates[4] = self.habit.chances()


class NoHindsight(Part):
    """For a tolerant learner, which estimates the habit along with the rates."""

    @kernel
    def judge(self, members: Forest) -> None:
        pass
