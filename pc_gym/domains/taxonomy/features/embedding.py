"""Features as points, whose squared distances average 1."""

import numpy as np

from pc_gym.files.columns import Column, indicators
from pc_gym.protocol import Array

DIMENSIONS = 64


def embed(columns: list[Column], items: int) -> Array:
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
    return np.ascontiguousarray(points / np.sqrt(2 * (points**2).sum() / (items - 1)))


def _coordinates(column: Column) -> Array:
    values = column.values[:, None]
    present = np.unique(values[~np.isnan(values)])
    if column.kind == "categorical" and len(present) > 2:
        return np.asarray(indicators(column)[1] / np.sqrt(2))
    if len(present) <= 2:
        return np.where(np.isnan(values), np.nan, values == present[0])
    # The spread of an even yes-or-no trait, with outliers drawn in.
    low, middle, high = np.nanquantile(values, [0.1, 0.5, 0.9])
    softened = np.arcsinh((values - middle) / ((high - low) or np.nanstd(values)))
    return np.asarray(softened / (2 * np.nanstd(softened)))
