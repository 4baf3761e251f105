"""What the committee thinks of a reply, an item or a group, when a person is the expert."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from pc_gym.domains.interface import Told
from pc_gym.domains.taxonomy.taught import TaughtBelief
from pc_gym.protocol import UNSAID, Array

STRIDES = (1, 2, 5, 17)  # between leaves that are polled together, so near and far mistakes show
QUERIES_ABOUT_AN_ITEM = 200  # of which the most informative is asked


def doubt_of_reply(belief: TaughtBelief, told: Told) -> tuple[float, tuple[str, ...]]:
    """The share of members that disagree with a reply, and the triplet on which most do."""
    if not (heard := belief.as_heard(told)):
        return 0.0, ()
    belief.vote(heard.query)
    stated = heard.revealed[:, None]
    differs = (belief.votes.model.answers != stated) & (stated != UNSAID)
    worst = belief.tree.shape.triplets[(differs.sum(axis=1) + (heard.revealed != UNSAID)).argmax()]
    return float(differs.any(axis=0).mean()), belief.name_query(heard.query[worst])


def doubts_of_items(belief: TaughtBelief) -> Array:
    """[item] the share of the members' answers on its triplets that differ from the tree's."""
    order, size = belief.tree.order[0], belief.query_size
    holds = np.array([[place in t for t in combinations(range(size), 3)] for place in range(size)])
    totals, counts = np.zeros((2, len(order)))
    for stride in STRIDES:
        dealt = np.concatenate([order[first::stride] for first in range(stride)])
        for first in range(0, len(order), size):
            query = dealt[min(first, len(order) - size) :][:size]
            belief.vote(query)
            differs = (belief.votes.model.answers != belief.answer(query)[:, None]).mean(axis=1)
            totals[query] += holds @ differs / holds[0].sum()
            counts[query] += 1
    return np.asarray(totals / counts)


def support(belief: TaughtBelief, together: Collection[str], apart: Collection[str]) -> Array:
    """[item] the share of members that have it in the smallest clade around `together`.

    A member whose clade takes in most of `apart` has scattered the group, and counts for no item.
    """
    trees = belief.committee.trees
    heights, leaves = trees.maxima[:, 0], trees.leaf[:, belief.numbers_of(together)]
    gaps, low = np.arange(heights.shape[1]), leaves.min(axis=1, keepdims=True)
    is_between = (low <= gaps) & (gaps < leaves.max(axis=1, keepdims=True))
    size = np.maximum((heights * is_between).max(axis=1, keepdims=True), 1)
    first = ((gaps + 1) * ((heights > size) & (gaps < low))).max(axis=1, keepdims=True)
    is_inside = (first <= trees.leaf) & (trees.leaf < first + size)
    taken_in = is_inside[:, belief.numbers_of(apart)].sum(axis=1, keepdims=True)
    return np.asarray((is_inside & (2 * taken_in <= len(apart))).mean(axis=0))


def query_about(
    belief: TaughtBelief, items: Sequence[str], rng: np.random.Generator
) -> tuple[str, ...]:
    """The most informative of some queries that hold up to three of the items, and neighbours."""
    count, size, trees = len(belief.names), belief.query_size, belief.committee.trees
    queries = []
    for i in range(QUERIES_ABOUT_AN_ITEM):
        chosen = rng.permutation(belief.numbers_of(items))[: size // 2]
        # Ties go to the first query, which shows the nearest neighbours.
        forest, t = (trees, i % len(trees.order)) if i % 2 else (belief.tree, 0)
        distances = np.abs(forest.leaf[t] - forest.leaf[t, chosen[0]]).astype(float)
        distances *= np.exp(rng.normal(size=count) * 3 * i / QUERIES_ABOUT_AN_ITEM)
        distances[chosen] = -1
        queries.append(np.argsort(distances, stable=True)[:size].astype(np.int16))
    return belief.name_query(belief.most_informative(queries, 1)[0])
