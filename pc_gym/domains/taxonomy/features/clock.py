"""Features under a clock, by which a node is as old as its children are far apart.

A node with k children costs (k − 1) times the log of the mean squared distance between leaves
under different children. That favours the trees that average linkage builds.
"""

import numpy as np

from pc_gym.domains.taxonomy.linked_tree import BESIDE, JOINING, NO_NODE, LinkedTree, Spot
from pc_gym.domains.taxonomy.tuning import NEAREST
from pc_gym.jit import Part, i64, kernel, loose_kernel, quick_log
from pc_gym.protocol import Array


@kernel
def _split_cost(distances: float, pairs: float) -> float:
    return float(quick_log(max(distances, 0.0) / pairs + NEAREST))


class ClockCosts(Part):
    """Keeps sums of features under each node, from which distances between clades follow."""

    total: Array  # [node, dimension] the sum of its leaves' features; the first rows are the items
    squares: Array  # [node] the sum of their squared lengths
    within: Array  # [node] the sum of squared distances over its own pairs of leaves

    # For each node, if the pruned subtree were a further child of it.
    parted: Array  # the sum of squared distances between leaves under different children
    pairs: Array  # how many such pairs there would be
    without: Array  # the change in the cost of the nodes above it, less its own old cost

    def __init__(self, points: Array) -> None:
        items, dimensions = points.shape
        self.total = np.zeros((2 * items, dimensions))
        self.squares, self.within = np.zeros((2, 2 * items))
        self.parted, self.pairs, self.without = np.zeros((3, 2 * items))
        self.total[:items], self.squares[:items] = points, (points**2).sum(axis=1)

    @loose_kernel
    def distances(self, a: int, size_a: int, b: int, size_b: int) -> float:
        """The sum of squared distances between the leaves under two nodes."""
        dot = 0.0
        for d in range(self.total.shape[1]):
            dot += self.total[a, d] * self.total[b, d]
        return max(size_a * self.squares[b] + size_b * self.squares[a] - 2 * dot, 0.0)

    @kernel
    def between_children(self, tree: LinkedTree, node: int) -> tuple[float, float]:
        """The summed distances and the number of the pairs of leaves that a node parts."""
        distances, pairs = self.within[node], tree.size[node] * (tree.size[node] / 2)
        child = tree.child[node]
        while child != NO_NODE:
            distances -= self.within[child]
            pairs -= tree.size[child] * (tree.size[child] / 2)
            child = tree.sibling[child]
        return distances, pairs

    @kernel
    def after_prune(self, tree: LinkedTree, subtree: int, old: Spot) -> None:
        node, joined = old
        self.shift(tree, node if joined else i64(tree.parent[node]), subtree, -1.0)

    @kernel
    def after_graft(self, tree: LinkedTree, subtree: int) -> None:
        parent = i64(tree.parent[subtree])
        self.gather(tree, parent)
        self.shift(tree, i64(tree.parent[parent]), subtree, 1.0)

    @loose_kernel
    def add(self, node: int, other: int, keep: float, sign: float) -> None:
        """Set a node's sums to `keep` times themselves plus `sign` times another node's."""
        mine, theirs = self.total[node], self.total[other]
        for d in range(len(mine)):
            mine[d] = keep * mine[d] + sign * theirs[d]
        self.squares[node] = keep * self.squares[node] + sign * self.squares[other]

    @kernel
    def gather(self, tree: LinkedTree, node: int) -> None:
        """Compute a node's sums from its children's."""
        child, keep = i64(tree.child[node]), 0.0
        while child != NO_NODE:
            self.add(node, child, keep, 1.0)
            child, keep = i64(tree.sibling[child]), 1.0
        size = i64(tree.size[node])
        self.within[node] = self.distances(node, size, node, size) / 2

    @kernel
    def shift(self, tree: LinkedTree, node: int, subtree: int, sign: float) -> None:
        """Add a subtree to, or take it from, the sums of a node and all above it."""
        while node != tree.above_root:
            self.add(node, subtree, 1.0, sign)
            size = i64(tree.size[node])
            self.within[node] = self.distances(node, size, node, size) / 2
            node = i64(tree.parent[node])

    @kernel
    def add_costs(
        self, tree: LinkedTree, subtree: int, nodes: Array, weight: float, cost: Array
    ) -> None:
        """As `Prior.add_costs`. Grafting changes the cost of every node above the spot."""
        moving = i64(tree.size[subtree])
        for i, node in enumerate(nodes):
            size, parent, above = i64(tree.size[node]), tree.parent[node], 0.0
            to_subtree = self.distances(subtree, moving, i64(node), size)
            if i:  # under this child, the subtree is apart only from the parent's other children
                distances, pairs = (
                    self.parted[parent] - to_subtree,
                    self.pairs[parent] - moving * size,
                )
                splits = tree.degree[parent] - 1
                above = self.without[parent] + splits * _split_cost(distances, pairs)
            cost[node, BESIDE] += weight * (above + _split_cost(to_subtree, float(moving * size)))
            if cost[node, JOINING] < np.inf:
                distances, pairs = self.between_children(tree, i64(node))
                self.without[node] = above - (tree.degree[node] - 1) * _split_cost(distances, pairs)
                self.parted[node], self.pairs[node] = distances + to_subtree, pairs + moving * size
                joined = tree.degree[node] * _split_cost(self.parted[node], self.pairs[node])
                cost[node, JOINING] += weight * (self.without[node] + joined)
