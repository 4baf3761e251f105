"""The graph of nearest neighbours, and coordinates in which its clusters lie apart.

Only the first rows, the *landmarks*, are ever neighbours, so time and memory grow with the pool
and not with its square. A pool is shuffled, so they are a random sample.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from pc_gym.domains.labels import tuning
from pc_gym.protocol import Array

FILTERINGS, FILTER_DEGREE = 3, 8  # more of either finds the eigenvectors more exactly
LEAST_WEIGHT = 1e-4  # so that no row is cut off


class Graph(NamedTuple):
    neighbours: Array  # [row, k] its nearest landmarks
    shares: Array  # [row, k] the weight of each, summing to 1
    density: Array  # [row] about 1 on average, and less for an outlier
    coordinates: Array  # [row, eigenvector] each row has length 1


def find_graph(points: Array, eigenvectors: int) -> Graph:
    landmarks = min(len(points), tuning.LANDMARKS)
    distances, neighbours = _nearest(points, landmarks)
    reach = distances[:, -1] + 1e-6
    weights = np.exp(-tuning.EDGE_DECAY * distances**2 / (reach[:, None] * reach[neighbours]))
    weights += LEAST_WEIGHT
    starts = np.arange(len(points) + 1) * neighbours.shape[1]
    directed = sparse.csr_array(
        (weights.ravel(), neighbours.ravel(), starts), (len(points), landmarks)
    )
    edges = directed[:landmarks] + directed[:landmarks].T
    degree = edges.sum(axis=1)
    known = np.column_stack([degree / degree.mean(), _spectral(edges, degree, eigenvectors)])

    # Every other row takes the mean of its neighbours.
    totals = weights.sum(axis=1, keepdims=True)
    every = np.vstack([known, directed[landmarks:] @ known / totals[landmarks:]])
    density, coordinates = every[:, 0], every[:, 1:]
    coordinates /= np.linalg.norm(coordinates, axis=1, keepdims=True) + 1e-12
    parts = weights / totals, density, coordinates
    return Graph(neighbours.astype(np.int32), *(part.astype(np.float32) for part in parts))


def _nearest(points: Array, landmarks: int) -> tuple[Array, Array]:
    from sklearn.neighbors import NearestNeighbors

    count = min(tuning.NEIGHBOURS, max(landmarks // 4, 1))
    search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(points[:landmarks])
    found = [search.kneighbors()]  # which leaves out each landmark itself
    if len(points) > landmarks:
        found.append(search.kneighbors(points[landmarks:]))
    distances, neighbours = map(np.vstack, zip(*found, strict=True))
    return distances, neighbours


def _spectral(edges: Any, degree: Array, count: int) -> Array:
    """The smoothest functions on the graph, each scaled by its smoothness."""
    scale = sparse.diags_array(degree**-0.5)
    values, vectors = _top_eigenvectors(scale @ edges @ scale, min(count, len(degree) // 2 + 1))
    coordinates = scale @ vectors / (1 - values + tuning.ROUGHNESS)
    return np.asarray(coordinates - coordinates.mean(axis=0))


def _top_eigenvectors(matrix: Any, count: int) -> tuple[Array, Array]:
    """By subspace iteration with a Chebyshev filter, for a spectrum within [−1, 1].

    SciPy's Lanczos method can miss a repeated eigenvalue, and each separate cluster repeats 1.
    """
    vectors = np.random.default_rng(0).standard_normal((matrix.shape[0], count), np.float32)
    matrix, damped_below = matrix.tocsr().astype(np.float32), 0.5
    for _ in range(FILTERINGS):
        middle, half = (damped_below - 1) / 2, (damped_below + 1) / 2
        before, now = vectors, (matrix @ vectors - middle * vectors) / half
        for _ in range(FILTER_DEGREE - 1):
            before, now = now, (matrix @ now - middle * now) * (2 / half) - before
        basis = np.linalg.qr(now)[0]
        values, rotation = np.linalg.eigh(basis.T @ (matrix @ basis))
        vectors, damped_below = basis @ rotation, float(np.clip(values[0], 0.3, 0.95))
    return values, vectors
