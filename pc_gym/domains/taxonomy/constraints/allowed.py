"""Where the triplets let a pruned subtree go."""

import numpy as np

from pc_gym.domains.taxonomy.constraints.rows import NO_ROW, ItemRows
from pc_gym.domains.taxonomy.linked_tree import LinkedTree
from pc_gym.jit import Part, i64, index, kernel
from pc_gym.protocol import Array
from pc_gym.trees.tree import UNRESOLVED

OUTSIDER = 2  # the place of c in ab|c


class AllowedSpots(Part):
    """The allowed spots are those that can be reached by going down from one node."""

    tree: LinkedTree
    triplets: ItemRows
    closed_in: Array  # [node] the latest move in which the subtree could not go into it
    barred_in: Array  # [node] likewise, neither into it nor beside it

    def __init__(self, triplets: ItemRows) -> None:
        self.tree, self.triplets = LinkedTree(len(triplets.latest)), triplets
        self.closed_in, self.barred_in = np.zeros((2, 2 * self.tree.items), np.int64)

    @kernel
    def find(self, subtree: int) -> tuple[int, bool]:
        """The highest node that the subtree may go under, and whether it may also go beside it.

        Only triplets with one item x in the subtree matter; the others hold wherever it goes.
        """
        tree, triplets, move = self.tree, self.triplets, self.tree.moves[0]
        top, beside_top = index(tree.root()), True
        for x in tree.leaves_of_pruned(subtree):
            row = triplets.latest[x]
            while row != NO_ROW:
                place = triplets.place_of(row, x)
                p = triplets.items[row, 1 if place == 0 else 0]
                q = triplets.items[row, 1 if place == OUTSIDER else OUTSIDER]
                if not tree.is_pruned(p) and not tree.is_pruned(q):
                    p_side, q_side = tree.fork(p, q)
                    meeting = tree.parent[p_side]
                    if triplets.answers[row, 0] == UNRESOLVED:  # under their node, apart from both
                        self.barred_in[p_side] = self.barred_in[q_side] = move
                        if tree.size[meeting] <= tree.size[top]:
                            top, beside_top = meeting, False
                    elif place == OUTSIDER:  # pq|x: outside their node
                        self.closed_in[meeting] = move
                    elif tree.size[p_side] < tree.size[top]:  # xp|q: on p's side
                        top, beside_top = index(p_side), True
                row = triplets.previous[row, place]
        return i64(top), beside_top

    @kernel
    def is_open(self, node: int) -> bool:
        """Whether the subtree may join a node that it can reach, or go under it."""
        return bool(node >= self.tree.items and self.closed_in[node] != self.tree.moves[0])

    @kernel
    def can_reach(self, child: int) -> bool:
        """Whether the subtree may go beside a child of an open node."""
        return bool(self.barred_in[child] != self.tree.moves[0])

    @kernel
    def cost_of_reaching(self, node: int) -> float:
        """Triplets only allow or forbid. `ReplyCosts` answers the same questions by degrees."""
        return 0.0

    @kernel
    def cost_of_entering(self, node: int) -> float:
        return 0.0
