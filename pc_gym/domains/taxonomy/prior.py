"""What the learner believes about trees before feedback, and how feedback tunes that belief.

A node with k children and n leaves weighs

    fan^(k−2) · (k−2)! / ((n − 1)^balance · distance^trust)^(k−1)

where `distance` is the mean squared distance in features between leaves under different
children. With fan = 0, balance = 1 and trust = 0 this is the Yule process.
"""

import numpy as np

from pc_gym.jit import Part, i64, kernel, loose_kernel
from pc_gym.domains.panel import Panel
from pc_gym.domains.taxonomy.feedback import END
from pc_gym.domains.taxonomy.forest import Shape
from pc_gym.domains.taxonomy.scaffold import Scaffold
from pc_gym.domains.taxonomy.tree import UNRESOLVED
from pc_gym.protocol import ACCEPT, Array

BALANCE = 0.8  # real trees are more lopsided than Yule's
MOST_TRUST = 20.0  # with more, the members all freeze into one tree
NEAREST = 0.01  # added to each distance, whose mean is 1, so that twins are not infinitely close


class Prior(Part):
    log_fan: Array
    log_trust: Array
    replies: Array
    log: Array  # of each whole number
    total: Array  # [node, dimension] the sum of its leaves' features; the first rows are the items
    squares: Array  # [node] the sum of their squared lengths
    cross: Array  # [node] the sum of squared distances to the pruned subtree's leaves
    within: Array  # [node] the sum over its own pairs of leaves
    hint: Array  # [component, answer] what the features say

    def __init__(self, points: Array, components: int, fan: float, trust: float) -> None:
        items, dimensions = points.shape
        self.log_fan, self.log_trust = np.log([[fan], [trust]])
        self.replies = np.zeros(1)
        self.log = np.log(np.maximum(np.arange(items + 2), 1))
        self.total = np.zeros((2 * items, dimensions))
        self.squares, self.cross, self.within = np.zeros((3, 2 * items))
        self.total[:items], self.squares[:items] = points, (points**2).sum(axis=1)
        self.hint = np.zeros((components, 4))

    @kernel
    def has_features(self) -> bool:
        return len(self.total[0]) > 0

    @loose_kernel
    def distances(self, a: int, size_a: int, b: int, size_b: int) -> float:
        """The sum of squared distances between the leaves under two nodes."""
        dot = 0.0
        for d in range(self.total.shape[1]):
            dot += self.total[a, d] * self.total[b, d]
        return max(size_a * self.squares[b] + size_b * self.squares[a] - 2 * dot, 0.0)

    @loose_kernel
    def add(self, node: int, other: int, keep: float, sign: float) -> None:
        """Set a node's sums to `keep` times themselves plus `sign` times another node's."""
        mine, theirs = self.total[node], self.total[other]
        for d in range(len(mine)):
            mine[d] = keep * mine[d] + sign * theirs[d]
        self.squares[node] = keep * self.squares[node] + sign * self.squares[other]

    @kernel
    def gather(self, tree: Scaffold, node: int) -> None:
        """Compute a node's sums from its children's."""
        child, keep = i64(tree.child[node]), 0.0
        while child != END:
            self.add(node, child, keep, 1.0)
            child, keep = i64(tree.sibling[child]), 1.0
        size = i64(tree.size[node])
        self.within[node] = self.distances(node, size, node, size) / 2

    @kernel
    def shift(self, tree: Scaffold, node: int, subtree: int, sign: float) -> None:
        """Add a subtree to, or take it from, the sums of a node and all above it."""
        while node != tree.sky:
            self.add(node, subtree, 1.0, sign)
            size = i64(tree.size[node])
            self.within[node] = self.distances(node, size, node, size) / 2
            node = i64(tree.parent[node])

    @kernel
    def cost(self, size: int, distances: float, pairs: float, trust: float) -> float:
        """Minus the log weight of a node with two children."""
        cost: float = BALANCE * self.log[size - 1]
        return cost + trust * np.log(max(distances, 0.0) / pairs + NEAREST) if trust else cost

    @kernel
    def calibrate(
        self, shape: Shape, panel: Panel, query: Array, shown: Array, component: int, answer: int
    ) -> None:
        """Move `fan` and `trust` by how much more than forecast the reply favoured them."""
        self.replies[0] += 1
        panel.information(shown)
        for j in range(len(shown)):
            for option in range(4):
                self.hint[j, option] = option == UNRESOLVED
        step = self.surprise(panel, shown, component, answer)
        self.log_fan[0] = min(max(self.log_fan[0] + step, -7.0), 6.0)
        if not self.has_features():
            return
        for j in range(len(shown)):
            a, b, c = shape.triplets[j]
            a, b, c = i64(query[a]), i64(query[b]), i64(query[c])
            ab, ac, bc = (
                self.distances(a, 1, b, 1),
                self.distances(a, 1, c, 1),
                self.distances(b, 1, c, 1),
            )
            least = min(ab, ac, bc) + 1e-9
            self.hint[j, 0], self.hint[j, 1], self.hint[j, 2] = (
                ab <= least,
                ac <= least,
                bc <= least,
            )
            self.hint[j, UNRESOLVED] = (self.hint[j, 0] + self.hint[j, 1] + self.hint[j, 2]) / 3
        gain = max(1 / np.sqrt(1 + self.replies[0] / 4), 0.1)
        step = gain * self.surprise(panel, shown, component, answer)
        self.log_trust[0] = min(max(self.log_trust[0] + step, -4.0), np.log(MOST_TRUST))

    @kernel
    def surprise(self, panel: Panel, shown: Array, component: int, answer: int) -> float:
        """The rise in `hint` from the answer shown to its correction, less the rise forecast."""
        rise = 0.0
        for j in range(len(shown)):
            for option in range(4):
                happened = component != ACCEPT and j == component and option == answer
                rise += (happened - panel.mass[j, option]) * (
                    self.hint[j, option] - self.hint[j, shown[j]]
                )
        return rise
