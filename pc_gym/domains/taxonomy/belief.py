"""The taxonomy learner in one episode."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from pc_gym import streams
from pc_gym.domains.committee import Belief
from pc_gym.domains.interface import Settings
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.constraints.consistent import Constraints
from pc_gym.domains.taxonomy.constraints.repair import PLAINLY
from pc_gym.domains.taxonomy.constraints.triplets import Triplets
from pc_gym.domains.taxonomy.features.costs import FeatureCosts, NoFeatures
from pc_gym.domains.taxonomy.features.embedding import Embedding
from pc_gym.domains.taxonomy.features.linkage import average_linkage
from pc_gym.domains.taxonomy.forest import EVERY_PLACE, Forest
from pc_gym.domains.taxonomy.posterior.committee import Committee
from pc_gym.domains.taxonomy.posterior.hindsight import Hindsight, NoHindsight
from pc_gym.domains.taxonomy.posterior.likelihood import ChoiceLikelihood
from pc_gym.domains.taxonomy.posterior.prior import Prior
from pc_gym.domains.taxonomy.posterior.regrafting import NoRegrafting, Regrafting
from pc_gym.domains.taxonomy.posterior.sampler import Sampler
from pc_gym.domains.taxonomy.posterior.working_set import WorkingSet
from pc_gym.domains.taxonomy.view import ConsistentTrees
from pc_gym.domains.tolerant import new_estimates
from pc_gym.files.trees import as_tree
from pc_gym.jit import fused
from pc_gym.protocol import Array
from pc_gym.trees.tree import Tree


class Items(NamedTuple):
    """An episode's pool: all that the learner is told of its target."""

    names: tuple[str, ...]  # sorted, so that their order tells nothing
    embedding: Embedding


