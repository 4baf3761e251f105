"""Repairs a tree by regrafting one subtree, where that is enough.

BUILD always finds a tree that fits, but it knows nothing of the prior, and may rearrange much that
was right. Here each subtree that holds just one item of a violated triplet is tried at the spots
that the triplets allow, and one of all those repairs is drawn by its prior and by how well it
explains the expert's choices. With features, that finds which clade a correction was really about.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.constraints.allowed import SpotsBySome
from pc_gym.domains.taxonomy.constraints.rows import NO_ROW
from pc_gym.domains.taxonomy.constraints.triplets import Triplets
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.linked_tree import BESIDE, JOINING, LinkedTree, Spot
from pc_gym.domains.taxonomy.posterior.likelihood import ChoiceLikelihood, FlatLikelihood
from pc_gym.domains.taxonomy.posterior.prior import Prior
from pc_gym.domains.taxonomy.posterior.sampler import Sampler
from pc_gym.domains.taxonomy.posterior.spots import Spots
from pc_gym.jit import Part, i64, index, kernel, long_kernel
from pc_gym.protocol import Array

TINY = 1e-300  # keeps logarithms finite


class Regrafting(Part):
    tree: LinkedTree
    prior: Prior
    likelihood: ChoiceLikelihood | FlatLikelihood
    allowed: SpotsBySome
    spots: Spots
    triplets: Triplets
    stream: Array

    # Working space.
    nodes: Array
    moves: Array  # [try] a subtree, and the node and kind of its new spot
    merits: Array  # [try] the log of its odds, plus noise that makes the best a draw by odds

    def __init__(self, sampler: Sampler, triplets: Triplets) -> None:
        self.tree, self.prior, self.likelihood = sampler.tree, sampler.prior, sampler.likelihood
        self.allowed = SpotsBySome(triplets.rows, self.tree)
        self.spots, self.triplets, self.stream = Spots(self.allowed), triplets, sampler.stream
        nodes = 2 * self.tree.items
        self.nodes = np.zeros(nodes, index)
        self.moves, self.merits = np.zeros((nodes, 3), np.int64), np.zeros(nodes)

    def make_room(self) -> None:
        self.allowed.make_room()

    @long_kernel
    def repair_all(self, trees: Forest, since: int) -> None:
        """For the triplets from the row `since` on."""
        for t in range(len(trees.order)):
            if self.triplets.first_violated(trees, t, since) != NO_ROW:
                self.repair(trees, t, since, self.triplets.rows.count[0])

    @kernel
    def repair(self, trees: Forest, t: int, first: int, stop: int) -> None:
        """Satisfy some rows, up to the first that needs BUILD, and keep all that hold."""
        rows, kept = self.triplets.rows, self.allowed.kept
        for row in range(rows.count[0]):
            a, b, c = rows.items[row]
            kept[row] = trees.triplet(t, a, b, c) == rows.answers[row, 0]
        self.prior.load(self.tree, trees, t)
        for row in range(first, stop):
            kept[row] = True
            if not (self.holds(row) or self.satisfy(row)):
                break
        self.tree.store(trees, t)

    @kernel
    def holds(self, row: int) -> bool:
        a, b, c = self.triplets.rows.items[row]
        return bool(self.tree.triplet(i64(a), i64(b), i64(c)) == self.triplets.rows.answers[row, 0])

    @kernel
    def satisfy(self, row: int) -> bool:
        """False if no regraft can."""
        a, b, c = self.triplets.rows.items[row]
        tries = self.try_above(i64(a), i64(b), i64(c), 0)
        tries = self.try_above(i64(b), i64(a), i64(c), tries)
        merits = self.merits[: self.try_above(i64(c), i64(a), i64(b), tries)]
        while True:
            best = 0
            for i in range(len(merits)):
                best = i if merits[i] > merits[best] else best
            if merits[best] == -np.inf:
                return False
            subtree, node, joins = self.moves[best]
            if self.move_if_allowed(subtree, (node, joins == JOINING)):
                return True
            merits[best] = -np.inf

    @kernel
    def try_above(self, item: int, p: int, q: int, tries: int) -> int:
        """Try the subtrees that hold an item and neither of two others. Counts all the tries."""
        tree, subtree, earlier, tried_size = self.tree, item, tries, 0.0
        meeting = min(tree.size[tree.ancestor(item, p)], tree.size[tree.ancestor(item, q)])
        while tree.size[subtree] < meeting:
            is_low = tries - earlier < tuning.LEVELS_TRIED
            if is_low or tree.size[subtree] > tuning.GROWTH_BETWEEN_TRIES * tried_size:
                self.try_moving(subtree, tries)
                tries, tried_size = tries + 1, float(tree.size[subtree])
            subtree = i64(tree.parent[subtree])
        return tries

    @kernel
    def try_moving(self, subtree: int, i: int) -> None:
        """Draw a spot for a subtree and note its merit. The tree is left as it was."""
        spots, cost = self.spots, self.spots.cost
        old = self.prior.prune(self.tree, subtree)
        spots.nodes[0] = old[0]
        cost[old[0], BESIDE], cost[old[0], JOINING] = 0, 0 if old[1] else np.inf
        self.add_prior(subtree, spots.nodes[:1])
        before = cost[old[0], i64(old[1])]
        nodes = spots.list_allowed(subtree)
        self.add_prior(subtree, nodes)
        self.merits[i], least = -np.inf, spots.least_cost(nodes, cost)
        if least < np.inf:
            new = spots.draw(nodes, self.stream)
            odds = spots.odds[2 * len(nodes) - 1] * self.likelihood.total_odds(subtree, old, new)
            luck = -np.log(streams.uniform(self.stream) + TINY)
            self.merits[i] = before - least + np.log(odds / luck + TINY)
            self.moves[i, 0], self.moves[i, 1], self.moves[i, 2] = subtree, new[0], new[1]
        self.prior.graft(self.tree, subtree, old)

    @kernel
    def add_prior(self, subtree: int, nodes: Array) -> None:
        """As `Prior.add_costs`, but from the root down, so that any two lists compare."""
        tree, listed, cost = self.tree, self.nodes, self.spots.cost
        first = len(listed) - len(nodes)
        for i, node in enumerate(nodes):
            listed[first + i] = node
        while tree.parent[listed[first]] != tree.above_root:
            first -= 1
            listed[first] = above = tree.parent[listed[first + 1]]
            cost[above, BESIDE] = cost[above, JOINING] = 0
        self.prior.add_costs(tree, subtree, listed[first:], self.prior.weights, cost)

    @kernel
    def move_if_allowed(self, subtree: int, spot: Spot) -> bool:
        """`AllowedSpots` takes it that some spot is allowed, which here may be untrue."""
        tree, rows = self.tree, self.triplets.rows
        old = self.prior.prune(tree, subtree)
        self.prior.graft(tree, subtree, spot)
        for item in tree.marked_leaves(subtree):
            row = i64(rows.latest[item])
            while row != NO_ROW:
                if self.allowed.kept[row] and not self.holds(row):
                    self.prior.prune(tree, subtree)
                    self.prior.graft(tree, subtree, old)
                    return False
                row = i64(rows.earlier(row, item))
        return True


class NoRegrafting(Part):
    """Without features it gains little on a small tree, and too little for a quick committee."""

    def make_room(self) -> None:
        pass

    @kernel
    def repair_all(self, trees: Forest, since: int) -> None:
        pass

    @kernel
    def repair(self, trees: Forest, t: int, first: int, stop: int) -> None:
        pass
