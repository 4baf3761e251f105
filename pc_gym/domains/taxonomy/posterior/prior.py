"""What the learner believes about trees before feedback.

A node with k children and n leaves weighs

    fan^(k−2) · (k−2)! / ((n − 1)^balance · distance^trust)^(k−1)

where `distance` is the mean squared distance in features between leaves under different
children. With fan = 0, balance = 1 and trust = 0 this is the Yule process.
"""

import numpy as np

from pc_gym.domains.taxonomy.features.sums import FeatureSums, NoFeatures
from pc_gym.domains.taxonomy.tuning import BALANCE, NEAREST
from pc_gym.jit import Part, kernel
from pc_gym.protocol import Array


class Prior(Part):
    log_fan: Array  # one number each, which replies adjust
    log_trust: Array
    distrust: Array  # added to 1/trust by a tolerant learner, for the replies that it overrules
    has_features: bool
    features: FeatureSums | NoFeatures
    log: Array  # of each whole number

    def __init__(self, points: Array, fan: float, trust: float) -> None:
        self.log_fan, self.log_trust = np.log([[fan], [trust]])
        self.has_features, self.distrust = points.size > 0, np.zeros(1)
        self.features = FeatureSums(points) if points.size else NoFeatures()
        self.log = np.log(np.maximum(np.arange(len(points) + 2), 1))

    @kernel
    def trust(self) -> float:
        learned = float(np.exp(self.log_trust[0])) if self.has_features else 0.0
        return float(learned / (1 + learned * self.distrust[0]))

    @kernel
    def split_cost(self, size: int, distances: float, pairs: float, trust: float) -> float:
        """Minus the log weight of a node with two children. One with k pays it k − 1 times.

        `distances` is the sum over the `pairs` of leaves that lie under different children.
        """
        cost: float = BALANCE * self.log[size - 1]
        return cost + trust * np.log(max(distances, 0.0) / pairs + NEAREST) if trust else cost
