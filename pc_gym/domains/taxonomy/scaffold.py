"""A tree as linked nodes, on which a subtree can be pruned and regrafted.

Leaves are numbered like the items. A *spot* is a pair (node, joins): a subtree grafted there
becomes a further child of the node if `joins`, and otherwise its sibling under a new node.
"""

import numpy as np

from pc_gym import streams
from pc_gym.jit import Part, i64, index, kernel
from pc_gym.domains.taxonomy.feedback import END, Records
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.tree import UNRESOLVED
from pc_gym.protocol import Array


class Scaffold(Part):
    items: int
    sky: int  # an extra node above the root
    parent: Array
    child: Array  # the first
    sibling: Array  # the next
    degree: Array
    size: Array  # leaves below; 0 for a node that is not in use
    spare: Array  # such nodes, linked through `sibling`
    finished: Array  # after `load`: every node, children before parents
    leaves: Array  # of the pruned subtree
    move: Array  # counts moves; the three marks below hold where they equal it
    pruned: Array  # [item]
    sealed: Array  # [node] the subtree may not go into it
    barred: Array  # nor beside it

    def __init__(self, items: int) -> None:
        self.items, self.sky = items, 2 * items - 1
        self.parent, self.size = np.zeros((2, 2 * items), index)
        self.child, self.sibling, self.degree, self.finished = np.zeros((4, 2 * items), np.int32)
        self.leaves = np.zeros(items, np.int32)
        self.spare, self.move = np.zeros((2, 1), np.int64)
        self.pruned, self.sealed, self.barred = np.zeros((3, 2 * items), np.int64)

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
        node: int = self.spare[0]
        self.spare[0] = self.sibling[node]
        self.size[node], self.child[node], self.degree[node] = size, END, 0
        return node

    @kernel
    def load(self, forest: Forest, t: int) -> int:
        """Link a flat tree. Returns its number of nodes."""
        for node in range(self.sky + 1):
            self.size[node], self.degree[node] = node < self.items, 0
            self.child[node], self.sibling[node] = END, node + 1
        self.spare[0], self.size[self.sky] = self.items, self.items + 1
        unfinished, nodes = self.sky, 0
        for leaf in range(self.items):
            node, height = i64(forest.order[t, leaf]), i64(forest.table[t, 0, leaf])
            while True:
                if self.size[unfinished] > height:
                    above, unfinished = unfinished, self.new_node(height)
                    self.parent[unfinished] = above
                self.attach(node, unfinished)
                self.finished[nodes] = node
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
            while node != top and self.sibling[node] == END:
                node = i64(self.parent[node])
            if leaf < len(heights):
                heights[leaf] = self.size[self.parent[node]]
            node = self.sibling[node]

    @kernel
    def store(self, forest: Forest, t: int) -> None:
        self.list_leaves(i64(self.child[self.sky]), forest.order[t], forest.table[t, 0])
        forest.tabulate(t)

    @kernel
    def pick(self, focus: Array, climb: float, stream: Array) -> int:
        """A subtree to move, or END if the pick is void.

        With no `focus` it is any. Otherwise it is an item there, or with chance `climb` at each
        step an ancestor. Neither chance changes when the subtree moves, as Gibbs sampling needs.
        """
        if len(focus):
            node = i64(focus[streams.below(stream, len(focus))])
            while node != self.sky and streams.uniform(stream) < climb:
                node = i64(self.parent[node])
        else:
            node = i64(streams.below(stream, self.sky))
        return node if 0 < self.size[node] < self.items else END

    @kernel
    def resize(self, node: int, change: int) -> None:
        while node != self.sky:
            self.size[node] += change
            node = i64(self.parent[node])

    @kernel
    def prune(self, subtree: int) -> tuple[int, bool]:
        """Take a subtree out. Returns the spot where it was."""
        parent = i64(self.parent[subtree])
        self.detach(subtree)
        self.resize(parent, -i64(self.size[subtree]))
        if self.degree[parent] > 1:
            return parent, True
        only = i64(self.child[parent])
        self.detach(parent)
        self.attach(only, i64(self.parent[parent]))
        self.size[parent], self.sibling[parent], self.spare[0] = 0, self.spare[0], parent
        return only, False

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
    def fork(self, a: int, b: int) -> tuple[int, int]:
        """The ancestors of two leaves that are siblings."""
        a, b = index(a), index(b)
        while self.parent[a] != self.parent[b]:
            lower = self.size[self.parent[a]] <= self.size[self.parent[b]]
            a, b = (self.parent[a] if lower else a), (b if lower else self.parent[b])
        return a, b

    @kernel
    def confine(self, subtree: int, triplets: Records) -> tuple[int, bool]:
        """Mark where the triplets let a pruned subtree go.

        Returns the highest node it may go under, and whether it may also go beside that node.
        A triplet with two or three items in the subtree holds wherever it goes.
        """
        self.move[0] += 1
        move, leaves = self.move[0], self.leaves[: self.size[subtree]]
        self.list_leaves(subtree, leaves, self.leaves[:0])
        for x in leaves:
            self.pruned[x] = move
        top, beside = index(self.child[self.sky]), True
        for x in leaves:
            row = triplets.head[x]
            while row != END:
                place = triplets.place_of(row, x)
                p, q = (
                    triplets.items[row, 1 if place == 0 else 0],
                    triplets.items[row, 1 if place == 2 else 2],
                )
                if self.pruned[p] != move and self.pruned[q] != move:
                    p, q = self.fork(p, q)
                    if triplets.notes[row, 0] == UNRESOLVED:
                        self.barred[p] = self.barred[q] = move
                        if self.size[self.parent[p]] <= self.size[top]:
                            top, beside = self.parent[p], False
                    elif place == 2:  # pq|x
                        self.sealed[self.parent[p]] = move
                    elif self.size[p] < self.size[top]:  # xp|q
                        top, beside = index(p), True
                row = triplets.next[row, place]
        return i64(top), beside

    @kernel
    def is_open(self, node: int) -> bool:
        """Whether the pruned subtree may join a node that it can reach, or go under it."""
        return bool(node >= self.items and self.sealed[node] != self.move[0])
