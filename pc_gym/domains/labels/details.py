"""The details of a label observation."""

from bisect import bisect_right

import numpy as np
from scipy import special

from pc_gym.domains.interface import Settings
from pc_gym.domains.labels.design import unexplored
from pc_gym.domains.labels.geometry import Geometry
from pc_gym.domains.labels.pool import query_error
from pc_gym.domains.labels.posterior import Posterior
from pc_gym.protocol import TOLERANCE, Array

# The number of wrong rows is taken to be negative binomial, since mistakes come in clusters.
DISPERSION = 2.0  # less allows for larger clusters
DOUBTFUL_ROWS = 256  # on which the fall in error is reckoned
NOISE = 4.0  # the variance of what one label says of a logit


def success_chance(expected_wrong: float, rows: int, settings: Settings) -> float:
    components = settings.domain.components if settings.error == "query" else 1
    too_many = bisect_right(
        range(rows), settings.epsilon * TOLERANCE, key=lambda n: query_error(n, rows, components)
    )
    return float(special.betainc(DISPERSION, too_many, DISPERSION / (DISPERSION + expected_wrong)))


def describe(
    geometry: Geometry, posterior: Posterior, queries: Array, labels: Array, out: Array
) -> None:
    """Write `DETAILS` for each query, whose rows are in the order in which they are read.

    A row that is read loses its own doubt, and takes some from the rows that covary with it.
    """
    right = posterior.chances[labels[queries], queries].clip(0, 1)
    read = np.ones_like(right)
    np.cumprod(right[:, :-1], axis=1, out=read[:, 1:])
    doubt, focus = posterior.doubt, posterior.focus
    doubtful = focus[np.argsort(-doubt[focus])[:DOUBTFUL_ROWS]]
    whitened = unexplored(geometry, posterior.evidence.asked, np.append(queries, doubtful))
    variance = np.einsum("fr,fr->r", whitened, whitened)
    mine, novelty = whitened[:, : queries.size], variance[: queries.size].reshape(right.shape)
    covariance = mine.T @ whitened[:, queries.size :]
    weights = doubt[doubtful] / (variance[queries.size :] + NOISE)
    explained = (covariance**2 @ weights).reshape(right.shape) / (novelty + NOISE)
    fall = (read * (1 - right) * (1 + 2 * right * explained)).sum(axis=1)

    def mean_as_read(values: Array) -> Array:
        return np.asarray((read * values).sum(axis=1) / read.sum(axis=1))

    density, directions = geometry.graph.density[queries], geometry.graph.coordinates[queries]
    out[:, 0] = fall / (fall + doubt[doubtful].sum() + 1e-12)
    out[:, 1], out[:, 2] = 1 - right.mean(axis=1), read.mean(axis=1)
    out[:, 3] = mean_as_read(density / (1 + density))
    out[:, 4] = mean_as_read(novelty / (NOISE + novelty))
    out[:, 5] = 1 - (directions.mean(axis=1) ** 2).sum(axis=1)
    out.clip(0, 1, out=out)
