"""The built-in model: five families of classifier, since no one of them suits every pool.

- *Linear*: logistic regression on the principal components.
- *Radial*: the same with a Gaussian kernel.
- *Graph*: the same on coordinates in which the graph's clusters lie apart.
- *Gaussian*: linear discriminant analysis of all landmarks, as the first three label them.
- *Neighbours*: the vote of a row's nearest landmarks, labelled in the same way.

Each gives an *opinion* on a row, which is a logit for each class.
"""

from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from pc_gym.domains.labels import tuning
from pc_gym.domains.labels.algebra import draw_in, pooled, softmax
from pc_gym.domains.labels.geometry import Geometry
from pc_gym.domains.labels.logistic import Logistic
from pc_gym.domains.labels.pool import Pool
from pc_gym.jit import f32, index, loose_kernel
from pc_gym.protocol import Array

REGRESSIONS = 3  # the first families
LEAST_SHARE = 1e-3


class Model(Protocol):
    """Opinions are [family, class, row]."""

    prior_weights: tuple[float, ...]  # of its families

    def update(self, rows: Array, likelihood: Array, weights: Array) -> Array:
        """Learn from the rows asked. Returns an opinion on each that ignores its own label."""

    def opinions(self, rows: Array | slice) -> Array: ...


class Families:
    def __init__(self, pool: Pool) -> None:
        self.prior_weights: tuple[float, ...] = tuning.FAMILY_WEIGHTS
        geometry, classes = pool.geometry, len(pool.classes)
        features = geometry.linear, geometry.radial, geometry.clustered
        self.regressions = [Logistic(each, classes) for each in features]
        self.graph, self.gaussian = geometry.graph, Discriminant(geometry, classes)
        self.landmarks = len(self.gaussian.landmarks)
        self.on_landmarks = np.zeros((REGRESSIONS, classes, self.landmarks), np.float32)
        self.guesses = np.full((self.landmarks, classes), 1 / classes, np.float32)

    def update(self, rows: Array, likelihood: Array, weights: Array) -> Array:
        opinions = np.empty((len(weights), *likelihood.shape), np.float32)
        for i, regression in enumerate(self.regressions):
            regression.update(rows, likelihood, opinions[i])
            regression.write_logits(slice(self.landmarks), self.on_landmarks[i])
        shares = weights[:REGRESSIONS] + LEAST_SHARE
        logits = pooled(shares / shares.sum(), self.on_landmarks)
        is_landmark = rows < self.landmarks
        logits[:, rows[is_landmark]] += np.log(likelihood[:, is_landmark] + 1e-20)
        guesses = softmax(logits)
        self.gaussian.fit(guesses)
        self.guesses[:] = guesses.T
        return self._add_the_others(rows, opinions)

    def opinions(self, rows: Array | slice) -> Array:
        shape = len(self.prior_weights), self.guesses.shape[1], len(self.graph.density[rows])
        opinions = np.empty(shape, np.float32)
        if isinstance(rows, slice) and rows.stop <= self.landmarks:
            opinions[:REGRESSIONS] = self.on_landmarks[:, :, rows]
        else:
            for regression, out in zip(self.regressions, opinions, strict=False):
                regression.write_logits(rows, out)
        return self._add_the_others(rows, opinions)

    def _add_the_others(self, rows: Array | slice, opinions: Array) -> Array:
        self.gaussian.write_logits(rows, opinions[REGRESSIONS])
        _vote(self.guesses, self.graph.neighbours[rows], self.graph.shares[rows], opinions[-1])
        return opinions


class Discriminant:
    """Gaussian classes with one covariance. That makes their logits linear."""

    def __init__(self, geometry: Geometry, classes: int) -> None:
        self.features, self.moments = geometry.linear, geometry.moments[:-1, :-1]
        self.landmarks = self.features[: tuning.LANDMARKS]
        self.weights = np.zeros((classes, self.features.shape[1]), np.float32)

    def fit(self, guesses: Array) -> None:
        """To each landmark's chance of being in each class."""
        sums, constant = (guesses @ self.landmarks).astype(np.float64), self.features[0, -1]
        sizes = sums[:, -1] / constant + 1e-3
        means = sums[:, :-1] / sizes[:, None]
        scatter = self.moments - means.T @ sums[:, :-1]
        ridge = tuning.SHRINKAGE * scatter.trace() + 1e-3 * self.moments.trace()
        scatter.flat[:: len(scatter) + 1] += ridge / len(scatter)
        slopes = len(self.landmarks) * lapack.dposv(scatter, means.T)[1].T
        self.weights[:, :-1] = slopes
        self.weights[:, -1] = (np.log(sizes) - (slopes * means).sum(axis=1) / 2) / constant

    def write_logits(self, rows: Array | slice, out: Array) -> None:
        np.matmul(self.weights, self.features[rows].T, out=out)
        draw_in(out, tuning.GAUSSIAN_RANGE, np.empty(out.shape[1], np.float32))


@loose_kernel
def _vote(guesses: Array, neighbours: Array, shares: Array, out: Array) -> None:
    for row in range(len(neighbours)):
        for label in range(len(out)):
            total = f32(0)
            for k in range(neighbours.shape[1]):
                total += shares[row, k] * guesses[index(neighbours[row, k]), label]
            out[label, row] = f32(tuning.NEIGHBOUR_RANGE) * total
