"""The threshold learner. Its version space is an interval, and every loop runs over episodes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pc_gym.compiled import Part, f32, kernel, loose_kernel
from pc_gym.domains.base import Reply
from pc_gym.domains.threshold.measures import NARROWEST, Listed, Uniform, read_points
from pc_gym.protocol import ACCEPT, CENTRAL, HOLD, SCORES, Array
from pc_gym.settings import Settings, number

SCORE_ROWS = len(SCORES)
JUST_BELOW = 1 - 2.0**-53  # x times this is the float before x


class Interval(NamedTuple):
    """The thresholds that agree with all feedback, both ends included."""

    low: float
    high: float

    def __contains__(self, v: Any) -> bool:
        return bool(self.low <= v <= self.high)


def read_threshold(name: str, value: Any) -> float:
    return number(name, value, lambda v: 0 <= v <= 1, "a threshold from 0 to 1")


@loose_kernel
def _surprise(p: Any) -> Any:
    """−p·log₂p to within 2e-5, from the bits of p: a call to `log` would stop vectorisation."""
    bits = f32(p).view(np.int32)
    m = np.int32(bits & 0x7FFFFF | 0x3F800000).view(f32) - f32(1)
    series = f32(0.41177041) + m * (f32(-0.18983244) + m * f32(0.04400469))
    log2 = f32(np.int32((bits >> 23) - 127)) + m * (
        f32(1.44191704) + m * (f32(-0.70909642) + m * series)
    )
    return -p * log2


class Intervals(Part):
    mu: Uniform | Listed
    designed: bool
    by_query: bool
    members: int  # how many committee members the observation shows
    low: Array
    high: Array
    v: Array  # the hypothesis
    contradicted: Array
    doubt: Array
    pool: Array  # [slot, point, episode]: the blind draw, then the candidates
    query: Array  # [point, episode]
    shown: Array
    start: Array  # `low`, 1 / width and `v` in the candidates' precision
    density: Array
    cut: Array
    left: Array  # the chances that the target is left, and not right, of v's gap in a candidate
    right: Array

    def __init__(self, settings: Settings, mu: Uniform | Listed, episodes: int) -> None:
        components = settings.domain.components
        self.mu, self.designed = mu, settings.proposals == "designed"
        self.by_query = settings.error == "query"
        self.members = settings.committee_size * settings.observe_committee
        self.low, self.high, self.v, self.doubt = np.ones((4, episodes))
        self.contradicted = np.zeros(episodes, bool)
        self.pool = np.zeros((settings.candidates + 1, components, episodes), mu.dtype)
        self.query = np.zeros((components, episodes), mu.dtype)
        self.shown = np.zeros((components, episodes), bool)
        self.start, self.density, self.cut = np.zeros((3, episodes), mu.dtype)
        self.left, self.right = np.zeros((2, episodes), f32)

    @kernel
    def begin(self, e: int, key: int) -> None:
        self.low[e], self.high[e], self.v[e] = 0, 1, 1
        self.contradicted[e] = False

    @kernel
    def ask(self, slot: Array, seed: Array, playing: Array) -> None:
        self.mu.draw(seed, self.pool[:1])
        for j in range(len(self.query)):
            for e in range(len(slot)):
                if playing[e]:
                    self.query[j, e] = self.pool[np.uint32(slot[e]), j, e]
            for e in range(len(slot)):
                if playing[e]:
                    self.shown[j, e] = self.query[j, e] > self.v[e]

    @kernel
    def record(self, reply: Reply, playing: Array) -> None:
        """A point labelled 1 lies above the target; one labelled 0 does not."""
        for j in range(len(self.query)):
            for e in range(len(playing)):
                corrected = reply.component[e] == j
                revealed = playing[e] & (corrected | (reply.component[e] == ACCEPT))
                x, positive = np.float64(self.query[j, e]), self.shown[j, e] ^ corrected
                self.high[e] = min(self.high[e], x * JUST_BELOW if revealed & positive else 1.0)
                self.low[e] = max(self.low[e], x if revealed & ~positive else 0.0)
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
        if self.designed:
            self.design()
        elif len(self.pool) > 1:
            self.mu.draw(seed, self.pool[1:])

    @kernel
    def design(self) -> None:
        """Spread points over the interval.

        An expert who corrects the point nearest v gives one of three replies: left of v's gap,
        in it, or right of it. The first candidate makes them as equally likely as v allows.
        Later ones move towards equal steps, which suit other experts.
        """
        count, components = len(self.pool) - 1, self.pool.shape[1]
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
                    self.pool[k + 1, j, e] = min(low + share * width, 1.0)

    @kernel
    def observe(self, out: Array) -> None:
        count, components, episodes = len(self.pool) - 1, self.pool.shape[1], len(self.v)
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
        for e in range(episodes):
            # Round down, so that x > cut exactly when x > v.
            self.cut[e] = self.v[e]
            self.cut[e] *= 1 - 2.0**-24 if self.cut[e] > self.v[e] else 1.0
        for k in range(count):
            self.score(k, out)
            for row in range(self.members * components):
                share = (row // components + 0.5) / self.members
                for e in range(episodes):
                    member = self.low[e] + share * (self.high[e] - self.low[e])
                    answer = self.pool[k + 1, row % components, e] > member
                    out[committee + k * self.members * components + row, e] = answer

    @loose_kernel
    def score(self, k: int, out: Array) -> None:
        """Write candidate k's points, answers and scores, for a target uniform on the interval.

        The information is that of the least telling expert, who corrects the point nearest v.
        """
        count, components, episodes = len(self.pool) - 1, self.pool.shape[1], len(self.v)
        first = 2 * count * components + k * SCORE_ROWS
        mean, largest, information, chance = (
            out[first],
            out[first + 1],
            out[first + 2],
            out[first + 3],
        )
        left, right, zero, one = self.left, self.right, f32(0), f32(1)
        for e in range(episodes):
            mean[e], largest[e], left[e], right[e] = zero, zero, zero, one
        for j in range(components):
            points = self.pool[k + 1, j]
            queries, answers = out[k * components + j], out[(count + k) * components + j]
            for e in range(episodes):
                queries[e], answers[e] = points[e], points[e] > self.cut[e]
            for e in range(episodes):
                positive = min(max(f32((points[e] - self.start[e]) * self.density[e]), zero), one)
                disagreement = f32(2) * positive * (one - positive)
                mean[e] += disagreement * f32(1 / components)
                largest[e] = max(largest[e], disagreement)
                left[e] = max(left[e], zero if answers[e] else positive)
                right[e] = min(right[e], positive if answers[e] else one)
        scale = f32(1 / np.log2(components + 1))
        for e in range(episodes):
            accepted = right[e] - left[e]
            bits = _surprise(left[e]) + _surprise(accepted) + _surprise(one - right[e])
            information[e], chance[e] = min(max(bits * scale, zero), one), one - accepted

    def question(self, e: int) -> tuple[Array, Array]:
        return self.query[:, e].astype(np.float64), self.shown[:, e].astype(np.int64)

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
        self.pool[1:, :, e] = points
