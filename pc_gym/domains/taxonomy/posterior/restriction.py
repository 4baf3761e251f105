"""The tree that a few items of a query form within a large one."""

import numpy as np

from pc_gym.domains.taxonomy.linked_tree import LinkedTree
from pc_gym.jit import Part, index, kernel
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
    under: Array  # [node] working space, which is left all 0

    def __init__(self, tree: LinkedTree, query_size: int) -> None:
        self.tree, self.under = tree, np.zeros(2 * tree.items, index)
        self.clade, self.bottom, self.top = np.zeros((3, 4 * query_size), index)

    @kernel
    def find(self, query: Array, places: int, root: int, count: int) -> int:
        """List, after `count` earlier nodes, those of some places under a root. Counts them all."""
        parent, under = self.tree.parent, self.under
        for place in range(len(query)):
            if places >> place & 1:
                node = index(query[place])
                under[node] = 1 << place
                while node != root:
                    node = parent[node]
                    under[node] |= 1 << place
        # Climb again from each item. At a fork, only the last item to arrive goes on.
        for place in range(len(query)):
            node = index(query[place])
            is_last = places >> place & 1 == 1
            while is_last:
                clade = self.clade[count] = under[node]
                self.bottom[count], under[node] = node, 0
                while node != root and under[parent[node]] == clade:
                    node = parent[node]
                    under[node] = 0
                self.top[count] = node
                count += 1
                is_last = node != root and under[parent[node]] >> place == 1
                node = parent[node]
        return count
