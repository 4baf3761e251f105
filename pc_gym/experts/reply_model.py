"""The chance of each reply, given the target, the query and what was shown.

An *attentive* expert accepts if all is right. Otherwise each wrong component has a *glare*, which
the domain defines, and the expert has a *habit*: to correct the most glaring mistake, the least
glaring, or any. Ties fall at random. One who may make several corrections goes on in that order.

An expert who errs makes a *slip* with some chance: it corrects a random component to a random
other answer, whatever was shown. Failing that, it makes a *miss* with some chance: it accepts a
query that holds a mistake.

The simulated expert draws from this model, the posterior weighs by it, and the information
score is computed from it.
"""

from typing import Any, NamedTuple

import numpy as np

from pc_gym.jit import Part, aligned, f32, kernel, larger, select
from pc_gym.protocol import UNSAID, Array

# A habit is the sign with which glare counts.
GLARING, RANDOM, SUBTLE = 1, 0, -1
HABITS = {"glaring": GLARING, "subtle": SUBTLE, "random": RANDOM}

RIGHT = f32(-1e30)  # the priority of a component that needs no correction


@kernel
def priority(answer: int, shown: int, glare: float, habit: int) -> Any:
    """The expert corrects a component whose priority is highest."""
    return select(answer != shown, f32(habit) * f32(glare), RIGHT)


class Fit(NamedTuple):
    """How one possible target bears on one reply, whatever the expert's rates and habit."""

    corrected: int  # how many components the reply corrects
    disagreements: int  # how many of the answers that it reveals the target does not give
    if_subtle: float  # the chance that an attentive expert with each habit gives this reply
    if_random: float
    if_glaring: float


@kernel
def reply_chance(
    corrected: int, if_attentive: float, slip: float, miss: float, possible_slips: int
) -> tuple[float, float, float]:
    """The chances that a reply is given by a slip, by a miss, and attentively."""
    if corrected == 0:
        return 0.0, (1 - slip) * miss * (1 - if_attentive), (1 - slip) * if_attentive
    by_slip = slip / possible_slips if corrected == 1 else 0.0
    return by_slip, 0.0, (1 - slip) * (1 - miss) * if_attentive


@kernel
def one_subset_of(size: int, chosen: int) -> float:
    """The chance of one subset of that many, among all such: 1 / C(size, chosen)."""
    chance = 1.0
    for i in range(chosen):
        chance *= (chosen - i) / (size - i)
    return chance


class ReplyModel(Part):
    """The model for many possible targets at once, one in each column.

    The columns are the episodes of a batch, or the members of a committee. A domain fills in
    `answers` and `glare`, and one of the `compare` methods fills in the rest.
    """

    answers: Array  # [component, column] the target's
    glare: Array  # [component, column] how glaring a mistake there would be
    priority: Array  # [component, column]
    highest: Array  # [column] the highest priority
    share: Array  # [column] the chance of each component that has it; 0 when all is right
    mistakes: Array  # [column] the number of wrong components
    answer_counts: Array  # [column] how many answers there are; only slips need it

    def __init__(self, components: int, columns: int) -> None:
        self.answers = aligned((components, columns), "int32")
        self.glare, self.priority = aligned((2, components, columns), f32)
        self.highest, self.share, self.mistakes = aligned((3, columns), f32)
        self.answer_counts = np.zeros(columns, np.int64)

    @kernel
    def compare(self, shown: Array, habit: int) -> None:
        """With every column shown the same answers, and having the same habit."""
        components, columns = self.answers.shape
        for j in range(components):
            answer = shown[j]
            for m in range(columns):
                self.priority[j, m] = priority(self.answers[j, m], answer, self.glare[j, m], habit)
        self.find_highest(columns)

    @kernel
    def compare_each(self, shown: Array, habits: Array) -> None:
        """With `shown[component, column]`, and a habit for each of the first columns."""
        for j in range(len(self.answers)):
            for m in range(len(habits)):
                self.priority[j, m] = priority(
                    self.answers[j, m], shown[j, m], self.glare[j, m], habits[m]
                )
        self.find_highest(len(habits))

    @kernel
    def find_highest(self, columns: int) -> None:
        highest, ties, mistakes = self.highest, self.share, self.mistakes
        for m in range(columns):
            highest[m], ties[m], mistakes[m] = RIGHT, 0, 0
        for j in range(len(self.priority)):
            for m in range(columns):
                value, so_far = self.priority[j, m], highest[m]
                ties[m] = select(value > so_far, f32(0), ties[m]) + f32(value >= so_far)
                highest[m] = larger(so_far, value)
                mistakes[m] += f32(value > RIGHT)
        for m in range(columns):
            self.share[m] = f32(highest[m] > RIGHT) / ties[m]

    @kernel
    def chance(self, j: int, m: int, stray: float) -> float:
        """That column m corrects component j, if a share `stray` of replies ignore the habit."""
        if self.priority[j, m] == RIGHT:
            return 0.0
        by_habit = self.share[m] * (self.priority[j, m] == self.highest[m])
        return float((1 - stray) * by_habit + stray / self.mistakes[m])

    @kernel
    def fit(self, m: int, shown: Array, revealed: Array) -> Fit:
        """Of column m's answers and glare to a reply. It needs no `compare`."""
        answers, glare = self.answers, self.glare
        corrected = disagreements = 0
        faintest, strongest = f32(np.inf), f32(-np.inf)  # among the corrected components
        for j in range(len(shown)):
            if revealed[j] != UNSAID:
                disagreements += answers[j, m] != revealed[j]
                if revealed[j] != shown[j]:
                    corrected += 1
                    faintest, strongest = min(faintest, glare[j, m]), max(strongest, glare[j, m])
        if disagreements:
            return Fit(corrected, disagreements, 0.0, 0.0, 0.0)
        if corrected == 0:
            return Fit(0, 0, 1.0, 1.0, 1.0)
        return Fit(
            corrected,
            0,
            self.choice_chance(m, shown, revealed, SUBTLE, strongest),
            self.choice_chance(m, shown, revealed, RANDOM, strongest),
            self.choice_chance(m, shown, revealed, GLARING, faintest),
        )

    @kernel
    def choice_chance(
        self, m: int, shown: Array, revealed: Array, habit: int, last: float
    ) -> float:
        """That a habit picks just these true corrections, the last of which has that glare."""
        cutoff, tied, tied_and_corrected = f32(habit) * f32(last), 0, 0
        for j in range(len(shown)):
            value = priority(self.answers[j, m], shown[j], self.glare[j, m], habit)
            if value > cutoff and revealed[j] == UNSAID:
                return 0.0
            tied += value == cutoff
            tied_and_corrected += (value == cutoff) & (revealed[j] != UNSAID)
        return one_subset_of(tied, tied_and_corrected)
