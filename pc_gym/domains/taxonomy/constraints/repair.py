"""Aho's BUILD, extended to unresolved triplets and guided by the tree that it repairs.

Only the clade in which a violated triplet meets is split anew. Each new child keeps its old
shape, which satisfies every earlier triplet, so the work goes on only in the child that holds the
violation. On a deep tree that would take a split for each level, so after a few the repair
*leaps*: it lays out all the blocks above the violation at once.
"""

from typing import NamedTuple

from pc_gym import streams
from pc_gym.domains.taxonomy.constraints.blocks import Blocks
from pc_gym.domains.taxonomy.constraints.rows import NO_ROW
from pc_gym.domains.taxonomy.constraints.split import ABOVE_ALL, Split, meeting_height
from pc_gym.domains.taxonomy.constraints.triplets import Triplets
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.query_shape import triplet_answer
from pc_gym.domains.taxonomy.tuning import SPLITS_BEFORE_A_LEAP
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import Array


class Manner(NamedTuple):
    """What a repair does where the triplets leave it a choice."""

    flatness: float  # the chance of keeping old children apart that unresolved triplets would join
    takes_neighbours: bool  # an item that moves takes along those that no triplet holds


PLAINLY = Manner(0.0, False)


class Repairer(Part):
    triplets: Triplets
    blocks: Blocks
    split: Split

    def __init__(self, triplets: Triplets) -> None:
        items = len(triplets.rows.latest)
        self.triplets, self.blocks = triplets, Blocks(items)
        self.split = Split(self.blocks, items)

    def repair(self, forest: Forest, since: int, stream: Array, manner: Manner = PLAINLY) -> bool:
        """Make every tree agree with the triplets. False if no tree can.

        The trees already agree with those before the row `since`.
        """
        self.blocks.reserve(self.triplets.rows.capacity)
        return self.repair_all(forest.handle, since, stream, manner)

    @kernel
    def repair_all(self, forest: Forest, since: int, stream: Array, manner: Manner) -> bool:
        for t in range(len(forest.order)):
            row = self.triplets.first_violated(forest, t, since)
            while row != NO_ROW:
                self.blocks.select_all(row + 1)
                is_possible = self.satisfy(forest, t, row, row + 1, stream, manner)
                forest.reindex(t)
                if not is_possible:
                    return False
                row = self.triplets.first_violated(forest, t, row + 1)
        return True

    @kernel
    def satisfy(
        self, forest: Forest, t: int, row: int, selected: int, stream: Array, manner: Manner
    ) -> bool:
        """Satisfy one triplet and keep the others that `blocks` has selected. False if none can."""
        rows, leaf, heights = self.triplets.rows, forest.leaf[t], forest.heights(t)
        a, b, c = rows.items[row]
        splits = 0
        while True:
            ab = meeting_height(heights, leaf[a], leaf[b])
            ac = meeting_height(heights, leaf[a], leaf[c])
            bc = meeting_height(heights, leaf[b], leaf[c])
            if triplet_answer(ab, ac, bc) == rows.answers[row, 0]:
                return True

            low, size = _clade_around(heights, i64(leaf[a]), max(ab, ac))
            selected = self.blocks.narrow(rows, selected, leaf, low, size)
            blocks, unresolved = self.blocks.connect(rows, selected, leaf, low, size)
            if manner.takes_neighbours:
                blocks -= self.blocks.attach_free(heights[low:], size)
            if blocks == 1:
                return False

            is_leap = splits == SPLITS_BEFORE_A_LEAP
            if is_leap:
                blocks -= self.blocks.enclose(unresolved)
                if blocks == 1:  # unresolved triplets tie the clade together, so go on by splits
                    splits = 0
                    continue
            else:
                splits += 1

            spanning = self.blocks.number(size, unresolved, stream)
            ceiling = min(ab, ac, bc) + 1 if is_leap else ABOVE_ALL
            merges = self.split.list_merges(heights[low:], blocks, ceiling)
            keep_apart = (
                spanning > 0 and manner.flatness > 0 and streams.uniform(stream) < manner.flatness
            )
            self.split.merge(blocks, merges, spanning, keep_apart)
            self.split.rearrange(forest, t, low, size, is_leap)


@kernel
def _clade_around(heights: Array, leaf: int, size: int) -> tuple[int, int]:
    """The first leaf and the size of the clade of that size which holds a leaf."""
    while leaf > 0 and heights[leaf - 1] <= size:
        leaf -= 1
    return leaf, i64(size)
