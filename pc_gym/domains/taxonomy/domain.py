"""The taxonomy domain's options."""

import math
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.episodewise import EpisodewiseDomain
from pc_gym.domains.taxonomy import pictures
from pc_gym.domains.taxonomy.committee import QUICK
from pc_gym.domains.taxonomy.embedding import DIMENSIONS, embed
from pc_gym.domains.taxonomy.space import TreeSpace
from pc_gym.domains.taxonomy.target import TreeTarget
from pc_gym.domains.taxonomy.tree import MAX_ITEMS, Tree
from pc_gym.files.features import Features
from pc_gym.files.trees import as_tree
from pc_gym.protocol import Array, Round
from pc_gym.settings import Settings, whole
from pc_gym.theory.bounds import log_tree_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_QUERY_SIZE = 10
ROUNDS_AN_ITEM = 200


class Taxonomies(EpisodewiseDomain):
    name = "taxonomy"
    answer_count = 4
    has_exact_recovery = True
    compared_committee = 48

    def __init__(
        self, items: Any = None, tree: Any = None, features: Any = None, query_size: Any = None
    ) -> None:
        self.source = tree if callable(tree) else None
        self.trees: list[Tree] = []
        self.items = 32 if items is None else whole("items", items, 3, MAX_ITEMS)
        fewest = self.items
        if self.source:
            fewest = len(as_tree(self.source(np.random.default_rng(0))))
            self.items = self.items if items else max(self.items, fewest)
        elif tree is not None:
            self.trees = [
                as_tree(one) for one in (tree if isinstance(tree, list | tuple) else [tree])
            ]
            if not self.trees:
                raise ValueError(f"tree={tree!r} must name at least one tree")
            fewest, self.items = min(map(len, self.trees)), max(map(len, self.trees))
            if items not in (None, self.items):
                raise ValueError(f"items={items!r}, but the tree has {self.items}; give only one")
        if fewest < 3:
            raise ValueError(f"a taxonomy needs at least 3 items; the tree has {fewest}")
        self.query_size = whole(
            "query_size",
            min(6, fewest) if query_size is None else query_size,
            3,
            min(MAX_QUERY_SIZE, fewest),
        )
        self.components, self.hypothesis_size = math.comb(self.query_size, 3), 2 * self.items - 1
        self.numbered = tuple(f"item{i:0{len(str(self.items - 1))}}" for i in range(self.items))
        self.features = None if features is None else Features(features)
        self._points: dict[tuple[str, ...], Array] = {}
        self._drawn: tuple[int, Tree] | None = None
        if not self.source:  # a mismatch with the features is reported at once
            for names in [known.items for known in self.trees] or [self.numbered]:
                self.points(names)

    @cached_property
    def log_size(self) -> float:  # type: ignore[override]
        return log_tree_count(self.items)

    def default_max_rounds(self, settings: Settings) -> int:
        return ROUNDS_AN_ITEM * self.items

    def default_committee(self, settings: Settings) -> int:
        """Whoever pays for a wide search for queries also gets a more careful committee."""
        if settings.proposals != "designed" and settings.candidates < 64:
            return QUICK
        return 96 if self.items <= 64 else 64

    def episode_bytes(self, settings: Settings) -> int:
        items, pairs = self.items, math.comb(self.query_size, 2)
        trees = settings.committee_size + 2  # with the hypothesis and the target
        tree = 2 * items * (2 + items.bit_length()) + 8 * pairs
        error_sample = 2 * settings.error_sample * (3 * pairs + self.components + 1)
        feedback = 2 * items * items.bit_length() * (60 + 6 * self.query_size + self.components)
        samplers = 40_000 + 1_000 * self.components + 500 * items
        if self.features:  # two samplers, each with sums of features at every node
            samplers = 2 * (samplers + 16 * items * DIMENSIONS)
        return super().episode_bytes(settings) + trees * tree + error_sample + feedback + samplers

    def tree(self, key: int) -> Tree | None:
        """An episode's target, or None for a random one."""
        if self.source is None:
            chance = streams.unit(streams.derive(key, streams.TARGET))
            return self.trees[int(chance * len(self.trees))] if self.trees else None
        if self._drawn is None or self._drawn[0] != key:
            tree = as_tree(self.source(streams.generator(key, streams.TARGET)))
            if not self.query_size <= len(tree) <= self.items:
                raise ValueError(
                    f"the tree function returned {len(tree)} items; it must return from query_size="
                    f"{self.query_size} to items={self.items}. Set those options to cover its trees"
                )
            self._drawn = key, tree
        return self._drawn[1]

    def points(self, names: tuple[str, ...]) -> Array:
        """The items' features as points, with no dimensions if there are no features."""
        if self.features is None:
            return np.zeros((len(names), 0))
        if names not in self._points:
            if self.source:
                self._points.clear()
            self._points[names] = embed(self.features.columns(names), len(names))
        return self._points[names]

    def version_space(self, settings: Settings, key: int) -> TreeSpace:
        tree = self.tree(key)
        names = tree.items if tree else self.numbered  # all that the learner takes from it
        return TreeSpace(settings, key, names, self.points(names))

    def target(self, settings: Settings, key: int, pinned: Tree | None) -> TreeTarget:
        tree = pinned or self.tree(key)
        return TreeTarget(settings, key, tree.items if tree else self.numbered, tree)

    def read_target(self, target: Any) -> Tree:
        if self.source or len({tree.items for tree in self.trees}) > 1:
            raise ValueError("reset takes a target only when every episode has the same items")
        return as_tree(target, self.trees[0].items if self.trees else self.numbered)

    def facts(self) -> dict[str, Any]:
        return {"domain": self.name, "items": self.items, "query_size": self.query_size}

    def components_of(self, query: tuple[str, ...]) -> list[tuple[str, str, str]]:
        return list(combinations(query, 3))

    def describe(self, last: Round) -> str:
        return pictures.describe(last)

    def draw(self, last: Round, hypothesis: Tree, figure: "Figure") -> None:
        pictures.draw(last, hypothesis, figure)
