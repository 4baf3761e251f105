"""A taxonomy's version space, as users' functions see it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pc_gym.domains.taxonomy.constraints.consistent import Constraints
from pc_gym.domains.taxonomy.constraints.repair import PLAINLY
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.files.trees import as_tree
from pc_gym.trees.tree import Tree


class ConsistentTrees:
    """The trees that agree with all feedback. `tree in version_space` tests one."""

    def __init__(
        self, names: tuple[str, ...], constraints: Constraints, members: Callable[[], Forest]
    ) -> None:
        self._names, self._constraints, self._members = names, constraints, members

    @property
    def items(self) -> tuple[str, ...]:
        return self._names

    @property
    def triplets(self) -> list[tuple[tuple[str, ...], int]]:
        """Triplets with their answers, 0 for ab|c or 3 for unresolved, that imply all feedback."""
        rows = self._constraints.triplets.rows
        named = [tuple(self._names[i] for i in row) for row in rows.items[: len(rows)].tolist()]
        return list(zip(named, rows.answers[: len(rows), 0].tolist(), strict=True))

    @property
    def committee(self) -> list[Tree]:
        """The learner's own sample of likely trees."""
        members = self._members()
        return [members.tree(t, self._names) for t in range(len(members.order))]

    def _forest(self, tree: Any) -> Forest:
        given = as_tree(tree, self._names)
        return Forest.of(given.order, given.height, self._constraints.triplets.shape.size)

    def __contains__(self, tree: Any) -> bool:
        return self._constraints.allows(self._forest(tree))

    def repair(self, tree: Any, rng: np.random.Generator) -> Tree:
        """A consistent tree near the one given."""
        forest = self._forest(tree)
        self._constraints.repair(forest, rng.integers(2**62, size=1), PLAINLY)
        return forest.tree(0, self._names)

    def sample(self, rng: np.random.Generator) -> Tree:
        """A random tree, repaired."""
        leaves = [self.items[i] for i in rng.permutation(len(self.items))]
        return self.repair(Tree.from_heights(leaves, rng.random(len(leaves) - 1)), rng)
