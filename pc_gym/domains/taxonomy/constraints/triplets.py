"""The triplets that a tree must agree with."""

import numpy as np

from pc_gym.domains.taxonomy.constraints.rows import NO_ROW, ItemRows
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.query_shape import QueryShape, shape_of, triplet_answer
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import UNSAID, Array
from pc_gym.trees import triplets
from pc_gym.trees.tree import AB, AC, BC, UNRESOLVED

NO_PLACE = -1

fill_clade_sizes = kernel(triplets.fill_clade_sizes)


class Triplets(Part):
    rows: ItemRows  # (a, b, c) with a < b and the answer AB, or with a < b < c and UNRESOLVED
    shape: QueryShape
    keeps_repeats: bool
    sizes: Array  # [place, place] working space

    def __init__(self, items: int, query_size: int, keeps_repeats: bool = False) -> None:
        self.keeps_repeats = keeps_repeats
        self.rows, self.shape = ItemRows(items, 3, 1), shape_of(query_size)
        self.sizes = np.zeros((query_size, query_size), np.int64)

    @kernel
    def add(self, a: int, b: int, c: int, answer: int) -> bool:
        """Keep a triplet's answer. False if it was known."""
        if answer == AC:
            b, c = c, b
        elif answer == BC:
            a, c = c, a
        elif answer == UNRESOLVED:
            a, b, c = min(a, b, c), a + b + c - min(a, b, c) - max(a, b, c), max(a, b, c)
        a, b, answer = min(a, b), max(a, b), UNRESOLVED if answer == UNRESOLVED else AB
        if not self.keeps_repeats and self.holds(a, b, c, answer):
            return False
        rows, row = self.rows, self.rows.count[0]
        rows.items[row, 0], rows.items[row, 1], rows.items[row, 2] = a, b, c
        rows.answers[row, 0] = answer
        rows.link_new(1)
        return True

    @kernel
    def holds(self, a: int, b: int, c: int, answer: int) -> bool:
        rows, row = self.rows, self.rows.latest[a]
        while row != NO_ROW:
            items = rows.items[row, 0], rows.items[row, 1], rows.items[row, 2]
            if items == (a, b, c) and rows.answers[row, 0] == answer:
                return True
            row = rows.earlier(row, a)
        return False

    @kernel
    def add_reply(self, query: Array, shown: Array, revealed: Array) -> None:
        """Keep the tree that a reply reveals if it reveals one, and otherwise its corrections."""
        if self.is_tree(revealed):
            self.add_tree(query, revealed)
            return
        for j, (a, b, c) in enumerate(self.shape.triplets):
            if revealed[j] != UNSAID and revealed[j] != shown[j]:
                self.add(i64(query[a]), i64(query[b]), i64(query[c]), i64(revealed[j]))

    @kernel
    def is_tree(self, answers: Array) -> bool:
        """Whether some tree gives all these answers."""
        sizes = self.sizes
        fill_clade_sizes(answers, self.shape.triplets, sizes)
        for j, (a, b, c) in enumerate(self.shape.triplets):
            ab, ac, bc = sizes[a, b], sizes[a, c], sizes[b, c]
            two_greatest_are_equal = ab + ac + bc == min(ab, ac, bc) + 2 * max(ab, ac, bc)
            if not two_greatest_are_equal or triplet_answer(ab, ac, bc) != answers[j]:
                return False
        return True

    @kernel
    def add_tree(self, query: Array, answers: Array) -> None:
        """Keep the few triplets that define the tree on a query; they imply the rest.

        Let each clade be represented by its first item in the query. Every later item is then
        the first of a second or further child of just one node. A node's first two children are
        held together, apart from its nearest outsider. A further child is unresolved with the
        first child and each one between. So ((a, b, c), d) gives ab|d, and abc unresolved.
        """
        sizes = self.sizes
        fill_clade_sizes(answers, self.shape.triplets, sizes)
        for place in range(1, len(query)):
            first = self.nearest_earlier(place)
            clade, is_second_child = sizes[place, first], True
            for between in range(first + 1, place):
                if sizes[between, first] == clade and self.nearest_earlier(between) == first:
                    is_second_child = False
                    self.add(i64(query[first]), i64(query[between]), i64(query[place]), UNRESOLVED)
            outsider = self.nearest_outside(place, clade)
            if is_second_child and outsider != NO_PLACE:
                self.add(i64(query[first]), i64(query[place]), i64(query[outsider]), AB)

    @kernel
    def nearest_earlier(self, place: int) -> int:
        """The first item of the smallest clade that holds this item and an earlier one."""
        nearest = 0
        for other in range(place):
            if self.sizes[place, other] < self.sizes[place, nearest]:
                nearest = other
        return nearest

    @kernel
    def nearest_outside(self, place: int, clade: int) -> int:
        """The nearest item outside the clade of that size around this one, or NO_PLACE."""
        sizes, nearest = self.sizes[place], NO_PLACE
        for other in range(len(sizes)):
            is_outside = other != place and sizes[other] > clade
            if is_outside and (nearest == NO_PLACE or sizes[other] < sizes[nearest]):
                nearest = other
        return nearest

    @kernel
    def first_violated(self, forest: Forest, t: int, since: int) -> int:
        """The first row from `since` on that a tree gets wrong, or NO_ROW."""
        rows = self.rows
        for row in range(since, rows.count[0]):
            a, b, c = rows.items[row]
            if forest.triplet(t, a, b, c) != rows.answers[row, 0]:
                return row
        return NO_ROW
