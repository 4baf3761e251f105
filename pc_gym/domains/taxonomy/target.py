"""The target tree, and the true error of a hypothesis."""

import math
from functools import cached_property
from itertools import combinations

import numpy as np

from pc_gym import streams
from pc_gym.compiled import Part, index, kernel
from pc_gym.domains.episode import Target
from pc_gym.domains.panel import Panel
from pc_gym.domains.taxonomy.forest import Forest, answer, draw_queries
from pc_gym.domains.taxonomy.space import TreeSpace
from pc_gym.domains.taxonomy.tree import Tree
from pc_gym.protocol import Array
from pc_gym.settings import Settings

CHEAP = 5_000  # with no more queries than this, the error is exact


class ErrorSample(Part):
    """Queries that the learner never sees, with the target's answers on them."""

    ends: Array  # [pair, 2] the distinct pairs of items that the queries hold
    pair: Array  # [place, query] rows of `ends`
    heights: Array  # [pair]
    met: Array  # [place, query]
    truth: Array  # [component, query]
    wrong: Array  # [query]

    def __init__(self, target: Forest, queries: Array) -> None:
        items, places = target.order.shape[1], target.shape.pairs
        a, b = queries.T[places[:, 0]].astype(index), queries.T[places[:, 1]].astype(index)
        if items**2 < a.size:  # each pair recurs, so look it up once
            self.ends = np.column_stack(np.triu_indices(items, 1)).astype(index)
            rows = np.zeros((items, items), index)
            rows[tuple(self.ends.T)] = np.arange(len(self.ends))
            self.pair = (rows + rows.T).ravel().take(a * index(items) + b)
        else:
            self.ends = np.column_stack([a.ravel(), b.ravel()])
            self.pair = np.arange(a.size, dtype=index).reshape(a.shape)
        self.heights, self.met = np.zeros(len(self.ends), np.int16), np.zeros(a.shape, np.int16)
        self.truth = np.zeros((len(target.shape.triplets), len(queries)), np.int16)
        self.wrong = np.zeros(len(queries), np.int16)
        self.errors(target, True)

    @kernel
    def errors(self, tree: Forest, is_target: bool) -> tuple[float, float]:
        """err and err_c on the sample. The first call, with the target, fills in `truth`."""
        for p in range(len(self.ends)):
            self.heights[p] = tree.meet(0, self.ends[p, 0], self.ends[p, 1])
        wrong = self.wrong
        for place in range(len(self.pair)):
            for q in range(len(wrong)):
                self.met[place, q] = self.heights[self.pair[place, q]]
        wrong[:] = 0
        for j, sides in enumerate(tree.shape.sides):
            ab, ac, bc, truth = (
                self.met[sides[0]],
                self.met[sides[1]],
                self.met[sides[2]],
                self.truth[j],
            )
            for q in range(len(wrong) if is_target else 0):
                truth[q] = answer(ab[q], ac[q], bc[q])
            for q in range(len(wrong)):
                wrong[q] += np.int16(answer(ab[q], ac[q], bc[q])) != truth[q]
        queries = components = 0
        for q in range(len(wrong)):
            queries += wrong[q] > 0
            components += wrong[q]
        return queries / len(wrong), components / self.truth.size


class TreeTarget(Target):
    def __init__(
        self, settings: Settings, key: int, names: tuple[str, ...], tree: Tree | None
    ) -> None:
        self.names, self.given, items, size = names, tree, len(names), settings.domain.query_size
        self.tree = Forest(items, 1, size)
        if tree is None:
            self.tree.plant_random(0, streams.generator(key, streams.TARGET))
        else:
            self.tree.plant(0, tree.order, tree.height)
        self.fingerprint = self.tree.fingerprint(0)
        self._rank_by_depth()
        count = settings.error_sample
        if math.comb(items, size) <= max(count, CHEAP):
            queries = np.array(list(combinations(range(items), size)), np.int16)
        else:
            queries = np.empty((count, size), np.int16)
            draw_queries(streams.stream(key, streams.ERROR_SAMPLE), items, queries)
        self.sample = ErrorSample(self.tree, queries)

    def _rank_by_depth(self) -> None:
        """Make heights fall by one with each edge from the root, which is how mistakes glare."""
        items, first, last = len(self.names), self.tree.first[:-1], self.tree.last[:-1]
        first, last = np.divmod(np.unique(first * items + last), items)
        depth = np.cumsum(np.bincount(first, minlength=items) - np.bincount(last, minlength=items))
        self.tree.table[0, 0, :-1] = items - depth[:-1]
        self.tree.tabulate(0)

    @cached_property
    def value(self) -> Tree:
        return self.given or self.tree.tree(0, self.names)

    def poll(self, query: Array, space: TreeSpace, panel: Panel) -> None:
        self.tree.poll(query, -1, panel)

    def errors(self, space: TreeSpace) -> tuple[float, float]:
        if space.fingerprint == self.fingerprint:
            return 0.0, 0.0
        # A different tree has a wrong triplet even if the sample misses it.
        least = 1 / math.comb(len(self.names), 3)
        error, component_error = self.sample.errors(space.tree, False)
        return max(error, least), max(component_error, least)
