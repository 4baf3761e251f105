"""A taxonomy's version space, as users' functions see it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pc_gym.domains.taxonomy.feedback import END
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.tree import Tree
from pc_gym.files.trees import as_tree

if TYPE_CHECKING:
    from pc_gym.domains.taxonomy.space import TreeSpace


class ConsistentTrees:
    """The trees that agree with all feedback. `tree in version_space` tests one."""

    def __init__(self, space: "TreeSpace") -> None:
        self._space = space

    @property
    def items(self) -> tuple[str, ...]:
        return self._space.names

    @property
    def triplets(self) -> list[tuple[tuple[str, ...], int]]:
        """Triplets with their answers, 0 for ab|c or 3 for unresolved, that imply all feedback."""
        rows = self._space.feedback.triplets
        named = map(self._space.name_query, rows.items[: len(rows)])
        return list(zip(named, rows.notes[: len(rows), 0].tolist(), strict=True))

    @property
    def committee(self) -> list[Tree]:
        """The learner's own sample of likely trees."""
        self._space.convene()
        trees = self._space.committee.trees
        return [trees.tree(member, self.items) for member in range(len(trees.order))]

    def _forest(self, tree: Any) -> Forest:
        given = as_tree(tree, self.items)
        return Forest.of(given.order, given.height, self._space.query_size)

    def __contains__(self, tree: Any) -> bool:
        return self._space.feedback.first_violated(self._forest(tree), 0, 0) == END

    def repair(self, tree: Any, rng: np.random.Generator) -> Tree:
        """A consistent tree near the one given."""
        forest = self._forest(tree)
        self._space.satisfy(forest, 0, rng.integers(2**62, size=1))
        return forest.tree(0, self.items)

    def sample(self, rng: np.random.Generator) -> Tree:
        """A random tree, repaired."""
        leaves = [self.items[i] for i in rng.permutation(len(self.items))]
        return self.repair(Tree.from_heights(leaves, rng.random(len(leaves) - 1)), rng)
