"""The target tree, and the true error of a hypothesis."""

import math
import threading
from functools import cached_property

import numpy as np

from pc_gym import streams
from pc_gym.jit import Part, kernel
from pc_gym.domains.episode import Target
from pc_gym.domains.panel import Panel
from pc_gym.domains.sampled_error import Errors, refine
from pc_gym.domains.taxonomy import agreement
from pc_gym.domains.taxonomy.forest import Forest, answer, draw_queries
from pc_gym.domains.taxonomy.space import TreeSpace
from pc_gym.domains.taxonomy.tree import Tree
from pc_gym.protocol import Array
from pc_gym.settings import Settings

_counters = threading.local()


def _counter(items: int, query_size: int) -> agreement.AgreementCounter:
    """Working space that all the episodes of a thread share, since it is large."""
    if getattr(_counters, "sizes", None) != (items, query_size):
        _counters.latest = agreement.AgreementCounter(items, query_size)
        _counters.sizes = items, query_size
    counter: agreement.AgreementCounter = _counters.latest
    return counter


class ErrorSample(Part):
    """Queries that the learner never sees, with the target's answers on them."""

    ends: Array  # [end, pair, query] the two items of each pair
    met: Array  # [pair, query] the height at which they meet
    truth: Array  # [component, query]
    wrong: Array  # [query]

    def __init__(self, target: Forest, queries: Array) -> None:
        places = target.shape.pairs
        a, b = queries.T[places[:, 0]], queries.T[places[:, 1]]
        self.ends = np.ascontiguousarray([a, b])
        self.met = np.zeros(a.shape, np.int16)
        self.truth = np.zeros((len(target.shape.triplets), len(queries)), np.int16)
        self.wrong = np.zeros(len(queries), np.int16)
        self.errors(target, True)

    @kernel
    def errors(self, tree: Forest, is_target: bool) -> tuple[float, float]:
        """err and err_c on the sample. The first call, with the target, fills in `truth`."""
        wrong = self.wrong
        for p in range(len(self.met)):
            for q in range(len(wrong)):
                self.met[p, q] = tree.meet(0, self.ends[0, p, q], self.ends[1, p, q])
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
        self.settings, self.key, self.names, self.given = settings, key, names, tree
        self.tree = Forest(len(names), 1, settings.domain.query_size)
        if tree is None:
            self.tree.plant_random(0, streams.generator(key, streams.TARGET))
        else:
            self.tree.plant(0, tree.order, tree.height)
        self.fingerprint = self.tree.fingerprint(0)
        self._rank_by_depth()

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

    def errors(self, space: TreeSpace) -> Errors:
        if space.fingerprint == self.fingerprint:
            return 0.0, 0.0
        if len(self.names) <= agreement.MOST_ITEMS:
            exact = _counter(len(self.names), space.query_size).errors(space.tree, self.tree)
            if exact:
                return exact
        return self._sampled_errors(space.tree)

    def _draw_sample(self, stream: Array) -> ErrorSample:
        queries = np.empty((self.settings.error_sample, self.settings.domain.query_size), np.int16)
        draw_queries(stream, len(self.names), queries)
        return ErrorSample(self.tree, queries)

    @cached_property
    def _first_sample(self) -> ErrorSample:
        return self._draw_sample(streams.stream(self.key, streams.ERROR_SAMPLE))

    def _sampled_errors(self, hypothesis: Forest) -> Errors:
        stream = streams.stream(self.key, streams.MORE_SAMPLES)
        error, component_error = refine(
            self.settings,
            self._first_sample.errors(hypothesis, False),
            lambda: self._draw_sample(stream).errors(hypothesis, False),
        )
        # A different tree has a wrong triplet even if the sample misses it.
        least = 1 / math.comb(len(self.names), 3)
        return max(error, least), max(component_error, least)
