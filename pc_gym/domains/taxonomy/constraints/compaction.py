"""Drops triplets that the others imply, so that rounds which teach nothing cost no memory.

A node of a consistent tree is *forced* when the triplets inside it connect each of its children,
and merging any two children would pull in all the others. Every consistent tree then splits
those items in the same way, so the node needs only the triplets that did the forcing.
"""

import numpy as np

from pc_gym.domains.taxonomy.constraints.rows import ItemRows
from pc_gym.domains.taxonomy.constraints.union_find import find, join
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.jit import Part, i64, index, kernel
from pc_gym.protocol import Array
from pc_gym.trees.tree import UNRESOLVED

MOST_CHILDREN = 256  # a wider node keeps all its triplets, since its pairs would take much memory


def drop_implied(triplets: ItemRows, consistent: Forest) -> None:
    search = _NeededTriplets(triplets, consistent)
    search.locate()
    search.visit_nodes(np.lexsort((search.leaf, search.size)))
    triplets.keep(np.flatnonzero(search.needed))


class _NeededTriplets(Part):
    triplets: ItemRows
    tree: Forest
    size: Array  # [triplet] of the clade where it meets
    leaf: Array  # [triplet] of its first item
    needed: Array  # [triplet]
    connected: Array  # disjoint sets of leaves, joined by the resolved triplets so far
    child: Array  # [leaf] under the node in hand
    merges: Array  # disjoint sets of pairs of its children: merging one pair merges the others

    def __init__(self, triplets: ItemRows, tree: Forest) -> None:
        items = len(triplets.latest)
        self.triplets, self.tree = triplets, tree
        self.size, self.leaf = np.zeros((2, len(triplets)), np.int64)
        self.needed = np.ones(len(triplets), bool)
        self.connected, self.child = np.arange(items, dtype=index), np.zeros(items, np.int64)
        self.merges = np.zeros(min(MOST_CHILDREN, items) ** 2, index)

    @kernel
    def locate(self) -> None:
        for row in range(len(self.size)):
            a, _, c = self.triplets.items[row]
            self.size[row], self.leaf[row] = self.tree.meet(0, a, c), self.tree.leaf[0, a]

    @kernel
    def visit_nodes(self, rows: Array) -> None:
        """`rows` lists each node's triplets together, from the smallest node up."""
        heights, start = self.tree.heights(0), 0
        while start < len(rows):
            size, low = self.size[rows[start]], self.leaf[rows[start]]
            while low > 0 and heights[low - 1] <= size:
                low -= 1
            stop = start + 1
            while stop < len(rows) and self.meets_at(rows[stop], low, size):
                stop += 1
            if not self.is_forced(rows[start:stop], low, size):
                for row in rows[start:stop]:
                    self.needed[row] = True
            start = stop

    @kernel
    def meets_at(self, row: int, low: int, size: int) -> bool:
        return bool(self.size[row] == size and low <= self.leaf[row] < low + size)

    @kernel
    def is_forced(self, rows: Array, low: int, size: int) -> bool:
        """Whether a node's own triplets force it. Those that play no part are marked unneeded."""
        heights, children = self.tree.heights(0), 0
        for leaf in range(low, low + size):
            self.child[leaf] = children
            children += heights[leaf] >= size
        if children > MOST_CHILDREN:
            return False
        independent_merges = self.apply(rows, children)
        pieces = 0
        for leaf in range(low, low + size):
            pieces += find(self.connected, leaf) == leaf
        return independent_merges == 1 and pieces == children

    @kernel
    def apply(self, rows: Array, children: int) -> int:
        """Mark the triplets that join anything. Counts the sets of merges that are left."""
        leaf, sets = self.tree.leaf[0], children * (children - 1) // 2
        for pair in range(children * children):
            self.merges[pair] = pair
        for row in rows:
            a, b, c = self.triplets.items[row]
            if self.triplets.answers[row, 0] == UNRESOLVED:
                x, y, z = self.child[leaf[a]], self.child[leaf[b]], self.child[leaf[c]]
                xy, xz, yz = _pair(x, y, children), _pair(x, z, children), _pair(y, z, children)
                joins = join(self.merges, xy, xz) + join(self.merges, xy, yz)
                self.needed[row], sets = joins > 0, sets - joins
            else:
                self.needed[row] = join(self.connected, i64(leaf[a]), i64(leaf[b]))
        return sets


@kernel
def _pair(x: int, y: int, children: int) -> int:
    return min(x, y) * children + max(x, y)
