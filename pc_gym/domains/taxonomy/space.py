"""The taxonomy learner in one episode."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.episode import VersionSpace
from pc_gym.domains.taxonomy.committee import Committee
from pc_gym.domains.taxonomy.compaction import drop_implied
from pc_gym.domains.taxonomy.feedback import END, Feedback
from pc_gym.domains.taxonomy.forest import Forest, draw_queries
from pc_gym.domains.taxonomy.linkage import average_linkage
from pc_gym.domains.taxonomy.prior import Prior
from pc_gym.domains.taxonomy.repair import Repairer
from pc_gym.domains.taxonomy.sampler import ANY_CHOICE, Sampler
from pc_gym.domains.taxonomy.tree import Tree
from pc_gym.domains.taxonomy.view import ConsistentTrees
from pc_gym.files.trees import as_tree
from pc_gym.protocol import Array
from pc_gym.settings import Settings


class Contradiction(ValueError):
    """No tree agrees with all the replies."""


class TreeSpace(VersionSpace):
    """Items are numbered by sorted name, and a query is an array of their numbers."""

    def __init__(
        self,
        settings: Settings,
        key: int,
        names: tuple[str, ...],
        points: Array,
        start: Tree | None = None,
    ) -> None:
        super().__init__(settings)
        self.key, self.names, self.points = key, names, points
        self.query_size, items = settings.domain.query_size, len(names)
        self.feedback = Feedback(items, self.query_size, settings.domain.components)
        self.repairer = Repairer(items)
        self.stream = streams.stream(key, streams.REPAIRS)
        self.tree = Forest(items, 1, self.query_size)
        rng = streams.generator(key, streams.START)
        self.start = None if start is None else (start.order, start.height)
        if self.start is None and points.size:
            self.start = average_linkage(points, rng)
        if self.start:
            self.tree.plant(0, *self.start)
        else:
            self.tree.plant_random(0, rng)
        self.fingerprint = self.tree.fingerprint(0)
        self.checked = 0  # the hypothesis satisfies the triplets before this one
        self.focus = np.zeros(0, np.int16)  # the latest query
        self.unheard = 1  # replies since the committee last met

    @cached_property
    def committee(self) -> Committee:
        return Committee(self)

    @cached_property
    def fitter(self) -> Sampler:
        """Moves subtrees to where the features fit best."""
        prior = Prior(self.points, self.settings.domain.components, fan=1e-6, trust=100)
        return Sampler(prior, self.feedback, self.tree.shape, self.stream)

    def draw(self, seed: int, count: int) -> Array:
        queries = np.empty((count, self.query_size), np.int16)
        draw_queries(streams.stream(seed, 0), len(self.names), queries)
        return queries

    def show(self, query: Array) -> Array:
        shown = np.empty(self.settings.domain.components, np.int32)
        self.tree.show(0, query, shown)
        return shown

    def record(self, query: Array, shown: Array, component: int, answer: int) -> None:
        if self.feedback.is_full():
            self._make_room()
        self.feedback.record(query, shown, component, answer)
        self.focus, self.unheard = query, self.unheard + 1

    def _make_room(self) -> None:
        triplets = self.feedback.triplets
        if len(triplets) > len(triplets.items) / 2 and not self.contradicted:
            drop_implied(triplets, self.tree)
            self.recheck()
        self.feedback.grow()

    def recheck(self) -> None:
        """Have every tree checked from the first triplet on, after the triplets are renumbered."""
        self.checked = 0
        if "committee" in vars(self):
            self.committee.checked = 0

    def satisfy(self, trees: Forest, since: int, stream: Array, flatness: float = 0.0) -> int:
        if not self.repairer.repair(trees, self.feedback, since, stream, flatness):
            raise Contradiction("no tree agrees with all the replies")
        return len(self.feedback.triplets)

    def _changed(self) -> bool:
        before, self.fingerprint = self.fingerprint, self.tree.fingerprint(0)
        return before != self.fingerprint

    def repair(self) -> bool:
        self.checked = self.satisfy(self.tree, self.checked, self.stream)
        if self.points.size:
            self.fitter.stir(self.tree, self.focus, 48, ANY_CHOICE, 0.0)
        return self._changed()

    def central(self) -> bool:
        committee = self.committee
        self.checked = self.satisfy(self.tree, self.checked, committee.stream, committee.flatness)
        for focus in (self.focus, self.focus[:0]):
            committee.consensus.centre(self.tree, self.feedback.triplets, focus, 0.5, 24)
        return self._changed()

    def adopt(self, hypothesis: Any) -> bool:
        tree = as_tree(hypothesis, self.names)
        self.tree.plant(0, tree.order, tree.height)
        self.checked = 0
        self.contradicted = self.feedback.first_violated(self.tree, 0, 0) != END
        return self._changed()

    def refresh(self) -> None:
        committee = self.committee
        committee.checked = self.satisfy(
            committee.trees, committee.checked, committee.stream, committee.flatness
        )
        committee.stir(self.focus, self.unheard, self.panel)
        self.unheard = 0

    def poll(self, query: Array) -> None:
        self.committee.trees.poll(query, -1, self.panel)

    def calibrate(self, query: Array, shown: Array, component: int, answer: int) -> None:
        super().calibrate(query, shown, component, answer)
        self.committee.prior.calibrate(self.tree.shape, self.panel, query, shown, component, answer)

    def doubt(self) -> float:
        most = self.settings.queries_for_mistakes(25)
        return self.committee.consensus.doubt(self.tree, most, self.settings.error == "query")

    def design(self, seed: int, count: int) -> Array:
        return self.design_among(np.arange(len(self.names), dtype=np.int16), seed, count)

    def design_among(self, items: Array, seed: int, count: int) -> Array:
        swaps = 25 * self.settings.committee_size
        return self.committee.designer.search(items, count, swaps, streams.stream(seed, 0))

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
