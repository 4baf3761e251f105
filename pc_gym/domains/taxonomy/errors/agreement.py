"""The exact errors of a tree, by counting the sets of items on which it agrees with the target.

For a node u of one tree and a node v of the other, let A(u, v) be the polynomial whose
coefficient of x^m counts the agreeing sets of m items that lie under both. Such a set lies
under one child of u, or under one child of v, or else both nodes split it. They must then split
it alike, so that it pairs off children of u with children of v: a *matching*.
"""

import math
import threading

import numpy as np

from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.linked_tree import NO_NODE, LinkedTree
from pc_gym.jit import Part, i64, kernel, long_kernel
from pc_gym.protocol import Array

MOST_ITEMS = 256  # the count takes time and memory in n², so larger trees are sampled
MOST_CONTESTED = 8  # children that several others overlap; each one doubles the work at its node
NO_ITEMS, ONE_ITEM = 0, 1  # the rows of `counts` that hold the polynomials 0 and x
TOO_HARD = -1

_counters = threading.local()


def exact_errors(hypothesis: Forest, target: Forest) -> tuple[float, float] | None:
    """err and err_c, or None if the trees are too large or too hard to count."""
    sizes = target.order.shape[1], target.shape.size
    if sizes[0] > MOST_ITEMS:
        return None
    if getattr(_counters, "sizes", None) != sizes:  # the working space is large, so it is shared
        _counters.latest, _counters.sizes = AgreementCounter(*sizes), sizes
    counter: AgreementCounter = _counters.latest
    return counter.errors(hypothesis, target)


@kernel
def _add_product(a: Array, b: Array, out: Array) -> None:
    """Add a·b to `out`, which may be `a`. The polynomial b has no constant term."""
    for m in range(len(out) - 1, 0, -1):
        for i in range(m):
            out[m] += a[i] * b[m - i]


