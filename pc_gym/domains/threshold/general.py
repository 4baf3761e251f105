"""The threshold learner for any belief and any expert, whose scores have no closed form."""

from pc_gym.domains.interface import Settings
from pc_gym.domains.threshold.intervals import Intervals
from pc_gym.domains.threshold.measures import Listed, Uniform
from pc_gym.domains.threshold.reply_scores import ReplyScores
from pc_gym.domains.threshold.segments import Segments
from pc_gym.experts.estimate import Rates
from pc_gym.jit import aligned, f32, kernel
from pc_gym.protocol import Array

SLIP, MISS, SUBTLE, RANDOM, GLARING = range(len(Rates._fields))


class SegmentScored(Intervals):
    """Scores candidates by the reply model."""

    segments: Segments
    scorer: ReplyScores | Segments
    rates: Array  # [field of `Rates`, episode]
    below: Array  # [point, episode] working space

    def __init__(self, settings: Settings, mu: Uniform | Listed, episodes: int) -> None:
        super().__init__(settings, mu, episodes)
        self.segments = self.scorer = Segments(settings)
        if settings.corrections == 1:
            self.scorer = ReplyScores(*self.points.shape)
        self.rates = aligned((len(Rates._fields), episodes), float)
        self.rates[GLARING] = 1
        self.below = aligned(self.points.shape, f32)

    @kernel
    def expert_rates(self, e: int) -> Rates:
        of = self.rates
        return Rates(of[SLIP, e], of[MISS, e], of[SUBTLE, e], of[RANDOM, e], of[GLARING, e])

    @kernel
    def score(self, query: Array, answers: Array, scores: Array) -> None:
        for e in range(len(self.v)):
            for j in range(len(query)):
                self.below[j, e] = min(max(self.chance_below(e, query[j, e]), 0.0), 1.0)
        self.scorer.score(query, self.below, self.rounded_v, self.rates, answers, scores)
