"""The threshold learner. Its version space is an interval, and every loop runs over episodes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pc_gym.jit import Part, aligned, f32, kernel, vector_kernel
from pc_gym.domains.base import Reply
from pc_gym.domains.threshold.measures import NARROWEST, Listed, Uniform, read_points
from pc_gym.protocol import ACCEPT, BLIND, CENTRAL, HOLD, SCORES, Array
from pc_gym.settings import Settings, number

SCORE_ROWS = len(SCORES)
TILE = 1024  # episodes whose scores fit in the fastest cache
JUST_BELOW = 1 - 2.0**-53  # x times this is the float before x


class Interval(NamedTuple):
    """The thresholds that agree with all feedback, both ends included."""

    low: float
    high: float

    def __contains__(self, v: Any) -> bool:
        return bool(self.low <= v <= self.high)


def read_threshold(name: str, value: Any) -> float:
    return number(name, value, lambda v: 0 <= v <= 1, "a threshold from 0 to 1")


@kernel
def round_down(thresholds: Array, out: Array) -> None:
    """Into the points' precision, so that each point is on the same side of both."""
    for e in range(len(out)):
        out[e] = thresholds[e]
    for e in range(len(out)):
        out[e] *= f32(1 - 2.0**-24) if out[e] > thresholds[e] else f32(1)


@vector_kernel
def _surprise(p: Any) -> Any:
    """−p·log₂p to within 2e-5, from the bits of p: a call to `log` would stop vectorisation."""
    bits = f32(p).view(np.int32)
    m = np.int32(bits & 0x7FFFFF | 0x3F800000).view(f32) - f32(1)
    tail = f32(0.4152410) + m * (f32(-0.1935104) + m * f32(0.0452655))
    fraction = m * (f32(1.4418798) + m * (f32(-0.7088639) + m * tail))  # a fit to log₂(1 + m)
    log2 = f32(np.int32((bits >> 23) - 127)) + fraction
    return -p * log2


