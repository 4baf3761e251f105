"""The taxonomy learner in one episode."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.episodewise import VersionSpace
from pc_gym.domains.taxonomy.consensus import Consensus
from pc_gym.domains.taxonomy.design import Designer
from pc_gym.domains.taxonomy.feedback import END, Feedback
from pc_gym.domains.taxonomy.forest import Forest, draw_queries
from pc_gym.domains.taxonomy.linkage import average_linkage
from pc_gym.domains.taxonomy.prior import Prior
from pc_gym.domains.taxonomy.repair import Repairer
from pc_gym.domains.taxonomy.sampler import Sampler
from pc_gym.domains.taxonomy.scaffold import Scaffold
from pc_gym.domains.taxonomy.tree import Tree
from pc_gym.domains.taxonomy.view import ConsistentTrees
from pc_gym.files.trees import as_tree
from pc_gym.protocol import Array
from pc_gym.settings import Settings
from pc_gym.tune import T


class Contradiction(ValueError):
    """No tree agrees with all the replies."""


class Committee:
    """Consistent trees and the machinery that moves and consults them."""

    def __init__(self, space: "TreeSpace") -> None:
        settings, items, size = space.settings, len(space.names), space.settings.domain.query_size
        self.trees = Forest(items, settings.committee_size, size)
        self.stream = streams.stream(space.key, streams.COMMITTEE)
        rng = streams.generator(space.key, streams.COMMITTEE)
        for member in range(settings.committee_size):
            if space.points.size:
                self.trees.plant(member, *space.start)
            else:
                self.trees.plant_random(member, rng)
        scaffold = Scaffold(items)
        self.prior = Prior(space.points, settings.domain.components)
        self.sampler = Sampler(scaffold, self.prior, space.feedback, self.trees.shape, self.stream)
        self.consensus = Consensus(scaffold, self.trees, self.stream, size)
        self.designer = Designer(space.tree, self.trees, space.panel, settings.epsilon)
        self.checked = 0  # the members satisfy the triplets before this one
        self.burn_in = T("burn", 4) * items if space.points.size else 0


class TreeSpace(VersionSpace):
    """Items are numbered by sorted name, and a query is an array of their numbers."""

    def __init__(self, settings: Settings, key: int, names: tuple[str, ...], points: Array) -> None:
        super().__init__(settings)
        self.key, self.names, self.points = key, names, points
        self.query_size, items = settings.domain.query_size, len(names)
        self.feedback = Feedback(items, self.query_size, settings.domain.components)
        self.repairer = Repairer(items)
        self.stream = streams.stream(key, streams.REPAIRS)
        self.tree = Forest(items, 1, self.query_size)
        rng = streams.generator(key, streams.START)
        if points.size:
            self.start = average_linkage(points, rng)
            self.tree.plant(0, *self.start)
        else:
            self.tree.plant_random(0, rng)
        self.fingerprint = self.tree.fingerprint(0)
        self.checked = 0  # the hypothesis satisfies the triplets before this one
        self.focus = np.zeros(0, np.int16)

    @cached_property
    def committee(self) -> Committee:
        return Committee(self)

    def draw(self, seed: int, count: int) -> Array:
        queries = np.empty((count, self.query_size), np.int16)
        draw_queries(streams.stream(seed, 0), len(self.names), queries)
        return queries

    def show(self, query: Array) -> Array:
        shown = np.empty(self.settings.domain.components, np.int32)
        self.tree.show(0, query, shown)
        return shown

    def record(self, query: Array, shown: Array, component: int, answer: int) -> None:
        self.feedback.make_room()
        self.feedback.record(self.tree, query, shown, component, answer)
        self.focus = query

    def satisfy(self, trees: Forest, since: int, stream: Array) -> int:
        if not self.repairer.repair(trees, self.feedback, since, stream):
            raise Contradiction("no tree agrees with all the replies")
        return len(self.feedback.triplets)

    def _changed(self) -> bool:
        before, self.fingerprint = self.fingerprint, self.tree.fingerprint(0)
        return before != self.fingerprint

    def repair(self) -> bool:
        self.checked = self.satisfy(self.tree, self.checked, self.stream)
        return self._changed()

    def central(self) -> bool:
        self.checked = self.satisfy(self.tree, self.checked, self.committee.stream)
        self.committee.consensus.centre(
            self.tree, self.feedback.triplets, self.focus, T("centre", 64)
        )
        return self._changed()

    def adopt(self, hypothesis: Any) -> bool:
        tree = as_tree(hypothesis, self.names)
        self.tree.plant(0, tree.order, tree.height)
        self.checked = 0
        self.contradicted = self.feedback.first_violated(self.tree, 0, 0) != END
        return self._changed()

    def refresh(self) -> None:
        committee, panel = self.committee, self.panel
        committee.checked = self.satisfy(committee.trees, committee.checked, committee.stream)
        moves, committee.burn_in = T("moves", 32) + committee.burn_in, 0
        committee.sampler.stir(committee.trees, self.focus, moves, panel.habit(), panel.slip())

    def poll(self, query: Array) -> None:
        self.committee.trees.poll(query, -1, self.panel)

    def calibrate(self, query: Array, shown: Array, component: int, answer: int) -> None:
        super().calibrate(query, shown, component, answer)
        self.committee.prior.calibrate(self.tree.shape, self.panel, query, shown, component, answer)

    def doubt(self) -> float:
        most = int(25 / (self.settings.epsilon or 0.05))
        return self.committee.consensus.doubt(self.tree, most, self.settings.error == "query")

    def design(self, seed: int, count: int) -> Array:
        queries = self.draw(seed, count)
        self.committee.designer.improve(queries, T("swaps", 600), streams.stream(seed, 1))
        return queries

    def encode_hypothesis(self) -> Array:
        """Each item's leaf, then the size of the clade that joins each leaf to the next."""
        both: Array = np.concatenate([self.tree.place[0], self.tree.table[0, 0, :-1]])
        return both / len(self.names)

    def encode_queries(self, queries: Array) -> Array:
        return queries / (len(self.names) - 1)

    @property
    def hypothesis(self) -> Tree:
        return self.tree.tree(0, self.names)

    def view(self) -> ConsistentTrees:
        return ConsistentTrees(self)

    def name_query(self, query: Array) -> tuple[str, ...]:
        return tuple(self.names[item] for item in query.tolist())

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: item for item, name in enumerate(self.names)}

    def read_queries(self, queries: Sequence[Any]) -> Array:
        for query in queries:
            if not len(query) == len(self.numbers.keys() & set(query)) == self.query_size:
                raise ValueError(
                    f"a query must be {self.query_size} different item names, not {query!r}"
                )
        return np.array([[self.numbers[name] for name in query] for query in queries], np.int16)
