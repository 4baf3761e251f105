"""The central hypothesis: each subtree goes where most of the committee would put it."""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.linked_tree import NO_NODE, LinkedTree, Spot
from pc_gym.domains.taxonomy.tuning import MEMBERS_A_SAMPLE
from pc_gym.jit import Part, i64, kernel, long_kernel
from pc_gym.protocol import Array


class Consensus(Part):
    tree: LinkedTree
    allowed: AllowedSpots
    committee: Forest
    stream: Array
    children: Array  # of the node that is being voted on
    sample_leaves: Array  # a random leaf under each

    # [child] the votes that the subtree is with it, apart from it and another, or outside both.
    inside: Array
    apart: Array
    outside: Array

    def __init__(self, allowed: AllowedSpots, committee: Forest, stream: Array) -> None:
        self.tree, self.allowed = allowed.tree, allowed
        self.committee, self.stream = committee, stream
        self.children, self.sample_leaves = np.zeros((2, self.tree.items), np.int64)
        self.inside, self.apart, self.outside = np.zeros((3, self.tree.items), np.int64)

    @long_kernel
    def improve(self, hypothesis: Forest, focus: Array, moves: int) -> None:
        """Regraft the subtrees of a consistent hypothesis that `LinkedTree.pick` chooses."""
        self.tree.load(hypothesis, 0)
        for _ in range(moves):
            subtree = self.tree.pick(focus, self.stream)
            if subtree != NO_NODE:
                self.regraft(subtree)
        self.tree.store(hypothesis, 0)

    @long_kernel
    def place(self, hypothesis: Forest, items: Array, moves: int) -> None:
        """Regraft only some single items."""
        self.tree.load(hypothesis, 0)
        for _ in range(moves):
            self.regraft(i64(items[streams.below(self.stream, len(items))]))
        self.tree.store(hypothesis, 0)

    @kernel
    def regraft(self, subtree: int) -> None:
        self.tree.prune(subtree)
        node, joins = self.choose_spot(subtree)
        self.tree.graft(subtree, node, joins)

    @kernel
    def choose_spot(self, subtree: int) -> Spot:
        """Follow the votes down from the highest allowed node, and take the best spot on the way.

        A spot's merit counts the triplets on which it agrees with the members. So a large clade
        outweighs a few stray items, which would otherwise draw their neighbours out after them.
        """
        tree, members = self.tree, len(self.committee.order)
        node, may_go_beside = self.allowed.find(subtree)
        best, most, merit = (node, False), 0.0 if may_go_beside else -np.inf, 0.0
        while self.allowed.is_open(node):
            self.vote(subtree, node)
            favourite, support, gain = NO_NODE, -1, 0
            for i, child in enumerate(self.children[: tree.degree[node]]):
                pairs = i64(tree.size[child]) * (i64(tree.size[node]) - i64(tree.size[child]))
                merit += pairs * (self.apart[i] - self.outside[i]) / 2
                if pairs * self.inside[i] > support and self.allowed.can_reach(child):
                    favourite, support = child, pairs * self.inside[i]
                    gain = support - pairs * self.apart[i]
            if merit > most:
                best, most = (node, True), merit
            if favourite == NO_NODE:
                break
            node, merit = favourite, merit + gain
            if merit > most:
                best, most = (node, False), merit
            if merit + members * i64(tree.size[node]) ** 2 / 2 <= most:  # all that lies below
                break
        return best

    @kernel
    def vote(self, subtree: int, node: int) -> None:
        """For each child, members answer on a leaf each of it, the subtree and another child."""
        tree, committee, leaves = self.tree, self.committee, self.sample_leaves
        degree, child = tree.degree[node], tree.child[node]
        for i in range(degree):
            self.children[i], child = child, tree.sibling[child]
            self.inside[i] = self.apart[i] = self.outside[i] = 0
        x = first = second = 0
        for member in range(len(committee.order)):
            if member % MEMBERS_A_SAMPLE == 0:
                x = tree.marked[streams.below(self.stream, i64(tree.size[subtree]))]
                for i in range(degree):
                    leaves[i] = self.random_leaf(self.children[i])
                first, second = self.two_children(node)
            to_first = committee.meet(member, x, leaves[first])
            to_second = committee.meet(member, x, leaves[second])
            between = committee.meet(member, leaves[first], leaves[second])
            self.count(first, to_first, to_second, between)
            self.count(second, to_second, to_first, between)
            for i in range(degree if degree > 2 else 0):
                if i != first and i != second:
                    to_child = committee.meet(member, x, leaves[i])
                    between = committee.meet(member, leaves[i], leaves[first])
                    self.count(i, to_child, to_first, between)

    @kernel
    def count(self, i: int, to_child: int, to_other: int, between: int) -> None:
        """From the heights at which a triplet's pairs meet."""
        self.inside[i] += to_child < to_other
        self.apart[i] += (to_child == to_other) & (to_child == between)
        self.outside[i] += between < to_child

    @kernel
    def two_children(self, node: int) -> tuple[int, int]:
        """The places of two different ones, each drawn by its number of leaves."""
        if self.tree.degree[node] == 2:
            return 0, 1
        leaves = i64(self.tree.size[node])
        first = self.child_holding(streams.below(self.stream, leaves), NO_NODE)
        leaves -= i64(self.tree.size[self.children[first]])
        return first, self.child_holding(streams.below(self.stream, leaves), first)

    @kernel
    def child_holding(self, rank: int, left_out: int) -> int:
        i = -1
        while rank >= 0:
            i += 1
            rank -= i64(self.tree.size[self.children[i]]) * (i != left_out)
        return i

    @kernel
    def random_leaf(self, node: int) -> int:
        tree = self.tree
        rank = streams.below(self.stream, i64(tree.size[node]))
        while node >= tree.items:
            node = tree.child[node]
            while rank >= tree.size[node]:
                rank -= tree.size[node]
                node = tree.sibling[node]
        return node
