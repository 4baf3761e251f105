"""Trees laid flat, so that any triplet is answered in constant time.

A tree is its leaves in order and the height at which each joins the next. Two leaves meet at
the greatest height between them, which a table of range maxima gives at once.
"""

from functools import cache
from itertools import combinations

import numpy as np

from pc_gym import streams
from pc_gym.jit import Part, index, kernel
from pc_gym.domains.panel import Panel
from pc_gym.domains.taxonomy.tree import AB, AC, BC, UNRESOLVED, Tree
from pc_gym.protocol import Array


@kernel
def answer(ab: int, ac: int, bc: int) -> int:
    """A triplet's answer, from the heights at which its pairs meet."""
    return AB if ab < ac else AC if ac < ab else BC if bc < ab else UNRESOLVED


@kernel
def draw_queries(stream: Array, items: int, out: Array) -> None:
    """Fill each row with distinct items, uniformly."""
    for query in out:
        taken = 0
        while taken < len(query):
            query[taken] = streams.below(stream, items)
            repeated = False
            for earlier in range(taken):
                repeated |= query[earlier] == query[taken]
            taken += not repeated


class Shape(Part):
    """The pairs and triplets of a query, as places in it."""

    pairs: Array
    triplets: Array
    sides: Array  # a triplet's pairs ab, ac and bc, as rows of `pairs`

    def __init__(self, query_size: int) -> None:
        pairs = list(combinations(range(query_size), 2))
        triplets = list(combinations(range(query_size), 3))
        self.pairs, self.triplets = np.array(pairs, index), np.array(triplets, index)
        self.sides = np.array(
            [[pairs.index(p) for p in combinations(t, 2)] for t in triplets], index
        )

    @kernel
    def fill(self, heights: Array, columns: int, panel: Panel) -> None:
        """Turn `heights[pair, column]` into answers. A mistake glares more the higher it lies."""
        for j in range(len(self.sides)):
            ab, ac, bc = (
                heights[self.sides[j, 0]],
                heights[self.sides[j, 1]],
                heights[self.sides[j, 2]],
            )
            for m in range(columns):
                panel.answers[j, m] = answer(ab[m], ac[m], bc[m])
                panel.glare[j, m] = max(ab[m], ac[m])


shape_of = cache(Shape)


class Forest(Part):
    """Some trees on the same items. `t` numbers them."""

    shape: Shape
    order: Array  # [tree, leaf] the item there
    place: Array  # [tree, item] its leaf
    table: Array  # [tree, k, leaf] the greatest of the 2^k heights from there; k = 0 is `heights`
    level: Array  # ⌊log₂⌋ of each distance
    first: Array  # after `measure`: the first and last leaf of the clade at each height
    last: Array
    met: Array  # [pair, tree] where the pairs of the latest query meet
    mark: Array

    def __init__(self, items: int, trees: int, query_size: int) -> None:
        self.shape = shape_of(query_size)
        self.order, self.place = np.zeros((2, trees, items), np.int16)
        self.table = np.zeros((trees, (items - 1).bit_length(), items), np.int16)
        self.table[:, 0, -1] = items + 1  # above every clade, which ends each scan
        self.level = (np.frexp(np.arange(items))[1] - 1).astype(np.uint8)
        self.first, self.last = np.zeros((2, items), np.int32)
        self.met = np.zeros((len(self.shape.pairs), trees), np.int32)
        self.mark = np.zeros(items + 1, np.int64)

    @classmethod
    def of(cls, order: Array, heights: Array, query_size: int) -> "Forest":
        """A forest of one tree."""
        forest = cls(len(order), 1, query_size)
        forest.plant(0, order, heights)
        return forest

    def flat(self, t: int) -> tuple[Array, Array]:
        """A tree's order and heights, as `plant` takes them."""
        return self.order[t], self.table[t, 0, :-1]

    def plant(self, t: int, order: Array, heights: Array) -> None:
        """Set a tree. Heights are any small integers that grow towards the root."""
        self.order[t], self.table[t, 0, :-1] = order, heights
        self.measure(t, 0, len(order) - 1)
        self.tabulate(t)

    def plant_random(self, t: int, rng: np.random.Generator) -> None:
        """Draw a binary tree from the Yule process, which splits a random leaf each time."""
        items = self.order.shape[1]
        self.plant(t, rng.permutation(items), rng.permutation(items - 1))

    def tree(self, t: int, names: tuple[str, ...]) -> Tree:
        leaves = [names[item] for item in self.order[t].tolist()]
        return Tree.from_heights(leaves, self.table[t, 0, :-1].tolist())

    @kernel
    def measure(self, t: int, low: int, high: int) -> None:
        """Replace each height inside the clade of leaves low … high by its clade's size."""
        heights, first, last = self.table[t, 0], self.first, self.last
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
    def tabulate(self, t: int) -> None:
        """Index a tree whose order or heights have changed."""
        items = self.order.shape[1]
        for leaf in range(items):
            self.place[t, index(self.order[t, leaf])] = leaf
        for k in range(1, self.table.shape[1]):
            near, far, both = (
                self.table[t, k - 1],
                self.table[t, k - 1, 1 << (k - 1) :],
                self.table[t, k],
            )
            for leaf in range(items - (1 << k)):
                both[leaf] = max(near[leaf], far[leaf])

    @kernel
    def fingerprint(self, t: int) -> int:
        """63 bits that identify a tree, whatever the order of its leaves."""
        items = self.order.shape[1]
        self.measure(t, 0, items - 1)
        for leaf in range(items):
            self.mark[leaf + 1] = self.mark[leaf] + streams.scramble(self.order[t, leaf] + 1)
        total = 0
        for i in range(items - 1):
            total += streams.scramble(self.mark[self.last[i] + 1] - self.mark[self.first[i]])
        return total

    @kernel
    def meet(self, t: int, a: int, b: int) -> int:
        """The height at which two different items meet."""
        i, j = self.place[t, index(a)], self.place[t, index(b)]
        low, high = min(i, j), max(i, j)
        k = self.level[index(high - low)]
        height: int = max(self.table[t, k, index(low)], self.table[t, k, index(high - (1 << k))])
        return height

    @kernel
    def triplet(self, t: int, a: int, b: int, c: int) -> int:
        return answer(self.meet(t, a, b), self.meet(t, a, c), self.meet(t, b, c))

    @kernel
    def show(self, t: int, query: Array, out: Array) -> None:
        """One tree's answers on a query."""
        pairs, sides, met = self.shape.pairs, self.shape.sides, self.met
        for p in range(len(pairs)):
            met[p, t] = self.meet(t, query[pairs[p, 0]], query[pairs[p, 1]])
        for j in range(len(sides)):
            out[j] = answer(met[sides[j, 0], t], met[sides[j, 1], t], met[sides[j, 2], t])

    @kernel
    def poll(self, query: Array, only: int, panel: Panel) -> None:
        """Every tree's answers. If `only` ≥ 0, just that place differs from the last query."""
        pairs, trees = self.shape.pairs, len(self.order)
        for p in range(len(pairs)):
            if only < 0 or only == pairs[p, 0] or only == pairs[p, 1]:
                a, b = query[pairs[p, 0]], query[pairs[p, 1]]
                for t in range(trees):
                    self.met[p, t] = self.meet(t, a, b)
        self.shape.fill(self.met, trees, panel)
