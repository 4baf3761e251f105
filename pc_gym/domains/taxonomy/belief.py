"""The taxonomy learner in one episode."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pc_gym import streams
from pc_gym.domains.committee import Belief
from pc_gym.domains.interface import Settings
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.constraints.consistent import Constraints
from pc_gym.domains.taxonomy.features.linkage import average_linkage
from pc_gym.domains.taxonomy.forest import EVERY_PLACE, Flat, Forest
from pc_gym.domains.taxonomy.posterior.committee import Committee
from pc_gym.domains.taxonomy.posterior.prior import Prior
from pc_gym.domains.taxonomy.posterior.sampler import Sampler
from pc_gym.domains.taxonomy.view import ConsistentTrees
from pc_gym.files.trees import as_tree
from pc_gym.protocol import Array
from pc_gym.trees.tree import Tree


class Items(NamedTuple):
    """An episode's pool: all that the learner is told of its target."""

    names: tuple[str, ...]  # sorted, so that their order tells nothing
    points: Array  # [item, dimension] their features, with no dimensions if there are none


class TreeBelief(Belief):
    """A query is an array of items' numbers."""

    def __init__(
        self, settings: Settings, key: int, pool: Items, start: Tree | None = None
    ) -> None:
        """The first hypothesis is `start`, or else what the features suggest, or else random."""
        super().__init__(settings)
        self.key, self.names, self.points = key, pool.names, pool.points
        self.query_size = settings.domain.query_size
        self.constraints = Constraints(len(self.names), self.query_size, settings.corrections)
        self.stream = streams.stream(key, streams.REPAIRS)
        self.latest_query = np.zeros(0, np.int16)
        self.new_replies = 1  # since the committee was last resampled

        rng = streams.generator(key, streams.START)
        self.start: Flat | None = None if start is None else (start.order, start.height)
        if self.start is None and self.points.size:
            self.start = average_linkage(self.points, rng)
        self.tree = Forest(len(self.names), 1, self.query_size)
        if self.start:
            self.tree.set_tree(0, *self.start)
        else:
            self.tree.set_random_tree(0, rng)
        self.fingerprint = self.tree.fingerprint(0)

    @cached_property
    def committee(self) -> Committee:
        """Made on first use, since a learner that only repairs needs none."""
        return self.new_committee()

    def new_committee(self) -> Committee:
        return Committee(
            self.settings,
            self.key,
            self.points,
            self.start,
            self.constraints,
            self.tree,
            self.votes,
        )

    @cached_property
    def feature_fitter(self) -> Sampler:
        """Moves subtrees to where the features fit best."""
        prior = Prior(self.points, tuning.REFIT_FAN, tuning.REFIT_TRUST)
        return Sampler(prior, AllowedSpots(self.constraints.triplets.rows), self.stream)

    def draw_queries(self, seed: int, count: int) -> Array:
        queries = np.empty((count, self.query_size), np.int16)
        streams.draw_different(streams.stream(seed, 0), len(self.names), queries)
        return queries

    def design_queries(self, seed: int, count: int) -> Array:
        swaps = tuning.SWAPS_A_MEMBER * self.settings.committee_size
        return self.committee.search.search(
            self.items_to_ask(), count, swaps, streams.stream(seed, 0)
        )

    def compose(self, action: Array, seed: int) -> Array:
        return streams.make_different(action, len(self.names), seed).astype(np.int16)

    def items_to_ask(self) -> Array:
        return np.arange(len(self.names), dtype=np.int16)

    def answer(self, query: Array) -> Array:
        shown = np.empty(self.settings.domain.components, np.int32)
        self.tree.answer(0, query, shown)
        return shown

    def calibrate(self, query: Array, shown: Array, revealed: Array) -> None:
        super().calibrate(query, shown, revealed)
        self.committee.calibration.learn(query, shown, revealed)

    def record(self, query: Array, shown: Array, revealed: Array) -> None:
        self.constraints.record(query, shown, revealed, None if self.contradicted else self.tree)
        self.latest_query = query
        self.new_replies += 1

    def repair(self) -> bool:
        self.constraints.keep_up(self.tree, self.stream)
        if self.points.size:
            self.feature_fitter.gibbs_sweep(self.tree, self.latest_query, tuning.REFIT_MOVES)
        return self.has_changed()

    def central(self) -> bool:
        committee = self.committee
        self.constraints.keep_up(self.tree, committee.stream, committee.flatness)
        return self.follow_consensus()

    def follow_consensus(self) -> bool:
        committee = self.committee
        anywhere = self.latest_query[:0]
        for focus in (self.latest_query, anywhere):
            committee.consensus.improve(
                self.tree, focus, tuning.CLIMB_CHANCE, tuning.CONSENSUS_MOVES
            )
        return self.has_changed()

    def has_changed(self) -> bool:
        """Whether the hypothesis differs from when this was last asked."""
        before, self.fingerprint = self.fingerprint, self.tree.fingerprint(0)
        return before != self.fingerprint

    def resample(self) -> None:
        self.committee.resample(self.latest_query, self.new_replies)
        self.new_replies = 0

    def vote(self, query: Array) -> None:
        model = self.votes.model
        self.committee.trees.answer_all(query, EVERY_PLACE, model.answers, model.glare)

    def estimate_error(self) -> float:
        most_queries = self.settings.queries_for_mistakes(tuning.MISTAKES_AT_EPSILON)
        error, component_error = self.committee.estimate.errors(most_queries)
        return error if self.settings.error == "query" else component_error

    def encode_hypothesis(self) -> Array:
        """Each item's leaf, then the heights. docs/environments.md has an example."""
        both: Array = np.concatenate([self.tree.leaf[0], self.tree.flat(0)[1]])
        return both / len(self.names)

    def encode_queries(self, queries: Array) -> Array:
        return queries / (len(self.names) - 1)

    @property
    def hypothesis(self) -> Tree:
        return self.tree.tree(0, self.names)

    def version_space(self) -> ConsistentTrees:
        return ConsistentTrees(self.names, self.constraints, self._current_members)

    def _current_members(self) -> Forest:
        self.refresh_committee()
        return self.committee.trees

    def adopt(self, hypothesis: Any) -> bool:
        tree = as_tree(hypothesis, self.names)
        self.tree.set_tree(0, tree.order, tree.height)
        self.constraints.forget(self.tree)
        self.contradicted = not self.constraints.allows(self.tree)
        return self.has_changed()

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
