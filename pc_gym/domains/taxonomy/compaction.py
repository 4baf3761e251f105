"""Drops triplets that the others imply, so that rounds which teach nothing cost no memory.

A node of a consistent tree is *forced* when the triplets inside it connect each of its children,
and merging any two children would pull in all the others. Every consistent tree then splits
those items in the same way, so the node needs only the triplets that did the forcing.
"""

import numpy as np

from pc_gym.jit import Part, i64, index, kernel
from pc_gym.domains.taxonomy.feedback import Records
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.repair import find, join
from pc_gym.domains.taxonomy.tree import UNRESOLVED
from pc_gym.protocol import Array

MOST_CHILDREN = 256  # a wider node keeps all its triplets


def drop_implied(triplets: Records, consistent: Forest) -> None:
    sweep = _Sweep(triplets, consistent)
    sweep.locate()
    sweep.mark(np.lexsort((sweep.leaf, sweep.size)))
    triplets.keep(np.flatnonzero(sweep.needed))


class _Sweep(Part):
    triplets: Records
    tree: Forest
    size: Array  # [triplet] of the clade where it meets
    leaf: Array  # of its first item
    needed: Array
    link: Array  # union-find over leaves
    child: Array  # [leaf] of the node in hand
    merges: Array  # union-find over pairs of children: merging one pair merges the others

    def __init__(self, triplets: Records, tree: Forest) -> None:
        self.triplets, self.tree = triplets, tree
        self.size, self.leaf = np.zeros((2, len(triplets)), np.int64)
        self.needed = np.ones(len(triplets), bool)
        self.link = np.arange(len(triplets.head), dtype=index)
        self.child = np.zeros(len(triplets.head), np.int64)
        self.merges = np.zeros(min(MOST_CHILDREN, len(triplets.head)) ** 2, index)

    @kernel
    def locate(self) -> None:
        for row in range(len(self.size)):
            a, _, c = self.triplets.items[row]
            self.size[row], self.leaf[row] = self.tree.meet(0, a, c), self.tree.place[0, a]

    @kernel
    def mark(self, rows: Array) -> None:
        """Visit the nodes from the lowest up; `rows` lists each node's triplets together."""
        heights, start = self.tree.table[0, 0], 0
        while start < len(rows):
            size, low, stop = self.size[rows[start]], self.leaf[rows[start]], start
            while low > 0 and heights[low - 1] <= size:
                low -= 1
            while (
                stop < len(rows)
                and self.size[rows[stop]] == size
                and self.leaf[rows[stop]] < low + size
            ):
                stop += 1
            degree = 0
            for leaf in range(low, low + size):
                self.child[leaf] = degree
                degree += heights[leaf] >= size
            forced = degree <= MOST_CHILDREN and self.connect(rows[start:stop], degree)
            for leaf in range(low, low + size):
                degree -= find(self.link, leaf) == leaf
            for row in rows[start:stop]:
                self.needed[row] |= not (forced and degree == 0)
            start = stop

    @kernel
    def connect(self, rows: Array, degree: int) -> bool:
        """Mark the triplets that join anything. True if no two children can merge alone."""
        place, apart = self.tree.place[0], degree * (degree - 1) // 2
        for pair in range(degree * degree):
            self.merges[pair] = pair
        for row in rows:
            a, b, c = self.triplets.items[row]
            if self.triplets.notes[row, 0] == UNRESOLVED:
                x, y, z = self.child[place[a]], self.child[place[b]], self.child[place[c]]
                xy, xz, yz = (
                    min(x, y) * degree + max(x, y),
                    min(x, z) * degree + max(x, z),
                    min(y, z) * degree + max(y, z),
                )
                joins = join(self.merges, xy, xz) + join(self.merges, xy, yz)
                self.needed[row], apart = joins > 0, apart - joins
            else:
                self.needed[row] = join(self.link, i64(place[a]), i64(place[b]))
        return apart == 1
