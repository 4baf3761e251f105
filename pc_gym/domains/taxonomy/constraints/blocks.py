"""The first step of Aho's BUILD on one clade: which of its leaves no split may part.

For ab|c inside the clade, a and b must go under the same child. For an unresolved triplet, if two
go under one child then so must the third. The sets that these rules join are the *blocks*. If
there is only one, no tree agrees with the triplets.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.constraints.rows import ItemRows
from pc_gym.domains.taxonomy.constraints.union_find import find, join, join_unresolved
from pc_gym.jit import Part, index, kernel
from pc_gym.protocol import Array
from pc_gym.trees.tree import UNRESOLVED


class Blocks(Part):
    """Leaves are counted from the start of the clade."""

    inside: Array  # rows of the triplets that lie within the clade
    unresolved: Array  # those of them that are, as leaves and after `number` as blocks
    link: Array  # the blocks, as disjoint sets of leaves
    block: Array  # after `number`: [leaf]
    median: Array  # after `number`: [block] its middle leaf; blocks are in this order
    to_median: Array  # working space, for each set's root
    root_block: Array
    is_bound: Array  # [leaf] whether a triplet within the clade holds it

    def __init__(self, items: int) -> None:
        self.inside, self.unresolved = np.zeros(0, index), np.zeros((0, 3), index)
        self.link, self.block, self.root_block = np.zeros((3, items), index)
        self.is_bound = np.zeros(items, bool)
        self.median, self.to_median = np.zeros((2, items), np.int32)

    def reserve(self, triplets: int) -> None:
        if len(self.inside) < triplets:
            self.inside, self.unresolved = np.zeros(triplets, index), np.zeros((triplets, 3), index)

    @kernel
    def select_all(self, triplets: int) -> None:
        for row in range(triplets):
            self.inside[row] = row

    @kernel
    def select(self, marked: Array) -> int:
        selected = 0
        for row in range(len(marked)):
            if marked[row]:
                self.inside[selected] = row
                selected += 1
        return selected

    @kernel
    def narrow(self, triplets: ItemRows, selected: int, leaf: Array, low: int, size: int) -> int:
        """Of the selected triplets, keep those within a smaller clade. Counts them."""
        kept = 0
        for i in range(selected):
            row = self.inside[i]
            # A leaf before the clade wraps round to a huge number.
            a = index(leaf[index(triplets.items[row, 0])] - low)
            b = index(leaf[index(triplets.items[row, 1])] - low)
            c = index(leaf[index(triplets.items[row, 2])] - low)
            self.inside[kept] = row
            kept += max(a, b, c) < size
        return kept

    @kernel
    def connect(
        self, triplets: ItemRows, selected: int, leaf: Array, low: int, size: int
    ) -> tuple[int, int]:
        """Form the blocks. Counts them and the unresolved triplets."""
        link, blocks, unresolved = self.link, size, 0
        for x in range(size):
            link[x], self.is_bound[x] = x, False
        for row in self.inside[:selected]:
            a = index(leaf[index(triplets.items[row, 0])] - low)
            b = index(leaf[index(triplets.items[row, 1])] - low)
            c = index(leaf[index(triplets.items[row, 2])] - low)
            self.is_bound[a] = self.is_bound[b] = self.is_bound[c] = True
            if triplets.answers[row, 0] == UNRESOLVED:
                self.unresolved[unresolved, 0], self.unresolved[unresolved, 1] = a, b
                self.unresolved[unresolved, 2] = c
                unresolved += 1
            elif link[a] != link[b]:
                blocks -= join(link, a, b)
        return blocks - join_unresolved(link, self.unresolved[:unresolved]), unresolved

    @kernel
    def attach_free(self, heights: Array, size: int) -> int:
        """Put each leaf that no triplet holds in the block of its nearest that one does.

        Otherwise a block that moves would leave its unasked neighbours behind. Counts the joins.
        """
        joins = start = 0
        while start < size:
            stop = start
            while stop < size and not self.is_bound[stop]:
                stop += 1
            # A run of such leaves parts at its highest gap.
            cut = stop if stop == size else start
            if 0 < start < stop < size:
                for x in range(start, stop):
                    if heights[x] > heights[cut - 1]:
                        cut = x + 1
            for x in range(start, stop):
                joins += join(self.link, x, start - 1 if x < cut else stop)
            start = stop + 1
        return joins

    @kernel
    def enclose(self, unresolved: int) -> int:
        """Put each unresolved triplet inside a block, where any layout keeps it. Counts joins."""
        joins = 0
        for a, b, c in self.unresolved[:unresolved]:
            joins += join(self.link, a, b) + join(self.link, a, c)
        return joins

    @kernel
    def number(self, size: int, unresolved: int, stream: Array) -> int:
        """Number the blocks. Keeps and counts the unresolved triplets that span three of them."""
        root, to_median = self.link, self.to_median
        to_median[:size] = 0
        for x in range(size):
            root[x] = find(root, x)
            to_median[root[x]] += 1
        for x in range(size):
            if to_median[x]:  # a block of even size has two middle leaves
                to_median[x] = (to_median[x] + 1 + streams.below(stream, 2)) // 2
        blocks = 0
        for x in range(size):
            to_median[root[x]] -= 1
            if to_median[root[x]] == 0:
                self.median[blocks], self.root_block[root[x]] = x, blocks
                blocks += 1
        for x in range(size):
            self.block[x] = self.root_block[root[x]]
        spanning = 0
        for i in range(unresolved):
            for corner in range(3):
                self.unresolved[spanning, corner] = self.block[self.unresolved[i, corner]]
            spanning += self.unresolved[spanning, 0] != self.unresolved[spanning, 1]
        return spanning
