"""Groups a clade's blocks into its new children, much as the old tree grouped them."""

import numpy as np

from pc_gym.domains.taxonomy.constraints.blocks import Blocks
from pc_gym.domains.taxonomy.constraints.union_find import find, join, join_unresolved
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.jit import Part, index, kernel
from pc_gym.protocol import Array

ABOVE_ALL = 2**14  # added to a new node's height to lift it above the old ones


@kernel
def meeting_height(heights: Array, i: int, j: int) -> int:
    """Of two leaves, by a scan: the table of maxima is out of date during a repair."""
    top = 0
    for height in heights[min(i, j) : max(i, j)]:
        top = max(top, height)
    return top


class Split(Part):
    """A *merge* i puts blocks i and i + 1, which are neighbours in the old tree, in one child."""

    blocks: Blocks
    gap: Array  # [merge] the height at which the two blocks' medians met
    old_child: Array  # [block] the child of the old tree that held its median
    merges: Array  # those worth trying, lowest first
    child: Array  # the new children, as disjoint sets of blocks

    # Working space.
    child_before: Array
    starts: Array
    sorted_leaves: Array
    new_order: Array
    new_heights: Array

    def __init__(self, blocks: Blocks, items: int) -> None:
        self.blocks = blocks
        self.child, self.child_before = np.zeros((2, items), index)
        self.gap, self.old_child, self.merges = np.zeros((3, items), np.int32)
        self.starts, self.sorted_leaves = np.zeros((2, items), np.int32)
        self.new_order, self.new_heights = np.zeros((2, items), np.int16)

    @kernel
    def list_merges(self, heights: Array, blocks: int, ceiling: int) -> int:
        """List the neighbours that met below both `ceiling` and the old top node. Counts them."""
        median, gap, top = self.blocks.median, self.gap, 0
        for i in range(blocks - 1):
            gap[i] = meeting_height(heights, median[i], median[i + 1])
            top = max(top, gap[i])
        for i in range(blocks - 1):
            self.old_child[i + 1] = self.old_child[i] + (gap[i] == top)
        return _sort_below(gap[: blocks - 1], min(top, ceiling), self.starts, self.merges)

    @kernel
    def merge(self, blocks: int, merges: int, spanning: int, keep_apart: bool) -> None:
        """Make each listed merge that can be made, in order.

        Most can, so they are tried in batches that double on success and halve on failure.
        """
        for i in range(blocks):
            self.child[i] = i
        done, batch, children = 0, merges, blocks
        while done < merges:
            batch = min(batch, merges - done)
            for i in range(blocks):
                self.child_before[i] = self.child[i]
            left = children - self.join_children(self.merges[done : done + batch], spanning)
            if left > 1 and not (keep_apart and self.mixes_old_children(blocks)):
                done, batch, children = done + batch, 2 * batch, left
                continue
            for i in range(blocks):
                self.child[i] = self.child_before[i]
            if batch == 1:
                done += 1  # leave this merge out
            batch = max(batch // 2, 1)

    @kernel
    def join_children(self, merges: Array, spanning: int) -> int:
        """Make merges, and those that the unresolved triplets then force. Counts the joins."""
        joins = 0
        for i in merges:
            joins += join(self.child, i, i + 1)
        return joins + join_unresolved(self.child, self.blocks.unresolved[:spanning])

    @kernel
    def mixes_old_children(self, blocks: int) -> bool:
        mixes = False
        for i in range(blocks):
            mixes |= self.old_child[find(self.child, i)] != self.old_child[i]
        return mixes

    @kernel
    def rearrange(self, forest: Forest, t: int, low: int, size: int, is_leap: bool) -> None:
        """Put the children, each in its old shape, under one node or, in a leap, as they lay."""
        child_of, leaves = self.blocks.block[:size], self.sorted_leaves
        for x in range(size):
            child_of[x] = find(self.child, child_of[x])
        _sort_below(child_of, size, self.starts, leaves)
        order, heights = forest.order[t, low:], forest.heights(t)[low:]
        for i in range(size - 1):
            x, following = leaves[i], leaves[i + 1]
            if child_of[x] == child_of[following]:
                self.new_heights[i] = meeting_height(heights, x, following)
            else:
                self.new_heights[i] = ABOVE_ALL + is_leap * self.gap[child_of[following] - 1]
        for i in range(size):
            self.new_order[i] = order[leaves[i]]
        for i in range(size):
            order[i], forest.leaf[t, self.new_order[i]] = self.new_order[i], low + i
        for i in range(size - 1):
            heights[i] = self.new_heights[i]
        forest.normalise(t, low, low + size - 1)


@kernel
def _sort_below(keys: Array, bound: int, starts: Array, out: Array) -> int:
    """List the positions of the keys below `bound`, by a stable counting sort. Counts them."""
    starts[:bound] = 0
    for key in keys:
        if key < bound:
            starts[key] += 1
    total = 0
    for key in range(bound):
        starts[key], total = total, total + starts[key]
    for i, key in enumerate(keys):
        if key < bound:
            out[starts[key]] = i
            starts[key] += 1
    return total
