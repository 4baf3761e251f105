"""Target trees, and the true error of a hypothesis."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.checks import whole
from pc_gym.domains.interface import Settings
from pc_gym.domains.looped_targets import LoopedSource, Target
from pc_gym.domains.sampled_error import Errors, refine, sample_size
from pc_gym.domains.taxonomy.belief import Items, TreeBelief
from pc_gym.domains.taxonomy.errors.agreement import exact_errors
from pc_gym.domains.taxonomy.errors.sample import ErrorSample
from pc_gym.domains.taxonomy.features.embedding import Embedding, embed
from pc_gym.domains.taxonomy.forest import EVERY_PLACE, Forest
from pc_gym.files.choices import Choices
from pc_gym.files.features import read_features
from pc_gym.files.sentences import NameFeatures
from pc_gym.files.trees import as_tree, read_tree
from pc_gym.protocol import Array
from pc_gym.trees.names import MAX_ITEMS
from pc_gym.trees.tree import Tree

DEFAULT_ITEMS = 32


class TreeSource(LoopedSource):
    """Random trees, one of a list of trees, or whatever a user's function returns."""

    def __init__(self, items: Any, tree: Any, features: Any, choices: Choices) -> None:
        if choices != Choices() and (tree is None or callable(tree)):
            raise ValueError(
                "name, levels, parent and header say how to read `tree`, so give a file"
            )
        self.function: Callable[..., Any] | None = tree if callable(tree) else None
        self.trees: list[Tree] = []
        self.most_items = DEFAULT_ITEMS if items is None else whole("items", items, 3, MAX_ITEMS)
        self.fewest_items = self.most_items
        if self.function:
            self.fewest_items = len(as_tree(self.function(np.random.default_rng(0))))
            if items is None:
                self.most_items = max(self.most_items, self.fewest_items)
        elif tree is not None:
            self._read_trees(tree, items, choices)
        if self.fewest_items < 3:
            raise ValueError(f"a taxonomy needs at least 3 items; the tree has {self.fewest_items}")
        digits = len(str(self.most_items - 1))
        self.numbered = tuple(f"item{i:0{digits}}" for i in range(self.most_items))
        self.features = None if features is None else read_features(features)
        if isinstance(self.features, NameFeatures) and tree is None:
            raise ValueError("features='names' needs a tree: random trees have no real names")
        self._points: dict[tuple[str, ...], Embedding] = {}
        if not self.function:  # a mismatch with the features is reported at once
            for names in [known.items for known in self.trees] or [self.numbered]:
                self.pool(names)

    def _read_trees(self, tree: Any, items: Any, choices: Choices) -> None:
        sources = tree if isinstance(tree, list | tuple) else [tree]
        self.trees = [read_tree(one, **choices._asdict()) for one in sources]
        if not self.trees:
            raise ValueError(f"tree={tree!r} must name at least one tree")
        self.fewest_items, self.most_items = min(map(len, self.trees)), max(map(len, self.trees))
        if items not in (None, self.most_items):
            raise ValueError(f"items={items!r}, but the tree has {self.most_items}; give only one")

    def pool(self, names: tuple[str, ...]) -> Items:
        if names not in self._points:
            if self.function:  # which may never repeat its items
                self._points.clear()
            columns = self.features.columns(names) if self.features else []
            self._points[names] = embed(columns, len(names), self.features is not None)
        return Items(names, self._points[names])

    def draw(self, settings: Settings, key: int, pinned: Tree | None) -> TreeTarget:
        tree = pinned or self._given_tree(settings, key)
        return TreeTarget(settings, key, self.pool(tree.items if tree else self.numbered), tree)

    def _given_tree(self, settings: Settings, key: int) -> Tree | None:
        """An episode's target, or None for a random one."""
        if self.function is None:
            chance = streams.unit(streams.derive(key, streams.TARGET))
            return self.trees[int(chance * len(self.trees))] if self.trees else None
        tree = as_tree(self.function(streams.generator(key, streams.TARGET)))
        if not settings.domain.query_size <= len(tree) <= self.most_items:
            raise ValueError(
                f"the tree function returned {len(tree)} items; it must return from query_size="
                f"{settings.domain.query_size} to items={self.most_items}."
                " Set those options to cover its trees"
            )
        return tree

    def read(self, target: Any) -> Tree:
        if self.function or len({tree.items for tree in self.trees}) > 1:
            raise ValueError("reset takes a target only when every episode has the same items")
        return as_tree(target, self.trees[0].items if self.trees else self.numbered)


