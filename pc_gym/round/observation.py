"""Where each part of an observation lies.

The learner writes a batch of observations into one array, with a column for each episode.
"""

from typing import Any

import numpy as np
from gymnasium import spaces

from pc_gym.domains.interface import Settings
from pc_gym.jit import Part, aligned
from pc_gym.protocol import BELIEFS, DETAILS, PROGRESS, SCORES, Array


class Layout(Part):
    """The rows of each part."""

    queries: slice
    answers: slice
    scores: slice
    committee: slice
    hypothesis: slice
    progress: slice
    last_query: slice
    last_answers: slice
    last_correction: slice
    beliefs: slice
    details: slice
    doubts: slice

    def __init__(self, settings: Settings) -> None:
        domain, candidates = settings.domain, settings.candidates
        members = settings.committee_size if settings.observe_committee else 0
        self.size = 0
        self.queries = self._next_rows(candidates * domain.query_size)
        self.answers = self._next_rows(candidates * domain.components)
        self.scores = self._next_rows(candidates * len(SCORES))
        self.committee = self._next_rows(candidates * members * domain.components)
        self.hypothesis = self._next_rows(domain.hypothesis_size)
        self.progress = self._next_rows(len(PROGRESS))
        detailed = settings.observe_details
        self.last_query = self._next_rows(detailed * domain.query_size)
        self.last_answers = self._next_rows(detailed * domain.components)
        self.last_correction = self._next_rows(detailed * domain.components)
        self.beliefs = self._next_rows(detailed * len(BELIEFS))
        self.details = self._next_rows(detailed * candidates * len(DETAILS))
        self.doubts = self._next_rows(settings.composes * domain.doubt_count)
        rows = {name: getattr(self, name) for name in sorted(self.field_names)}
        self.rows = {name: part for name, part in rows.items() if part.stop > part.start}

    def _next_rows(self, count: int) -> slice:
        self.size += count
        return slice(self.size - count, self.size)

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
