"""The learner in a user's domain: a list of facts, and a committee drawn by `sample`."""

import copy
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from pc_gym import streams
from pc_gym.domains.committee import Belief
from pc_gym.domains.custom.values import Fact, agree, facts_in, same
from pc_gym.domains.interface import Settings
from pc_gym.protocol import Array

SEARCHED = 64  # random queries among which designed ones are chosen; more is slower and better
MISTAKES_TO_ESTIMATE = 8  # the estimated error is sampled until this many queries are wrong,
MISTAKES_AT_EPSILON = 15  # or until an error of ε would have shown this many; more is steadier


class FactBelief(Belief):
    def __init__(self, settings: Settings, key: int, pool: None) -> None:
        super().__init__(settings)
        self.domain = cast(Any, settings.domain)  # a `Domain`, whose file imports this one
        self.current = self.domain.draw_hypothesis(streams.generator(key, streams.START))
        self.repair_rng = streams.generator(key, streams.REPAIRS)
        self.rng = streams.generator(key, streams.COMMITTEE)
        self.known: dict[tuple[bytes, int], Fact] = {}
        self.members: list[Any] = []

    @property
    def facts(self) -> tuple[Fact, ...]:
        return tuple(self.known.values())

    def draw_queries(self, seed: int, count: int) -> list[Any]:
        rng = np.random.default_rng(seed)
        return [self.domain.draw_query(rng) for _ in range(count)]

    def design_queries(self, seed: int, count: int) -> list[Any]:
        return self.most_informative(self.draw_queries(seed, max(SEARCHED, 2 * count)), count)

    def answer(self, query: Any) -> Array:
        return np.asarray(self.domain.answers([self.current], [query])[0])

    def record(self, query: Any, shown: Array, revealed: Array) -> None:
        self.known |= facts_in(query, revealed)
        # A member that agrees is still a fair draw from what is left.
        self.members = [h for h in self.members if agree(self.domain.answer(h, query), revealed)]

    def _take(self, hypothesis: Any) -> bool:
        before, self.current = self.current, copy.deepcopy(hypothesis)
        return not same(before, hypothesis)

    def repair(self) -> bool:
        return self._take(self.domain.repair(self.hypothesis, self.facts, self.repair_rng))

    def central(self) -> bool:
        return self._take(self.domain.central(self.members, self.facts, self.rng))

    def resample(self) -> None:
        facts = self.facts
        while len(self.members) < self.settings.committee_size:
            self.members.append(self.domain.sample(facts, self.rng))

    def vote(self, query: Any) -> None:
        model = self.votes.model
        model.answers.T[:] = self.domain.answers(self.members, [query] * len(self.members))
        model.glare.T[:] = self.domain.glares(self.members, query)

    def estimate_error(self) -> float:
        wrong = np.zeros((0, self.domain.components), bool)
        most_queries = MISTAKES_AT_EPSILON / self.settings.epsilon
        while wrong.any(axis=1).sum() < MISTAKES_TO_ESTIMATE and len(wrong) < most_queries:
            queries = [self.domain.draw_query(self.rng) for _ in self.members]
            mine = self.domain.answers([self.current] * len(queries), queries)
            wrong = np.vstack([wrong, mine != self.domain.answers(self.members, queries)])
        return float(wrong.any(axis=1).mean() if self.settings.error == "query" else wrong.mean())

    def encode_hypothesis(self) -> Array:
        return np.asarray(self.domain.encode_hypothesis(self.current))

    def encode_queries(self, queries: Sequence[Any]) -> Array:
        return np.array([self.domain.encode_query(query) for query in queries])

    @property
    def hypothesis(self) -> Any:
        return copy.deepcopy(self.current)

    def version_space(self) -> tuple[Fact, ...]:
        return copy.deepcopy(self.facts)

    def adopt(self, hypothesis: Any) -> bool:
        self.contradicted[0] = bool(self.domain.broken_facts(hypothesis, self.facts))
        return self._take(hypothesis)

    def name_query(self, query: Any) -> Any:
        return copy.deepcopy(query)

    def read_queries(self, queries: Sequence[Any]) -> list[Any]:
        return copy.deepcopy(list(queries))
