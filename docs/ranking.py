"""Learning a ranking from corrected pairs: a domain in plain NumPy.

A hypothesis gives each item its rank. A query is a few items, and its components are their
pairs: 1 if the first of the pair ranks above the second.

    pc-gym compare --domain ranking:Ranking --agents consistent,info-gain,designer
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pc_gym

Array = NDArray[Any]
Facts = Sequence[tuple[Array, int, int]]  # (query, component, the target's answer)
Rng = np.random.Generator


class Ranking(pc_gym.Domain):
    def __init__(self, items: int = 12, shown: int = 4) -> None:
        self.items, self.shown = items, shown
        self.first, self.second = np.triu_indices(shown, 1)
        self.components = len(self.first)
        self.log_size = math.lgamma(items + 1)

    def draw_hypothesis(self, rng: Rng) -> Array:
        return rng.permutation(self.items)

    def draw_query(self, rng: Rng) -> Array:
        return rng.permutation(self.items)[: self.shown]

    def answer(self, hypothesis: Array, query: Array) -> Array:
        ranks = hypothesis[query]
        return np.less(ranks[self.first], ranks[self.second])

    def sample(self, facts: Facts, rng: Rng) -> Array:
        return self.nearest(rng.random(self.items), facts)

    # The rest is optional.

    def repair(self, hypothesis: Array, facts: Facts, rng: Rng) -> Array:
        return self.nearest(hypothesis, facts)

    def central(self, committee: Sequence[Array], facts: Facts, rng: Rng) -> Array:
        return self.nearest(np.mean(committee, axis=0), facts)

    def glare(self, hypothesis: Array, query: Array) -> Array:
        """A swapped pair stands out more the farther apart it belongs."""
        ranks = hypothesis[query]
        return np.abs(ranks[self.first] - ranks[self.second])

    def encode_hypothesis(self, hypothesis: Array) -> Array:
        return hypothesis / self.items

    def encode_query(self, query: Array) -> Array:
        return query / self.items

    def nearest(self, preference: Array, facts: Facts) -> Array:
        """Rank next the most preferred item that no unranked one is known to beat."""
        beats = np.zeros((self.items, self.items), bool)
        for query, j, answer in facts:
            a, b = query[self.first[j]], query[self.second[j]]
            beats[(a, b) if answer else (b, a)] = True
        ranks = np.full(self.items, -1)
        for rank in range(self.items):
            free = (ranks < 0) & ~beats[ranks < 0].any(axis=0)
            ranks[np.where(free, preference, np.inf).argmin()] = rank
        return ranks
