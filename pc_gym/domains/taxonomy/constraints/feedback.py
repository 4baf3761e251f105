"""What replies have revealed about a tree."""

import numpy as np

from pc_gym.domains.taxonomy.constraints.rows import ItemRows
from pc_gym.domains.taxonomy.constraints.triplets import Triplets
from pc_gym.domains.taxonomy.query_words import add_reply, reply_rows
from pc_gym.experts.exchange import NO_COMPONENT, first_corrected
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import Array


class Feedback(Part):
    """The triplets, and the whole of each correction where a reply makes only one.

    Which mistake the expert chose to correct says something of the others, and triplets cannot
    hold that.
    """

    triplets: Triplets
    corrections: ItemRows
    most_corrections: int
    most_triplets_a_reply: int

    def __init__(self, items: int, query_size: int, most_corrections: int = 1) -> None:
        self.triplets = Triplets(items, query_size)
        self.corrections = reply_rows(items, query_size)
        self.most_corrections = most_corrections
        self.most_triplets_a_reply = max(query_size**2 // 2, most_corrections)

    @kernel
    def is_full(self) -> bool:
        """Whether one more reply might not fit."""
        triplets, corrections = self.triplets.rows, self.corrections
        is_crowded = triplets.count[0] + self.most_triplets_a_reply > len(triplets.items)
        return bool(is_crowded or corrections.count[0] == len(corrections.items))

    def grow(self) -> None:
        self.triplets.rows.reserve(max(self.triplets.sizes.size, self.most_corrections))
        self.corrections.reserve(1)

    def clear(self) -> None:
        for rows in (self.triplets.rows, self.corrections):
            rows.keep(np.zeros(0, np.int64))

    @kernel
    def record(self, query: Array, shown: Array, revealed: Array) -> None:
        j = first_corrected(shown, revealed)
        if j == NO_COMPONENT or self.most_corrections > 1:
            self.triplets.add_reply(query, shown, revealed)
            return
        a, b, c = self.triplets.shape.triplets[j]
        if self.triplets.add(i64(query[a]), i64(query[b]), i64(query[c]), i64(revealed[j])):
            add_reply(self.corrections, query, shown, revealed)
