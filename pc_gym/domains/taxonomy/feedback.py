"""What replies have revealed about a tree, indexed by item."""

import numpy as np

from pc_gym.compiled import Part, i64, kernel
from pc_gym.domains.taxonomy.forest import Forest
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

    @property
    def room(self) -> int:
        return len(self.items) - len(self)

    def grow(self) -> None:
        names = "items", "notes", "next"
        self.rebind(**{name: np.tile(getattr(self, name), (2, 1)) for name in names})

    @kernel
    def commit(self) -> None:
        """Take in the row that was written after the last."""
        row = self.count[0]
        for place, item in enumerate(self.items[row]):
            self.next[row, place], self.head[item] = self.head[item], row
        self.count[0] += 1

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
    leaves: Array

    def __init__(self, items: int, query_size: int, components: int) -> None:
        self.triplets = Records(items, 3, 1)
        self.corrections = Records(items, query_size, components + 1)
        self.leaves = np.zeros(query_size, np.int64)

    def make_room(self) -> None:
        """For one more reply."""
        if self.triplets.room < len(self.leaves) ** 2 // 2:
            self.triplets.grow()
        if not self.corrections.room:
            self.corrections.grow()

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
        rows.commit()
        return True

    @kernel
    def record(
        self, shown_tree: Forest, query: Array, shown: Array, component: int, answer: int
    ) -> None:
        if component == ACCEPT:
            self.accept(shown_tree, query)
            return
        a, b, c = shown_tree.shape.triplets[component]
        if self.add(i64(query[a]), i64(query[b]), i64(query[c]), answer):
            rows, row = self.corrections, self.corrections.count[0]
            for place in range(len(query)):
                rows.items[row, place] = query[place]
            for j in range(len(shown)):
                rows.notes[row, j] = shown[j]
            rows.notes[row, len(shown)] = component
            rows.commit()

    @kernel
    def accept(self, tree: Forest, query: Array) -> None:
        """Keep only the few triplets that define the accepted tree; they imply the rest.

        Each node's first two children are held apart from a leaf of a sibling, and its first
        child is unresolved with every two others.
        """
        leaves, size = self.leaves, len(query)
        for item in query:
            rank = 0
            for other in query:
                rank += tree.place[0, other] < tree.place[0, item]
            leaves[rank] = item
        for i in range(1, size):
            height = tree.meet(0, leaves[i - 1], leaves[i])
            first, last = i - 1, i
            while first > 0 and tree.meet(0, leaves[first - 1], leaves[i]) <= height:
                first -= 1
            while last < size - 1 and tree.meet(0, leaves[i], leaves[last + 1]) <= height:
                last += 1
            second_child = True
            for j in range(first + 1, i):
                if tree.meet(0, leaves[j - 1], leaves[j]) == height:
                    second_child = False
                    self.add(leaves[first], leaves[j], leaves[i], UNRESOLVED)
            if second_child and last - first + 1 < size:
                left = tree.meet(0, leaves[first - 1], leaves[i]) if first > 0 else 2**15
                right = tree.meet(0, leaves[i], leaves[last + 1]) if last < size - 1 else 2**15
                self.add(
                    leaves[first], leaves[i], leaves[first - 1 if left < right else last + 1], AB
                )

    @kernel
    def first_violated(self, forest: Forest, t: int, since: int) -> int:
        """The first triplet from `since` on that a tree gets wrong, or END."""
        rows = self.triplets
        for row in range(since, rows.count[0]):
            a, b, c = rows.items[row]
            if forest.triplet(t, a, b, c) != rows.notes[row, 0]:
                return row
        return END