class Intervals(Part):
    mu: Uniform | Listed
    candidates: int
    designed: bool
    at_random: bool
    by_query: bool
    members: int  # how many committee members the observation shows
    low: Array
    high: Array
    v: Array  # the hypothesis
    contradicted: Array
    doubt: Array
    offered: Array  # [candidate, point, episode]; empty if they are drawn anew whenever needed
    seed: Array  # of those draws
    slot: Array
    query: Array  # [point, episode]
    shown: Array  # the hypothesis that was shown on it
    start: Array  # these and `shown` are in the points' precision: low, 1 / width and v
    density: Array
    cut: Array
    left: Array  # working space
    right: Array

    def __init__(self, settings: Settings, mu: Uniform | Listed, episodes: int) -> None:
        components, self.candidates = settings.domain.components, settings.candidates
        self.mu, self.by_query = mu, settings.error == "query"
        self.designed, self.at_random = (settings.proposals == p for p in ("designed", "random"))
        self.members = settings.committee_size * settings.observe_committee
        self.low, self.high, self.v, self.doubt = aligned((4, episodes), float)
        self.doubt[:] = 1
        self.contradicted = aligned((episodes,), bool)
        # Drawing uniform points again beats storing them, and observations hold them exactly.
        stored = 0 if self.at_random and isinstance(mu, Uniform) else self.candidates
        self.offered = np.zeros((stored, components, episodes), mu.dtype)
        self.seed, self.slot = aligned((episodes,), np.int64), aligned((episodes,), np.int32)
        self.query = aligned((components, episodes), mu.dtype)
        self.shown, self.start, self.density, self.cut = aligned((4, episodes), mu.dtype)
        self.left, self.right = aligned((2, episodes), mu.dtype)

    @kernel
    def begin(self, e: int, key: int) -> None:
        self.low[e], self.high[e], self.v[e] = 0, 1, 1
        self.contradicted[e] = False

    @kernel
    def ask(self, slot: Array, seed: Array, playing: Array) -> None:
        for e in range(len(slot)):
            blind, chosen = seed[e], self.seed[e]
            self.seed[e] = blind if slot[e] == BLIND else chosen
        self.mu.prepare(self.seed)
        self.mu.draw(slot, self.query)
        for e in range(len(slot) if len(self.offered) else 0):
            for j in range(len(self.query) if slot[e] != BLIND else 0):
                self.query[j, e] = self.offered[slot[e] - 1, j, e]
        round_down(self.v, self.shown)

    @kernel
    def record(self, reply: Reply, playing: Array) -> None:
        """A point labelled 1 lies above the target; one labelled 0 does not."""
        below, above, component = self.left, self.right, reply.component
        for e in range(len(playing)):
            below[e], above[e] = 0, 2
        for j in range(len(self.query)):
            for e in range(len(playing)):
                x, corrected = self.query[j, e], component[e] == np.int32(j)
                revealed = corrected | (component[e] == ACCEPT)
                positive = (x > self.shown[e]) ^ corrected
                below[e] = max(below[e], x if revealed & ~positive else f32(0))
                above[e] = min(above[e], x if revealed & positive else f32(2))
        for e in range(len(playing)):
            low, high = np.float64(below[e]), above[e] * JUST_BELOW
            self.low[e] = max(self.low[e], low if playing[e] else 0.0)
            self.high[e] = min(self.high[e], high if playing[e] else 1.0)
        for e in range(len(playing)):
            self.contradicted[e] = (self.v[e] < self.low[e]) | (self.v[e] > self.high[e])

    @kernel
    def update(self, update: Array, changed: Array) -> None:
        for e in range(len(update)):
            v, low, high = self.v[e], self.low[e], self.high[e]
            moved = (low + high) / 2 if update[e] == CENTRAL else min(max(v, low), high)
            self.v[e] = v if update[e] == HOLD else moved
            changed[e] = self.v[e] != v
        for e in range(len(update)):
            self.contradicted[e] &= update[e] == HOLD

    @kernel
    def propose(self, seed: Array, moved: Array) -> None:
        """Candidates follow from the seed and the interval, so redoing them changes nothing."""
        for e in range(len(seed)):
            self.seed[e] = seed[e]
        self.mu.prepare(seed)
        if self.designed:
            self.design()
        for k in range(len(self.offered) if self.at_random else 0):
            self.draw_candidate(k, self.offered[k])

    @kernel
    def draw_candidate(self, k: int, out: Array) -> None:
        for e in range(len(self.slot)):
            self.slot[e] = k + 1
        self.mu.draw(self.slot, out)

    @kernel
    def design(self) -> None:
        """Spread points over the interval.

        An expert who corrects the point nearest v gives one of three replies: left of v's gap,
        in it, or right of it. The first candidate makes them as equally likely as v allows.
        Later ones move towards equal steps, which suit other experts.
        """
        count, components = self.candidates, len(self.query)
        lower = components // 2
        for e in range(len(self.v)):
            low, width = self.low[e], max(self.high[e] - self.low[e], NARROWEST)
            v = min(max((self.v[e] - low) / width, 0.0), 1.0)
            left = v * 0.999 if v < 1 / 3 else v * 0.5 if v > 2 / 3 else 1 / 3
            right = (1 + left) / 2 if v <= 2 / 3 else v + (1 - v) * 0.001
            if low + right * width <= self.v[e]:  # v is at the top, with no room on its right
                right = 0.0
            for k in range(count):
                blend = k / count if components > 1 else 1.0
                for j in range(components):
                    rest = (components - j) / (components - lower)
                    upper = 1 - (1 - right) * rest if right else left * rest
                    uneven = left * (j + 1) / lower if j < lower else upper
                    share = (1 - blend) * uneven + blend * (j + 1) / (components + 1)
                    self.offered[k, j, e] = min(low + share * width, 1.0)

    @kernel
    def observe(self, out: Array) -> None:
        count, components, episodes = self.candidates, len(self.query), len(self.v)
        committee = count * (2 * components + SCORE_ROWS)
        hypothesis = committee + count * self.members * components
        for e in range(episodes):
            out[hypothesis, e] = self.v[e]
        if count == 0:
            return
        self.mu.mean_error(self.v, self.low, self.high, self.by_query, self.doubt)
        for e in range(episodes):
            self.start[e] = self.low[e]
            self.density[e] = 1 / max(self.high[e] - self.low[e], NARROWEST)
        round_down(self.v, self.cut)
        for k in range(count):
            points = out[k * components : (k + 1) * components]
            if len(self.offered):
                for j in range(components):
                    for e in range(episodes):
                        points[j, e] = self.offered[k, j, e]
                for first in range(0, episodes, TILE):
                    self.score(k, self.offered[k], out, first)
            else:
                self.draw_candidate(k, points)
                for first in range(0, episodes, TILE):
                    self.score(k, points, out, first)
            for row in range(self.members * components):
                share = (row // components + 0.5) / self.members
                for e in range(episodes):
                    member = self.low[e] + share * (self.high[e] - self.low[e])
                    answer = points[row % components, e] > member
                    out[committee + k * self.members * components + row, e] = answer

    @vector_kernel
    def score(self, k: int, query: Array, out: Array, first: int) -> None:
        """Write candidate k's answers and scores, for a target uniform on the interval.

        The information is that of the least telling expert, who corrects the point nearest v.
        `left` and `right` become the chances that the target lies below each end of v's gap.
        """
        count, components, tile = self.candidates, len(self.query), slice(first, first + TILE)
        row = 2 * count * components + k * SCORE_ROWS
        mean, largest = out[row][tile], out[row + 1][tile]
        information, chance = out[row + 2][tile], out[row + 3][tile]
        start, density, cut, episodes = (
            self.start[tile],
            self.density[tile],
            self.cut[tile],
            len(mean),
        )
        left, right, zero, one = information, chance, f32(0), f32(1)
        for j in range(components):
            points, answers = query[j][tile], out[(count + k) * components + j][tile]
            for e in range(episodes):
                above = points[e] > cut[e]
                positive = min(max(f32((points[e] - start[e]) * density[e]), zero), one)
                disagreement = f32(2) * positive * (one - positive)
                answers[e] = one if above else zero
                mean[e] = (mean[e] if j else zero) + disagreement * f32(1 / components)
                largest[e] = max(largest[e] if j else zero, disagreement)
                left[e] = max(left[e] if j else zero, zero if above else positive)
                right[e] = min(right[e] if j else one, positive if above else one)
        scale = f32(1 / np.log2(components + 1))
        for e in range(episodes):
            accepted = right[e] - left[e]
            bits = _surprise(left[e]) + _surprise(accepted) + _surprise(one - right[e])
            information[e], chance[e] = min(max(bits * scale, zero), one), one - accepted

    def question(self, e: int) -> tuple[Array, Array]:
        query = self.query[:, e]
        return query.astype(np.float64), (query > self.shown[e]).astype(np.int64)

    def hypothesis(self, e: int) -> float:
        return float(self.v[e])

    def version_space(self, e: int) -> Interval:
        return Interval(float(self.low[e]), float(self.high[e]))

    def adopt(self, e: int, hypothesis: Any) -> bool:
        before, self.v[e] = self.v[e], read_threshold("hypothesis", hypothesis)
        self.contradicted[e] = self.v[e] not in self.version_space(e)
        return bool(self.v[e] != before)

    def offer(self, e: int, queries: Sequence[Any]) -> None:
        points = read_points("proposals", queries)
        if points.shape[1] != len(self.query):
            raise ValueError(f"each proposal needs {len(self.query)} points, not {points.shape[1]}")
        self.offered[:, :, e] = points