class AgreementCounter(Part):
    """Working space for trees of one size."""

    mine: LinkedTree
    theirs: LinkedTree
    row: Array  # [u, v] the row of `counts` that holds A(u, v); equal polynomials share one
    counts: Array  # [row, m]
    overlapping: Array  # [v] how many children of the present u share items with v
    children: Array  # [side] the children of u and of v that hold shared items
    bit: Array  # [side, child] its bit in a set of contested children, or 0
    matchings: Array  # [set of contested children, m] the matchings that use just those
    uncontested: Array

    def __init__(self, items: int, query_size: int) -> None:
        self.mine, self.theirs = LinkedTree(items), LinkedTree(items)
        self.row = np.empty((2 * items, 2 * items), np.int32)
        self.counts = np.zeros((items**2 + 2, query_size + 1), np.int64)
        self.counts[ONE_ITEM, 1] = 1
        self.overlapping = np.zeros(2 * items, np.int32)
        self.children, self.bit = np.zeros((2, 2, items), np.int64)
        self.matchings = np.zeros((2**MOST_CONTESTED, query_size + 1), np.int64)
        self.uncontested = np.zeros(query_size + 1, np.int64)

    def errors(self, hypothesis: Forest, target: Forest) -> tuple[float, float] | None:
        """err and err_c, or None if two wide nodes cross in too many ways to count."""
        row = self.count(hypothesis.handle, target.handle)
        if row == TOO_HARD:
            return None
        items, agreeing = self.mine.items, self.counts[row].tolist()
        queries, triplets = math.comb(items, len(agreeing) - 1), math.comb(items, 3)
        return (queries - agreeing[-1]) / queries, (triplets - agreeing[3]) / triplets

    @long_kernel
    def count(self, hypothesis: Forest, target: Forest) -> int:
        """The row of A(root, root), or TOO_HARD."""
        mine, theirs, row = self.mine, self.theirs, self.row
        my_nodes = mine.postorder[: mine.load(hypothesis, 0)]
        their_nodes = theirs.postorder[: theirs.load(target, 0)]
        unused_row = ONE_ITEM + 1
        for u in my_nodes:
            self.inherit(u)
            for v in their_nodes:
                if self.overlapping[v] < 2:
                    continue
                rows, columns = self.list_children(u, v)
                if columns == 1:
                    row[u, v] = row[u, self.children[1, 0]]
                    continue
                row[u, v] = unused_row
                unused_row += 1
                if not self.combine(u, v, rows, columns):
                    return TOO_HARD
        return int(row[my_nodes[-1], their_nodes[-1]])

    @kernel
    def inherit(self, u: int) -> None:
        """Fill in A(u, v) wherever at most one child of u shares items with v."""
        own, overlapping = self.row[u], self.overlapping
        own[:], overlapping[:] = NO_ITEMS, 0
        if u < self.mine.items:
            v = i64(u)
            while v != self.theirs.above_root:
                own[v], v = ONE_ITEM, i64(self.theirs.parent[v])
        child = self.mine.child[u]
        while child != NO_NODE:
            below = self.row[child]
            for v in range(len(own)):
                overlapping[v] += below[v] != NO_ITEMS
                own[v] = max(own[v], below[v])
            child = self.mine.sibling[child]

    @kernel
    def list_children(self, u: int, v: int) -> tuple[int, int]:
        """Fill `children`, and say how many each side has."""
        rows, child = 0, self.mine.child[u]
        while child != NO_NODE:
            self.children[0, rows] = child
            rows += self.row[child, v] != NO_ITEMS
            child = self.mine.sibling[child]
        columns, child = 0, self.theirs.child[v]
        while child != NO_NODE:
            self.children[1, columns] = child
            columns += self.row[u, child] != NO_ITEMS
            child = self.theirs.sibling[child]
        return rows, columns

    @kernel
    def combine(self, u: int, v: int, rows: int, columns: int) -> bool:
        """Compute A(u, v) where both nodes split their shared items. False if that is too hard."""
        row, counts, total = self.row, self.counts, self.counts[self.row[u, v]]
        mine, theirs = self.children[0, :rows], self.children[1, :columns]
        total[:] = 0
        times_counted = 1  # the sets under a child of each node are about to be counted too often
        if rows == 2 and columns == 2:
            for j in range(2):
                first, second = row[mine[0], theirs[j]], row[mine[1], theirs[1 - j]]
                if first != NO_ITEMS and second != NO_ITEMS:
                    _add_product(counts[first], counts[second], total)
        elif self.add_matchings(rows, columns, total):
            times_counted = 2  # once more, as matchings of a single pair
        else:
            return False
        for a in mine:
            self.add(row[a, v], 1, total)
            for b in theirs:
                self.add(row[a, b], -times_counted, total)
        for b in theirs:
            self.add(row[u, b], 1, total)
        return True

    @kernel
    def add(self, row: int, times: int, out: Array) -> None:
        if row != NO_ITEMS:
            for m in range(len(out)):
                out[m] += times * self.counts[row, m]

    @kernel
    def pair(self, side: int, i: int, j: int) -> int:
        """The row for child i of one side and child j of the other."""
        a, b = (i, j) if side == 0 else (j, i)
        return int(self.row[self.children[0, a], self.children[1, b]])

    @kernel
    def mark_contested(self, side: int, own: int, others: int) -> int:
        """Give a bit to each child of a side that overlaps several of the other's. Counts them."""
        contested = 0
        for i in range(own):
            overlaps = 0
            for j in range(others):
                overlaps += self.pair(side, i, j) != NO_ITEMS
            self.bit[side, i] = 1 << min(contested, MOST_CONTESTED) if overlaps > 1 else 0
            contested += overlaps > 1
        return contested

    @kernel
    def add_matchings(self, rows: int, columns: int, out: Array) -> bool:
        """Add, for every matching of at least one pair, the product of its pairs' polynomials.

        One side's children choose partners in turn. Only contested partners need remembering.
        """
        contested = self.mark_contested(0, rows, columns), self.mark_contested(1, columns, rows)
        side = int(contested[1] < contested[0])  # of the partners
        if contested[side] > MOST_CONTESTED:
            return False
        partners, choosers = (rows, columns) if side == 0 else (columns, rows)
        matchings, bit = self.matchings[: 1 << contested[side]], self.bit[side]
        matchings[:] = 0
        matchings[0, 0] = 1
        for chooser in range(choosers):
            self.uncontested[:] = 0
            for partner in range(partners):
                if not bit[partner]:
                    self.add(self.pair(side, partner, chooser), 1, self.uncontested)
            for used in range(len(matchings) - 1, -1, -1):
                _add_product(matchings[used], self.uncontested, matchings[used])
                for partner in range(partners):
                    pair = self.pair(side, partner, chooser)
                    if used & bit[partner] and pair != NO_ITEMS:
                        before = matchings[used ^ bit[partner]]
                        _add_product(before, self.counts[pair], matchings[used])
        for used in range(len(matchings)):
            for m in range(1, len(out)):
                out[m] += matchings[used, m]
        return True
