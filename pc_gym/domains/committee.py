"""One episode's learner, in a domain that keeps a committee of possible targets."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.distances import Distances
from pc_gym.domains.interface import Settings
from pc_gym.domains.scores import CommitteeVotes
from pc_gym.domains.weighted_scores import make_votes
from pc_gym.experts.estimate import Rates
from pc_gym.jit import Part, fused
from pc_gym.protocol import Array

SURVEY = 2**20  # names a stream of the candidates' seed
SURVEY_MISTAKES = 4  # that an error of ε would show on the sample; more is steadier and slower
MOST_SURVEYED = 400
PAIRWISE_QUERIES = 24  # on which the members are compared with each other


class Belief(Part, ABC):
    """The feedback, the hypothesis and the committee. Queries are in the domain's own form.

    A subclass whose methods for a round are all kernels says that it `is_compilable`.
    """

    votes: CommitteeVotes
    learns_habit: bool  # from the forecast of each reply
    contradicted: Array  # one flag each, so that kernels can set them
    committee_is_current: Array

    is_compilable = False

    def __init__(self, settings: Settings, votes: CommitteeVotes | None = None) -> None:
        self.settings = settings
        self.votes = votes or make_votes(settings, settings.committee_size)
        self.learns_habit = settings.corrections == 1 and not settings.tolerant
        self.contradicted, self.committee_is_current = np.zeros((2, 1), bool)

    def restart(self, key: int) -> bool:
        """Begin another episode in place, if it can. That is quicker than making a new belief."""
        return False

    @fused
    def is_full(self) -> bool:
        """Whether it must `make_room` before it records a reply. Kernels cannot grow arrays."""
        return False

    def make_room(self) -> None:
        raise NotImplementedError

    @abstractmethod
    def draw_queries(self, seed: int, count: int) -> Any:
        """A sequence of queries from μ."""

    @abstractmethod
    def design_queries(self, seed: int, count: int) -> Any:
        """A sequence of queries that the committee finds most informative."""

    @abstractmethod
    def answer(self, query: Any) -> Array:
        """The hypothesis's answers, as int32."""

    @abstractmethod
    def record(self, query: Any, shown: Array, revealed: Array) -> None:
        """Keep what a reply reveals."""

    @abstractmethod
    def repair(self) -> bool:
        """Move a contradicted hypothesis to a nearby consistent one. True if it changed."""

    @abstractmethod
    def central(self) -> bool:
        """Take the best single guess, given a current committee. True if it changed."""

    @abstractmethod
    def resample(self) -> None:
        """Bring the committee up to date with the feedback."""

    @abstractmethod
    def vote(self, query: Any) -> None:
        """Write the members' answers and their glare into `votes.model`."""

    @abstractmethod
    def estimate_error(self) -> float:
        """The hypothesis's error if the target is like the committee's members."""

    @abstractmethod
    def encode_hypothesis(self) -> Array:
        """Numbers in [0, 1] for the observation; zeros pad them to `hypothesis_size`."""

    @abstractmethod
    def encode_queries(self, queries: Any) -> Array:
        """Numbers in [0, 1] for the observation, one row a query."""

    @property
    @abstractmethod
    def hypothesis(self) -> Any:
        """The hypothesis as users see it."""

    @abstractmethod
    def version_space(self) -> Any:
        """The consistent hypotheses as users see them."""

    @abstractmethod
    def adopt(self, hypothesis: Any) -> bool:
        """Take a user's hypothesis and set `contradicted`. True if it changed."""

    def name_query(self, query: Any) -> Any:
        """A query as users see it."""
        return query

    @abstractmethod
    def read_queries(self, queries: Sequence[Any]) -> Any:
        """Users' queries in the domain's own form."""

    @fused
    def calibrate(self, query: Any, shown: Array, revealed: Array) -> None:
        """Learn from how a reply differed from the current committee's forecast."""
        self.vote(query)
        if self.learns_habit:
            self.votes.habit.learn(self.votes.model, shown, revealed)

    def compose(self, action: Array, seed: int) -> Any:
        """The query that an agent's action stands for, where the domain has a `query_space`."""
        raise NotImplementedError

    def item_doubts(self) -> Array:
        """`doubt_count` numbers or fewer, for an agent that composes its queries."""
        return np.zeros(0)

    def expert_rates(self) -> Rates:
        """What it believes of the expert, given a current committee."""
        return Rates(0.0, 0.0, *self.votes.habit.chances())

    @cached_property
    def distances(self) -> Distances:
        return Distances(self.votes)

    def survey(self, seed: int) -> float:
        """Measure the committee on random queries. Returns the chance that err ≤ ε."""
        settings, distances = self.settings, self.distances
        distances.clear()
        count = min(settings.queries_for_mistakes(SURVEY_MISTAKES), MOST_SURVEYED)
        for i, query in enumerate(self.draw_queries(streams.derive(seed, SURVEY), count)):
            self.vote(query)
            distances.count(self.answer(query), i < PAIRWISE_QUERIES)
            wrong = distances.wrong if settings.error == "query" else distances.wrong_share
            if i == PAIRWISE_QUERIES and wrong.min() > settings.epsilon * count:
                break
        return float((wrong <= settings.epsilon * count).mean())

    def describe(self, queries: Any, out: Array) -> None:
        """Write `DETAILS` for each query, after `survey`."""
        for query, row in zip(queries, out, strict=True):
            self.vote(query)
            self.distances.describe(self.answer(query), row)

    @fused
    def refresh_committee(self) -> None:
        if not self.committee_is_current[0]:
            self.resample()
            self.committee_is_current[0] = True

    def most_informative(self, queries: Sequence[Any], count: int) -> list[Any]:
        """The best of some queries, repeated if there are too few."""
        information = []
        for query in queries:
            self.vote(query)
            information.append(self.votes.information(self.answer(query)))
        ranked = sorted(range(len(queries)), key=information.__getitem__, reverse=True)
        return [queries[ranked[k % len(ranked)]] for k in range(count)]
