"""The scores of a threshold query under any belief, for an expert who makes one correction.

The query's points cut [0, 1] in segments, and all the targets in one segment draw the same replies.
The reply model is asked about one segment at a time, for all episodes at once.
"""

import numpy as np

from pc_gym.domains.threshold.scores import surprise
from pc_gym.experts.reply_model import GLARING, RANDOM, SUBTLE, ReplyModel, reply_chance
from pc_gym.jit import Part, aligned, f32, kernel, larger, select
from pc_gym.protocol import Array


class ReplyScores(Part):
    """Every array is working space, with a column for each episode."""

    model: ReplyModel
    shown: Array  # [point]
    corrected: Array  # [point] the chance that an attentive expert corrects it
    habit: Array  # the likeliest
    by_slip: Array  # the chance of each correction that an attentive expert would not make
    caught: Array  # that a mistake is truly corrected
    missed: Array  # that it is accepted
    weight: Array  # of the segment in hand
    all_right: Array  # the weight of the segments that agree with the answers shown
    noise: Array  # the part of the reply's entropy, given the target, that depends on ties

    def __init__(self, components: int, episodes: int) -> None:
        self.model = ReplyModel(components, episodes)
        self.shown = aligned((components, episodes), np.int32)
        self.corrected = aligned((components, episodes), f32)
        self.habit = aligned((episodes,), np.int32)
        self.by_slip, self.caught, self.missed = aligned((3, episodes), f32)
        self.weight, self.all_right, self.noise = aligned((3, episodes), f32)

    @kernel
    def score(
        self, query: Array, below: Array, v: Array, rates: Array, answers: Array, scores: Array
    ) -> None:
        """`below` has the chance that the target is below each point, and `rates` has `Rates`."""
        self.expect(rates)
        mean, largest, components = scores[0], scores[1], len(query)
        for e in range(len(v)):
            mean[e] = largest[e] = self.all_right[e] = self.noise[e] = 0
        for j in range(components):
            for e in range(len(v)):
                self.shown[j, e], self.corrected[j, e] = query[j, e] > v[e], 0
            for e in range(len(v)):
                disagreement = f32(2) * below[j, e] * (f32(1) - below[j, e])
                answers[j, e] = self.shown[j, e]
                mean[e] += disagreement * f32(1 / components)
                largest[e] = larger(largest[e], disagreement)
        for m in range(components + 1):
            self.vote(query, below, m)
            self.add_replies()
        self.write_information(scores[2], scores[3])

    @kernel
    def expect(self, rates: Array) -> None:
        slip, miss, subtle, random, glaring = rates[0], rates[1], rates[2], rates[3], rates[4]
        for e in range(len(slip)):
            habit = select(random[e] > glaring[e], RANDOM, GLARING)
            self.habit[e] = select(subtle[e] > larger(random[e], glaring[e]), SUBTLE, habit)
        for e in range(len(slip)):
            by_slip, _, caught = reply_chance(1, 1.0, slip[e], miss[e], len(self.shown))
            self.by_slip[e], self.caught[e] = by_slip, caught
            self.missed[e] = reply_chance(0, 0.0, slip[e], miss[e], len(self.shown))[1]

    @kernel
    def vote(self, query: Array, below: Array, m: int) -> None:
        """Fill in the answers of the segment just below point m, or of the one above them all."""
        model, weight, is_top = self.model, self.weight, m == len(query)
        end, below_end = query[m % len(query)], below[m % len(query)]
        for e in range(len(weight)):
            weight[e] = 0  # until the last loop, the chance of lying below the segment
        for j in range(len(query)):
            for e in range(len(weight)):
                x = query[j, e]
                is_above = ~is_top & ((x > end[e]) | (x == end[e]) & (j >= m))
                model.answers[j, e], model.glare[j, e] = is_above, select(is_above, x, -x)
            for e in range(len(weight)):
                weight[e] = larger(weight[e], below[j, e] * f32(1 - model.answers[j, e]))
        for e in range(len(weight)):
            weight[e] = larger(select(is_top, f32(1), below_end[e]) - weight[e], f32(0))

    @kernel
    def add_replies(self) -> None:
        model, weight = self.model, self.weight
        model.compare_each(self.shown, self.habit)
        for j in range(len(self.shown)):
            for e in range(len(weight)):
                is_highest = model.priority[j, e] == model.highest[e]
                self.corrected[j, e] += weight[e] * model.share[e] * f32(is_highest)
        for e in range(len(weight)):
            self.all_right[e] += weight[e] * f32(model.share[e] == 0)
        for e in range(len(weight)):
            share, by_slip = model.share[e], self.by_slip[e]
            each_tie = surprise(by_slip + self.caught[e] * share) - surprise(by_slip)
            self.noise[e] += weight[e] * each_tie / select(share > 0, share, f32(1))

    @kernel
    def write_information(self, information: Array, correction_chance: Array) -> None:
        """The entropy of the reply less its entropy given the target.

        Both are counted above that of slips alone, which is the same whatever the target.
        """
        components, zero, one = len(self.shown), f32(0), f32(1)
        for e in range(len(information)):
            right, missed, caught = min(self.all_right[e], one), self.missed[e], self.caught[e]
            given = right * surprise(missed + caught) + (one - right) * surprise(missed)
            information[e] = surprise(missed + caught * right) - given - self.noise[e]
            correction_chance[e] = larger(one - missed - caught * right, zero)
        for j in range(components):
            for e in range(len(information)):
                by_slip, truly = self.by_slip[e], self.caught[e] * self.corrected[j, e]
                information[e] += surprise(by_slip + truly) - surprise(by_slip)
        scale = f32(1 / np.log2(components + 1))
        for e in range(len(information)):
            information[e] = min(max(information[e] * scale, zero), one)
