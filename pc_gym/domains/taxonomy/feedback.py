"""What replies have revealed about a tree, indexed by item."""

import numpy as np

from pc_gym.jit import Part, i64, kernel
from pc_gym.domains.taxonomy.forest import Forest, Shape, shape_of
from pc_gym.domains.taxonomy.tree import AB, AC, BC, UNRESOLVED
from pc_gym.protocol import ACCEPT, Array

END = -1


class Records(Part):
    """Rows of items, each with a note. The rows that hold an item form a linked list."""

    items: Array  # [row, place]
    notes: Array
    next: Array  # [row, place] the previous row that holds the item there
    head: Array  # [item] the latest row that holds it
    count: Array

    def __init__(self, items: int, width: int, note_width: int) -> None:
        self.items = np.zeros((64, width), np.int16)
        self.notes = np.zeros((64, note_width), np.int8)
        self.next = np.zeros((64, width), np.int32)
        self.head = np.full(items, END, np.int32)
        self.count = np.zeros(1, np.int64)

    def __len__(self) -> int:
        return int(self.count.item())

    def keep(self, rows: Array) -> None:
        """Drop all other rows."""
        self.items[: len(rows)], self.notes[: len(rows)] = self.items[rows], self.notes[rows]
        self.head[:], self.count[0] = END, 0
        self.commit(len(rows))

    def grow(self) -> None:
        names = "items", "notes", "next"
        for name in names:
            setattr(self, name, np.tile(getattr(self, name), (2, 1)))

    @kernel
    def commit(self, rows: int) -> None:
        """Take in rows that were written after the last."""
        for row in range(self.count[0], self.count[0] + rows):
            for place, item in enumerate(self.items[row]):
                self.next[row, place], self.head[item] = self.head[item], row
        self.count[0] += rows

    @kernel
    def place_of(self, row: int, item: int) -> int:
        found = 0
        for place in range(self.items.shape[1]):
            found += place * (self.items[row, place] == item)
        return found


class Feedback(Part):
    """`triplets` are the constraints: (a, b, c) with the note AB, for ab|c, or UNRESOLVED.

    `corrections` keep the query, the answers shown and, last, the component corrected: which
    mistake the expert chose says something of the others.
    """

    triplets: Records
    corrections: Records
    shape: Shape
    size: Array  # [place, place] of the clade where two items of an accepted query meet

    def __init__(self, items: int, query_size: int, components: int) -> None:
        self.triplets = Records(items, 3, 1)
        self.corrections = Records(items, query_size, components + 1)
        self.shape, self.size = shape_of(query_size), np.zeros((query_size, query_size), np.int64)

    @kernel
    def is_full(self) -> bool:
        """Whether one more reply might not fit."""
        triplets, corrections = self.triplets, self.corrections
        crowded = triplets.count[0] + self.size.size // 2 > len(triplets.items)
        return bool(crowded or corrections.count[0] == len(corrections.items))

    def grow(self) -> None:
        for records, spare in [(self.triplets, self.size.size), (self.corrections, 1)]:
            while 1.5 * len(records) + spare > len(records.items):
                records.grow()

    @kernel
    def add(self, a: int, b: int, c: int, answer: int) -> bool:
        """Keep a triplet's answer. False if it was known."""
        if answer == AC:
            b, c = c, b
        elif answer == BC:
            a, c = c, a
        elif answer == UNRESOLVED:
            a, b, c = min(a, b, c), a + b + c - min(a, b, c) - max(a, b, c), max(a, b, c)
        a, b, note = min(a, b), max(a, b), UNRESOLVED if answer == UNRESOLVED else AB
        rows, row = self.triplets, self.triplets.head[a]
        while row != END:
            if (rows.items[row, 0], rows.items[row, 1], rows.items[row, 2], rows.notes[row, 0]) == (
                a,
                b,
                c,
                note,
            ):
                return False
            row = rows.next[row, rows.place_of(row, a)]
        row = rows.count[0]
        rows.items[row, 0], rows.items[row, 1], rows.items[row, 2], rows.notes[row, 0] = (
            a,
            b,
            c,
            note,
        )
        rows.commit(1)
        return True

    @kernel
    def record(self, query: Array, shown: Array, component: int, answer: int) -> None:
        if component == ACCEPT:
            self.accept(query, shown)
            return
        a, b, c = self.shape.triplets[component]
        if self.add(i64(query[a]), i64(query[b]), i64(query[c]), answer):
            rows, row = self.corrections, self.corrections.count[0]
            for place in range(len(query)):
                rows.items[row, place] = query[place]
            for j in range(len(shown)):
                rows.notes[row, j] = shown[j]
            rows.notes[row, len(shown)] = component
            rows.commit(1)

    @kernel
    def accept(self, query: Array, shown: Array) -> None:
        """Keep only the few triplets that define the accepted tree; they imply the rest.

        Let a clade's first item stand for it. Each node's first two children are held apart
        from its nearest outsider, and its first child is unresolved with every two others.
        """
        size, shape = self.size, self.shape
        size[:] = len(query)
        for j in range(len(shown)):
            if shown[j] != UNRESOLVED:
                a, b = shape.pairs[shape.sides[j, shown[j]]]
                size[a, b] = size[b, a] = size[a, b] - 1
        for i in range(1, len(query)):
            first = 0
            for j in range(i):
                first = j if size[i, j] < size[i, first] else first
            node, is_second, outsider = size[i, first], True, END
            for j in range(len(query)):
                if first < j < i and size[j, first] == node and self.leads(j, node):
                    is_second = False
                    self.add(i64(query[first]), i64(query[j]), i64(query[i]), UNRESOLVED)
                if (
                    j != i
                    and size[i, j] > node
                    and (outsider == END or size[i, j] < size[i, outsider])
                ):
                    outsider = j
            if is_second and outsider != END:
                self.add(i64(query[first]), i64(query[i]), i64(query[outsider]), AB)

    @kernel
    def leads(self, place: int, node: int) -> bool:
        """Whether an item is the first of its child of a node."""
        lowest = node
        for earlier in range(place):
            lowest = min(lowest, self.size[place, earlier])
        return lowest == node

    @kernel
    def first_violated(self, forest: Forest, t: int, since: int) -> int:
        """The first triplet from `since` on that a tree gets wrong, or END."""
        rows = self.triplets
        for row in range(since, rows.count[0]):
            a, b, c = rows.items[row]
            if forest.triplet(t, a, b, c) != rows.notes[row, 0]:
                return row
        return END
