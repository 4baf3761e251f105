"""A tree as linked nodes, on which a subtree can be pruned and regrafted.

Leaves are numbered like the items. A *spot* is a pair (node, joins): a subtree grafted there
becomes a further child of the node if `joins`, and otherwise its sibling under a new node.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.jit import Part, i64, index, kernel
from pc_gym.protocol import Array

NO_NODE = -1

Spot = tuple[int, bool]


class LinkedTree(Part):
    items: int
    above_root: int  # an extra node, so that the root has a parent too
    parent: Array
    child: Array  # the first
    sibling: Array  # the next
    degree: Array
    size: Array  # leaves below; 0 for a node that is not in use
    unused: Array  # the first such node; the others are linked through `sibling`
    postorder: Array  # after `load`: every node, children before parents

    moves: Array  # counts prunings, so that marks from earlier ones need no clearing
    pruned_leaves: Array
    pruned_in: Array  # [item] the latest move in which it was pruned

    def __init__(self, items: int) -> None:
        self.items, self.above_root = items, 2 * items - 1
        self.parent, self.size = np.zeros((2, 2 * items), index)
        self.child, self.sibling, self.degree, self.postorder = np.zeros((4, 2 * items), np.int32)
        self.unused, self.moves = np.zeros((2, 1), np.int64)
        self.pruned_leaves, self.pruned_in = np.zeros(items, np.int32), np.zeros(items, np.int64)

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
    def pick(self, focus: Array, climb: float, stream: Array) -> int:
        """A subtree to move, or NO_NODE if the pick is void.

        With no `focus` it is any. Otherwise it is an item there, or with chance `climb` at each
        step an ancestor. Neither chance changes when the subtree moves, as Gibbs sampling needs.
        """
        if len(focus):
            node = i64(focus[streams.below(stream, len(focus))])
            while node != self.above_root and streams.uniform(stream) < climb:
                node = i64(self.parent[node])
        else:
            node = i64(streams.below(stream, self.above_root))
        return node if 0 < self.size[node] < self.items else NO_NODE

    @kernel
    def resize(self, node: int, change: int) -> None:
        """Change the size of a node and of all above it."""
        while node != self.above_root:
            self.size[node] += change
            node = i64(self.parent[node])

    @kernel
    def prune(self, subtree: int) -> Spot:
        """Take a subtree out. Returns the spot where it was."""
        self.moves[0] += 1
        leaves = self.leaves_of_pruned(subtree)
        self.list_leaves(subtree, leaves, leaves[:0])
        for item in leaves:
            self.pruned_in[item] = self.moves[0]
        parent = i64(self.parent[subtree])
        self.detach(subtree)
        self.resize(parent, -i64(self.size[subtree]))
        if self.degree[parent] > 1:
            return parent, True
        only = i64(self.child[parent])
        self.detach(parent)
        self.attach(only, i64(self.parent[parent]))
        self.size[parent], self.sibling[parent], self.unused[0] = 0, self.unused[0], parent
        return only, False

    @kernel
    def leaves_of_pruned(self, subtree: int) -> Array:
        leaves: Array = self.pruned_leaves[: self.size[subtree]]
        return leaves

    @kernel
    def is_pruned(self, item: int) -> bool:
        return bool(self.pruned_in[item] == self.moves[0])

    @kernel
    def graft(self, subtree: int, node: int, joins: bool) -> None:
        if not joins:
            below, node = node, self.new_node(i64(self.size[node]))
            self.detach(below)
            self.attach(node, i64(self.parent[below]))
            self.attach(below, node)
        self.attach(subtree, node)
        self.resize(node, i64(self.size[subtree]))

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
    def is_under(self, node: int, other: int) -> bool:
        """Whether a node is, or is below, another."""
        while self.size[node] < self.size[other]:
            node = i64(self.parent[node])
        return node == other

    @kernel
    def fork(self, a: int, b: int) -> tuple[int, int]:
        """The ancestors of two leaves that are siblings."""
        a, b = index(a), index(b)
        while self.parent[a] != self.parent[b]:
            lower = self.size[self.parent[a]] <= self.size[self.parent[b]]
            a, b = (self.parent[a] if lower else a), (b if lower else self.parent[b])
        return a, b
