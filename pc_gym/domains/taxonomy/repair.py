"""Aho's BUILD, extended to unresolved triplets and guided by the tree that it repairs.

Only the clade above a violated triplet is split anew. Each new part keeps its old shape, which
satisfies every earlier triplet, so the work goes on only in the part that holds the violation.
On a deep tree that would take a split for each level, so now and then it *leaps*: it lays out
all the blocks above the violation at once.
"""

import numpy as np

from pc_gym import streams
from pc_gym.jit import Part, i64, index, kernel
from pc_gym.domains.taxonomy.feedback import END, Feedback, Records
from pc_gym.domains.taxonomy.forest import Forest, answer
from pc_gym.domains.taxonomy.tree import UNRESOLVED
from pc_gym.protocol import Array

ABOVE_ALL = 2**14  # added to a new node's height to lift it above the old ones
STEPS = 8  # single splits before each leap


@kernel
def find(link: Array, x: int) -> int:
    """The root of x's set in a union-find forest."""
    root: int = index(x)
    while link[root] != root:
        link[root] = link[link[root]]
        root = link[root]
    return root


@kernel
def join(link: Array, x: int, y: int) -> bool:
    """Unite two sets. False if they were one."""
    x, y = find(link, x), find(link, y)
    link[max(x, y)] = min(x, y)
    return x != y


@kernel
def close(link: Array, fans: Array) -> int:
    """Wherever two items of an unresolved triplet share a set, join the third. Counts the joins."""
    joins, before = 0, -1
    while joins != before:
        before = joins
        for fan in range(len(fans)):
            a, b, c = find(link, fans[fan, 0]), find(link, fans[fan, 1]), find(link, fans[fan, 2])
            if (a == b) | (a == c) | (b == c):
                joins += join(link, a, b) + join(link, a, c)
    return joins


@kernel
def highest(heights: Array, i: int, j: int) -> int:
    """The height at which two leaves meet."""
    top = 0
    for height in heights[min(i, j) : max(i, j)]:
        top = max(top, height)
    return top


