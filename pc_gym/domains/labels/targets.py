"""The true labels of a pool."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from pc_gym import streams
from pc_gym.domains.interface import Settings
from pc_gym.domains.labels import synthetic
from pc_gym.domains.labels.belief import LabelBelief
from pc_gym.domains.labels.data import MAX_CLASSES, Labelled, is_pair, is_table, read_data
from pc_gym.domains.labels.pool import query_error
from pc_gym.domains.labels.view import read_labelling
from pc_gym.domains.looped_targets import LoopedSource, Target
from pc_gym.protocol import Array


class PoolSource(LoopedSource):
    """Each episode draws one of its choices: a labelled pool, or a function that returns one."""

    def __init__(self, data: Any, label: Any) -> None:
        listed = list(data) if isinstance(data, list | tuple) and not is_pair(data) else [data]
        if not listed:
            raise ValueError("data is an empty list; give at least one pool")
        if label is not None and not any(is_table(one) or callable(one) for one in listed):
            raise ValueError(f"label={label!r} names a table's column, but data holds no table")
        self.label, self.choices = label, list[Any]()
        for one in listed:
            is_synthetic = isinstance(one, str) and one == "synthetic"
            drawn = synthetic.draw_synthetic if is_synthetic else one
            self.choices.append(drawn if callable(drawn) else read_data(one, label))
        # A function's first pool stands for the others, in checks and in sizing.
        self.examples = [self._pool(choice, np.random.default_rng(0)) for choice in self.choices]

    def _pool(self, choice: Any, rng: np.random.Generator) -> Labelled:
        return read_data(choice(rng), self.label) if callable(choice) else choice

    def extents(self) -> list[tuple[int, int]]:
        """For each choice, the most rows that it is expected to have, and the most classes."""
        extents = []
        for choice, (pool, _) in zip(self.choices, self.examples, strict=True):
            if choice is synthetic.draw_synthetic:
                classes = synthetic.MOST_CLASSES
                extents.append((classes * synthetic.ROWS_A_CLASS[1], classes))
            else:
                extents.append((len(pool), MAX_CLASSES if callable(choice) else len(pool.classes)))
        return extents

    @property
    def is_fixed(self) -> bool:
        return len(self.choices) == 1 and not callable(self.choices[0])

    def read(self, target: Any) -> Labelled:
        if not self.is_fixed:
            raise ValueError("reset takes a target only where `data` is one fixed pool")
        pool = self.examples[0].pool
        return Labelled(pool, read_labelling("target", target, pool))

    def draw(self, settings: Settings, key: int, pinned: Labelled | None) -> TrueLabels:
        rng = streams.generator(key, streams.TARGET)
        labelled = pinned or self._pool(self.choices[rng.integers(len(self.choices))], rng)
        check_rows(len(labelled.pool), settings.domain.components)
        return TrueLabels(labelled, settings.domain.components)


def check_rows(rows: int, components: int) -> None:
    if rows < components:
        raise ValueError(f"a pool of {rows} rows cannot fill a query of components={components}")


class TrueLabels(Target):
    def __init__(self, labelled: Labelled, components: int) -> None:
        self.pool, self.labels = labelled
        self.answer_count = len(self.pool.classes)
        self.glare = -np.arange(components, dtype=np.float32)  # the top row is seen first

    @property
    def value(self) -> Array:
        return np.asarray(self.pool.classes[self.labels])

    def answer(self, query: Array, belief: LabelBelief, expert: str) -> tuple[Array, Array]:
        return self.labels[query], self.glare

    @cached_property
    def _close_calls(self) -> tuple[Array, Array]:
        points, every = self.pool.geometry.linear, np.arange(len(self.labels))
        centres = np.zeros((self.answer_count, points.shape[1]))
        np.add.at(centres, self.labels, points / np.bincount(self.labels)[self.labels, None])
        distances = cdist(points, centres)
        own, distances[every, self.labels] = distances[every, self.labels], np.inf
        rank = (own - distances.min(axis=1)).argsort().argsort()
        return rank / len(rank), distances.argmin(axis=1)

    def close_calls(self, query: Array) -> tuple[Array, Array]:
        """A call is the closer, the nearer the row lies to the centre of another class."""
        closeness, plausible = self._close_calls
        return closeness[query], plausible[query]

    def errors(self, belief: LabelBelief) -> tuple[float, float]:
        wrong, rows = int(np.count_nonzero(belief.current != self.labels)), len(self.labels)
        return query_error(wrong, rows, len(self.glare)), wrong / rows
