"""From the option `data` to a pool and its true labels."""

from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pc_gym.domains.labels.pool import Pool
from pc_gym.files.labelled import LabelledRows, from_arrays, read_labelled
from pc_gym.files.text import about
from pc_gym.protocol import Array

BUNDLED = ("digits", "iris", "wine", "breast_cancer")  # with scikit-learn
NAMES = (*BUNDLED, "synthetic")
MAX_CLASSES = 256
MAX_CHANCES = 2**23  # rows × classes


class Labelled(NamedTuple):
    pool: Pool
    labels: Array  # the number of each row's class


def is_table(data: Any) -> bool:
    is_path = isinstance(data, PathLike) or (isinstance(data, str) and data not in NAMES)
    return is_path or hasattr(data, "columns")


def is_pair(data: Any) -> bool:
    """Whether it is (X, y), and not two pools. No y is a pool."""
    if not (isinstance(data, tuple | list) and len(data) == 2):
        return False
    second = data[1]
    if hasattr(second, "columns"):
        return len(second.columns) == 1
    if isinstance(second, tuple | list) and len(second) == 2:
        return bool(np.isscalar(second[0]))
    return not (isinstance(second, str | PathLike) or callable(second))


def read_data(data: Any, label: Any) -> Labelled:
    if isinstance(data, str) and data in BUNDLED:
        return _bundled(data)
    if is_pair(data):
        return _shuffled(from_arrays(*data))
    choices = ", ".join(map(repr, NAMES))
    if not is_table(data):
        raise ValueError(
            f"data must be one of {choices}, a pair (X, y), a table, a list of these or a function"
            f" f(rng), not {type(data).__name__}"
        )
    with about(data):
        if isinstance(data, str) and not Path(data).exists():
            raise ValueError(f"there is no such file; the built-in pools are {choices}")
        return _shuffled(read_labelled(data, label))


@cache
def _bundled(name: str) -> Labelled:
    from sklearn import datasets

    loaded = getattr(datasets, f"load_{name}")()
    rows = LabelledRows(loaded.data, loaded.target, list(map(str, loaded.feature_names)))
    return _shuffled(rows, loaded.images.shape[1:] if "images" in loaded else None)


def _shuffled(rows: LabelledRows, image_shape: tuple[int, int] | None = None) -> Labelled:
    """In an order that follows from the features alone, since files are often sorted by label."""
    classes, labels = np.unique(rows.labels, return_inverse=True)
    _check_sizes(rows.features, classes)
    rng = np.random.default_rng(0)
    bits = (rows.features + 0.0).view(np.uint64)
    bits ^= bits >> np.uint64(31)  # whole numbers differ only in their highest bits
    hashes = bits @ rng.integers(2**64, size=bits.shape[1], dtype=np.uint64)
    order = np.lexsort([rng.permutation(len(labels)), hashes])
    pool = Pool(rows.features[order], classes, rows.columns, image_shape)
    return Labelled(pool, labels[order].astype(np.int32))


def _check_sizes(features: Array, classes: Array) -> None:
    rows = len(features)
    if len(classes) < 2:
        raise ValueError(f"every row has the label {classes.item(0)!r}; a pool needs two classes")
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"{len(classes):,} different labels are over the limit of {MAX_CLASSES} classes"
        )
    if rows * len(classes) > MAX_CHANCES:
        raise ValueError(
            f"{rows:,} rows times {len(classes)} classes are over the limit of {MAX_CHANCES:,}"
        )
    if not np.ptp(features, axis=0).any():
        raise ValueError("no column of features varies, so there is nothing to learn from")
