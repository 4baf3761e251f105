"""From the answers on a query's triplets back to the shape of its tree."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from pc_gym.protocol import Array
from pc_gym.trees.names import printable
from pc_gym.trees.tree import UNRESOLVED, Tree


def fill_clade_sizes(answers: Array, triplets: Array, sizes: Array) -> None:
    """Set `sizes[a, b]` to the size of the smallest clade that holds two different items.

    An item c lies outside that clade exactly when the answer on (a, b, c) is ab|c. `answers` and
    `sizes` may have further axes, for many trees at once. Kernels compile this function too.
    """
    sizes[:] = len(sizes)
    for j in range(len(triplets)):
        a, b, c = triplets[j]
        for answer, (x, y) in enumerate(((a, b), (a, c), (b, c))):
            sizes[x, y] -= answers[j] == answer
            sizes[y, x] = sizes[x, y]


def clade_sizes(answers: Array, items: int) -> Array:
    """[item, item, ...] from `answers[triplet, ...]`. An item alone has size 1."""
    sizes = np.empty((items, items, *answers.shape[1:]), np.int16)
    fill_clade_sizes(answers, np.array(list(combinations(range(items), 3))), sizes)
    sizes[np.diag_indices(items)] = 1
    return sizes


def tree_from_answers(query: Sequence[str], answers: Sequence[int] | Array) -> Tree:
    """The tree on a query that gives these answers."""
    sizes = clade_sizes(np.asarray(answers), len(query))
    order = np.lexsort(sizes.T[::-1])  # items of one clade differ only on its own columns
    return Tree.from_heights([query[i] for i in order], sizes[order[:-1], order[1:]].tolist())


def edge_counts(answers: Array, items: int) -> Array:
    """From `answers[triplet, ...]`, the edges between each pair of a query's items."""
    # The clades that hold an item all differ in size, so one bit for each size lists them.
    bits = np.left_shift(1, clade_sizes(answers, items), dtype=np.int16)
    clades_of = np.bitwise_or.reduce(bits, axis=1)
    a, b = np.triu_indices(items, 1)
    smaller = bits[a, b] - 1
    return np.asarray(
        np.bitwise_count(clades_of[a] & smaller) + np.bitwise_count(clades_of[b] & smaller)
    )


def statement(triplet: Sequence[str], answer: int) -> str:
    """A triplet's answer in words."""
    a, b, c = map(printable, triplet)
    if answer == UNRESOLVED:
        return f"{a}, {b} and {c} are equally related"
    return "{} and {} belong together, apart from {}".format(
        *[(a, b, c), (a, c, b), (b, c, a)][answer]
    )
