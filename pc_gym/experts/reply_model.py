"""The chance of each reply, given the target, the query and what was shown.

If all is right, the expert accepts. Otherwise each wrong component has a *glare*, which the
domain defines, and the expert has a *habit*: to correct the most glaring mistake, the least
glaring, or any. Ties fall at random.

The simulated expert draws from this model, the posterior weighs by it, and the information
score is computed from it.
"""

from typing import Any

from pc_gym.jit import Part, aligned, f32, kernel, larger, select
from pc_gym.protocol import Array

# A habit is the sign with which glare counts.
GLARING, RANDOM, SUBTLE = 1, 0, -1
HABITS = {"glaring": GLARING, "subtle": SUBTLE, "random": RANDOM}

RIGHT = f32(-1e30)  # the priority of a component that needs no correction


@kernel
def priority(answer: int, shown: int, glare: float, habit: int) -> Any:
    """The expert corrects a component whose priority is highest."""
    return select(answer != shown, f32(habit) * f32(glare), RIGHT)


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

    def __init__(self, components: int, columns: int) -> None:
        self.answers = aligned((components, columns), "int32")
        self.glare, self.priority = aligned((2, components, columns), f32)
        self.highest, self.share, self.mistakes = aligned((3, columns), f32)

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
