"""Moves that collapse an edge or split a node, which flat trees need.

Unresolved triplets tie children of a node together, so that none can be regrafted alone. A move
takes two items of such a triplet, and finds all the children that are *tied* to theirs. If those
are all the node's children, they may join its parent. Otherwise they may get a node of their own.
Each of these undoes the other, so the Metropolis rule needs only the change in cost.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.constraints.rows import NO_ROW, ItemRows
from pc_gym.domains.taxonomy.linked_tree import BESIDE, JOINING, NO_NODE, LinkedTree
from pc_gym.domains.taxonomy.posterior.likelihood import ChoiceLikelihood, FlatLikelihood
from pc_gym.domains.taxonomy.posterior.prior import Prior
from pc_gym.domains.taxonomy.posterior.reply_costs import ReplyCosts
from pc_gym.domains.taxonomy.tuning import TIED_LEAVES
from pc_gym.jit import Part, i64, index, kernel
from pc_gym.protocol import Array
from pc_gym.trees.tree import UNRESOLVED

TOO_MANY = 0


class EdgeMoves(Part):
    tree: LinkedTree
    prior: Prior
    replies: AllowedSpots | ReplyCosts
    likelihood: ChoiceLikelihood | FlatLikelihood
    triplets: ItemRows
    stream: Array

    # Working space.
    tied: Array  # some children of one node
    tied_in: Array  # [node] the latest search in which it was among those
    searches: Array
    nodes: Array
    cost: Array

    def __init__(
        self,
        prior: Prior,
        replies: AllowedSpots | ReplyCosts,
        likelihood: ChoiceLikelihood | FlatLikelihood,
        triplets: ItemRows,
        stream: Array,
    ) -> None:
        self.tree, self.prior, self.replies = replies.tree, prior, replies
        self.likelihood, self.triplets, self.stream = likelihood, triplets, stream
        nodes = 2 * self.tree.items
        self.tied, self.tied_in = np.zeros((2, nodes), np.int64)
        self.searches, self.nodes = np.zeros(1, np.int64), np.zeros(2, index)
        self.cost = np.zeros((nodes, 2))

    @kernel
    def move(self, weighs_choices: bool) -> None:
        """Draw a triplet, more often a recent one. Only an unresolved one leads to a move."""
        tree, triplets = self.tree, self.triplets
        row = triplets.count[0] - 1 - int(triplets.count[0] * streams.uniform(self.stream) ** 2)
        if row < 0 or triplets.answers[row, 0] != UNRESOLVED:
            return
        first, second = tree.fork(triplets.items[row, 0], triplets.items[row, 1], tree.items)
        self.tied[0], self.tied[1], node = first, second, i64(tree.parent[first])
        most_leaves = TIED_LEAVES / (1 - streams.uniform(self.stream))
        count = self.find_tied(node, 2, most_leaves)
        allowance = -np.log(1 - streams.uniform(self.stream))
        if count == tree.degree[node] and node != tree.root():
            parent, allowance = (
                i64(tree.parent[node]),
                allowance - self.cost_of_replies(node, weighs_choices),
            )
            if allowance > -np.inf:
                is_kept = self.collapse(count) <= allowance
                # If a disputed triplet now ties more children to these, no move could undo this.
                if not (is_kept and self.find_tied(parent, count, most_leaves) == count):
                    self.split(count)
        elif TOO_MANY < count < tree.degree[node]:
            cost = self.split(count)
            if cost - self.cost_of_replies(i64(tree.parent[first]), weighs_choices) > allowance:
                self.collapse(count)

    @kernel
    def cost_of_replies(self, node: int, weighs_choices: bool) -> float:
        cost = self.replies.cost_of_collapsing(node)
        return (
            cost + self.likelihood.cost_of_collapsing(node)
            if weighs_choices and cost < np.inf
            else cost
        )

    @kernel
    def find_tied(self, node: int, count: int, most_leaves: float) -> int:
        """Add to the first children in `tied` all that are tied to them. Counts them."""
        tree, triplets, tied, tied_in = self.tree, self.triplets, self.tied, self.tied_in
        self.searches[0] += 1
        search, i = self.searches[0], 0
        for child in tied[:count]:
            tied_in[child] = search
        while i < count:
            most_leaves -= tree.size[tied[i]]
            if most_leaves < 0:
                return TOO_MANY
            for x in tree.mark_leaves(tied[i]):
                row = triplets.latest[x]
                while row != NO_ROW:
                    place = triplets.place_of(row, x)
                    if triplets.answers[row, 0] == UNRESOLVED:
                        p = tree.child_towards(node, i64(triplets.items[row, (place + 1) % 3]))
                        q = tree.child_towards(node, i64(triplets.items[row, (place + 2) % 3]))
                        is_here = min(p, q) != NO_NODE and p != tied[i] and q != tied[i]
                        if is_here and (tied_in[p] == search) != (tied_in[q] == search):
                            tied[count] = q if tied_in[p] == search else p
                            tied_in[tied[count]] = search
                            count += 1
                    row = triplets.previous[row, place]
            i += 1
        return count

    @kernel
    def split(self, count: int) -> float:
        """Give the tied children a node of their own. Returns the rise in the prior's cost."""
        rise = self.regraft(self.tied[1], self.tied[0], False)
        for child in self.tied[2:count]:
            rise += self.regraft(child, i64(self.tree.parent[self.tied[0]]), True)
        return rise

    @kernel
    def collapse(self, count: int) -> float:
        """The reverse."""
        rise, above = 0.0, i64(self.tree.parent[self.tree.parent[self.tied[0]]])
        for i in range(count - 1, 0, -1):
            rise += self.regraft(self.tied[i], above, True)
        return rise

    @kernel
    def regraft(self, subtree: int, node: int, joins: bool) -> float:
        """Move a subtree one level up or down. Returns the rise in the prior's cost."""
        tree, prior, cost = self.tree, self.prior, self.cost
        old, did_join = prior.prune(tree, subtree)
        self.nodes[0], self.nodes[1] = (old, node) if tree.parent[node] == old else (node, old)
        for listed in self.nodes:
            cost[listed, BESIDE], cost[listed, JOINING] = 0, 0 if listed >= tree.items else np.inf
        prior.add_costs(tree, subtree, self.nodes, prior.weights, cost)
        prior.graft(tree, subtree, (node, joins))
        return float(cost[node, i64(joins)] - cost[old, i64(did_join)])
