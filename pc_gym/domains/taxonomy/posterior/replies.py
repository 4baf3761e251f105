"""Weighs stored replies against a linked tree, by the reply model.

A reply's chance depends only on the tree that its query's items form. Glare is taken as the size of
a clade within the query. That orders mistakes as their depth does, except that two clades which
lie apart may tie.
"""

import numpy as np

from pc_gym.domains.taxonomy.constraints.rows import NO_ROW, ItemRows
from pc_gym.domains.taxonomy.linked_tree import LinkedTree
from pc_gym.domains.taxonomy.posterior.restriction import Restriction
from pc_gym.domains.taxonomy.query_words import QueryWords
from pc_gym.experts.estimate import ExpertEstimates, Rates
from pc_gym.experts.reply_model import Fit
from pc_gym.jit import Part, count_bits, i64, kernel
from pc_gym.protocol import Array


class WeighedReplies(Part):
    tree: LinkedTree
    replies: ItemRows
    estimates: ExpertEstimates
    rates: Array  # the fields of `Rates`
    every_place: int
    restriction: Restriction
    words: QueryWords

    def __init__(self, tree: LinkedTree, replies: ItemRows, estimates: ExpertEstimates) -> None:
        query_size = replies.items.shape[1]
        self.tree, self.replies, self.every_place = tree, replies, 2**query_size - 1
        self.estimates, self.rates = estimates, np.array(estimates.rates(0))
        self.restriction, self.words = Restriction(tree, query_size), QueryWords(query_size)

    @kernel
    def marked_places(self, row: int, item: int) -> int:
        """Where a query has items that the tree has marked. 0 unless this item is the first.

        So a loop over the rows of each marked item takes each row once.
        """
        query, places, before = self.replies.items[row], 0, 0
        for place in range(len(query)):
            before += places * (query[place] == item)
            places |= self.tree.is_marked(query[place]) << place
        return 0 if before else places

    @kernel
    def chance(self, fit: Fit) -> float:
        rates = self.rates
        return self.estimates.likelihood(
            Rates(rates[0], rates[1], rates[2], rates[3], rates[4]), fit
        )

    @kernel
    def chance_given(self, row: int, clades: Array) -> float:
        return self.chance(self.words.fit(self.replies.answers[row], clades))

    @kernel
    def restrict(self, row: int) -> Array:
        """The clades that a query's items form, when nothing is pruned."""
        count = self.restriction.find(
            self.replies.items[row], self.every_place, self.tree.root(), 0
        )
        clades: Array = self.restriction.clade[:count]
        return clades

    @kernel
    def fit(self, row: int) -> Fit:
        return self.words.fit(self.replies.answers[row], self.restrict(row))

    @kernel
    def cost_of_collapsing(self, node: int) -> float:
        """The rise in minus the log-likelihood, if a node's children joined its parent."""
        small, cost = self.restriction, 0.0
        for item in self.tree.mark_leaves(node):
            row = i64(self.replies.latest[item])
            while row != NO_ROW:
                places = self.marked_places(row, item)
                if count_bits(places) > 1 and places != self.every_place:
                    clades = self.restrict(row)
                    for i in range(len(clades)):
                        if small.bottom[i] == small.top[i] == node:
                            before, clades[i] = self.chance_given(row, clades), 0
                            cost += np.log(before / self.chance_given(row, clades))
                row = i64(self.replies.earlier(row, item))
        return cost
