"""The threshold learner. Its version space is an interval, and every loop runs over episodes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.domains.threshold import design
from pc_gym.domains.threshold.measures import (
    NARROWEST,
    Listed,
    Uniform,
    read_points,
    read_threshold,
    round_down,
)
from pc_gym.domains.threshold.scores import score_all
from pc_gym.experts.estimate import Rates
from pc_gym.experts.exchange import Exchange
from pc_gym.jit import Part, aligned, f32, kernel, larger, select, smaller
from pc_gym.protocol import BLIND, SCORES, Array

SCORE_COUNT = len(SCORES)
JUST_BELOW = 1 - 2.0**-53  # x times this is the float before x


class Interval(NamedTuple):
    """The thresholds that agree with all feedback, both ends included."""

    low: float
    high: float

    def __contains__(self, v: Any) -> bool:
        return bool(self.low <= v <= self.high)


class Intervals(Part):
    mu: Uniform | Listed
    candidates: int
    is_designed: bool
    is_random: bool  # if neither, a user's function proposes the candidates
    by_query: bool
    reach: float  # a hypothesis about this near the target ends the episode
    members: int  # how many committee members the observation shows

    low: Array
    high: Array
    v: Array  # the hypothesis
    contradicted: Array
    estimated_error: Array
    offered: Array  # [candidate, point, episode]; empty if they are drawn anew whenever needed
    seed: Array  # of those draws
    points: Array  # [point, episode] the query just asked

    # Working space. All but `slot` are in the points' precision.
    slot: Array
    rounded_v: Array
    rounded_low: Array
    density: Array
    highest_zero: Array
    lowest_one: Array

    def __init__(self, settings: Settings, mu: Uniform | Listed, episodes: int) -> None:
        components, self.candidates = settings.domain.components, settings.candidates
        self.mu, self.by_query = mu, settings.error == "query"
        reach = settings.epsilon / components if self.by_query else settings.epsilon
        self.reach = float(reach if settings.stop == "oracle" else 0)
        self.is_designed = settings.proposals == "designed"
        self.is_random = settings.proposals == "random"
        self.members = settings.committee_size if settings.observe_committee else 0
        self.low, self.high, self.v, self.estimated_error = aligned((4, episodes), float)
        self.estimated_error[:] = 1
        self.contradicted = aligned((episodes,), bool)
        # Drawing uniform points again beats storing them, and observations hold them exactly.
        stored = 0 if self.is_random and isinstance(mu, Uniform) else self.candidates
        self.offered = np.zeros((stored + settings.composes, components, episodes), mu.dtype)
        self.seed, self.slot = aligned((episodes,), np.int64), aligned((episodes,), np.int32)
        self.points = aligned((components, episodes), mu.dtype)
        self.rounded_v, self.rounded_low, self.density = aligned((3, episodes), mu.dtype)
        self.highest_zero, self.lowest_one = aligned((2, episodes), mu.dtype)

    @kernel
    def begin(self, e: int, key: int, pool: None) -> None:
        self.forget(e)

    @kernel
    def forget(self, e: int) -> None:
        self.low[e], self.high[e], self.v[e] = 0, 1, 1
        self.contradicted[e] = False

    @kernel
    def ask(self, slot: Array, seed: Array, playing: Array, shown: Array) -> None:
        points = self.points
        for e in range(len(slot)):
            self.seed[e] = select(slot[e] == BLIND, seed[e], self.seed[e])
        self.mu.prepare(self.seed)
        self.mu.draw(slot, points)
        if len(self.offered):
            for e in range(len(slot)):
                if slot[e] != BLIND:
                    for j in range(len(points)):
                        points[j, e] = self.offered[slot[e] - 1, j, e]
        round_down(self.v, self.rounded_v)
        for j in range(len(points)):
            for e in range(len(slot)):
                shown[j, e] = points[j, e] > self.rounded_v[e]

    @kernel
    def record(self, exchange: Exchange, playing: Array) -> None:
        self.narrow_version_spaces(exchange, playing)

    @kernel
    def narrow_version_spaces(self, exchange: Exchange, playing: Array) -> None:
        """A point labelled 1 lies above the target; one labelled 0 does not."""
        highest_zero, lowest_one = self.highest_zero, self.lowest_one
        for e in range(len(playing)):
            highest_zero[e], lowest_one[e] = 0, 2
        for j in range(len(self.points)):
            for e in range(len(playing)):
                # A point with another label, or none, is moved out of [0, 1].
                x, label = self.points[j, e], exchange.revealed[j, e]
                highest_zero[e] = larger(highest_zero[e], select(label == 0, x, x - f32(2)))
                lowest_one[e] = smaller(lowest_one[e], select(label == 1, x, x + f32(2)))
        for e in range(len(playing)):
            low, high = np.float64(highest_zero[e]), lowest_one[e] * JUST_BELOW
            self.low[e] = larger(self.low[e], select(playing[e], low, 0.0))
            self.high[e] = smaller(self.high[e], select(playing[e], high, 1.0))
        for e in range(len(playing)):
            self.contradicted[e] = (self.v[e] < self.low[e]) | (self.v[e] > self.high[e])

    @kernel
    def repair(self, due: Array, changed: Array) -> None:
        for e in range(len(due)):
            v, nearest = self.v[e], min(max(self.v[e], self.low[e]), self.high[e])
            self.v[e] = select(due[e], nearest, v)
            changed[e] |= self.v[e] != v
        self.mark_consistent(due)

    @kernel
    def central(self, due: Array, changed: Array) -> None:
        for e in range(len(due)):
            v, middle = self.v[e], (self.low[e] + self.high[e]) / 2
            self.v[e] = select(due[e], middle, v)
            changed[e] |= self.v[e] != v
        self.mark_consistent(due)

    @kernel
    def take_medians(self, due: Array, changed: Array) -> None:
        """The central update for a belief that is not even."""
        for e in range(len(due)):
            if due[e]:
                before, self.v[e] = self.v[e], self.quantile(e, 0.5)
                changed[e] |= self.v[e] != before
        self.mark_consistent(due)

    @kernel
    def mark_consistent(self, updated: Array) -> None:
        for e in range(len(updated)):
            self.contradicted[e] &= not updated[e]

    @kernel
    def propose(self, seed: Array, due: Array) -> None:
        """Candidates follow from the seed and the interval, so redoing them changes nothing."""
        for e in range(len(seed)):
            self.seed[e] = seed[e]
        self.mu.prepare(seed)
        if self.is_designed:
            self.design()
        if self.is_random:
            for k in range(len(self.offered)):
                self.draw_candidate(k, self.offered[k])

    @kernel
    def draw_candidate(self, k: int, out: Array) -> None:
        for e in range(len(self.slot)):
            self.slot[e] = k + 1
        self.mu.draw(self.slot, out)

    @kernel
    def design(self) -> None:
        """The first candidate suits the expert's likely habit, and later ones are more even."""
        count, components, middle = self.candidates, len(self.points), len(self.points) // 2
        for e in range(len(self.v)):
            v, rates = self.chance_below(e, self.v[e]), self.expert_rates(e)
            left, right = design.points_around(v)
            if self.quantile(e, right) <= self.v[e]:
                right = design.NO_ROOM
            tried = self.chance_below(e, self.v[e] + self.reach)
            tried -= self.chance_below(e, self.v[e] - self.reach)
            least = rates.subtle + design.RANDOM_AS_SUBTLE * rates.random if components > 1 else 1.0
            for k in range(count):
                evenness = least + (1 - least) * k / max(count - 1, 1)
                before = design.position(max(middle - 1, 0), components, left, right, evenness)
                after = design.position(middle, components, left, right, evenness)
                for j in range(components):
                    share = design.position(j, components, left, right, evenness)
                    share = design.off_centre(share, before, after, v, tried)
                    self.offered[k, j, e] = min(self.quantile(e, share), 1.0)

    @kernel
    def chance_below(self, e: int, x: float) -> float:
        """That the target is below a point."""
        width = max(self.high[e] - self.low[e], NARROWEST)
        return float(min(max((x - self.low[e]) / width, 0.0), 1.0))

    @kernel
    def quantile(self, e: int, chance: float) -> float:
        return float(self.low[e] + chance * max(self.high[e] - self.low[e], NARROWEST))

    @kernel
    def estimate_errors(self) -> None:
        for e in range(len(self.v)):
            error = self.mu.mean_error(self.v[e], self.low[e], self.high[e], self.by_query)
            self.estimated_error[e] = error

    @kernel
    def write_hypothesis(self, out: Array) -> None:
        for e in range(len(self.v)):
            out[0, e] = self.v[e]

    @kernel
    def write_candidates(
        self, queries: Array, answers: Array, scores: Array, committee: Array
    ) -> None:
        components, episodes = self.points.shape
        self.estimate_errors()
        for e in range(episodes):
            self.rounded_low[e] = self.low[e]
            self.density[e] = 1 / max(self.high[e] - self.low[e], NARROWEST)
        round_down(self.v, self.rounded_v)
        for k in range(self.candidates):
            rows = slice(k * components, (k + 1) * components)
            points, its_scores = queries[rows], scores[k * SCORE_COUNT : (k + 1) * SCORE_COUNT]
            if len(self.offered):
                for j in range(components):
                    for e in range(episodes):
                        points[j, e] = self.offered[k, j, e]
                self.score(self.offered[k], answers[rows], its_scores)  # in their own precision
            else:
                self.draw_candidate(k, points)
                self.score(points, answers[rows], its_scores)
            if self.members:
                self.write_votes(points, committee[k * self.members * components :])

    @kernel
    def score(self, query: Array, answers: Array, scores: Array) -> None:
        score_all(query, self.rounded_low, self.density, self.rounded_v, answers, scores)

    @kernel
    def write_votes(self, points: Array, out: Array) -> None:
        """The answers of a committee that is spread evenly over the possible targets."""
        for m in range(self.members):
            share = (m + 0.5) / self.members
            for j in range(len(points)):
                for e in range(len(self.v)):
                    out[m * len(points) + j, e] = points[j, e] > self.quantile(e, share)

    @kernel
    def expert_rates(self, e: int) -> Rates:
        """It takes the expert to be perfect, and assumes the habit that tells least."""
        return Rates(0.0, 0.0, 0.0, 0.0, 1.0)

    @kernel
    def compose(self, actions: Array, seed: Array) -> None:
        for e in range(len(actions)):
            for j in range(len(self.points)):
                self.offered[0, j, e] = min(self.quantile(e, actions[e, j]), 1.0)

    def candidate(self, e: int, k: int) -> Array:
        points = self.offered[k] if len(self.offered) else np.empty_like(self.points)
        if not len(self.offered):
            self.draw_candidate(k, points)
        return np.array(points[:, e], np.float64)

    def query(self, e: int) -> Array:
        return self.points[:, e].astype(np.float64)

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
        if points.shape[1] != len(self.points):
            raise ValueError(
                f"each proposal needs {len(self.points)} points, not {points.shape[1]}"
            )
        self.offered[:, :, e] = points
