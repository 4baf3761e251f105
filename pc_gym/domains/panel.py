"""A committee's opinions on one query, and what they say about asking it."""

from typing import Any

import numpy as np

from pc_gym.jit import Part, f32, kernel, vector_kernel
from pc_gym.protocol import ACCEPT, Array

# An expert corrects the wrong component with the highest habit × glare, breaking ties at random.
HABITS = {"glaring": 1, "subtle": -1, "random": 0}
RIGHT = f32(-1e30)  # the priority of a component that needs no correction
SLIP = 0.2  # when judging a habit, allow that this share of corrections ignores it
# Log prior odds of subtle, random and glaring. Early replies cannot tell them apart.
HEAD_START = (-2.5, -1.5, 0.0)
UNITS = 720_720  # chances are summed as whole multiples of 1/UNITS, so that order cannot matter
LONGEST_MEMORY = 8.0  # in nats; an expert whose habit changes is followed


@kernel
def priority(answer: int, shown: int, glare: float, habit: int) -> Any:
    return f32(habit) * f32(glare) if answer != shown else RIGHT


class Panel(Part):
    """Each column is a hypothesis that might be the target; a domain fills in the first two."""

    answers: Array  # [component, member]
    glare: Array  # how glaring a mistake on the component would be, were the member the target
    priority: Array
    best: Array  # [member] the highest priority
    share: Array  # the chance of correcting each component that has it; 0 when all is right
    wrong: Array  # the number of wrong components
    mass: Array  # [component, answer] the chance of each correction
    evidence: Array  # [habit + 1] log-likelihood of the replies so far

    def __init__(self, components: int, answer_count: int, members: int) -> None:
        self.answers = np.zeros((components, members), np.int32)
        self.glare, self.priority = np.zeros((2, components, members), f32)
        self.best, self.share, self.wrong = np.zeros((3, members), f32)
        self.mass = np.zeros((components, answer_count))
        self.evidence = np.array(HEAD_START)

    @kernel
    def habit(self) -> int:
        """The habit that best explains the expert's choices so far."""
        best = 1
        for habit in (0, -1):
            if self.evidence[habit + 1] > self.evidence[best + 1]:
                best = habit
        return best

    @kernel
    def slip(self) -> float:
        """The chance that a correction does not follow `habit`."""
        total = 0.0
        for evidence in self.evidence:
            total += np.exp(evidence - self.evidence[self.habit() + 1])
        return max(0.7 * (1 - 1 / total), 0.02)

    @vector_kernel
    def confront(self, shown: Array, habit: int) -> None:
        """Work out how each member would reply to the answers shown."""
        components, members = self.answers.shape
        for j in range(components):
            answer = shown[j]
            for m in range(members):
                self.priority[j, m] = priority(self.answers[j, m], answer, self.glare[j, m], habit)
        self.choose(members)

    @vector_kernel
    def choose(self, members: int) -> None:
        """From the first members' priorities, find `best`, `share` and `wrong`."""
        for m in range(members):
            self.best[m], self.share[m], self.wrong[m] = RIGHT, 0, 0
        for j in range(len(self.priority)):
            for m in range(members):
                value, best = self.priority[j, m], self.best[m]
                self.share[m] = (f32(0) if value > best else self.share[m]) + f32(value >= best)
                self.best[m] = max(best, value)
                self.wrong[m] += f32(value > RIGHT)
        for m in range(members):
            self.share[m] = f32(self.best[m] > RIGHT) / self.share[m]

    @kernel
    def chance(self, j: int, m: int, slip: float) -> float:
        """That member m corrects component j, if a share `slip` of corrections is at random."""
        if self.priority[j, m] == RIGHT:
            return 0.0
        usual = self.share[m] * (self.priority[j, m] == self.best[m])
        return float((1 - slip) * usual + slip / self.wrong[m])

    @vector_kernel
    def information(self, shown: Array) -> float:
        """The entropy of the reply less its entropy given the target, in nats. Fills `mass`."""
        self.confront(shown, self.habit())
        components, members = self.answers.shape
        entropy = 0.0
        for j in range(components):
            for answer in range(self.mass.shape[1]):
                total = np.int32(0)
                if answer != shown[j]:
                    for m in range(members):
                        picks = (self.priority[j, m] == self.best[m]) & (
                            self.answers[j, m] == np.int32(answer)
                        )
                        total = np.int32(total + np.int32(self.share[m] * f32(UNITS)) * picks)
                self.mass[j, answer] = p = total / (members * UNITS)
                if p > 0:
                    entropy -= p * np.log(p)
        accepting, product = 0, 1.0
        for m in range(members):
            accepting += self.share[m] == 0
            product *= self.share[m] if self.share[m] > 0 else 1.0
            if product < 1e-250 or m == members - 1:  # one logarithm serves many members
                entropy += np.log(product) / members
                product = 1.0
        if accepting:
            entropy -= accepting / members * np.log(accepting / members)
        return max(entropy, 0.0)

    @vector_kernel
    def score(self, shown: Array, out: Array) -> None:
        """Write the four `SCORES`."""
        components, members = self.answers.shape
        answer_count = self.mass.shape[1]
        total = largest = 0.0
        for j in range(components):
            agreeing_pairs = 0
            for answer in range(answer_count):
                votes = 0
                for m in range(members):
                    votes += self.answers[j, m] == np.int32(answer)
                agreeing_pairs += votes * votes
            total += (members**2 - agreeing_pairs) / members**2
            largest = max(largest, (members**2 - agreeing_pairs) / members**2)
        out[0], out[1] = total / components, largest
        out[2] = min(self.information(shown) / np.log(1 + components * (answer_count - 1)), 1.0)
        correcting = 0
        for m in range(members):
            correcting += self.wrong[m] > 0
        out[3] = correcting / members

    @kernel
    def learn(self, shown: Array, component: int, answer: int) -> None:
        """Credit each habit with how well the members predicted this reply under it."""
        if component == ACCEPT:
            return
        for habit in (-1, 0, 1):
            self.confront(shown, habit)
            total = 0.01  # a reply that no member foresaw favours no habit
            for m in range(len(self.best)):
                if self.answers[component, m] == answer:
                    total += self.chance(component, m, SLIP)
            self.evidence[habit + 1] += np.log(total)
        best = self.evidence[self.habit() + 1]
        for habit in range(len(self.evidence)):
            self.evidence[habit] = max(self.evidence[habit] - best, -LONGEST_MEMORY)

    @kernel
    def pick(self, shown: Array, habit: int, chance: float) -> int:
        """The first member's reply, where `chance` is uniform on [0, 1)."""
        self.confront(shown, habit)
        picked = ACCEPT
        for j in range(len(shown)):
            if chance >= 0 and self.chance(j, 0, 0.0) > 0:
                picked = j
                chance -= self.share[0]
        return picked
