"""What is known of a pool's labels, as users' functions see it."""

from typing import Any

import numpy as np

from pc_gym.domains.labels.pool import Pool
from pc_gym.experts.estimate import Rates
from pc_gym.protocol import Array


class KnownLabels:
    """`labels in version_space` tests whether a hypothesis has every label that was stated."""

    def __init__(
        self, pool: Pool, rows: Array, stated: Array, chances: Array, rates: Rates
    ) -> None:
        self.pool, self.rows, self.labels = pool, rows, pool.classes[stated]
        self.chances = chances.T.copy(order="F")  # [row, class]
        self.expert = rates

    def __contains__(self, labels: Any) -> bool:
        return bool((np.asarray(labels)[self.rows] == self.labels).all())

    def sample(self, rng: np.random.Generator) -> Array:
        """Each row's label drawn by its chances, but for those that were stated."""
        passed = self.chances[:, :-1].cumsum(axis=1) < rng.random((len(self.pool), 1))
        labels: Array = self.pool.classes[passed.sum(axis=1)]
        labels[self.rows] = self.labels
        return labels


def read_labelling(name: str, labels: Any, pool: Pool) -> Array:
    """A user's label for each row, as the numbers of classes."""
    given = np.asarray(labels)
    if given.shape != (len(pool),) or not np.isin(given, pool.classes).all():
        raise ValueError(
            f"{name} must give each of the {len(pool):,} rows one of the pool's classes"
        )
    return np.searchsorted(pool.classes, given).astype(np.int32)
