"""Multinomial logistic regression that is updated in place, on labels that may be uncertain.

Each training row has a *likelihood* for each class: 1 for a label that is known and 0 for the
others, or something between. All classes share one curvature matrix, which makes a step nearly
as cheap as for two classes. scikit-learn's solvers take no such labels, and start slowly.
"""

import numpy as np
from scipy.linalg import lapack

from pc_gym.domains.labels.algebra import to_chances
from pc_gym.domains.labels.tuning import FITTING_STEPS, FITTING_WORK
from pc_gym.jit import f32, loose_kernel
from pc_gym.protocol import Array

LEAST_CURVATURE = 0.003  # so that a step does not overrun the rows that are fitted well
LONGEST_STEP = 4.0  # in steps by the shared curvature
HALVINGS = 5
ENOUGH_GAIN = 0.02  # in nats; a step that promises less is not taken


class Logistic:
    def __init__(self, features: Array, classes: int) -> None:
        self.features = features
        self.weights = np.zeros((classes, features.shape[1]), np.float32)

    def write_logits(self, rows: Array | slice, out: Array) -> None:
        np.matmul(self.weights, self.features[rows].T, out=out)

    def update(self, rows: Array, likelihood: Array, left_out: Array) -> None:
        """Move towards the best fit. Write each row's logits as if it had been left out."""
        least, most = FITTING_STEPS
        steps = min(max(FITTING_WORK // (self.weights.size * len(rows)), least), most)
        features = self.features.take(rows, axis=0)
        by_row = np.empty((4, *likelihood.shape), np.float32)
        logits, chances, residuals, _ = by_row
        np.matmul(self.weights, features.T, out=logits)
        curvature = np.empty(len(rows), np.float32)
        _assess(logits, likelihood, chances, residuals, curvature)
        _find_curvature(chances, residuals, curvature)
        root = inverse_root(features * np.sqrt(curvature)[:, None])
        whitened, work = root @ features.T, np.zeros((4, *self.weights.shape), np.float32)
        _climb(self.weights, root, whitened, likelihood, by_row, work, left_out[0], steps)
        _leave_out(logits, residuals, whitened, curvature, left_out)


def inverse_root(features: Array) -> Array:
    """R such that RᵀR is the inverse of I + FᵀF: the covariance of a linear model's weights."""
    precision = features.T @ features
    _add_prior(precision)
    factor = lapack.spotrf(precision.T, overwrite_a=True)[0]
    return np.asarray(lapack.strtri(factor, overwrite_c=True)[0].T)


@loose_kernel
def _add_prior(precision: Array) -> None:
    """And enough besides that rounding cannot make the matrix singular."""
    trace = 0.0
    for i in range(len(precision)):
        trace += precision[i, i]
    for i in range(len(precision)):
        precision[i, i] += 1 + 1e-6 * trace


@loose_kernel
def _assess(
    logits: Array, likelihood: Array, chances: Array, residuals: Array, evidence: Array
) -> float:
    """Returns the log-likelihood. `residuals` becomes its gradient in the logits."""
    classes, rows = logits.shape
    for label in range(classes):
        for row in range(rows):
            chances[label, row] = logits[label, row]
    to_chances(chances, 1e30, evidence)
    for row in range(rows):
        evidence[row] = 0
    for label in range(classes):
        for row in range(rows):
            evidence[row] += chances[label, row] * likelihood[label, row]
    for label in range(classes):
        for row in range(rows):
            chance = chances[label, row]
            residuals[label, row] = chance * likelihood[label, row] / evidence[row] - chance
    value = 0.0
    for row in range(rows):
        value += np.log(evidence[row])
    return value


@loose_kernel
def _leave_out(
    logits: Array, residuals: Array, whitened: Array, curvature: Array, out: Array
) -> None:
    """Take back one Newton step's worth of each row's pull on its own logits."""
    reach = out[-1]
    reach[:] = 0
    for feature in range(len(whitened)):
        for row in range(len(reach)):
            reach[row] += whitened[feature, row] * whitened[feature, row]
    for row in range(len(reach)):
        reach[row] /= f32(1.001) - curvature[row] * reach[row]
    for label in range(len(out)):
        for row in range(len(reach)):
            out[label, row] = logits[label, row] - residuals[label, row] * reach[row]


@loose_kernel
def _find_curvature(chances: Array, residuals: Array, out: Array) -> None:
    """A surprise counts too, since its row is about to move far."""
    for row in range(len(out)):
        agreement = surprise = 0.0
        for label in range(len(chances)):
            agreement += chances[label, row] ** 2
            surprise = max(surprise, residuals[label, row] ** 2)
        out[row] = 0.75 * (1 - agreement) + 0.25 * surprise + LEAST_CURVATURE


@loose_kernel
def _climb(
    weights: Array,
    root: Array,
    whitened: Array,
    likelihood: Array,
    by_row: Array,
    work: Array,
    evidence: Array,
    steps: int,
) -> None:
    """Conjugate gradients, in coordinates where the shared curvature is the identity."""
    gradient, earlier, direction, step = work[0], work[1], work[2], work[3]
    logits, chances, residuals, change = by_row[0], by_row[1], by_row[2], by_row[3]
    value = _assess(logits, likelihood, chances, residuals, evidence) - _inner(weights, weights) / 2
    for _ in range(steps):
        np.dot(residuals, whitened.T, gradient)
        _mix(gradient, 1.0, np.dot(weights, root.T, step), -1.0)
        novelty = _inner(gradient, gradient) - _inner(gradient, earlier)
        _mix(direction, max(novelty, 0.0) / (_inner(earlier, earlier) + 1e-20), gradient, 1.0)
        _mix(earlier, 0.0, gradient, 1.0)
        slope = _inner(gradient, direction)
        if abs(slope) < ENOUGH_GAIN:
            return
        np.dot(direction, root, step)
        np.dot(direction, whitened, change)

        # Newton's rule gives the length, and half of it is taken back for as long as it is too far.
        length = min(slope / (_variance(chances, change) + _inner(step, step)), LONGEST_STEP)
        before, move = value, length
        for _ in range(HALVINGS):
            _mix(weights, 1.0, step, move)
            _mix(logits, 1.0, change, move)
            value = _assess(logits, likelihood, chances, residuals, evidence)
            value -= _inner(weights, weights) / 2
            if value >= before:
                break
            length /= 2
            move = -length


@loose_kernel
def _variance(chances: Array, change: Array) -> float:
    """Of each row's change in the logits, over its classes; summed over the rows."""
    total = 0.0
    for row in range(change.shape[1]):
        mean = square = 0.0
        for label in range(len(change)):
            mean += chances[label, row] * change[label, row]
            square += chances[label, row] * change[label, row] ** 2
        total += max(square - mean**2, 0.0)
    return total


@loose_kernel
def _inner(a: Array, b: Array) -> float:
    total = f32(0)
    for i in range(len(a)):
        for j in range(a.shape[1]):
            total += a[i, j] * b[i, j]
    return float(total)


@loose_kernel
def _mix(a: Array, times_a: float, b: Array, times_b: float) -> None:
    """a ← times_a · a + times_b · b"""
    for i in range(len(a)):
        for j in range(a.shape[1]):
            a[i, j] = f32(times_a) * a[i, j] + f32(times_b) * b[i, j]
