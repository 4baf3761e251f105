"""The pairs and triplets of a query, and how answers follow from where its items meet."""

from functools import cache
from itertools import combinations

import numpy as np

from pc_gym.jit import Part, index, kernel
from pc_gym.protocol import Array
from pc_gym.trees.tree import AB, AC, BC, UNRESOLVED


@kernel
def triplet_answer(ab: int, ac: int, bc: int) -> int:
    """From the heights at which the triplet's pairs meet. The two greatest are always equal."""
    return AB if ab < ac else AC if ac < ab else BC if bc < ab else UNRESOLVED


class QueryShape(Part):
    """A *place* is an item's position in the query."""

    pairs: Array  # [pair] two places
    triplets: Array  # [component] three places
    sides: Array  # [component] its pairs ab, ac and bc, as rows of `pairs`

    def __init__(self, query_size: int) -> None:
        pairs = list(combinations(range(query_size), 2))
        triplets = list(combinations(range(query_size), 3))
        sides = [[pairs.index(pair) for pair in combinations(three, 2)] for three in triplets]
        self.size = query_size
        self.pairs, self.triplets = np.array(pairs, index), np.array(triplets, index)
        self.sides = np.array(sides, index)

    @kernel
    def answer_all(self, heights: Array, columns: int, answers: Array, glare: Array) -> None:
        """From `heights[pair, column]`. A mistake glares more the higher its three items meet."""
        for j in range(len(self.sides)):
            sides = self.sides[j]
            ab, ac, bc = heights[sides[0]], heights[sides[1]], heights[sides[2]]
            for m in range(columns):
                answers[j, m] = triplet_answer(ab[m], ac[m], bc[m])
                glare[j, m] = max(ab[m], ac[m])


shape_of = cache(QueryShape)
