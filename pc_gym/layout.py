"""Where each part of an observation lies in the column that the learner writes."""

from itertools import accumulate
from typing import Any

import numpy as np
from gymnasium import spaces

from pc_gym.jit import aligned
from pc_gym.protocol import PROGRESS, SCORES, Array
from pc_gym.settings import Settings


class Layout:
    def __init__(self, settings: Settings) -> None:
        domain, candidates = settings.domain, settings.candidates
        members = settings.committee_size * settings.observe_committee
        sizes = {
            "queries": candidates * domain.query_size,
            "answers": candidates * domain.components,
            "scores": candidates * len(SCORES),
            "committee": candidates * members * domain.components,
            "hypothesis": domain.hypothesis_size,
            "progress": len(PROGRESS),
        }
        ends = dict(zip(sizes, accumulate(sizes.values()), strict=True))
        self.rows = {k: slice(ends[k] - sizes[k], ends[k]) for k in sorted(sizes) if sizes[k]}
        self.size = ends["progress"]

    def space(self) -> spaces.Space[Any]:
        return spaces.Dict(
            {k: spaces.Box(0, 1, (r.stop - r.start,), np.float32) for k, r in self.rows.items()}
        )

    def columns(self, episodes: int) -> Array:
        columns: Array = aligned((self.size, episodes), np.float32, np.empty)
        return columns

    def split(self, columns: Array) -> dict[str, Array]:
        """A batch of observations, as views: copying them to C order would halve the speed."""
        batch = columns.T
        return {name: batch[:, rows] for name, rows in self.rows.items()}
