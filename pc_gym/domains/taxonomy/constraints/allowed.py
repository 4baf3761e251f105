"""Where the triplets let a pruned subtree go."""

import numpy as np

from pc_gym.domains.taxonomy.constraints.rows import NO_ROW, ItemRows
from pc_gym.domains.taxonomy.linked_tree import LinkedTree
from pc_gym.jit import Part, i64, index, kernel
from pc_gym.protocol import Array
from pc_gym.trees.tree import UNRESOLVED

# Where a triplet puts an item x, given its other items p and q: on p's side for xp|q, outside their
# node for pq|x, and under their node but apart from both if it is unresolved.
WITH_FIRST, OUTSIDE, APART = range(3)
PENDING = 64  # triplets that are gathered at a time


class AllowedSpots(Part):
    """The allowed spots are those that can be reached by going down from one node."""

    tree: LinkedTree
    triplets: ItemRows
    closed_in: Array  # [node] the latest move in which the subtree could not go into it
    barred_in: Array  # [node] likewise, neither into it nor beside it
    pending: Array  # working space: rows of p, q and where x goes

    def __init__(self, triplets: ItemRows, tree: LinkedTree | None = None) -> None:
        self.tree, self.triplets = tree or LinkedTree(len(triplets.latest)), triplets
        self.closed_in, self.barred_in = np.zeros((2, 2 * self.tree.items), np.int64)
        self.pending = np.zeros((PENDING, 3), index)

    @kernel
    def find(self, subtree: int) -> tuple[int, bool]:
        """The highest node that the subtree may go under, and whether it may also go beside it.

        Only triplets with one item x in the subtree matter; the others hold wherever it goes.
        So do those whose other two items meet above the highest node so far.
        """
        tree, triplets, pending, count = self.tree, self.triplets, self.pending, 0
        top, beside_top = tree.root(), True
        for x in tree.marked_leaves(subtree):
            row = triplets.latest[index(x)]
            # Rows are gathered without branches, which the processor could not predict.
            while row != NO_ROW:
                a, b, c = triplets.items[index(row)]
                p, q = index(b if a == x else a), index(b if c == x else c)
                is_unresolved = triplets.answers[index(row), 0] == UNRESOLVED
                pending[count, 0], pending[count, 1] = p, q
                pending[count, 2] = APART if is_unresolved else OUTSIDE if c == x else WITH_FIRST
                count += self.binds(row) & (not (tree.is_marked(p) | tree.is_marked(q)))
                row = triplets.previous[index(row), index((b == x) + 2 * (c == x))]
                if count == len(pending):
                    (top, beside_top), count = self.apply(count, top, beside_top), 0
        return self.apply(count, top, beside_top)

    @kernel
    def binds(self, row: int) -> bool:
        return True

    @kernel
    def apply(self, count: int, top: int, beside_top: bool) -> tuple[int, bool]:
        """Narrow the spots by the pending triplets."""
        tree, move = self.tree, self.tree.moves[0]
        while count and top >= tree.items:
            count -= 1
            p, q, place = self.pending[index(count)]
            largest = tree.size[index(top)]
            p_side, q_side = tree.fork(p, q, largest)
            meeting = tree.parent[p_side]
            if (meeting == tree.parent[q_side]) & (tree.size[meeting] <= largest):
                if place == OUTSIDE:
                    self.closed_in[meeting] = move
                    continue
                if place == APART:
                    self.barred_in[p_side] = self.barred_in[q_side] = move
                top, beside_top = i64(meeting if place == APART else p_side), place != APART
                count = self.keep_under(top, count)
        return top, beside_top

    @kernel
    def keep_under(self, top: int, count: int) -> int:
        """Drop pending triplets that the tree's bits show to meet above a node. Counts the rest."""
        pending, bits, kept = self.pending, self.tree.bits, index(0)
        inside = bits[index(top)]
        if not inside:  # the tree is too large to have bits
            return count
        for p, q, place in pending[:count]:
            pending[kept, 0], pending[kept, 1], pending[kept, 2] = p, q, place
            kept = index(kept + ((bits[p] | bits[q]) & ~inside == 0))
        return int(kept)

    @kernel
    def cost_of_collapsing(self, node: int) -> float:
        """Infinite if some triplet needs the edge above a node, and otherwise 0."""
        tree, triplets = self.tree, self.triplets
        for x in tree.mark_leaves(node):
            row = triplets.latest[x]
            while row != NO_ROW:
                a, b, c = triplets.items[row]
                if a == x and tree.is_marked(b) and not tree.is_marked(c):
                    meet_here = tree.parent[tree.fork(a, b, tree.items)[0]] == node
                    if meet_here and tree.is_under(i64(c), i64(tree.parent[node])):
                        return np.inf
                row = triplets.earlier(row, x)
        return 0.0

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


class SpotsBySome(AllowedSpots):
    """The same for just the triplets that `kept` marks."""

    kept: Array  # [row]

    def __init__(self, triplets: ItemRows, tree: LinkedTree) -> None:
        super().__init__(triplets, tree)
        self.kept = np.zeros(0, bool)
        self.make_room()

    def make_room(self) -> None:
        if len(self.kept) < self.triplets.capacity:
            self.kept = np.zeros(self.triplets.capacity, bool)

    @kernel
    def binds(self, row: int) -> bool:
        return bool(self.kept[index(row)])
