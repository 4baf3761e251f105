"""The tree that a few items of a query form within a large one."""

import numpy as np

from pc_gym.domains.taxonomy.linked_tree import LinkedTree
from pc_gym.jit import Part, i64, index, kernel
from pc_gym.protocol import Array


class Restriction(Part):
    """Its nodes are listed children first. A set of a query's places is a bit mask.

    Each of its nodes stands for a path in the large tree: the nodes that have just those of the
    query's items under them.
    """

    tree: LinkedTree
    clade: Array  # [i] its places
    bottom: Array  # [i] the lowest node of its path
    top: Array  # [i] the highest
    under: Array  # [node] after `mark`: the places under it. `collect` leaves it all 0
    grafted: Array  # working space

    def __init__(self, tree: LinkedTree, query_size: int) -> None:
        self.tree, self.under = tree, np.zeros(2 * tree.items, index)
        self.clade, self.bottom, self.top, self.grafted = np.zeros((4, 4 * query_size), index)

    @kernel
    def find(self, query: Array, places: int, root: int, count: int) -> int:
        """List, after `count` earlier nodes, those of some places under a root. Counts them all."""
        self.mark(query, places, root)
        return self.collect(query, places, count)

    @kernel
    def mark(self, query: Array, places: int, root: int) -> None:
        parent, under = self.tree.parent, self.under
        for place in range(len(query)):
            if places >> place & 1:
                node = index(query[place])
                under[node] = 1 << place
                while node != root:
                    node = parent[node]
                    under[node] |= 1 << place

    @kernel
    def nearest_marked(self, node: int) -> tuple[int, int]:
        """After `mark`: the lowest node at or above this one that has places, and those places."""
        while self.under[node] == 0:
            node = i64(self.tree.parent[node])
        return node, i64(self.under[node])

    @kernel
    def collect(self, query: Array, places: int, count: int) -> int:
        """Climb again from each item. At a fork, only the last item to arrive goes on."""
        parent, under = self.tree.parent, self.under
        for place in range(len(query)):
            node, below = index(query[place]), index(0)
            while under[node] >> place == places >> place & 1 == 1:
                clade, under[node] = under[node], 0
                self.bottom[index(count)] = node  # which stands if the node begins a path
                count += clade != below
                self.clade[index(count - 1)], self.top[index(count - 1)] = clade, node
                node, below = parent[node], clade
        return count

    @kernel
    def is_fork(self, node: int, count: int) -> bool:
        """Whether the query's items part at a node of the large tree."""
        found = False
        for i in range(count):
            found |= self.bottom[i] == node
        return found and node >= self.tree.items

    @kernel
    def graft(self, count: int, moving: int, at: int, joins: bool) -> Array:
        """The clades, with the moving places beside the clade `at` or joining it."""
        grafted, kept = self.grafted, 1
        grafted[0] = at | moving
        for clade in self.clade[:count]:
            is_above = (clade & at == at) & ((clade != at) | joins)
            grafted[kept] = clade | moving * is_above
            kept += clade & (clade - 1) != 0  # a leaf says nothing
        clades: Array = grafted[:kept]
        return clades
