"""A tree as linked nodes, on which a subtree can be pruned and regrafted.

Leaves are numbered like the items. A *spot* is a pair (node, joins): a subtree grafted there
becomes a further child of the node if `joins`, and otherwise its sibling under a new node.
"""

import math

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.query_shape import triplet_answer
from pc_gym.domains.taxonomy.tuning import CLIMBING_SHARE, SHALLOW_ITEMS, STEPS_A_DOUBLING
from pc_gym.jit import Part, i64, index, kernel, quick_exp
from pc_gym.protocol import Array

NO_NODE = -1
WORD_BITS = 64

Spot = tuple[int, bool]
BESIDE, JOINING = 0, 1  # the columns of a table of the spots at each node


class LinkedTree(Part):
    items: int
    above_root: int  # an extra node, so that the root has a parent too
    log_most_steps: float  # the mean length of a climb is at most its exponential
    parent: Array
    child: Array  # the first
    sibling: Array  # the next
    degree: Array
    size: Array  # leaves below; 0 for a node that is not in use
    bits: Array  # the leaves below as a word, if they all fit in one, and otherwise 0
    unused: Array  # the first such node; the others are linked through `sibling`
    postorder: Array  # after `load`: every node, children before parents

    moves: Array  # counts markings, so that earlier marks need no clearing
    marked: Array  # the leaves of the subtree that was last marked or pruned
    marked_in: Array  # [item] the latest move in which it was among those

    def __init__(self, items: int) -> None:
        self.items, self.above_root = items, 2 * items - 1
        self.log_most_steps = 0.0
        self.parent, self.size = np.zeros((2, 2 * items), index)
        self.child, self.sibling, self.degree, self.postorder = np.zeros((4, 2 * items), np.int32)
        self.bits = np.zeros(2 * items, np.int64)
        if items <= WORD_BITS:
            self.bits[:items] = 1 << np.arange(items)
        self.unused, self.moves = np.zeros((2, 1), np.int64)
        self.marked, self.marked_in = np.zeros(items, np.int32), np.zeros(items, np.int64)

    def climb_far(self) -> None:
        """Pick large subtrees more often. Features hold a wrong top in place until it is moved."""
        steps = STEPS_A_DOUBLING * math.log2(self.items / SHALLOW_ITEMS)
        self.log_most_steps = math.log(max(steps, 1))

    @kernel
    def root(self) -> int:
        root: int = i64(self.child[self.above_root])
        return root

    @kernel
    def attach(self, node: int, parent: int) -> None:
        self.parent[node], self.sibling[node] = parent, self.child[parent]
        self.child[parent] = node
        self.degree[parent] += 1

    @kernel
    def detach(self, node: int) -> None:
        parent = self.parent[node]
        self.degree[parent] -= 1
        before = self.child[parent]
        if before == node:
            self.child[parent] = self.sibling[node]
            return
        while self.sibling[before] != node:
            before = self.sibling[before]
        self.sibling[before] = self.sibling[node]

    @kernel
    def new_node(self, size: int) -> int:
        node: int = self.unused[0]
        self.unused[0] = self.sibling[node]
        self.size[node], self.child[node], self.degree[node] = size, NO_NODE, 0
        self.bits[node] = 0
        return node

    @kernel
    def load(self, forest: Forest, t: int) -> int:
        """Link a flat tree, from left to right. Returns its number of nodes.

        `unfinished` is the lowest node that has more leaves to come. After a leaf, every node
        that is smaller than the next height is finished, and is attached to the one above it.
        """
        for node in range(self.above_root + 1):
            self.size[node], self.degree[node] = node < self.items, 0
            self.child[node], self.sibling[node] = NO_NODE, node + 1
        self.unused[0], self.size[self.above_root] = self.items, self.items + 1
        unfinished, nodes = self.above_root, 0
        for leaf in range(self.items):
            node, height = i64(forest.order[t, leaf]), i64(forest.heights(t)[leaf])
            while True:
                if self.size[unfinished] > height:
                    above, unfinished = unfinished, self.new_node(height)
                    self.parent[unfinished] = above
                self.attach(node, unfinished)
                self.bits[unfinished] |= self.bits[node]
                self.postorder[nodes] = node
                nodes += 1
                if self.size[unfinished] == height:
                    break
                node, unfinished = unfinished, i64(self.parent[unfinished])
        return nodes

    @kernel
    def list_leaves(self, top: int, leaves: Array, heights: Array) -> None:
        """Lay the subtree at `top` flat. `heights` may be empty."""
        node = top
        for leaf in range(self.size[top]):
            while node >= self.items:
                node = self.child[node]
            leaves[leaf] = node
            while node != top and self.sibling[node] == NO_NODE:
                node = i64(self.parent[node])
            if leaf < len(heights):
                heights[leaf] = self.size[self.parent[node]]
            node = self.sibling[node]

    @kernel
    def store(self, forest: Forest, t: int) -> None:
        self.list_leaves(self.root(), forest.order[t], forest.heights(t))
        forest.reindex(t)

    @kernel
    def pick(self, focus: Array, stream: Array) -> int:
        """A subtree to move, or NO_NODE if the pick is void.

        It is an item of `focus` or an ancestor. With no focus it is often an ancestor of any item,
        since large subtrees matter most. No chance changes when the subtree moves, as Gibbs
        sampling needs.
        """
        if len(focus):
            node = self.climb(i64(focus[streams.below(stream, len(focus))]), stream)
        elif streams.uniform(stream) < CLIMBING_SHARE:
            node = self.climb(streams.below(stream, self.items), stream)
        else:
            node = i64(streams.below(stream, self.above_root))
        return node if 0 < self.size[node] < self.items else NO_NODE

    @kernel
    def climb(self, node: int, stream: Array) -> int:
        """Go up a random number of steps, whose mean is itself drawn at random."""
        mean = 1 / quick_exp(-self.log_most_steps * streams.uniform(stream))
        while node != self.above_root and streams.uniform(stream) * (1 + mean) < mean:
            node = i64(self.parent[node])
        return node

    @kernel
    def resize(self, node: int, subtree: int, sign: int) -> None:
        """Add a subtree's leaves to a node and all above it, or take them away."""
        change, bits = sign * i64(self.size[subtree]), self.bits[subtree]
        while node != self.above_root:
            self.size[node] += change
            self.bits[node] ^= bits
            node = i64(self.parent[node])

    @kernel
    def prune(self, subtree: int) -> Spot:
        """Take a subtree out, and mark its leaves. Returns the spot where it was."""
        self.mark_leaves(subtree)
        parent = i64(self.parent[subtree])
        self.detach(subtree)
        self.resize(parent, subtree, -1)
        if self.degree[parent] > 1:
            return parent, True
        only = i64(self.child[parent])
        self.detach(parent)
        self.attach(only, i64(self.parent[parent]))
        self.size[parent], self.sibling[parent], self.unused[0] = 0, self.unused[0], parent
        return only, False

    @kernel
    def mark_leaves(self, subtree: int) -> Array:
        self.moves[0] += 1
        leaves = self.marked_leaves(subtree)
        self.list_leaves(subtree, leaves, leaves[:0])
        for item in leaves:
            self.marked_in[item] = self.moves[0]
        return leaves

    @kernel
    def marked_leaves(self, subtree: int) -> Array:
        leaves: Array = self.marked[: self.size[subtree]]
        return leaves

    @kernel
    def is_marked(self, item: int) -> bool:
        return bool(self.marked_in[index(item)] == self.moves[0])

    @kernel
    def graft(self, subtree: int, node: int, joins: bool) -> None:
        if not joins:
            below, node = node, self.new_node(i64(self.size[node]))
            self.bits[node] = self.bits[below]
            self.detach(below)
            self.attach(node, i64(self.parent[below]))
            self.attach(below, node)
        self.attach(subtree, node)
        self.resize(node, subtree, 1)

    @kernel
    def ancestor(self, a: int, b: int) -> int:
        """The lowest node that is, or is above, both."""
        x: int = index(a)
        y = index(b)
        while x != y:
            lower = self.size[x] < self.size[y]
            x, y = (self.parent[x] if lower else x), (y if lower else self.parent[y])
        return x

    @kernel
    def triplet(self, a: int, b: int, c: int) -> int:
        ab, ac, bc = self.ancestor(a, b), self.ancestor(a, c), self.ancestor(b, c)
        return triplet_answer(self.size[ab], self.size[ac], self.size[bc])

    @kernel
    def is_under(self, node: int, other: int) -> bool:
        """Whether a node is, or is below, another."""
        while self.size[node] < self.size[other]:
            node = i64(self.parent[node])
        return node == other

    @kernel
    def child_towards(self, node: int, item: int) -> int:
        """The child of a node that has an item under it, or NO_NODE."""
        while self.size[self.parent[item]] < self.size[node]:
            item = i64(self.parent[item])
        return item if self.parent[item] == node else NO_NODE

    @kernel
    def fork(self, a: int, b: int, largest: int) -> tuple[int, int]:
        """The ancestors of two leaves that are siblings. It gives up at a node beyond `largest`."""
        a, b = index(a), index(b)
        while True:
            above_a, above_b = self.parent[a], self.parent[b]
            if (above_a == above_b) | (max(self.size[above_a], self.size[above_b]) > largest):
                return a, b
            lower = self.size[above_a] <= self.size[above_b]
            a, b = (above_a if lower else a), (b if lower else above_b)
