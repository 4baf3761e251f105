"""The learner's estimate of its own error: its error against the members of the committee."""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.jit import Part, kernel
from pc_gym.protocol import Array


class ErrorEstimate(Part):
    hypothesis: Forest
    committee: Forest
    stream: Array
    query: Array
    mine: Array
    theirs: Array

    def __init__(self, hypothesis: Forest, committee: Forest, stream: Array) -> None:
        self.hypothesis, self.committee, self.stream = hypothesis, committee, stream
        self.query = np.zeros((1, committee.shape.size), np.int16)
        self.mine, self.theirs = np.zeros((2, len(committee.shape.triplets)), np.int32)

    @kernel
    def errors(self, items: Array, most_queries: int, enough: int) -> tuple[float, float]:
        """err and err_c, on random queries from some items, until enough are wrong to tell."""
        members, query = len(self.committee.order), self.query[0]
        asked = wrong_queries = wrong_components = 0
        while asked < most_queries and wrong_queries < enough:
            streams.draw_different(self.stream, len(items), self.query)
            for place in range(len(query)):
                query[place] = items[query[place]]
            self.committee.answer(asked % members, query, self.theirs)
            wrong = self.differences(self.hypothesis, 0)
            asked += 1
            wrong_queries += wrong > 0
            wrong_components += wrong
        return wrong_queries / asked, wrong_components / (asked * len(self.mine))

    @kernel
    def is_nearer(self, member: int) -> bool:
        """Whether a member is clearly nearer than the hypothesis to the other members."""
        members, items = self.committee.order.shape
        asked = wrong_queries = by_hypothesis = by_member = 0
        while asked < tuning.MOST_QUERIES_TO_COMPARE and wrong_queries < tuning.MISTAKES_TO_COMPARE:
            streams.draw_different(self.stream, items, self.query)
            other = (member + 1 + asked % max(members - 1, 1)) % members
            self.committee.answer(other, self.query[0], self.theirs)
            mine, its = (
                self.differences(self.hypothesis, 0),
                self.differences(self.committee, member),
            )
            by_hypothesis, by_member = by_hypothesis + mine, by_member + its
            asked += 1
            wrong_queries += mine + its > 0
        return by_hypothesis > tuning.ASTRAY * by_member

    @kernel
    def differences(self, trees: Forest, t: int) -> int:
        """Between a tree's answers on the query in hand and `theirs`."""
        trees.answer(t, self.query[0], self.mine)
        count = 0
        for j in range(len(self.mine)):
            count += self.mine[j] != self.theirs[j]
        return count
