"""The label learner in one episode. It obeys or weighs replies, as the settings say."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.committee import Belief
from pc_gym.domains.interface import Settings, Told
from pc_gym.domains.labels import details
from pc_gym.domains.labels.algebra import one_thread
from pc_gym.domains.labels.design import design
from pc_gym.domains.labels.evidence import Evidence
from pc_gym.domains.labels.families import Families
from pc_gym.domains.labels.pool import Pool, Rows, query_error
from pc_gym.domains.labels.posterior import Posterior
from pc_gym.domains.labels.scores import RowVotes
from pc_gym.domains.labels.user_model import UserModel
from pc_gym.domains.labels.view import KnownLabels, read_labelling
from pc_gym.experts.estimate import Rates
from pc_gym.experts.reply_model import SUBTLE
from pc_gym.protocol import UNSAID, Array

SHARES_SAMPLE = 10_000


class LabelBelief(Belief):
    """A query is an array of rows' numbers, and a hypothesis the number of each row's class."""

    votes: RowVotes

    def __init__(self, model: Any, settings: Settings, key: int, pool: Pool) -> None:
        classes, committee_key = len(pool.classes), streams.derive(key, streams.COMMITTEE)
        super().__init__(settings, RowVotes(settings, classes, committee_key))
        self.pool, self.components = pool, settings.domain.components
        rng = streams.generator(key, streams.START)
        self.current = rng.integers(classes, size=len(pool), dtype=np.int32)
        self.evidence = Evidence(settings, len(pool), classes)
        learner = Families(pool) if model is None else UserModel(model, pool, committee_key)
        self.posterior = Posterior(learner, self.evidence, self.current)
        self.is_likeliest = True  # whether the hypothesis is the posterior's best guess

    def expert_rates(self) -> Rates:
        return self.evidence.rates()

    def draw_queries(self, seed: int, count: int) -> Array:
        queries = np.empty((count, self.components), np.int64)
        streams.draw_different(streams.stream(seed, 0), len(self.pool), queries)
        return queries

    def design_queries(self, seed: int, count: int) -> Array:
        queries, posterior = np.empty((count, self.components), np.int64), self.posterior
        with one_thread():
            design(
                self.pool.geometry,
                posterior.chances,
                posterior.doubt,
                posterior.focus,
                self.evidence.asked,
                streams.stream(seed, 0),
                queries,
            )
        return queries[:, ::-1].copy() if self.votes.habit.likeliest() == SUBTLE else queries

    def answer(self, query: Array) -> Array:
        return np.asarray(self.current[query])

    def calibrate(self, query: Array, shown: Array, revealed: Array) -> None:
        """The evidence learns the habit itself."""

    def record(self, query: Array, shown: Array, revealed: Array) -> None:
        self.evidence.record(query, shown, revealed)

    def resample(self) -> None:
        self.posterior.update()
        self.votes.expect(self.expert_rates())
        self.is_likeliest = not self.evidence.replies and self.is_likeliest

    def central(self) -> bool:
        changed = self._take(self.posterior.likeliest.copy())
        self.is_likeliest = True
        return changed

    def repair(self) -> bool:
        """The best guess, but with the label that was last stated for each row."""
        self.refresh_committee()
        labels, (rows, stated) = self.posterior.likeliest.copy(), self._stated()
        labels[rows] = stated
        return self._take(labels)

    def _stated(self) -> tuple[Array, Array]:
        rows = self.evidence.asked
        stated = self.evidence.stated[: len(rows)]
        return rows[stated != UNSAID], stated[stated != UNSAID]

    def _take(self, labels: Array) -> bool:
        before, self.current, self.is_likeliest = self.current, labels, False
        return not np.array_equal(before, labels)

    def vote(self, query: Array) -> None:
        self.votes.load(self.posterior.chances, query)

    def _expected_wrong(self) -> float:
        posterior = self.posterior
        wrong = float(posterior.doubt.sum())
        if not self.is_likeliest:
            others = np.flatnonzero(self.current != posterior.likeliest)
            chances = posterior.chances[self.current[others], others]
            wrong += float((1 - posterior.doubt[others] - chances).sum())
        return max(wrong, 0.0)

    def estimate_error(self) -> float:
        components = self.components if self.settings.error == "query" else 1
        return query_error(self._expected_wrong(), len(self.pool), components)

    def survey(self, seed: int) -> float:
        return details.success_chance(self._expected_wrong(), len(self.pool), self.settings)

    def describe(self, queries: Array, out: Array) -> None:
        is_upwards = self.votes.habit.likeliest() == SUBTLE
        in_reading_order = queries[:, ::-1].copy() if is_upwards else queries
        with one_thread():
            details.describe(
                self.pool.geometry, self.posterior, in_reading_order, self.current, out
            )

    def compose(self, action: Array, seed: int) -> Array:
        return streams.make_different(action, len(self.pool), seed)

    def item_doubts(self) -> Array:
        return self.encode_queries(np.arange(len(self.pool)))

    def encode_hypothesis(self) -> Array:
        """The share of each class among the first rows, which are a random sample."""
        sample = self.current[:SHARES_SAMPLE]
        return np.bincount(sample, minlength=len(self.pool.classes)) / len(sample)

    def encode_queries(self, queries: Array) -> Array:
        """Each row's chance of being wrong: its number would mean nothing to an agent."""
        return np.asarray((1 - self.posterior.chances[self.current[queries], queries]).clip(0, 1))

    @property
    def hypothesis(self) -> Array:
        return np.asarray(self.pool.classes[self.current])

    def version_space(self) -> KnownLabels:
        self.refresh_committee()
        return KnownLabels(self.pool, *self._stated(), self.posterior.chances, self.expert_rates())

    def adopt(self, hypothesis: Any) -> bool:
        labels, (rows, stated) = read_labelling("hypothesis", hypothesis, self.pool), self._stated()
        self.contradicted[0] = bool((labels[rows] != stated).any())
        return self._take(labels)

    def name_query(self, query: Array) -> Rows:
        return Rows(query.tolist(), self.pool)

    def read_queries(self, queries: Sequence[Any]) -> Array:
        for query in queries:
            rows = np.asarray(query)
            is_rows = rows.dtype.kind in "iu" and rows.shape == (self.components,)
            if not is_rows or len({r for r in rows.tolist() if 0 <= r < len(self.pool)}) < len(
                rows
            ):
                raise ValueError(
                    f"a query must be {self.components} different rows' numbers below"
                    f" {len(self.pool):,}, not {query!r}"
                )
        return np.array(queries, np.int64, order="C")

    def doubts(self) -> list[tuple[int, Told, float]]:
        self.refresh_committee()
        doubts = []
        for reply in range(self.evidence.replies):
            query, shown, revealed = self.evidence.heard(reply)
            chance = self.evidence.mistake_chance(reply, self.posterior.unaided)
            doubts.append((reply + 1, Told(self.name_query(query), shown, revealed), chance))
        return doubts
