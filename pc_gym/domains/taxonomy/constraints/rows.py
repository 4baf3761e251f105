"""A growing table of items, in which the rows that hold a given item are quick to find."""

import numpy as np

from pc_gym.jit import Part, kernel
from pc_gym.protocol import Array

NO_ROW = -1
FIRST_CAPACITY = 64


class ItemRows(Part):
    """Each row holds a few items and some answers about them.

    To visit an item's rows, start at `latest[item]` and call `earlier` until it gives NO_ROW.
    """

    items: Array  # [row, place]
    answers: Array  # [row]
    previous: Array  # [row, place] the last row before it that holds the item there
    latest: Array  # [item]
    count: Array

    def __init__(self, items: int, width: int, answers: int, dtype: type = np.int8) -> None:
        self.items = np.zeros((FIRST_CAPACITY, width), np.int16)
        self.answers = np.zeros((FIRST_CAPACITY, answers), dtype)
        self.previous = np.zeros((FIRST_CAPACITY, width), np.int32)
        self.latest = np.full(items, NO_ROW, np.int32)
        self.count = np.zeros(1, np.int64)

    def __len__(self) -> int:
        return int(self.count.item())

    @property
    def capacity(self) -> int:
        return len(self.items)

    def keep(self, rows: Array, source: ItemRows | None = None) -> None:
        """Hold just these rows, of this table or of another."""
        source = self if source is None else source
        items, answers = source.items[rows], source.answers[rows]
        self.latest[:], self.count[0] = NO_ROW, 0
        self.reserve(len(rows))
        self.items[: len(rows)], self.answers[: len(rows)] = items, answers
        self.link_new(len(rows))

    def reserve(self, spare: int) -> None:
        """Double the capacity until there is room for half as many rows again, and `spare` more."""
        while 1.5 * len(self) + spare > self.capacity:
            self.items, self.answers = np.tile(self.items, (2, 1)), np.tile(self.answers, (2, 1))
            self.previous = np.tile(self.previous, (2, 1))

    @kernel
    def link_new(self, rows: int) -> None:
        """Take in rows that were written after the last."""
        for row in range(self.count[0], self.count[0] + rows):
            for place, item in enumerate(self.items[row]):
                self.previous[row, place], self.latest[item] = self.latest[item], row
        self.count[0] += rows

    @kernel
    def place_of(self, row: int, item: int) -> int:
        found = 0
        for place in range(self.items.shape[1]):
            found += place * (self.items[row, place] == item)
        return found

    @kernel
    def earlier(self, row: int, item: int) -> int:
        earlier: int = self.previous[row, self.place_of(row, item)]
        return earlier
