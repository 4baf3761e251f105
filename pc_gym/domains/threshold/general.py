"""The threshold learner for an expert who makes several corrections, which has no closed form."""

from pc_gym.domains.interface import Settings
from pc_gym.domains.threshold.intervals import Intervals
from pc_gym.domains.threshold.measures import Listed, Uniform
from pc_gym.domains.threshold.segments import Segments
from pc_gym.jit import kernel
from pc_gym.protocol import Array


class SegmentScored(Intervals):
    """Scores each episode's candidates by the reply model."""

    segments: Segments

    def __init__(self, settings: Settings, mu: Uniform | Listed, episodes: int) -> None:
        super().__init__(settings, mu, episodes)
        self.segments = Segments(settings)

    @kernel
    def score(self, query: Array, answers: Array, scores: Array) -> None:
        for e in range(len(self.v)):
            self.expect(e)
            self.vote(query, e)
            self.segments.score(query, e, self.rounded_v[e], answers, scores)

    @kernel
    def expect(self, e: int) -> None:
        """Set the votes for an episode's expert. Here they are all perfect."""

    @kernel
    def vote(self, query: Array, e: int) -> None:
        """Each segment weighs as much as the chance that it holds the target."""
        segments, earlier = self.segments, 0.0
        segments.vote(query, e)
        for m in range(len(query)):
            below = min(max(self.chance_below(e, segments.sorted[m]), earlier), 1.0)
            segments.votes.weights[m], earlier = below - earlier, below
        segments.votes.weights[len(query)] = 1 - earlier
