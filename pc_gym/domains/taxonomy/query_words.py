"""A tree on a query's items as a few words, which have a bit for each triplet.

A set of a query's places is a bit mask. A tree's answers are the OR of one entry for each of its
clades, so a reply can be weighed against a tree without visiting its triplets.
"""

from functools import cache
from itertools import combinations

import numpy as np

from pc_gym.domains.taxonomy.constraints.rows import ItemRows
from pc_gym.experts.reply_model import Fit, one_subset_of
from pc_gym.jit import Part, count_bits, kernel
from pc_gym.protocol import UNSAID, Array
from pc_gym.trees.tree import AB, AC, BC, UNRESOLVED

INSIDE = UNRESOLVED  # a clade resolves no triplet that lies wholly inside it
ANSWERS = 4
WORD_BITS = 63  # of a signed word


@cache
def _clade_table(query_size: int) -> Array:
    triplets = np.array(list(combinations(range(query_size), 3)))
    a, b, c = (np.arange(2**query_size)[:, None] >> triplets[:, i] & 1 for i in range(3))
    flags = np.stack([a & b & ~c, a & c & ~b, b & c & ~a, a & b & c], axis=2)
    word, bit = np.divmod(np.arange(len(triplets)), WORD_BITS)
    words = [(flags << bit[:, None])[:, word == w].sum(axis=1) for w in range(word[-1] + 1)]
    return np.ascontiguousarray(np.stack(words, axis=1), np.int64)


def reply_rows(items: int, query_size: int) -> ItemRows:
    """A table of replies. For each word, it has the triplets shown and revealed as each answer."""
    return ItemRows(items, query_size, 2 * ANSWERS * _clade_table(query_size).shape[1], np.int64)


@kernel
def add_reply(rows: ItemRows, query: Array, shown: Array, revealed: Array) -> None:
    """The table must have room."""
    row = rows.count[0]
    words = rows.answers[row]
    for place in range(len(query)):
        rows.items[row, place] = query[place]
    for i in range(len(words)):
        words[i] = 0
    for j in range(len(shown)):
        first, bit = 2 * ANSWERS * (j // WORD_BITS), 1 << j % WORD_BITS
        words[first + shown[j]] |= bit
        if revealed[j] != UNSAID:
            words[first + ANSWERS + revealed[j]] |= bit
    rows.link_new(1)


class QueryWords(Part):
    table: Array  # [clade, word, AB, AC, BC or INSIDE] the triplets that the clade answers so

    # For each size of clade, about the triplets whose three items meet at that size.
    within: Array  # those and all that meet lower, in the word in hand
    wrong: Array  # how many were shown wrongly
    corrected: Array

    def __init__(self, query_size: int) -> None:
        self.table = _clade_table(query_size)
        self.within, self.wrong, self.corrected = np.zeros((3, query_size + 1), np.int64)

    @kernel
    def fit(self, reply: Array, clades: Array) -> Fit:
        """As `ReplyModel.fit`, where a mistake's glare is the size of its clade in the query."""
        table, within, disagreements, corrections = self.table, self.within, 0, 0
        for size in range(3, len(within)):
            self.wrong[size] = self.corrected[size] = 0
        for w in range(table.shape[1]):
            ab = ac = bc = 0
            for clade in clades:
                ab, ac = ab | table[clade, w, AB], ac | table[clade, w, AC]
                bc |= table[clade, w, BC]
                within[count_bits(clade)] |= table[clade, w, INSIDE]
            everything = within[-1] = table[-1, w, INSIDE]
            truth = ab, ac, bc, everything & ~(ab | ac | bc)
            right = said = said_rightly = confirmed = 0
            for answer in range(ANSWERS):
                shown = reply[2 * ANSWERS * w + answer]
                revealed = reply[2 * ANSWERS * w + ANSWERS + answer]
                right, said = right | shown & truth[answer], said | revealed
                said_rightly |= revealed & truth[answer]
                confirmed |= revealed & shown
            disagreements += count_bits(said & ~said_rightly)
            corrections += count_bits(said & ~confirmed)
            lower = 0
            for size in range(3, len(within)):
                here, within[size] = within[size] & ~lower, 0
                self.wrong[size] += count_bits(here & ~right)
                self.corrected[size] += count_bits(here & said & ~confirmed)
                lower |= here
        if disagreements:
            return Fit(corrections, disagreements, 0.0, 0.0, 0.0)
        mistakes = 0
        for size in range(3, len(within)):
            mistakes += self.wrong[size]
        return Fit(
            corrections,
            0,
            self.choice_chance(corrections, 3, 1),
            one_subset_of(mistakes, corrections),
            self.choice_chance(corrections, len(within) - 1, -1),
        )

    @kernel
    def choice_chance(self, corrections: int, size: int, step: int) -> float:
        """That an expert who goes through the sizes in that order makes just those corrections."""
        while self.corrected[size] < corrections:
            if self.wrong[size] > self.corrected[size]:
                return 0.0
            corrections, size = corrections - self.corrected[size], size + step
        return one_subset_of(self.wrong[size], corrections)
