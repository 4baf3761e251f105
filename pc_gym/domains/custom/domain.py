"""`pc_gym.Domain`: the class that a user subclasses to add a kind of structure."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pc_gym.checks import number, whole
from pc_gym.domains.custom.belief import FactBelief
from pc_gym.domains.custom.tolerant import TolerantFacts
from pc_gym.domains.custom.values import Fact, as_numbers
from pc_gym.domains.interface import BaseDomain, Settings
from pc_gym.domains.looped import LoopedBeliefs, looped_bytes
from pc_gym.domains.looped_details import LoopedDetails
from pc_gym.domains.sampled_error import sample_size
from pc_gym.protocol import Array

Rng = np.random.Generator

MAX_COMPONENTS = 1024
MAX_ANSWERS = 256
PROBES = 32  # queries on which the default `central` compares members; more is slower and surer
COMMITTEE_SIZE = 16  # more members give better scores, and each costs a call to `sample`
OBJECT_BYTES = 320  # what Python adds to a small array or a view of one


class Domain(BaseDomain):
    """Subclass this, set `components` and `log_size`, and write the four abstract methods.

    Hypotheses and queries are numbers or arrays of a fixed shape. Methods must take all their
    randomness from `rng` and change none of their arguments. `pc_gym.check_domain` tests that.
    """

    answer_count = 2

    @abstractmethod
    def draw_hypothesis(self, rng: Rng) -> Any:
        """A hypothesis from the prior. The learner starts from one, so it must tell nothing."""

    @abstractmethod
    def draw_query(self, rng: Rng) -> Any:
        """A query from μ."""

    @abstractmethod
    def answer(self, hypothesis: Any, query: Any) -> Array:
        """h(q): for each component, a whole number below `answer_count`."""

    @abstractmethod
    def sample(self, facts: Sequence[Fact], rng: Rng) -> Any:
        """A random hypothesis that gives each (query, component, answer)."""

    def draw_target(self, rng: Rng) -> Any:
        """What the expert has in mind. By default a draw from the prior."""
        return self.draw_hypothesis(rng)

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
        return np.asarray(0.5 + np.arctan(as_numbers(hypothesis)) / np.pi)

    def encode_query(self, query: Any) -> Array:
        """Likewise."""
        return np.asarray(0.5 + np.arctan(as_numbers(query)) / np.pi)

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

    def glares(self, hypotheses: Sequence[Any], query: Any) -> Array:
        """[hypothesis, component]"""
        if type(self).glare is Domain.glare:  # spares a call for each hypothesis
            return np.zeros((len(hypotheses), self.components))
        return np.array([self.glare(hypothesis, query) for hypothesis in hypotheses])

    def default_committee(self, settings: Settings) -> int:
        return COMMITTEE_SIZE

    def beliefs(self, settings: Settings, episodes: int) -> LoopedBeliefs:
        return LoopedBeliefs(settings, episodes, TolerantFacts if settings.tolerant else FactBelief)

    def details(self, settings: Settings, beliefs: LoopedBeliefs) -> LoopedDetails:
        return LoopedDetails(beliefs)

    def episode_bytes(self, settings: Settings) -> int:
        query = OBJECT_BYTES + 8 * self.query_size + 4 * self.components
        members = settings.committee_size * (OBJECT_BYTES + 8 * self.hypothesis_size)
        queries = sample_size(settings) + settings.candidates
        return looped_bytes(settings) + queries * query + members
