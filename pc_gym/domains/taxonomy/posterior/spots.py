"""Draws a pruned subtree's new spot from the prior, as far as the replies allow.

A spot's *cost* is minus the log prior of the tree with the subtree there, up to a constant. A
tolerant learner adds minus the log-likelihood of the replies. Grafting changes the weight of every
node above the spot, so costs are found from the top down.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.linked_tree import NO_NODE, LinkedTree, Spot
from pc_gym.domains.taxonomy.posterior.prior import Prior
from pc_gym.domains.taxonomy.posterior.reply_costs import ReplyCosts
from pc_gym.domains.taxonomy.tuning import NEGLIGIBLE_COST
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import Array

BESIDE, JOINING = 0, 1  # the two spots at a node


class SpotCosts(Part):
    tree: LinkedTree
    allowed: AllowedSpots | ReplyCosts
    prior: Prior
    nodes: Array  # those that the subtree can reach, parents first; i is a place in this list
    path_cost: Array  # [i] of passing through the nodes above it
    cost: Array  # [i, BESIDE or JOINING]
    distances: Array  # [node] the sum of squared distances from its leaves to the subtree's
    cumulative: Array  # running totals of the spots' weights

    def __init__(self, allowed: AllowedSpots | ReplyCosts, prior: Prior) -> None:
        nodes = 2 * allowed.tree.items
        self.tree, self.allowed, self.prior = allowed.tree, allowed, prior
        self.nodes, self.cost = np.zeros(nodes, np.int64), np.zeros((nodes, 2))
        self.path_cost, self.distances = np.zeros((2, nodes))
        self.cumulative = np.zeros(2 * nodes)

    @kernel
    def list_costs(self, subtree: int, top: int, beside_top: bool, trust: float) -> int:
        """Fill in the costs at and under `top`. Counts the nodes."""
        tree, prior, moving = self.tree, self.prior, i64(self.tree.size[subtree])
        self.nodes[0], self.path_cost[0] = top, self.allowed.cost_of_reaching(top)
        self.measure(subtree, top)
        i, count = 0, 1
        while i < count:
            node = self.nodes[i]
            size = i64(tree.size[node])
            new_node = prior.split_cost(size + moving, self.distances[node], moving * size, trust)
            self.cost[i, BESIDE] = self.path_cost[i] + new_node if i or beside_top else np.inf
            self.cost[i, JOINING] = np.inf
            if self.allowed.is_open(node):
                count = self.enter(i, count, subtree, trust)
            i += 1
        return count

    @kernel
    def enter(self, i: int, count: int, subtree: int, trust: float) -> int:
        """Find the cost of joining a node, and list its children. Returns the new count."""
        tree, prior, node = self.tree, self.prior, self.nodes[i]
        size, moving, splits = i64(tree.size[node]), i64(tree.size[subtree]), tree.degree[node] - 1
        distances, pairs = prior.features.between_children(tree, node)
        inside = self.path_cost[i] + self.allowed.cost_of_entering(node)
        without_node = inside - splits * prior.split_cost(size, distances, pairs, trust)

        # As a further child, the subtree is apart from every leaf of the node.
        distances, pairs = distances + self.distances[node], pairs + moving * size
        joined = without_node + (splits + 1) * prior.split_cost(
            size + moving, distances, pairs, trust
        )
        self.cost[i, JOINING] = joined - (prior.log_fan[0] + prior.log[splits])

        # Under a child, it is apart only from the leaves of the other children.
        child = i64(tree.child[node])
        while child != NO_NODE:
            if self.allowed.can_reach(child):
                self.measure(subtree, child)
                others = distances - self.distances[child]
                other_pairs = pairs - moving * i64(tree.size[child])
                passing = splits * prior.split_cost(size + moving, others, other_pairs, trust)
                passing += self.allowed.cost_of_reaching(child)
                self.nodes[count], self.path_cost[count] = child, without_node + passing
                count += 1
            child = i64(tree.sibling[child])
        return count

    @kernel
    def measure(self, subtree: int, node: int) -> None:
        moving, size = i64(self.tree.size[subtree]), i64(self.tree.size[node])
        self.distances[node] = self.prior.features.distances(subtree, moving, node, size)

    @kernel
    def draw(self, count: int, stream: Array) -> Spot:
        """One of the listed spots, each with a chance in proportion to exp(−cost)."""
        least, total = np.inf, 0.0
        for i in range(count):
            least = min(least, self.cost[i, BESIDE], self.cost[i, JOINING])
        for i in range(count):
            for kind in (BESIDE, JOINING):
                excess = self.cost[i, kind] - least
                total += np.exp(-excess) if excess < NEGLIGIBLE_COST else 0.0
                self.cumulative[2 * i + kind] = total
        i, kind = divmod(streams.weighted(self.cumulative[: 2 * count], streams.uniform(stream)), 2)
        return self.nodes[i], kind == JOINING