class TreeTarget(Target):
    def __init__(self, settings: Settings, key: int, pool: Items, given: Tree | None) -> None:
        self.settings, self.key, self.pool, self.given = settings, key, pool, given
        self.items, domain = len(pool.names), settings.domain
        self.tree = Forest(self.items, 1, domain.query_size)
        if given is None:
            self.tree.set_random_tree(0, streams.stream(key, streams.TARGET))
        else:
            self.tree.set_tree(0, given.order, given.height)
        self.fingerprint = self.tree.fingerprint(0)
        self.by_depth = _with_depths_as_heights(self.tree)
        self._answers = np.zeros((domain.components, 1), np.int32)
        self._glare = np.zeros((domain.components, 1), np.float32)

    @cached_property
    def value(self) -> Tree:
        return self.given or self.tree.tree(0, self.pool.names)

    def answer(self, query: Array, belief: TreeBelief, expert: str) -> tuple[Array, Array]:
        self.by_depth.answer_all(query, EVERY_PLACE, self._answers, self._glare)
        return self._answers[:, 0], self._glare[:, 0]

    def close_calls(self, query: Array) -> tuple[Array, Array]:
        """A call is close if few edges lie between where the pair meets and where all three do.

        The likeliest wrong answer joins the outsider to whichever of the pair is nearer to it in
        edges. For an unresolved triplet it joins the nearest two.
        """
        tree, heights = self.by_depth, np.append(0, self.by_depth.flat(0)[1])
        leaves = tree.leaf[0, query]
        parents = np.minimum(np.where(leaves, heights[leaves], self.items), tree.heights(0)[leaves])
        met = tree.met[:, 0]  # left there by `answer`
        edges = (2 * met - parents[tree.shape.pairs].sum(axis=1))[tree.shape.sides]
        met = met[tree.shape.sides]
        apart = met == met.max(axis=1, keepdims=True)
        return 1 / np.maximum(np.ptp(met, axis=1), 1), np.where(apart, edges, np.inf).argmin(axis=1)

    def errors(self, belief: TreeBelief) -> Errors:
        if belief.fingerprint[0] == self.fingerprint:
            return 0.0, 0.0
        return exact_errors(belief.tree, self.tree) or self._sampled_errors(belief.tree)

    @cached_property
    def _first_sample(self) -> ErrorSample:
        stream = streams.stream(self.key, streams.ERROR_SAMPLE)
        return ErrorSample(self.tree, sample_size(self.settings), stream)

    def _sampled_errors(self, hypothesis: Forest) -> Errors:
        stream, count = streams.stream(self.key, streams.MORE_SAMPLES), sample_size(self.settings)
        error, component_error = refine(
            self.settings,
            self._first_sample.errors(hypothesis),
            lambda: ErrorSample(self.tree, count, stream).errors(hypothesis),
        )
        # A different tree has a wrong triplet even if the sample misses it.
        least = 1 / math.comb(self.items, 3)
        return max(error, least), max(component_error, least)


def _with_depths_as_heights(tree: Forest) -> Forest:
    """A copy whose heights fall by one with each edge from the root, as the expert sees glare."""
    order, heights = tree.flat(0)
    copy, items = Forest.of(order, heights, tree.shape.size), len(order)
    # Count the clades that span each gap between leaves.
    first, last = np.divmod(np.unique(copy.first[:-1] * items + copy.last[:-1]), items)
    depth = np.cumsum(np.bincount(first, minlength=items) - np.bincount(last, minlength=items))
    copy.flat(0)[1][:] = items - depth[:-1]
    copy.reindex(0)
    return copy
