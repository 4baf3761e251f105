"""The central hypothesis: each subtree goes where most of the committee would put it."""

import numpy as np

from pc_gym import streams
from pc_gym.jit import Part, i64, kernel
from pc_gym.domains.taxonomy.feedback import END, Records
from pc_gym.domains.taxonomy.forest import Forest, draw_queries
from pc_gym.domains.taxonomy.scaffold import Scaffold
from pc_gym.protocol import Array

MEMBERS_AN_ENVOY = 4  # finding a random leaf costs more than asking a member about it


class Consensus(Part):
    tree: Scaffold
    committee: Forest
    stream: Array
    children: Array
    envoys: Array  # a leaf under each child
    votes: Array
    query: Array
    answers: Array

    def __init__(self, tree: Scaffold, committee: Forest, stream: Array, query_size: int) -> None:
        self.tree, self.committee, self.stream = tree, committee, stream
        self.children, self.envoys, self.votes = np.zeros((3, tree.items), np.int64)
        self.query = np.zeros((1, query_size), np.int16)
        self.answers = np.zeros((2, len(committee.shape.triplets)), np.int32)

    @kernel
    def centre(
        self, hypothesis: Forest, triplets: Records, focus: Array, climb: float, moves: int
    ) -> None:
        """Improve a consistent hypothesis by moves that `Scaffold.pick` chooses."""
        tree = self.tree
        tree.load(hypothesis, 0)
        for _ in range(moves):
            subtree = tree.pick(focus, climb, self.stream)
            if subtree != END:
                tree.prune(subtree)
                node, beside = tree.confine(subtree, triplets)
                joins = False
                while tree.is_open(node):
                    child, joins = self.vote(subtree, node, beside)
                    if child == END:
                        break
                    node, beside = child, True
                tree.graft(subtree, node, joins)
        tree.store(hypothesis, 0)

    @kernel
    def leaf_under(self, node: int) -> int:
        """A uniformly random one."""
        tree = self.tree
        rank = streams.below(self.stream, i64(tree.size[node]))
        while node >= tree.items:
            node = tree.child[node]
            while rank >= tree.size[node]:
                rank -= tree.size[node]
                node = tree.sibling[node]
        return node

    @kernel
    def vote(self, subtree: int, node: int, beside: bool) -> tuple[int, bool]:
        """The child of `node` that the subtree belongs with, or END and whether it joins `node`."""
        tree, committee, degree = self.tree, self.committee, self.tree.degree[node]
        child = tree.child[node]
        for i in range(degree):
            self.children[i], self.votes[i], child = child, 0, tree.sibling[child]
        outside = level = x = 0
        for member in range(len(committee.order)):
            if member % MEMBERS_AN_ENVOY == 0:
                x = tree.leaves[streams.below(self.stream, i64(tree.size[subtree]))]
                for i in range(degree):
                    self.envoys[i] = self.leaf_under(self.children[i])
            nearest, lowest = 0, committee.meet(member, x, self.envoys[0])
            for i in range(1, degree):
                height = committee.meet(member, x, self.envoys[i])
                if height < lowest:
                    nearest, lowest = i, height
            rival = self.envoys[(nearest + 1 + member % (degree - 1)) % degree]
            apart = committee.meet(member, self.envoys[nearest], rival)
            self.votes[nearest] += lowest < apart
            level += lowest == apart
            outside += lowest > apart
        best, most = END, max(level, outside if beside else -1)
        for i in range(degree):
            if self.votes[i] > most and tree.barred[self.children[i]] != tree.move[0]:
                best, most = self.children[i], self.votes[i]
        return best, best == END and (level > outside or not beside)

    @kernel
    def doubt(self, hypothesis: Forest, most: int, by_query: bool) -> float:
        """The error against the members, on random queries until enough are wrong to tell."""
        committee, query, mine, theirs = (
            self.committee,
            self.query[0],
            self.answers[0],
            self.answers[1],
        )
        asked = wrong_queries = wrong_components = 0
        while asked < most and wrong_queries < 16:
            draw_queries(self.stream, self.tree.items, self.query)
            hypothesis.show(0, query, mine)
            committee.show(asked % len(committee.order), query, theirs)
            wrong = 0
            for j in range(len(mine)):
                wrong += mine[j] != theirs[j]
            asked, wrong_queries, wrong_components = (
                asked + 1,
                wrong_queries + (wrong > 0),
                wrong_components + wrong,
            )
        return wrong_queries / asked if by_query else wrong_components / (asked * len(mine))
