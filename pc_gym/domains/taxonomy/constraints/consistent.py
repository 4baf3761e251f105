"""Keeps some trees in agreement with feedback as it grows."""

import numpy as np

from pc_gym.domains.interface import Contradiction
from pc_gym.domains.taxonomy.constraints.compaction import drop_implied
from pc_gym.domains.taxonomy.constraints.feedback import Feedback
from pc_gym.domains.taxonomy.constraints.repair import Manner, Repairer
from pc_gym.domains.taxonomy.constraints.rows import NO_ROW, ItemRows
from pc_gym.domains.taxonomy.constraints.triplets import Triplets
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.jit import Part, kernel, long_kernel
from pc_gym.protocol import Array

VERSION, ROWS = 0, 1  # the entries of `Forest.satisfied`


class Constraints(Part):
    """The feedback. A forest that it has repaired remembers how much of it is satisfied."""

    feedback: Feedback
    triplets: Triplets
    repairer: Repairer
    version: Array  # rises whenever triplets are renumbered or dropped

    def __init__(self, items: int, query_size: int, most_corrections: int = 1) -> None:
        self.feedback = Feedback(items, query_size, most_corrections)
        self.triplets = self.feedback.triplets
        self.repairer, self.version = Repairer(self.triplets), np.ones(1, np.int64)
        self.make_room(None)

    def make_room(self, consistent: Forest | None) -> None:
        """For one more reply. `consistent` is a tree that agrees with the feedback, if any."""
        rows = self.triplets.rows
        if consistent and len(rows) > rows.capacity / 2:
            drop_implied(rows, consistent)
            self.version[0] += 1
        self.feedback.grow()
        self.repairer.blocks.reserve(rows.capacity)

    def clear(self) -> None:
        self.feedback.clear()
        self.version[0] += 1

    def replace(self, source: ItemRows, kept: Array) -> None:
        """Hold just some rows of other triplets."""
        self.triplets.rows.keep(kept, source)
        self.repairer.blocks.reserve(self.triplets.rows.capacity)
        self.version[0] += 1

    def allows(self, tree: Forest) -> bool:
        return self.triplets.first_violated(tree, 0, 0) == NO_ROW

    @kernel
    def has_repaired(self, trees: Forest) -> bool:
        return bool(trees.satisfied[VERSION] == self.version[0])

    @kernel
    def satisfied_rows(self, trees: Forest) -> int:
        """How many of the first triplets the trees are known to agree with."""
        return int(trees.satisfied[ROWS] * self.has_repaired(trees))

    @long_kernel
    def repair(self, trees: Forest, stream: Array, manner: Manner) -> None:
        """Make some trees agree with all the feedback. Later repairs need only what is newer."""
        if not self.repairer.repair_all(trees, self.satisfied_rows(trees), stream, manner):
            raise Contradiction("no tree agrees with all the replies")
        trees.satisfied[VERSION], trees.satisfied[ROWS] = (
            self.version[0],
            self.triplets.rows.count[0],
        )

    @kernel
    def forget(self, trees: Forest) -> None:
        """Say that some trees have been replaced."""
        trees.satisfied[VERSION] = 0
