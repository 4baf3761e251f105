"""The spots where a pruned subtree may go, and a draw among them.

A spot's *cost* is minus the log posterior of the tree with the subtree there, up to a constant.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.linked_tree import BESIDE, JOINING, NO_NODE, LinkedTree, Spot
from pc_gym.domains.taxonomy.posterior.reply_costs import ReplyCosts
from pc_gym.jit import Part, f32, i64, index, kernel, quick_exp
from pc_gym.protocol import Array


class Spots(Part):
    tree: LinkedTree
    replies: AllowedSpots | ReplyCosts
    nodes: Array  # the listed ones, parents first
    cost: Array  # [node, BESIDE or JOINING]
    odds: Array  # after `weigh`: of the two spots at each listed node, in turn

    def __init__(self, replies: AllowedSpots | ReplyCosts) -> None:
        nodes = 2 * replies.tree.items
        self.tree, self.replies = replies.tree, replies
        self.nodes, self.cost = np.zeros(nodes, index), np.zeros((nodes, 2))
        self.odds = np.zeros(2 * nodes, f32)

    @kernel
    def list_allowed(self, subtree: int) -> Array:
        """The nodes that the subtree can reach. Their spots get the replies' part of the cost."""
        tree, replies, nodes, cost = self.tree, self.replies, self.nodes, self.cost
        top, may_go_beside = replies.find(subtree)
        nodes[0], cost[top, BESIDE] = top, replies.cost_of_reaching(top)
        i, count = 0, 1
        while i < count:
            node = i64(nodes[i])
            cost[node, JOINING] = np.inf
            if replies.is_open(node):
                cost[node, JOINING] = inside = cost[node, BESIDE] + replies.cost_of_entering(node)
                child = i64(tree.child[node])
                while child != NO_NODE:
                    nodes[count], cost[child, BESIDE] = (
                        child,
                        inside + replies.cost_of_reaching(child),
                    )
                    count += replies.can_reach(child)
                    child = i64(tree.sibling[child])
            i += 1
        if not may_go_beside:
            cost[top, BESIDE] = np.inf
        listed: Array = nodes[:count]
        return listed

    @kernel
    def list_all(self) -> Array:
        """Every node of the pruned tree."""
        tree, nodes = self.tree, self.nodes
        nodes[0], i, count = tree.root(), 0, 1
        while i < count:
            child = tree.child[nodes[i]]
            while child != NO_NODE:
                nodes[count], child = child, tree.sibling[child]
                count += 1
            i += 1
        listed: Array = nodes[:count]
        return listed

    @kernel
    def least_cost(self, nodes: Array, cost: Array) -> float:
        least = np.inf
        for node in nodes:
            least = min(least, cost[node, BESIDE], cost[node, JOINING])
        return least

    @kernel
    def weigh(self, nodes: Array, cost: Array) -> Array:
        """The odds of the spots at some nodes, which are exp(−cost) over the greatest of those."""
        odds, least = self.odds[: 2 * len(nodes)], self.least_cost(nodes, cost)
        for i, node in enumerate(nodes):
            odds[2 * i], odds[2 * i + 1] = least - cost[node, BESIDE], least - cost[node, JOINING]
        for i in range(len(odds)):
            odds[i] = quick_exp(odds[i])
        weighed: Array = odds
        return weighed

    @kernel
    def draw(self, nodes: Array, stream: Array) -> Spot:
        """One of the spots at some nodes, by their costs. It leaves running totals in `odds`."""
        odds = self.weigh(nodes, self.cost)
        for i in range(1, len(odds)):
            odds[i] += odds[i - 1]
        i, kind = divmod(streams.weighted(odds, streams.uniform(stream)), 2)
        return i64(nodes[i]), kind == JOINING
