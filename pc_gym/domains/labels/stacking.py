"""Pools the families' opinions, with weights that are learned from how well each forecast.

A *forecast* is the opinion on a row just before it was first asked about. It is a fair test
however the row was chosen, which the fit to rows already asked is not.
"""

import numpy as np
from scipy.linalg import lapack

from pc_gym.domains.labels.algebra import pooled, softmax
from pc_gym.domains.labels.tuning import FORECASTS, POOLED_RANGE, WEIGHT_PRECISION
from pc_gym.jit import loose_kernel
from pc_gym.protocol import Array

NEGLIGIBLE = 1e-3
LEAST_TOTAL = 0.2  # of the weights, as a share of the prior's; with none, nothing would be ranked


class Stack:
    def __init__(self, prior_weights: tuple[float, ...], classes: int) -> None:
        self.prior = np.array(prior_weights, np.float32)
        self.weights = self.prior.copy()
        self.forecasts = np.zeros((len(self.prior), classes, 0), np.float32)

    def chances(self, opinions: Array) -> Array:
        return softmax(pooled(self.weights, opinions), POOLED_RANGE)

    def add(self, forecasts: Array) -> None:
        self.forecasts = np.concatenate([self.forecasts[:, :, -FORECASTS:], forecasts], axis=2)

    def update(self, likelihood: Array) -> None:
        """One Newton step. The last rows of `likelihood` are those of the forecasts."""
        forecasts, families = self.forecasts, len(self.weights)
        gradient = WEIGHT_PRECISION * (self.prior - self.weights).astype(float)
        curvature = np.diag(np.full(families, WEIGHT_PRECISION))
        chances = softmax(pooled(self.weights, forecasts))
        _add_derivatives(forecasts, chances, likelihood, np.empty(families), gradient, curvature)
        weights = np.maximum(self.weights + lapack.dposv(curvature, gradient)[1], 0)
        shortfall = max(LEAST_TOTAL - weights.sum() / self.prior.sum(), 0)
        self.weights[:] = weights + shortfall * self.prior


@loose_kernel
def _add_derivatives(
    forecasts: Array,
    chances: Array,
    likelihood: Array,
    mean: Array,
    gradient: Array,
    curvature: Array,
) -> None:
    """Of the log-likelihood of the forecasts. Only the curvature's upper triangle is written."""
    families, classes, count = forecasts.shape
    for i in range(count):
        slot, evidence = likelihood.shape[1] - count + i, 0.0
        mean[:] = 0
        for label in range(classes):
            evidence += chances[label, i] * likelihood[label, slot]
            for f in range(families):
                mean[f] += chances[label, i] * forecasts[f, label, i]
        for label in range(classes):
            residual = chances[label, i] * (likelihood[label, slot] / evidence - 1)
            # A surprise counts as curvature too, or one confident mistake would cause a leap.
            weight = chances[label, i] + residual**2
            if weight < NEGLIGIBLE:
                continue
            for f in range(families):
                centred = forecasts[f, label, i] - mean[f]
                gradient[f] += residual * centred
                for g in range(f, families):
                    curvature[f, g] += weight * centred * (forecasts[g, label, i] - mean[g])
