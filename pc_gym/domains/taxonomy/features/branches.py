"""Features without a clock, by which a subtree belongs where its branch would be shortest.

This is the criterion of neighbour joining. Each side of an edge has a *balanced mean*, in which
every branch at a node counts alike, however many leaves it has. For a subtree x on an edge with
the means `below` and `above`, the branch has the length (x − below)·(x − above). A spot costs the
log of that length.
"""

import numpy as np

from pc_gym.domains.taxonomy.linked_tree import BESIDE, JOINING, NO_NODE, LinkedTree
from pc_gym.domains.taxonomy.tuning import REACH, SHORTEST_BRANCH
from pc_gym.jit import Part, aligned, f32, i64, kernel, loose_kernel, quick_log
from pc_gym.protocol import Array

LANES = 16  # the dimensions are padded to a multiple of this, so that loops need no remainder


class BranchCosts(Part):
    below: Array  # [node, dimension] its balanced mean; the first rows are the items
    around: Array  # [node, dimension] the sum of the means of all the branches at it
    ancestors: Array  # working space

    def __init__(self, points: Array) -> None:
        items, dimensions = points.shape
        self.below, self.around = aligned((2, 2 * items, -(-dimensions // LANES) * LANES), f32)
        self.below[:items, :dimensions] = points
        self.ancestors = np.zeros(REACH, np.int64)

    @kernel
    def update_upwards(self, tree: LinkedTree, node: int) -> None:
        """After a node's children have changed. Far above it, that hardly matters."""
        for _ in range(REACH):
            if node != tree.above_root:
                self.gather(tree, node)
                node = i64(tree.parent[node])

    @loose_kernel
    def gather(self, tree: LinkedTree, node: int) -> None:
        mean, child, keep = self.below[node], i64(tree.child[node]), f32(0)
        share = f32(1 / tree.degree[node])
        while child != NO_NODE:
            its = self.below[child]
            for d in range(len(mean)):
                mean[d] = keep * mean[d] + share * its[d]
            child, keep = i64(tree.sibling[child]), f32(1)

    @kernel
    def add_costs(
        self, tree: LinkedTree, subtree: int, nodes: Array, weight: float, cost: Array
    ) -> None:
        """As `Prior.add_costs`."""
        levels, highest = 0, i64(nodes[0])
        while levels < REACH and tree.parent[highest] != tree.above_root:
            self.ancestors[levels] = highest = i64(tree.parent[highest])
            levels += 1
        for level in range(levels - 1, -1, -1):
            self.measure(tree, subtree, self.ancestors[level], highest)
        for node in nodes:
            beside, joining = self.measure(tree, subtree, i64(node), highest)
            cost[node, BESIDE] += weight * quick_log(max(beside, 0.0) + SHORTEST_BRANCH)
            cost[node, JOINING] += weight * quick_log(joining + SHORTEST_BRANCH)

    @loose_kernel
    def measure(self, tree: LinkedTree, subtree: int, node: int, root: int) -> tuple[float, float]:
        """The subtree's branch beside a node, and joining it. Its parent has been measured."""
        x, below, around = self.below[subtree], self.below[node], self.around[node]
        children, beside, joining = f32(tree.degree[node]), f32(0), f32(0)
        if node == root:
            for d in range(len(x)):
                around[d] = children * below[d]
                beside += (x[d] - below[d]) ** 2
            return float(beside), float(beside * children / (children + 1))
        parent = i64(tree.parent[node])
        at_parent, other_share = (
            self.around[parent],
            f32(1 / (tree.degree[parent] - (parent == root))),
        )
        share = f32(1) / (children + f32(1))
        for d in range(len(x)):
            above = (at_parent[d] - below[d]) * other_share
            total = children * below[d] + above
            around[d], gap = total, x[d] - total * share
            beside += (x[d] - below[d]) * (x[d] - above)
            joining += gap * gap
        # A mean of k branches is itself off by about 1/k of a branch.
        return float(beside), float(joining / (1 + share))
