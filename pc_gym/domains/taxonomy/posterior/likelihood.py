"""How well a tree explains which mistakes the expert chose to correct.

An expert who corrects the most glaring mistake also reveals that none lay higher. Triplets
cannot hold that, so the committee weighs it as a likelihood.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.constraints.rows import NO_ROW, ItemRows
from pc_gym.domains.taxonomy.linked_tree import LinkedTree, Spot
from pc_gym.domains.taxonomy.posterior.replies import WeighedReplies
from pc_gym.domains.taxonomy.tuning import MOST_CORRECTIONS
from pc_gym.experts.estimate import ExpertEstimates
from pc_gym.jit import Part, i64, index, kernel
from pc_gym.protocol import Array


class ChoiceLikelihood(WeighedReplies):
    """Compares two spots for the subtree that `tree` has pruned."""

    crossed: Array  # the leaves of the smallest clade that holds both spots
    crossed_in: Array  # [item] the latest move in which it was among those

    def __init__(self, tree: LinkedTree, replies: ItemRows, estimates: ExpertEstimates) -> None:
        super().__init__(tree, replies, estimates)
        self.crossed, self.crossed_in = (
            np.zeros(tree.items, np.int32),
            np.zeros(tree.items, np.int64),
        )

    @kernel
    def accepts(self, subtree: int, old: Spot, new: Spot, stream: Array) -> bool:
        """Whether to keep a spot that was drawn from the prior, by the Metropolis rule."""
        odds = self.total_odds(subtree, old, new)
        return odds >= 1 or odds >= streams.uniform(stream)

    @kernel
    def total_odds(self, subtree: int, old: Spot, new: Spot) -> float:
        """How many times likelier the corrections are with the subtree at its new spot."""
        tree, corrections, odds, weighed = self.tree, self.replies, 1.0, 0
        clade = i64(tree.ancestor(old[0], new[0]))
        tree.list_leaves(clade, self.crossed, self.crossed[:0])
        for item in self.crossed[: tree.size[clade]]:
            self.crossed_in[item] = tree.moves[0]
        for item in tree.marked_leaves(subtree):
            row = i64(corrections.latest[item])
            while row != NO_ROW and weighed < MOST_CORRECTIONS:
                moving = self.marked_places(row, item) if self.can_tell(row) else 0
                if moving:
                    odds *= self.odds(row, moving, subtree, old, new)
                    weighed += 1
                row = i64(corrections.earlier(row, item))
        return odds

    @kernel
    def can_tell(self, row: int) -> bool:
        """A query can tell the spots apart only if it has two other items in their clade."""
        inside = 0
        for item in self.replies.items[row]:
            inside += self.crossed_in[index(item)] == self.tree.moves[0]
        return inside > 1

    @kernel
    def odds(self, row: int, moving: int, subtree: int, old: Spot, new: Spot) -> float:
        """How many times likelier a correction is with the subtree at its new spot."""
        small, query, root = self.restriction, self.replies.items[row], self.tree.root()
        staying = moving ^ self.every_place
        small.mark(query, staying, root)
        (old_node, old_at), (new_node, new_at) = (
            small.nearest_marked(old[0]),
            small.nearest_marked(new[0]),
        )
        count = small.collect(query, staying, 0)
        old_joins = (old[1] or old_node != old[0]) and small.is_fork(old_node, count)
        new_joins = (new[1] or new_node != new[0]) and small.is_fork(new_node, count)
        if old_at == new_at and old_joins == new_joins:
            return 1.0
        if moving & (moving - 1):
            count = small.find(query, moving, subtree, count)
        before = self.chance_given(row, small.graft(count, moving, old_at, old_joins))
        return self.chance_given(row, small.graft(count, moving, new_at, new_joins)) / before


class FlatLikelihood(Part):
    """For a sampler that has weighed the choices already."""

    @kernel
    def accepts(self, subtree: int, old: Spot, new: Spot, stream: Array) -> bool:
        return True

    @kernel
    def total_odds(self, subtree: int, old: Spot, new: Spot) -> float:
        return 1.0

    @kernel
    def cost_of_collapsing(self, node: int) -> float:
        return 0.0
