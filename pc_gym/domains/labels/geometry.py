"""What can be learned from a pool's features before any label is known."""

from typing import NamedTuple

import numpy as np

from pc_gym.domains.labels import tuning
from pc_gym.domains.labels.algebra import one_thread
from pc_gym.domains.labels.graph import Graph, find_graph
from pc_gym.protocol import Array

NEGLIGIBLE = 1e-4  # an eigenvalue of the anchors' kernel below this is rounding


class Geometry(NamedTuple):
    """Three sets of features, as [row, feature]. The last feature of each is a constant.

    They are scaled so that a model's weights on them have a standard normal prior.
    """

    linear: Array  # the principal components
    radial: Array  # of a Gaussian kernel
    clustered: Array  # the graph's coordinates
    graph: Graph
    moments: Array  # the sum of the landmarks' outer products in `linear`


def find_geometry(features: Array, classes: int) -> Geometry:
    with one_thread():
        points = _principal_components(_scaled(features))
        graph = find_graph(points, max(tuning.EIGENVECTORS, tuning.EIGENVECTORS_A_CLASS * classes))
        linear = _with_constant(points, tuning.LINEAR_VARIANCE)
        radial = _with_constant(_radial_features(points), tuning.RADIAL_VARIANCE)
        clustered = _with_constant(graph.coordinates, tuning.GRAPH_VARIANCE)
        landmarks = linear[: tuning.LANDMARKS].astype(np.float64)
        return Geometry(linear, radial, clustered, graph, landmarks.T @ landmarks)


def _with_constant(features: Array, variance: float) -> Array:
    constant = np.full((len(features), 1), tuning.INTERCEPT, np.float32)
    return np.ascontiguousarray(np.hstack([features, constant]) * variance**0.5)


def _scaled(features: Array) -> Array:
    """Each column gets a range of 1. Unit variance would blow up a column that is seldom set."""
    columns = features[:, np.ptp(features, axis=0) > 0]
    columns -= columns.mean(axis=0)
    columns /= np.abs(columns).max(axis=0)  # so that squares cannot overflow
    scaled = columns.astype(np.float32)
    scaled = np.arcsinh(scaled / (tuning.OUTLIER_DEVIATIONS * scaled.std(axis=0)))
    return np.asarray(scaled / np.ptp(scaled, axis=0))


def _principal_components(scaled: Array) -> Array:
    if scaled.shape[1] > min(tuning.DIMENSIONS, len(scaled)):
        from sklearn.decomposition import PCA

        scaled = PCA(min(tuning.DIMENSIONS, len(scaled)), random_state=0).fit_transform(scaled)
    return _standardised(scaled)


def _radial_features(points: Array) -> Array:
    """Nyström's approximation of a Gaussian kernel."""
    anchors, squares = points[: tuning.ANCHORS], (points**2).sum(axis=1)
    distances = squares[:, None] + squares[: len(anchors)] - 2 * points @ anchors.T
    kernel = np.exp(-np.minimum(tuning.RADIAL_DECAY * distances, 30))
    values, vectors = np.linalg.eigh(kernel[: len(anchors)])
    return _standardised(kernel @ (vectors / np.sqrt(np.maximum(values, NEGLIGIBLE))))


def _standardised(points: Array) -> Array:
    """Centred, with a mean squared length of 1."""
    centred = points - points.mean(axis=0)
    return np.asarray(centred / np.sqrt((centred**2).sum(axis=1).mean()), np.float32)
