"""Trees laid flat, so that any triplet is answered in constant time.

A tree is its leaves in order, and the *height* at which each joins the next: the size of the
clade in which they meet. For ((a, b), (c, d)) the heights are 2, 4, 2. Any two leaves meet at the
greatest height between them, which a table of range maxima gives at once.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.query_shape import QueryShape, shape_of, triplet_answer
from pc_gym.jit import Part, index, kernel
from pc_gym.protocol import Array
from pc_gym.trees.tree import Tree

EVERY_PLACE = -1

Flat = tuple[Array, Array]  # a tree's order and heights


class Forest(Part):
    """Some trees on the same items. `t` numbers them."""

    shape: QueryShape
    order: Array  # [tree, leaf] the item there
    leaf: Array  # [tree, item] where it is
    maxima: Array  # [tree, k, leaf] the greatest of the 2^k heights from there
    log2: Array  # ⌊log₂⌋ of each distance between leaves
    first: Array  # after `normalise`: the first and last leaf of the clade at each height
    last: Array
    met: Array  # [pair, tree] where the pairs of the latest query meet
    hashes: Array  # working space
    satisfied: Array  # for `Constraints`, which notes how much feedback the trees agree with

    def __init__(self, items: int, trees: int, query_size: int) -> None:
        self.shape = shape_of(query_size)
        self.order, self.leaf = np.zeros((2, trees, items), np.int16)
        self.maxima = np.zeros((trees, (items - 1).bit_length(), items), np.int16)
        self.log2 = (np.frexp(np.arange(items))[1] - 1).astype(np.uint8)
        self.first, self.last = np.zeros((2, items), np.int32)
        self.met = np.zeros((len(self.shape.pairs), trees), np.int32)
        self.hashes = np.zeros(items + 1, np.int64)
        self.satisfied = np.zeros(2, np.int64)

    @classmethod
    def of(cls, order: Array, heights: Array, query_size: int) -> Forest:
        """A forest of one tree."""
        forest = cls(len(order), 1, query_size)
        forest.set_tree(0, order, heights)
        return forest

    def flat(self, t: int) -> Flat:
        """Views of a tree's order and heights."""
        return self.order[t], self.maxima[t, 0, :-1]

    def set_tree(self, t: int, order: Array, heights: Array) -> None:
        """Heights may be any small integers that grow towards the root."""
        self.order[t], self.maxima[t, 0, :-1] = order, heights
        self.finish(t)

    @kernel
    def set_random_tree(self, t: int, stream: Array) -> None:
        """Draw a binary tree from the Yule process, which splits a random leaf each time."""
        streams.permute(stream, self.order[t])
        streams.permute(stream, self.heights(t)[:-1])
        self.finish(t)

    @kernel
    def copy_tree(self, t: int, source: Forest, its: int) -> None:
        """From a tree of another forest."""
        for leaf in range(self.order.shape[1]):
            self.order[t, leaf], self.maxima[t, 0, leaf] = (
                source.order[its, leaf],
                source.maxima[its, 0, leaf],
            )
        self.reindex(t)

    @kernel
    def finish(self, t: int) -> None:
        items = self.order.shape[1]
        self.maxima[t, 0, -1] = items + 1  # above every clade, which ends each scan
        self.normalise(t, 0, items - 1)
        self.reindex(t)

    def tree(self, t: int, names: tuple[str, ...]) -> Tree:
        order, heights = self.flat(t)
        return Tree.from_heights([names[item] for item in order.tolist()], heights.tolist())

    @kernel
    def heights(self, t: int) -> Array:
        """With one more at the end, which is above the root."""
        heights: Array = self.maxima[t, 0]
        return heights

    @kernel
    def normalise(self, t: int, low: int, high: int) -> None:
        """Replace each height inside the clade of leaves low … high by its clade's size."""
        heights, first, last = self.heights(t), self.first, self.last
        for i in range(low, high):
            first[i] = i
            while first[i] > low and heights[first[i] - 1] <= heights[i]:
                first[i] = first[first[i] - 1]
        for i in range(high - 1, low - 1, -1):
            last[i] = i + 1
            while last[i] < high and heights[last[i]] <= heights[i]:
                last[i] = last[last[i]]
        for i in range(low, high):
            heights[i] = last[i] - first[i] + 1

    @kernel
    def reindex(self, t: int) -> None:
        """Bring `leaf` and `maxima` up to date after a tree's order or heights have changed."""
        items = self.order.shape[1]
        for leaf in range(items):
            self.leaf[t, index(self.order[t, leaf])] = leaf
        for k in range(1, self.maxima.shape[1]):
            halves, whole = self.maxima[t, k - 1], self.maxima[t, k]
            second_halves = halves[1 << (k - 1) :]
            for leaf in range(items - (1 << k)):
                whole[leaf] = max(halves[leaf], second_halves[leaf])

    @kernel
    def fingerprint(self, t: int) -> int:
        """63 bits that identify a tree whatever the order of its leaves: a hash of its clades."""
        items, up_to = self.order.shape[1], self.hashes
        self.normalise(t, 0, items - 1)
        for leaf in range(items):
            up_to[leaf + 1] = up_to[leaf] + streams.scramble(self.order[t, leaf] + 1)
        total = 0
        for i in range(items - 1):
            total += streams.scramble(up_to[self.last[i] + 1] - up_to[self.first[i]])
        return total

    @kernel
    def encode(self, t: int) -> Array:
        """Each item's leaf, then the heights. docs/environments.md has an example."""
        items = self.order.shape[1]
        encoded = np.empty(2 * items - 1)
        for i in range(len(encoded)):
            encoded[i] = (self.leaf[t, i] if i < items else self.maxima[t, 0, i - items]) / items
        return encoded

    @kernel
    def meet(self, t: int, a: int, b: int) -> int:
        """The height at which two different items meet."""
        i, j = self.leaf[t, index(a)], self.leaf[t, index(b)]
        low, high = min(i, j), max(i, j)
        k = self.log2[index(high - low)]
        height: int = max(self.maxima[t, k, index(low)], self.maxima[t, k, index(high - (1 << k))])
        return height

    @kernel
    def triplet(self, t: int, a: int, b: int, c: int) -> int:
        return triplet_answer(self.meet(t, a, b), self.meet(t, a, c), self.meet(t, b, c))

    @kernel
    def answer(self, t: int, query: Array, out: Array) -> None:
        """One tree's answers on a query."""
        pairs, sides, met = self.shape.pairs, self.shape.sides, self.met
        for p in range(len(pairs)):
            met[p, t] = self.meet(t, query[pairs[p, 0]], query[pairs[p, 1]])
        for j in range(len(sides)):
            out[j] = triplet_answer(met[sides[j, 0], t], met[sides[j, 1], t], met[sides[j, 2], t])

    @kernel
    def answer_all(self, query: Array, changed: int, answers: Array, glare: Array) -> None:
        """A column for each tree. `changed` is the one place that differs from the last query."""
        pairs, trees = self.shape.pairs, len(self.order)
        for p in range(len(pairs)):
            if changed == EVERY_PLACE or changed == pairs[p, 0] or changed == pairs[p, 1]:
                a, b = query[pairs[p, 0]], query[pairs[p, 1]]
                for t in range(trees):
                    self.met[p, t] = self.meet(t, a, b)
        self.shape.answer_all(self.met, trees, answers, glare)
