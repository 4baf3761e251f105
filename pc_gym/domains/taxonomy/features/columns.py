"""Weighs the features' dimensions by how well they follow the committee's trees.

A dimension that varies much but changes on few edges says more of the tree than one that changes
everywhere. The trees agree with the replies, so the replies decide which dimensions count.
"""

import numpy as np

from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.features.branches import BranchCosts
from pc_gym.domains.taxonomy.linked_tree import LinkedTree
from pc_gym.jit import Part, kernel, loose_kernel
from pc_gym.protocol import Array


class ColumnWeights(Part):
    branches: BranchCosts
    points: Array
    variance: Array  # [dimension] its share of the whole
    change: Array  # [dimension] its share of the change along edges, averaged over recent trees
    weights: Array
    latest: Array  # working space

    def __init__(self, branches: BranchCosts, points: Array) -> None:
        variance = points.var(axis=0) + 1e-12
        self.branches, self.points, self.variance = branches, points, variance / variance.sum()
        self.change, self.weights = self.variance.copy(), np.ones(len(variance))
        self.latest = np.zeros(len(variance))

    @kernel
    def learn(self, tree: LinkedTree) -> None:
        """From a tree that has just been loaded. It must be loaded again afterwards."""
        weights, total, spread = self.weights, self.measure(tree), 0.0
        for d in range(len(weights)):
            self.change[d] += tuning.COLUMN_GAIN * (self.latest[d] / total - self.change[d])
            fit = (self.variance[d] / (self.change[d] + 1e-12)) ** tuning.COLUMN_POWER
            weights[d] = min(max(fit, 1 / tuning.MOST_COLUMN_WEIGHT), tuning.MOST_COLUMN_WEIGHT)
            spread += weights[d] * self.variance[d]
        for d in range(len(weights)):
            weights[d] /= spread
        for item in range(len(self.points)):
            for d in range(len(weights)):
                self.branches.below[item, d] = self.points[item, d] * np.sqrt(weights[d])

    @loose_kernel
    def measure(self, tree: LinkedTree) -> float:
        """Sum each dimension's unweighted squared change over the edges. Returns their total."""
        latest, below, total = self.latest, self.branches.below, 1e-12
        for d in range(len(latest)):
            latest[d] = 0
        for node in range(tree.above_root):
            if 0 < tree.size[node] < tree.items:
                for d in range(len(latest)):
                    latest[d] += (below[node, d] - below[tree.parent[node], d]) ** 2
        for d in range(len(latest)):
            latest[d] /= self.weights[d]
            total += latest[d]
        return total