class Repairer(Part):
    """Working space. Leaves are counted from the start of the clade being split."""

    inside: Array  # the triplets within the clade
    fans: Array  # the unresolved ones, as leaves and then as blocks
    link: Array  # union-find over leaves
    block: Array  # [leaf]
    count: Array
    middle: Array  # [block] its median leaf
    gap: Array  # [block] where its median meets the next block's in the old tree
    merges: Array
    part: Array  # union-find over blocks
    saved: Array
    home: Array  # [block] the child of the old tree that holds its median
    order: Array
    heights: Array
    flatness: Array

    def __init__(self, items: int) -> None:
        self.inside, self.fans = np.zeros(0, index), np.zeros((0, 3), index)
        self.link, self.block, self.part, self.saved = np.zeros((4, items), index)
        self.count, self.middle, self.gap, self.merges, self.home = np.zeros((5, items), np.int32)
        self.flatness = np.zeros(1)
        self.order, self.heights = np.zeros((2, items), np.int16)

    def repair(
        self, forest: Forest, feedback: Feedback, since: int, stream: Array, flatness: float = 0.0
    ) -> bool:
        """Make every tree agree with the triplets from `since` on. False if no tree can."""
        self.flatness[0], rows = flatness, len(feedback.triplets.items)
        if len(self.inside) < rows:
            self.inside, self.fans = np.zeros(rows, index), np.zeros((rows, 3), index)
        return self.repair_all(forest, feedback, since, stream)

    @kernel
    def repair_all(self, forest: Forest, feedback: Feedback, since: int, stream: Array) -> bool:
        for t in range(len(forest.order)):
            row = feedback.first_violated(forest, t, since)
            while row != END:
                if not self.satisfy(forest, t, feedback.triplets, row, stream):
                    return False
                row = feedback.first_violated(forest, t, row + 1)
        return True

    @kernel
    def satisfy(self, forest: Forest, t: int, triplets: Records, row: int, stream: Array) -> bool:
        """Satisfy one triplet, keeping all earlier ones satisfied."""
        place, heights = forest.place[t], forest.table[t, 0]
        a, b, c = triplets.items[row]
        inside, steps = row + 1, 0
        for earlier in range(inside):
            self.inside[earlier] = earlier
        blocks = 2
        while blocks > 1:
            ab, ac, bc = (
                highest(heights, place[a], place[b]),
                highest(heights, place[a], place[c]),
                highest(heights, place[b], place[c]),
            )
            if answer(ab, ac, bc) == triplets.notes[row, 0]:
                break
            low = high = i64(place[a])
            while low > 0 and heights[low - 1] <= max(ab, ac):
                low -= 1
            while heights[high] <= max(ab, ac):
                high += 1
            inside, fans, blocks = self.find_blocks(place, triplets, inside, low, high)
            if steps == STEPS and blocks > 1:
                for x, y, z in self.fans[:fans]:  # a fan inside one block holds in any layout
                    blocks -= join(self.link, x, y) + join(self.link, x, z)
                if blocks == 1:
                    steps, blocks = 0, 2
                    continue
            if blocks > 1:
                leaps = steps == STEPS
                ceiling = min(ab, ac, bc) + 1 if leaps else ABOVE_ALL
                self.merge_blocks(heights[low:high], fans, blocks, ceiling, stream)
                self.split(forest, t, low, high, leaps)
                forest.measure(t, low, high)
                steps += not leaps
        forest.tabulate(t)
        return blocks > 1

    @kernel
    def find_blocks(
        self, place: Array, triplets: Records, candidates: int, low: int, high: int
    ) -> tuple[int, int, int]:
        """Join the leaves that no split may part. Counts the triplets, fans and blocks inside."""
        size, link = high - low + 1, self.link
        for leaf in range(size):
            link[leaf] = leaf
        inside = fans = 0
        blocks = size
        for candidate in range(candidates):
            row = self.inside[candidate]
            a = index(place[index(triplets.items[row, 0])] - low)
            b = index(place[index(triplets.items[row, 1])] - low)
            c = index(place[index(triplets.items[row, 2])] - low)
            self.inside[inside] = row
            inside += max(a, b, c) < size
        for row in self.inside[:inside]:
            a = index(place[index(triplets.items[row, 0])] - low)
            b = index(place[index(triplets.items[row, 1])] - low)
            if triplets.notes[row, 0] == UNRESOLVED:
                self.fans[fans, 0], self.fans[fans, 1] = a, b
                self.fans[fans, 2] = place[index(triplets.items[row, 2])] - low
                fans += 1
            elif link[a] != link[b]:
                blocks -= join(link, a, b)
        return inside, fans, blocks - close(link, self.fans[:fans])

    @kernel
    def merge_blocks(
        self, heights: Array, fans: int, blocks: int, ceiling: int, stream: Array
    ) -> None:
        """Merge blocks into the parts of a split, as the old tree groups their median leaves.

        Nearest neighbours merge first. A merge is left out if the unresolved triplets would
        then pull everything into one part or, by the chance `flatness`, join two old children.
        """
        size, link, block, count = len(heights) + 1, self.link, self.block, self.count
        count[:size] = 0
        for leaf in range(size):
            link[leaf] = find(link, leaf)
            count[link[leaf]] += 1
        for leaf in range(size):
            if count[leaf]:
                count[leaf] = (count[leaf] + 1 + streams.below(stream, 2)) // 2
        found = 0
        for leaf in range(size):
            count[link[leaf]] -= 1
            if count[link[leaf]] == 0:
                self.middle[found], self.saved[link[leaf]], self.part[found] = leaf, found, found
                found += 1
        for leaf in range(size):
            block[leaf] = self.saved[link[leaf]]
        spanning = 0
        for fan in range(fans):
            for corner in range(3):
                self.fans[spanning, corner] = block[self.fans[fan, corner]]
            spanning += self.fans[spanning, 0] != self.fans[spanning, 1]

        merges = self.sort_merges(heights, blocks, ceiling)
        flat = spanning > 0 and self.flatness[0] > 0 and streams.uniform(stream) < self.flatness[0]
        done, batch, parts = 0, merges, blocks
        while done < merges:  # in batches that halve on failure, since most merges succeed
            batch = min(batch, merges - done)
            for i in range(blocks):
                self.saved[i] = self.part[i]
            left = parts
            for i in self.merges[done : done + batch]:
                left -= join(self.part, i, i + 1)
            left -= close(self.part, self.fans[:spanning])
            mixed = False
            for i in range(blocks if flat else 0):
                mixed |= self.home[find(self.part, i)] != self.home[i]
            if left > 1 and not mixed:
                done, batch, parts = done + batch, 2 * batch, left
            else:
                for i in range(blocks):
                    self.part[i] = self.saved[i]
                done, batch = done + (batch == 1), max(batch // 2, 1)

    @kernel
    def sort_merges(self, heights: Array, blocks: int, ceiling: int) -> int:
        """List, lowest first, the neighbouring blocks that meet below `ceiling` and the top."""
        top = 0
        for i in range(blocks - 1):
            self.gap[i] = highest(heights, self.middle[i], self.middle[i + 1])
            top = max(top, self.gap[i])
        for i in range(blocks - 1):
            self.home[i + 1] = self.home[i] + (self.gap[i] == top)
        top = min(top, ceiling)
        starts = self.count  # a counting sort
        starts[:top] = 0
        for gap in self.gap[: blocks - 1]:
            if gap < top:
                starts[gap] += 1
        merges = 0
        for gap in range(top):
            starts[gap], merges = merges, merges + starts[gap]
        for i, gap in enumerate(self.gap[: blocks - 1]):
            if gap < top:
                self.merges[starts[gap]] = i
                starts[gap] += 1
        return merges

    @kernel
    def split(self, forest: Forest, t: int, low: int, high: int, leaps: bool) -> None:
        """Put the parts, each in its old shape, under one node or, in a leap, as they lay."""
        size, cursor = high - low + 1, self.count
        cursor[:size] = 0
        for leaf in range(size):
            self.block[leaf] = find(self.part, self.block[leaf])
            cursor[self.block[leaf]] += 1
        total = 0
        for part in range(size):
            cursor[part], total = total, total + cursor[part]
        for leaf in range(size):
            self.middle[cursor[self.block[leaf]]] = leaf
            cursor[self.block[leaf]] += 1
        order, heights = forest.order[t, low:], forest.table[t, 0, low:]
        for i in range(size):
            leaf = self.middle[i]
            self.order[i] = order[leaf]
            if i and self.block[self.middle[i - 1]] == self.block[leaf]:
                self.heights[i - 1] = highest(heights, self.middle[i - 1], leaf)
            elif i:
                self.heights[i - 1] = ABOVE_ALL + leaps * self.gap[self.block[leaf] - 1]
        for i in range(size):
            order[i], forest.place[t, self.order[i]] = self.order[i], low + i
        for i in range(size - 1):
            heights[i] = self.heights[i]
