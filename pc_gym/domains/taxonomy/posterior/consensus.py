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
    votes: Array  # for each

    def __init__(self, allowed: AllowedSpots, committee: Forest, stream: Array) -> None:
        self.tree, self.allowed = allowed.tree, allowed
        self.committee, self.stream = committee, stream
        self.children, self.sample_leaves, self.votes = np.zeros((3, self.tree.items), np.int64)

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
        """Go down from the highest allowed node for as long as the votes favour a child."""
        node, may_go_beside = self.allowed.find(subtree)
        while self.allowed.is_open(node):
            joining, beside = self.vote(subtree, node)
            if not may_go_beside:
                beside = -1
            best, most = NO_NODE, max(joining, beside)
            for i in range(self.tree.degree[node]):
                if self.votes[i] > most and self.allowed.can_reach(self.children[i]):
                    best, most = self.children[i], self.votes[i]
            if best == NO_NODE:
                return node, joining > beside
            node, may_go_beside = best, True
        return node, False

    @kernel
    def vote(self, subtree: int, node: int) -> tuple[int, int]:
        """Fill in the votes for each child. Returns those for joining the node, and beside it.

        A member finds the child nearest the subtree, and compares that with another child.
        """
        tree, committee, leaves = self.tree, self.committee, self.sample_leaves
        degree, child = tree.degree[node], tree.child[node]
        for i in range(degree):
            self.children[i], self.votes[i], child = child, 0, tree.sibling[child]
        joining = beside = x = 0
        for member in range(len(committee.order)):
            if member % MEMBERS_A_SAMPLE == 0:
                x = tree.marked[streams.below(self.stream, i64(tree.size[subtree]))]
                for i in range(degree):
                    leaves[i] = self.random_leaf(self.children[i])
            nearest, to_subtree = 0, committee.meet(member, x, leaves[0])
            for i in range(1, degree):
                height = committee.meet(member, x, leaves[i])
                if height < to_subtree:
                    nearest, to_subtree = i, height
            other = (nearest + 1 + member % (degree - 1)) % degree
            to_other = committee.meet(member, leaves[nearest], leaves[other])
            self.votes[nearest] += to_subtree < to_other
            joining += to_subtree == to_other
            beside += to_subtree > to_other
        return joining, beside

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
