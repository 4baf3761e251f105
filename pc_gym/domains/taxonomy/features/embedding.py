"""Features as points, whose squared distances average 1."""

from typing import NamedTuple

import numpy as np

from pc_gym.domains.taxonomy import tuning
from pc_gym.files.columns import Column, indicators
from pc_gym.protocol import Array

DIMENSIONS = 64


class Embedding(NamedTuple):
    """Two sets of points, as [item, dimension]. Without features they have no dimensions."""

    points: Array
    neighbourhoods: Array  # near where the items share neighbours, and otherwise all equally far


def embed(columns: list[Column], items: int, has_features: bool) -> Embedding:
    """If there are features, there is a dimension, so that a batch's episodes are of one type."""
    points = as_points(columns, items)
    if points.size:
        return Embedding(points, _neighbourhoods(points))
    return Embedding(*np.zeros((2, items, int(has_features))))


def as_points(columns: list[Column], items: int) -> Array:
    """Each column counts about alike. A missing value sits at the column's mean."""
    blocks = [
        _coordinates(c) for c in columns if c.kind != "unused" and not np.isnan(c.values).all()
    ]
    points = np.hstack([np.zeros((items, 0)), *blocks])
    points = np.nan_to_num(points - np.nanmean(points, axis=0))
    if not points.any():
        return np.zeros((items, 0))
    if points.shape[1] > DIMENSIONS:
        if items > DIMENSIONS:
            from scipy.sparse.linalg import svds  # slow to import, and seldom needed

            left, strengths, _ = svds(points, DIMENSIONS, rng=0)
        else:
            left, strengths, _ = np.linalg.svd(points, full_matrices=False)
        points = left * strengths
    return _scaled(points)


def _scaled(points: Array) -> Array:
    centred = points - points.mean(axis=0)
    spread = np.sqrt(2 * (centred**2).sum() / (len(points) - 1))
    return np.ascontiguousarray(centred / (spread or 1))


def _neighbourhoods(points: Array) -> Array:
    """Nyström's features for a kernel whose width follows the density around each item."""
    chosen = np.random.default_rng(0).permutation(len(points))[: tuning.LANDMARKS]
    squares = (points**2).sum(axis=1)
    distances = np.maximum(squares[:, None] + squares[chosen] - 2 * points @ points[chosen].T, 0)
    neighbour = min(
        max(int(tuning.NEIGHBOUR_SHARE * len(chosen)), tuning.FEWEST_NEIGHBOURS), len(chosen) - 1
    )
    width = np.sqrt(np.partition(distances, neighbour)[:, neighbour] + tuning.NARROWEST)
    kernel = np.exp(-distances / np.outer(width, width[chosen]))
    values, vectors = (part[..., -DIMENSIONS:] for part in np.linalg.eigh(kernel[chosen]))
    features = kernel @ (vectors / np.sqrt(np.maximum(values, 1e-3)))
    return _scaled(features / (np.linalg.norm(features, axis=1, keepdims=True) + 1e-9))


def _coordinates(column: Column) -> Array:
    values = column.values[:, None]
    if column.kind == "coordinate":
        return values
    present = np.unique(values[~np.isnan(values)])
    if column.kind == "categorical" and len(present) > 2:
        return np.asarray(indicators(column)[1] / np.sqrt(2))
    if len(present) <= 2:
        return np.where(np.isnan(values), np.nan, values == present[0])
    # The spread of an even yes-or-no trait, with outliers drawn in.
    low, middle, high = np.nanquantile(values, [0.1, 0.5, 0.9])
    softened = np.arcsinh((values - middle) / ((high - low) or np.nanstd(values)))
    return np.asarray(softened / (2 * np.nanstd(softened)))
