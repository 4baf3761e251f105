"""What the learner believes about trees before feedback.

A tree's *cost* is minus its log prior, and is a weighted sum of terms. Replies adjust the weights.
For its shape, a node with k children and n leaves costs

    balance·(k − 1)·ln(n − 1) + width·(k − 2) + crowding·ln((k − 2)!) + binary·[k = 2]
        + size·ln(n − 1) + depth·n

With balance 1, a very large width and no other term, this is the Yule process. Features add three
more terms, whose weights are called *trust*.
"""

from collections.abc import Sequence

import numpy as np

from pc_gym.domains.taxonomy.features.costs import FeatureCosts, NoFeatures
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.linked_tree import BESIDE, JOINING, LinkedTree, Spot
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import Array

BALANCE, WIDTH, CROWDING, BINARY, SIZE, DEPTH = range(6)
SHAPE_TERMS = 6  # the features' terms follow these


class Prior(Part):
    weights: Array  # [term]
    features: FeatureCosts | NoFeatures
    log: Array  # of each whole number
    through: Array  # [node] the change in its cost and its ancestors', with the subtree under it

    def __init__(
        self, items: int, features: FeatureCosts | NoFeatures, weights: Sequence[float]
    ) -> None:
        self.features, has_features = features, isinstance(features, FeatureCosts)
        self.weights = np.array(weights if has_features else weights[:SHAPE_TERMS], float)
        self.log, self.through = np.log(np.maximum(np.arange(items + 2), 1)), np.zeros(2 * items)

    @kernel
    def load(self, tree: LinkedTree, forest: Forest, t: int) -> None:
        """This and the next two do as the tree's own methods, and keep the features in step."""
        self.features.load(tree, tree.load(forest, t))

    @kernel
    def prune(self, tree: LinkedTree, subtree: int) -> Spot:
        old = tree.prune(subtree)
        self.features.after_prune(tree, subtree, old)
        return old

    @kernel
    def graft(self, tree: LinkedTree, subtree: int, spot: Spot) -> None:
        tree.graft(subtree, spot[0], spot[1])
        self.features.after_graft(tree, subtree)

    @kernel
    def add_costs(
        self, tree: LinkedTree, subtree: int, nodes: Array, weights: Array, cost: Array
    ) -> None:
        """Add to `cost[node, BESIDE or JOINING]` that of a pruned subtree there, up to a constant.

        `nodes` lists a node and some under it, parents first. One whose cost of joining is
        infinite has no child in the list.
        """
        log, balance, moving = self.log, weights[BALANCE], tree.size[subtree]
        self.through[tree.parent[nodes[0]]] = 0
        for node in nodes:
            size, above = tree.size[node], self.through[tree.parent[node]]
            larger = log[size + moving - 1]
            split = balance * larger
            new_node = split + weights[SIZE] * larger + weights[DEPTH] * (size + moving)
            cost[node, BESIDE] += above + new_node + weights[BINARY]
            if cost[node, JOINING] < np.inf:
                splits = i64(tree.degree[node]) - 1
                self.through[node] = (
                    above
                    + (splits * balance + weights[SIZE]) * (larger - log[size - 1])
                    + weights[DEPTH] * moving
                )
                wider = weights[WIDTH] + weights[CROWDING] * log[splits]
                cost[node, JOINING] += (
                    self.through[node] + split + wider - weights[BINARY] * (splits == 1)
                )
        self.features.add_costs(tree, subtree, nodes, weights[SHAPE_TERMS:], cost)
