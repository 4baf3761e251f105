"""A pool: all that the learner is told of an episode's rows."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from pc_gym.domains.labels.geometry import Geometry, find_geometry
from pc_gym.protocol import Array


class Pool:
    """It holds no row's label, and never changes."""

    def __init__(
        self,
        features: Array,
        classes: Array,
        columns: list[str],
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.features, self.classes = features, classes
        self.columns, self.image_shape = columns, image_shape
        features.flags.writeable = classes.flags.writeable = False

    def __len__(self) -> int:
        return len(self.features)

    def __deepcopy__(self, memo: Any) -> Pool:
        return self

    @cached_property
    def geometry(self) -> Geometry:
        return find_geometry(self.features, len(self.classes))


class Rows(list[int]):
    """A query as users see it: rows' numbers in the order shown, and the `pool` they index."""

    def __init__(self, numbers: Iterable[int], pool: Pool) -> None:
        super().__init__(numbers)
        self.pool = pool


def query_error(wrong_rows: float, rows: int, components: int) -> float:
    """The chance that c different random rows include a wrong one."""
    all_right = 1.0
    for drawn in range(components):
        all_right *= max(1 - wrong_rows / (rows - drawn), 0.0)
    return 1 - all_right
