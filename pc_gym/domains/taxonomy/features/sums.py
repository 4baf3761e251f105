"""Sums of features under each node, from which distances between clades follow at once."""

import numpy as np

from pc_gym.domains.taxonomy.linked_tree import NO_NODE, LinkedTree, Spot
from pc_gym.jit import Part, i64, kernel, loose_kernel
from pc_gym.protocol import Array


class FeatureSums(Part):
    total: Array  # [node, dimension] the sum of its leaves' features; the first rows are the items
    squares: Array  # [node] the sum of their squared lengths
    within: Array  # [node] the sum of squared distances over its own pairs of leaves

    def __init__(self, points: Array) -> None:
        items, dimensions = points.shape
        self.total = np.zeros((2 * items, dimensions))
        self.squares, self.within = np.zeros((2, 2 * items))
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
    def load(self, tree: LinkedTree, nodes: int) -> None:
        for node in tree.postorder[:nodes]:
            if node >= tree.items:
                self.gather(tree, i64(node))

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


class NoFeatures(Part):
    """The same for items without features, so that their kernels are small and quick."""

    @kernel
    def distances(self, a: int, size_a: int, b: int, size_b: int) -> float:
        return 0.0

    @kernel
    def between_children(self, tree: LinkedTree, node: int) -> tuple[float, float]:
        return 0.0, 1.0

    @kernel
    def load(self, tree: LinkedTree, nodes: int) -> None:
        pass

    @kernel
    def after_prune(self, tree: LinkedTree, subtree: int, old: Spot) -> None:
        pass

    @kernel
    def after_graft(self, tree: LinkedTree, subtree: int) -> None:
        pass