class TreeBelief(Belief):
    """A query is an array of items' numbers."""

    tree: Forest  # the hypothesis
    fingerprint: Array  # of that tree, when `has_changed` was last asked
    constraints: Constraints
    committee: Committee
    feature_fitter: Sampler  # moves subtrees to where the features fit best
    regrafting: Regrafting | NoRegrafting
    has_features: bool
    by_query: bool
    most_queries: int  # on which the error is estimated
    all_items: Array
    stream: Array
    latest_query: Array
    latest_size: Array  # how much of that array is in use
    new_replies: Array  # since the committee was last resampled

    is_compilable = True

    def __init__(
        self, settings: Settings, key: int, pool: Items, start: Tree | None = None
    ) -> None:
        """The first hypothesis is `start`, or else what the features suggest, or else random."""
        super().__init__(settings)
        self.names, self.query_size = pool.names, settings.domain.query_size
        items, points = len(pool.names), pool.embedding.points
        self.has_features, self.by_query = bool(points.any()), settings.error == "query"
        self.most_queries = settings.queries_for_mistakes(tuning.MISTAKES_AT_EPSILON)
        self.constraints = Constraints(items, self.query_size, settings.corrections)
        self.stream = streams.stream(key, streams.REPAIRS)
        self.key, self.all_items = key, np.arange(items, dtype=np.int16)
        self.latest_query = np.zeros(self.query_size, np.int16)
        self.latest_size, self.new_replies = np.array([[0], [1]])

        self.tree = Forest(items, 1, self.query_size)
        if start:
            self.tree.set_tree(0, start.order, start.height)
        elif self.has_features:
            self.tree.set_tree(0, *average_linkage(points, streams.generator(key, streams.START)))
        else:
            self.tree.set_random_tree(0, streams.stream(key, streams.START))
        self.fingerprint = np.array([self.tree.fingerprint(0)])

        features = FeatureCosts(pool.embedding) if points.size else NoFeatures()
        is_given = bool(start or self.has_features)
        first = (
            Forest.of(*self.tree.flat(0), self.query_size)
            if is_given
            else Forest(items, 0, self.query_size)
        )
        prior, stream = (
            Prior(items, features, tuning.START_WEIGHTS),
            streams.stream(key, streams.COMMITTEE),
        )
        self.committee = Committee(
            settings, self.tree, first, self.votes, *self.posterior_parts(prior, stream)
        )
        self.feature_fitter = self.committee.sampler  # a stand-in, which is quicker than a new one
        if points.size:
            greedy = Prior(items, features, tuning.REFIT_WEIGHTS)
            self.feature_fitter = self.obeying_sampler(greedy, self.stream, False)
        # This goes by the domain and not by the episode, since a batch's beliefs are of one type.
        self.regrafting = NoRegrafting()
        is_large = settings.domain.facts()["items"] > tuning.LARGE_TREE
        if start or points.size or (is_large and settings.committee_size > tuning.QUICK_COMMITTEE):
            self.regrafting = Regrafting(self.committee.sampler, self.all_triplets)

    @property
    def all_triplets(self) -> Triplets:
        return self.constraints.triplets

    def obeying_sampler(self, prior: Prior, stream: Array, weighs_choices: bool) -> Sampler:
        allowed, corrections = (
            AllowedSpots(self.constraints.triplets.rows),
            self.constraints.feedback.corrections,
        )
        choices = ChoiceLikelihood(allowed.tree, corrections, new_estimates(self.settings, 1))
        return Sampler(prior, allowed, choices, allowed.triplets, stream, weighs_choices)

    def posterior_parts(
        self, prior: Prior, stream: Array
    ) -> tuple[Sampler, Hindsight | NoHindsight, AllowedSpots]:
        """How members move, how the habit is judged, and where the consensus may put a subtree."""
        is_careful = self.settings.committee_size > tuning.QUICK_COMMITTEE
        sampler = self.obeying_sampler(prior, stream, is_careful)
        choices, allowed = (
            cast(ChoiceLikelihood, sampler.likelihood),
            cast(AllowedSpots, sampler.spots.replies),
        )
        return sampler, Hindsight(choices, self.votes.habit, is_careful), allowed

    @fused
    def draw_queries(self, seed: int, count: int) -> Array:
        queries, stream = np.empty((count, len(self.latest_query)), np.int16), np.empty(1, np.int64)
        stream[0] = streams.derive(seed, 0)
        streams.draw_different(stream, self.tree.order.shape[1], queries)
        return queries

    def design_queries(self, seed: int, count: int) -> Array:
        swaps = tuning.SWAPS_A_MEMBER * self.settings.committee_size
        return self.committee.search.search(
            self.items_to_ask(), count, swaps, streams.stream(seed, 0)
        )

    def compose(self, action: Array, seed: int) -> Array:
        return streams.make_different(action, len(self.names), seed).astype(np.int16)

    def items_to_ask(self) -> Array:
        return np.sort(self.working_set.items())

    @cached_property
    def working_set(self) -> WorkingSet:
        shuffled = streams.generator(self.key, streams.CANDIDATES).permutation(self.all_items)
        return WorkingSet(self.committee.estimate, shuffled)

    @fused
    def answer(self, query: Array) -> Array:
        shown = np.empty(len(self.tree.shape.triplets), np.int32)
        self.tree.answer(0, query, shown)
        return shown

    @fused
    def calibrate(self, query: Array, shown: Array, revealed: Array) -> None:
        self.vote(query)
        self.committee.calibration.learn(shown, revealed)

    @fused
    def is_full(self) -> bool:
        return self.constraints.feedback.is_full()

    def make_room(self) -> None:
        self.constraints.make_room(None if self.contradicted[0] else self.tree)
        self.regrafting.make_room()

    @fused
    def record(self, query: Array, shown: Array, revealed: Array) -> None:
        self.constraints.feedback.record(query, shown, revealed)
        self.focus_on(query)
        self.new_replies[0] += 1

    @fused
    def focus_on(self, query: Array) -> None:
        self.latest_size[0] = len(query)
        for place in range(len(query)):
            self.latest_query[place] = query[place]

    @fused
    def focus(self) -> Array:
        """The items of the latest query, or none before the first."""
        return self.latest_query[: self.latest_size[0]]

    @fused
    def repair(self) -> bool:
        self.constraints.repair(self.tree, self.stream, PLAINLY)
        if self.has_features:
            self.feature_fitter.gibbs_sweep(self.tree, self.focus(), tuning.REFIT_MOVES)
        return self.has_changed()

    @fused
    def central(self) -> bool:
        self.repair_by_prior(self.tree)
        return self.follow_consensus()

    @fused
    def repair_by_prior(self, trees: Forest) -> None:
        self.regrafting.repair_all(trees, self.constraints.satisfied_rows(trees))
        self.constraints.repair(trees, self.committee.stream, self.committee.manner())

    @fused
    def follow_consensus(self) -> bool:
        self.committee.centre(self.tree, self.focus())
        return self.has_changed()

    @fused
    def has_changed(self) -> bool:
        """Whether the hypothesis differs from when this was last asked."""
        before, self.fingerprint[0] = self.fingerprint[0], self.tree.fingerprint(0)
        return bool(before != self.fingerprint[0])

    @fused
    def resample(self) -> None:
        """Repair the members, and then move them."""
        committee = self.committee
        committee.begin_if_new()
        self.repair_by_prior(committee.trees)
        committee.sweep(self.focus(), self.new_replies[0])
        self.new_replies[0] = 0

    @fused
    def vote(self, query: Array) -> None:
        model = self.votes.model
        self.committee.trees.answer_all(query, EVERY_PLACE, model.answers, model.glare)

    @fused
    def estimate_error(self) -> float:
        error, component_error = self.committee.estimate.errors(
            self.all_items, self.most_queries, tuning.MISTAKES_TO_ESTIMATE
        )
        likely = self.committee.calibration.honest(error)
        return likely if self.by_query else component_error * likely / error if error else 0.0

    @fused
    def encode_hypothesis(self) -> Array:
        return self.tree.encode(0)

    @fused
    def encode_queries(self, queries: Array) -> Array:
        encoded: Array = queries / (self.tree.order.shape[1] - 1)
        return encoded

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
        self.contradicted[0] = not self.constraints.allows(self.tree)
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
