"""The errors of a tree on some random queries."""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.query_shape import triplet_answer
from pc_gym.jit import Part, kernel, long_kernel
from pc_gym.protocol import Array


class ErrorSample(Part):
    """Queries that the learner never sees, with a target's answers on them."""

    queries: Array  # [place, query]
    truth: Array  # [component, query]
    met: Array  # [pair, query] working space
    answers: Array  # [query]
    mistakes: Array  # [query]

    def __init__(self, target: Forest, count: int, stream: Array) -> None:
        shape = target.shape
        queries = np.empty((count, shape.size), np.int16)
        streams.draw_different(stream, target.order.shape[1], queries)
        self.queries = queries.T.copy()
        self.truth = np.zeros((len(shape.triplets), count), np.int16)
        self.met = np.zeros((len(shape.pairs), count), np.int16)
        self.answers, self.mistakes = np.zeros((2, count), np.int16)
        self.take_truth(target)

    @kernel
    def take_truth(self, target: Forest) -> None:
        self.find_meetings(target)
        for j in range(len(self.truth)):
            self.answer(target.shape.sides[j], self.truth[j])

    @long_kernel
    def errors(self, tree: Forest) -> tuple[float, float]:
        """err and err_c on the sample."""
        mistakes = self.mistakes
        self.find_meetings(tree)
        mistakes[:] = 0
        for j in range(len(self.truth)):
            self.answer(tree.shape.sides[j], self.answers)
            for q in range(len(mistakes)):
                mistakes[q] += self.answers[q] != self.truth[j, q]
        queries = components = 0
        for q in range(len(mistakes)):
            queries += mistakes[q] > 0
            components += mistakes[q]
        return queries / len(mistakes), components / self.truth.size

    @kernel
    def find_meetings(self, tree: Forest) -> None:
        for p, (a, b) in enumerate(tree.shape.pairs):
            for q in range(len(self.mistakes)):
                self.met[p, q] = tree.meet(0, self.queries[a, q], self.queries[b, q])

    @kernel
    def answer(self, sides: Array, out: Array) -> None:
        ab, ac, bc = self.met[sides[0]], self.met[sides[1]], self.met[sides[2]]
        for q in range(len(out)):
            out[q] = triplet_answer(ab[q], ac[q], bc[q])
