"""The items that designed queries may use: on a large tree, a random few that grow to all.

Until replies tie most items down, a query on any six looks informative, but the members cannot find
the trees that fit such scattered replies. Replies about a few items build a frame sooner, and each
further item is then placed against it.
"""

from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.posterior.estimate import ErrorEstimate
from pc_gym.protocol import Array


class WorkingSet:
    def __init__(self, estimate: ErrorEstimate, shuffled: Array) -> None:
        self.estimate, self.shuffled = estimate, shuffled
        is_small = len(shuffled) <= tuning.LARGE_TREE
        self.size = len(shuffled) if is_small else tuning.FIRST_WORKING_SET

    def items(self) -> Array:
        """After taking in more, if the error among them is low enough."""
        if self.size < len(self.shuffled) and (room := tuning.WORKING_ERROR - self._error()) > 0:
            self.size += 1 + int(tuning.WORKING_GROWTH * room * self.size)
        return self.shuffled[: self.size]

    def _error(self) -> float:
        queries = tuning.WORKING_QUERIES
        return self.estimate.errors(self.shuffled[: self.size], queries, queries)[0]
