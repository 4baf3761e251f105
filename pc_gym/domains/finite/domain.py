"""The finite domain's options, learner and target."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.base import read_weights
from pc_gym.domains.episode import Target, VersionSpace
from pc_gym.domains.episodewise import EpisodewiseDomain
from pc_gym.domains.finite import classes
from pc_gym.domains.finite.table import Table, list_members
from pc_gym.domains.panel import Panel
from pc_gym.protocol import Array
from pc_gym.settings import Settings, whole

SEARCHED = 256  # queries that `design` tries


class FiniteClass(EpisodewiseDomain):
    name = "finite"
    query_size = hypothesis_size = 1
    smallest_epsilon = 1e-6
    has_exact_recovery = True
    habits = ("glaring", "subtle", "random", "adversarial")

    def __init__(self, answers: Any = None, mu: Any = None, target: Any = None) -> None:
        codes, self.labels = classes.read_answers(classes.arcs() if answers is None else answers)
        self.size, self.queries, self.components = codes.shape
        self.answer_count, self.log_size = max(len(self.labels), 2), math.log(self.size)
        weights = np.ones(self.queries) if mu is None else classes.load_array("mu", mu)
        self.table = Table(codes, self.answer_count, read_weights("mu", weights, self.queries))
        self.fixed_target = None if target is None else self.read_target(target)

    @property
    def answers(self) -> Array:
        """The class, as hypotheses × queries × components."""
        return self.label(self.table.answers)

    def label(self, answers: Array) -> Array:
        return np.asarray(self.labels[answers])

    def default_max_rounds(self, settings: Settings) -> int | str:
        if settings.epsilon:
            return "theorem"
        # A wrong hypothesis errs on at least the rarest query, so this is the theorem's scale.
        rarest = self.table.mu[self.table.mu > 0].min()
        return int(min(8 * self.components * settings.ell / rarest + 1, 10**7))

    def episode_bytes(self, settings: Settings) -> int:
        bitsets: int = self.size // 4  # the survivors, and an adversarial expert's copy of them
        return super().episode_bytes(settings) + bitsets + 16 * settings.committee_size

    def facts(self) -> dict[str, Any]:
        return {**super().facts(), "hypotheses": self.size, "queries": self.queries}

    def read_target(self, target: Any) -> int:
        return whole("target", target, 0, self.size - 1)

    def version_space(self, settings: Settings, key: int) -> "Survivors":
        return Survivors(self, settings, key)

    def target(self, settings: Settings, key: int, pinned: int | None) -> "FiniteTarget":
        drawn = streams.below(streams.stream(key, streams.TARGET), self.size)
        row = next(row for row in (pinned, self.fixed_target, drawn) if row is not None)
        return FiniteTarget(self.table, row, settings.expert == "adversarial")


class Survivors(VersionSpace):
    """A hypothesis and a query are each a number."""

    def __init__(self, domain: FiniteClass, settings: Settings, key: int) -> None:
        super().__init__(settings)
        self.domain, self.table, self.h = domain, domain.table, 0
        self.bits = self.table.everyone()
        self.members = np.zeros(settings.committee_size, np.int64)
        self.repairs = streams.stream(key, streams.REPAIRS)
        self.stream = streams.stream(key, streams.COMMITTEE)

    def draw(self, seed: int, count: int) -> list[int]:
        queries = np.empty(count, np.int64)
        self.table.draw(seed, queries)
        return queries.tolist()

    def show(self, query: int) -> Array:
        return np.array(self.table.answers[self.h, query], np.int32)

    def record(self, query: int, shown: Array, component: int, answer: int) -> None:
        self.table.record(self.bits, query, shown, component, answer)

    def view(self) -> Array:
        survivors = np.empty(self.domain.size, np.int64)
        return survivors[: list_members(self.bits, survivors)]

    def repair(self) -> bool:
        return self.adopt(self.table.nearest(self.table.cells[self.h], self.view(), self.repairs))

    def central(self) -> bool:
        usual, votes = np.empty_like(self.table.cells[0]), np.empty(self.domain.answer_count, int)
        self.table.plurality(self.members, votes, usual)
        return self.adopt(self.table.nearest(usual, self.view(), self.stream))

    def adopt(self, hypothesis: Any) -> bool:
        before, self.h = self.h, whole("hypothesis", hypothesis, 0, self.domain.size - 1)
        self.contradicted = not self.bits.item(self.h // 64) >> self.h % 64 & 1
        return self.h != before

    def refresh(self) -> None:
        """One member from each equal share of the survivors."""
        survivors, size = self.view(), len(self.members)
        offsets: Any = 0.5
        if len(survivors) > size:
            offsets = np.random.default_rng(streams.below(self.stream, 2**53)).random(size)
        self.members = survivors[((np.arange(size) + offsets) * len(survivors) // size).astype(int)]

    def poll(self, query: int) -> None:
        self.table.poll(self.members, query, self.panel)

    def doubt(self) -> float:
        return self.table.errors(self.h, self.members)[self.settings.error == "component"]

    def design(self, seed: int, count: int) -> list[int]:
        few = self.domain.queries <= SEARCHED
        return self.most_informative(
            range(self.domain.queries) if few else self.draw(seed, SEARCHED), count
        )

    def encode_hypothesis(self) -> Array:
        return np.array([self.h / max(self.domain.size - 1, 1)])

    def encode_queries(self, queries: list[int]) -> Array:
        return np.divide(queries, max(self.domain.queries - 1, 1), out=np.empty(len(queries)))

    @property
    def hypothesis(self) -> int:
        return self.h

    def read_queries(self, queries: Sequence[Any]) -> list[int]:
        return [whole("a proposal", query, 0, self.domain.queries - 1) for query in queries]


class FiniteTarget(Target):
    def __init__(self, table: Table, row: int, adversarial: bool) -> None:
        self.table, self.row = table, np.array([row])
        self.scratch = table.everyone() if adversarial else None

    @property
    def value(self) -> int:
        return int(self.row[0])

    def poll(self, query: int, space: Survivors, panel: Panel) -> None:
        self.table.poll(self.row, query, panel)
        if self.scratch is not None:
            self.table.count_spared(space.bits, query, self.scratch, panel)

    def errors(self, space: Survivors) -> tuple[float, float]:
        return self.table.errors(space.h, self.row)
