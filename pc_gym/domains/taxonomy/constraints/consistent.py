"""Keeps some trees in agreement with feedback as it grows."""

from pc_gym.domains.interface import Contradiction
from pc_gym.domains.taxonomy.constraints.compaction import drop_implied
from pc_gym.domains.taxonomy.constraints.feedback import Feedback
from pc_gym.domains.taxonomy.constraints.repair import Repairer
from pc_gym.domains.taxonomy.constraints.rows import NO_ROW, ItemRows
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.protocol import Array


class Constraints:
    """The feedback, and how much of it each watched forest is known to satisfy."""

    def __init__(self, items: int, query_size: int, most_corrections: int = 1) -> None:
        self.feedback = Feedback(items, query_size, most_corrections)
        self.triplets = self.feedback.triplets
        self.repairer = Repairer(self.triplets)
        self.satisfied: dict[Forest, int] = {}  # it agrees with the rows before this one

    def record(
        self, query: Array, shown: Array, revealed: Array, consistent: Forest | None
    ) -> None:
        """`consistent` is a tree that agrees with all earlier feedback, if one is at hand."""
        if self.feedback.is_full():
            rows = self.triplets.rows
            if consistent and len(rows) > rows.capacity / 2:
                drop_implied(rows, consistent)
                self.satisfied.clear()
            self.feedback.grow()
        self.feedback.record(query, shown, revealed)

    def clear(self) -> None:
        self.feedback.clear()
        self.satisfied.clear()

    def replace(self, source: ItemRows, kept: Array) -> None:
        """Hold just some rows of other triplets."""
        self.triplets.rows.keep(kept, source)
        self.satisfied.clear()

    def allows(self, tree: Forest) -> bool:
        return self.triplets.first_violated(tree, 0, 0) == NO_ROW

    def repair(self, trees: Forest, stream: Array, flatness: float = 0.0) -> None:
        """Make some trees agree with all the feedback."""
        if not self.repairer.repair(trees, self.satisfied.get(trees, 0), stream, flatness):
            raise Contradiction("no tree agrees with all the replies")

    def keep_up(self, trees: Forest, stream: Array, flatness: float = 0.0) -> None:
        """Repair some trees, and remember that later repairs need only the newer feedback."""
        self.repair(trees, stream, flatness)
        self.satisfied[trees] = len(self.triplets.rows)

    def forget(self, trees: Forest) -> None:
        """Say that watched trees have been replaced."""
        self.satisfied.pop(trees, None)
