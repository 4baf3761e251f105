"""How well a tree explains which mistakes the expert chose to correct.

An expert who corrects the most glaring mistake also reveals that none lay higher. Triplets
cannot hold that, so the committee weighs it as a likelihood, by the reply model.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.constraints.feedback import Feedback
from pc_gym.domains.taxonomy.constraints.rows import NO_ROW, ItemRows
from pc_gym.domains.taxonomy.linked_tree import LinkedTree, Spot
from pc_gym.domains.taxonomy.query_shape import QueryShape
from pc_gym.domains.taxonomy.tuning import MOST_CORRECTIONS
from pc_gym.experts.habit import HabitEstimate
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import Array


class ChoiceLikelihood(Part):
    """Compares two spots for the subtree that `tree` has pruned.

    Correction m has column 2m for the old spot and column 2m + 1 for the new one.
    """

    tree: LinkedTree
    habit: HabitEstimate
    corrections: ItemRows
    shape: QueryShape
    model: ReplyModel
    affected: Array  # rows of the corrections that the move bears on
    shown: Array  # [component, column]
    habits: Array  # [column]
    met: Array  # [pair, column] the height at which it meets
    to_subtree: Array  # [place] the height at which the item there meets the subtree

    def __init__(self, tree: LinkedTree, feedback: Feedback, habit: HabitEstimate) -> None:
        corrections, shape = feedback.corrections, feedback.triplets.shape
        columns, components = 2 * MOST_CORRECTIONS, len(shape.triplets)
        self.tree, self.corrections, self.shape = tree, corrections, shape
        self.habit, self.model = habit, ReplyModel(components, columns)
        self.affected = np.zeros(MOST_CORRECTIONS, np.int64)
        self.shown = np.zeros((components, columns), np.int32)
        self.habits = np.zeros(columns, np.int32)
        self.met = np.zeros((len(shape.pairs), columns), np.int32)
        self.to_subtree = np.zeros((2, shape.size), np.int32)

    @kernel
    def accepts(self, subtree: int, old: Spot, new: Spot, stream: Array) -> bool:
        """Whether to keep a spot that was drawn from the prior, by the Metropolis rule."""
        affected = self.find_affected(subtree, old, new)
        return affected == 0 or self.odds(affected, old, new) >= streams.uniform(stream)

    @kernel
    def find_affected(self, subtree: int, old: Spot, new: Spot) -> int:
        """List the corrections with an item in the subtree and another in the clade it crosses."""
        tree, corrections = self.tree, self.corrections
        crossed, found = tree.ancestor(old[0], new[0]), 0
        for x in tree.leaves_of_pruned(subtree):
            row = corrections.latest[x]
            while row != NO_ROW and found < MOST_CORRECTIONS:
                is_crossed, is_first_visit = False, True
                for item in corrections.items[row]:
                    if tree.is_pruned(item):
                        is_first_visit &= item >= x
                    elif not is_crossed:
                        is_crossed = tree.is_under(i64(item), crossed)
                self.affected[found] = row
                found += is_crossed and is_first_visit
                row = corrections.earlier(row, x)
        return found

    @kernel
    def odds(self, affected: int, old: Spot, new: Spot) -> float:
        """How many times likelier the affected corrections are with the subtree at its new spot."""
        model, answers, columns = self.model, self.corrections.answers, 2 * affected
        components = len(self.shown)
        for m in range(affected):
            row = self.affected[m]
            self.find_meetings(m, self.corrections.items[row], old, new)
            for j in range(components):
                self.shown[j, 2 * m] = self.shown[j, 2 * m + 1] = answers[row, j]
        self.habits[:columns], stray = self.habit.likeliest(), self.habit.stray()
        self.shape.answer_all(self.met, columns, model.answers, model.glare)
        model.compare_each(self.shown, self.habits[:columns])
        odds = 1.0
        for m in range(affected):
            j = i64(answers[self.affected[m], components])
            odds *= model.chance(j, 2 * m + 1, stray) / model.chance(j, 2 * m, stray)
        return odds

    @kernel
    def find_meetings(self, m: int, query: Array, old: Spot, new: Spot) -> None:
        """Where a query's pairs meet, with the subtree at either spot.

        Heights are twice the sizes in the pruned tree, which leaves room for a new node just
        above an old one. Those inside the subtree are shifted below all others.
        """
        tree, pairs, to_subtree = self.tree, self.shape.pairs, self.to_subtree
        for place, item in enumerate(query):
            if not tree.is_pruned(item):
                for side, (node, joins) in enumerate((old, new)):
                    meeting = tree.ancestor(node, i64(item))
                    is_new_node = meeting == node and not joins
                    to_subtree[side, place] = 2 * tree.size[meeting] + is_new_node
        for p in range(len(pairs)):
            a, b = pairs[p, 0], pairs[p, 1]
            a_moves, b_moves = tree.is_pruned(query[a]), tree.is_pruned(query[b])
            if a_moves == b_moves:
                size = tree.size[tree.ancestor(i64(query[a]), i64(query[b]))]
                self.met[p, 2 * m] = self.met[p, 2 * m + 1] = 2 * (size - tree.items * a_moves)
            else:
                for side in range(2):
                    self.met[p, 2 * m + side] = to_subtree[side, b if a_moves else a]


class FlatLikelihood(Part):
    """Leaves the expert's choices unweighed, which makes a move three times as fast."""

    @kernel
    def accepts(self, subtree: int, old: Spot, new: Spot, stream: Array) -> bool:
        return True
