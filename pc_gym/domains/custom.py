"""`pc_gym.Domain`: a new kind of structure in plain NumPy, one episode at a time."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.episode import Target, VersionSpace
from pc_gym.domains.episodewise import EpisodewiseDomain
from pc_gym.domains.panel import Panel
from pc_gym.domains.sampled_error import Errors, refine
from pc_gym.protocol import ACCEPT, Array
from pc_gym.settings import Settings, number, whole

Fact = tuple[Any, int, int]  # a query, one of its components, and the target's answer there
Rng = np.random.Generator

MAX_COMPONENTS = 1024
MAX_ANSWERS = 256
PROBES = 32  # queries on which hypotheses are compared with the committee
OBJECT_BYTES = 320  # what Python adds to a small array or a view of one
SEARCHED = 64  # queries that `design` tries


def _as_numbers(value: Any) -> Array:
    return np.asarray(value, np.float64).ravel()


def same(a: Any, b: Any) -> bool:
    return bool(np.array_equal(_as_numbers(a), _as_numbers(b)))


class Domain(EpisodewiseDomain):
    """Subclass this, set `components` and `log_size`, and write the four abstract methods.

    Hypotheses and queries are numbers or arrays of a fixed shape. Methods must take all their
    randomness from `rng` and change none of their arguments. `pc_gym.check_domain` tests that.
    """

    answer_count = 2

    @abstractmethod
    def draw_hypothesis(self, rng: Rng) -> Any:
        """A hypothesis from the prior. Targets and first hypotheses are drawn so."""

    @abstractmethod
    def draw_query(self, rng: Rng) -> Any:
        """A query from μ."""

    @abstractmethod
    def answer(self, hypothesis: Any, query: Any) -> Array:
        """h(q): for each component, a whole number below `answer_count`."""

    @abstractmethod
    def sample(self, facts: Sequence[Fact], rng: Rng) -> Any:
        """A random hypothesis that gives each (query, component, answer)."""

    def repair(self, hypothesis: Any, facts: Sequence[Fact], rng: Rng) -> Any:
        """A consistent hypothesis near this one. By default any."""
        return self.sample(facts, rng)

    def central(self, committee: Sequence[Any], facts: Sequence[Fact], rng: Rng) -> Any:
        """The best single consistent guess. By default the member most like the others."""
        queries = [self.draw_query(rng) for _ in range(PROBES)]
        answers = np.array([np.ravel([self.answer(h, q) for q in queries]) for h in committee])
        return committee[int(np.argmax([(answers == mine).sum() for mine in answers]))]

    def glare(self, hypothesis: Any, query: Any) -> Array:
        """How glaring each mistake would be, were this the target. By default all alike."""
        return np.zeros(self.components)

    def encode_hypothesis(self, hypothesis: Any) -> Array:
        """Numbers in [0, 1] for observations. By default its own numbers, squashed."""
        return np.asarray(0.5 + np.arctan(_as_numbers(hypothesis)) / np.pi)

    def encode_query(self, query: Any) -> Array:
        """Likewise."""
        return np.asarray(0.5 + np.arctan(_as_numbers(query)) / np.pi)

    @cached_property
    def name(self) -> str:  # type: ignore[override]
        return type(self).__name__

    @cached_property
    def hypothesis_size(self) -> int:  # type: ignore[override]
        return len(self.encode_hypothesis(self.draw_hypothesis(np.random.default_rng(0))))

    @cached_property
    def query_size(self) -> int:  # type: ignore[override]
        return len(self.encode_query(self.draw_query(np.random.default_rng(0))))

    def check_sizes(self) -> None:
        whole("components", getattr(self, "components", None), 1, MAX_COMPONENTS)
        whole("answer_count", self.answer_count, 2, MAX_ANSWERS)
        wanted = "ln|H| or the VC dimension, a number from 0"
        number("log_size", getattr(self, "log_size", None), lambda x: 0 <= x < np.inf, wanted)

    def answers(self, hypotheses: Sequence[Any], queries: Sequence[Any]) -> Array:
        """[pair, component] for each hypothesis with its query, checked: kernels trust them."""
        given = [self.answer(h, q) for h, q in zip(hypotheses, queries, strict=True)]
        table = np.array(
            given if all(np.shape(row) == (self.components,) for row in given) else [-1]
        )
        if table.dtype.kind not in "biu" or table.min() < 0 or table.max() >= self.answer_count:
            raise ValueError(
                f"{self.name}.answer must return components={self.components} whole numbers from 0"
                f" to answer_count - 1 = {self.answer_count - 1}; one result was {given[0]!r}"
            )
        return table.astype(np.int32)

    def broken_facts(self, hypothesis: Any, facts: Sequence[Fact]) -> list[Fact]:
        return [fact for fact in facts if self.answer(hypothesis, fact[0])[fact[1]] != fact[2]]

    def poll(self, hypotheses: Sequence[Any], query: Any, panel: Panel) -> None:
        panel.answers.T[:] = self.answers(hypotheses, [query] * len(hypotheses))
        if type(self).glare is not Domain.glare:
            panel.glare.T[:] = [self.glare(hypothesis, query) for hypothesis in hypotheses]

    def default_committee(self, settings: Settings) -> int:
        return 16

    def read_target(self, target: Any) -> Any:
        return copy.deepcopy(target)

    def version_space(self, settings: Settings, key: int) -> "Facts":
        return Facts(self, settings, key)

    def target(self, settings: Settings, key: int, pinned: Any) -> "SampledTarget":
        drawn = self.draw_hypothesis(streams.generator(key, streams.TARGET))
        return SampledTarget(self, settings, key, drawn if pinned is None else pinned)

    def episode_bytes(self, settings: Settings) -> int:
        query = OBJECT_BYTES + 8 * self.query_size + 4 * self.components
        members = settings.committee_size * (OBJECT_BYTES + 8 * self.hypothesis_size)
        queries = settings.error_sample + settings.candidates
        return super().episode_bytes(settings) + queries * query + members


class Facts(VersionSpace):
    def __init__(self, domain: Domain, settings: Settings, key: int) -> None:
        super().__init__(settings)
        self.domain, self.h = domain, domain.draw_hypothesis(streams.generator(key, streams.START))
        self.repairs = streams.generator(key, streams.REPAIRS)
        self.rng = streams.generator(key, streams.COMMITTEE)
        self.facts: dict[tuple[bytes, int], Fact] = {}
        self.members: list[Any] = []

    def draw(self, seed: int, count: int) -> list[Any]:
        rng = np.random.default_rng(seed)
        return [self.domain.draw_query(rng) for _ in range(count)]

    def show(self, query: Any) -> Array:
        return self.domain.answers([self.h], [query]).ravel()

    def record(self, query: Any, shown: Array, component: int, answer: int) -> None:
        revealed = dict(enumerate(shown.tolist())) if component == ACCEPT else {component: answer}
        code = _as_numbers(query).tobytes()
        self.facts |= {(code, j): (query, j, value) for j, value in revealed.items()}
        # A member that agrees is still a fair draw from what is left.
        answers = [self.domain.answer(member, query) for member in self.members]
        self.members = [
            member
            for member, its in zip(self.members, answers, strict=True)
            if all(its[j] == value for j, value in revealed.items())
        ]

    @property
    def known(self) -> tuple[Fact, ...]:
        return tuple(self.facts.values())

    def view(self) -> tuple[Fact, ...]:
        return copy.deepcopy(self.known)

    def name_query(self, query: Any) -> Any:
        return copy.deepcopy(query)

    def read_queries(self, queries: Sequence[Any]) -> list[Any]:
        return copy.deepcopy(list(queries))

    def _take(self, hypothesis: Any) -> bool:
        before, self.h = self.h, copy.deepcopy(hypothesis)
        return not same(before, hypothesis)

    def repair(self) -> bool:
        return self._take(self.domain.repair(self.hypothesis, self.known, self.repairs))

    def central(self) -> bool:
        return self._take(self.domain.central(self.members, self.known, self.rng))

    def adopt(self, hypothesis: Any) -> bool:
        self.contradicted = bool(self.domain.broken_facts(hypothesis, self.known))
        return self._take(hypothesis)

    def refresh(self) -> None:
        facts = self.known
        while len(self.members) < self.settings.committee_size:
            self.members.append(self.domain.sample(facts, self.rng))

    def poll(self, query: Any) -> None:
        self.domain.poll(self.members, query, self.panel)

    def doubt(self) -> float:
        """Sampled until enough queries are wrong to tell."""
        wrong = np.zeros((0, self.domain.components), bool)
        while wrong.any(axis=1).sum() < 8 and len(wrong) < 15 / self.settings.epsilon:
            queries = [self.domain.draw_query(self.rng) for _ in self.members]
            mine = self.domain.answers([self.h] * len(queries), queries)
            wrong = np.vstack([wrong, mine != self.domain.answers(self.members, queries)])
        return float(wrong.any(axis=1).mean() if self.settings.error == "query" else wrong.mean())

    def design(self, seed: int, count: int) -> list[Any]:
        return self.most_informative(self.draw(seed, max(SEARCHED, 2 * count)), count)

    def encode_hypothesis(self) -> Array:
        return self.domain.encode_hypothesis(self.h)

    def encode_queries(self, queries: Sequence[Any]) -> Array:
        return np.array([self.domain.encode_query(query) for query in queries])

    @property
    def hypothesis(self) -> Any:
        return copy.deepcopy(self.h)


class SampledTarget(Target):
    def __init__(self, domain: Domain, settings: Settings, key: int, target: Any) -> None:
        self.domain, self.settings, self.key, self.target = domain, settings, key, target
        self.first_sample = self._draw_sample(streams.generator(key, streams.ERROR_SAMPLE))

    def _draw_sample(self, rng: Rng) -> tuple[list[Any], Array]:
        """Queries, and the target's answers on them."""
        queries = [self.domain.draw_query(rng) for _ in range(self.settings.error_sample)]
        return queries, self.domain.answers([self.target] * len(queries), queries)

    @property
    def value(self) -> Any:
        return copy.deepcopy(self.target)

    def poll(self, query: Any, space: Facts, panel: Panel) -> None:
        self.domain.poll([self.target], query, panel)

    def errors(self, space: Facts) -> Errors:
        rng = streams.generator(self.key, streams.MORE_SAMPLES)

        def measure(queries: list[Any], truth: Array) -> Errors:
            wrong = self.domain.answers([space.h] * len(queries), queries) != truth
            return float(wrong.any(axis=1).mean()), float(wrong.mean())

        first = measure(*self.first_sample)
        return refine(self.settings, first, lambda: measure(*self._draw_sample(rng)))
