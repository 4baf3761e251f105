"""The loops over a batch's beliefs. They are compiled if the beliefs are."""

from typing import Any

import numpy as np

from pc_gym.domains.committee import Belief
from pc_gym.domains.interface import Settings
from pc_gym.experts.exchange import Exchange
from pc_gym.jit import Part, PartList, fused, kernel, put
from pc_gym.jit.threads import claim
from pc_gym.protocol import BLIND, SCORES, Array


@kernel
def _scale(values: Array, largest: int, out: Array) -> None:
    for j in range(len(values)):
        out[j] = values[j] / largest


class BeliefLoops(Part):
    """A loop that claims its episodes may run in several threads at once."""

    each: PartList
    candidates: Any  # [episode, candidate] queries, in an array if compiled and else in lists
    asked: Any  # [episode]
    largest_answer: int
    contradicted: Array
    estimated_error: Array

    # Parts of the observations, kept because a step may leave some episodes as they were.
    encoded_hypotheses: Array
    encoded_queries: Array
    encoded_answers: Array
    scores: Array
    encoded_votes: Array  # [episode and candidate, member, component]

    def __init__(
        self, settings: Settings, example: Belief, contradicted: Array, estimated_error: Array
    ) -> None:
        domain, episodes = settings.domain, len(contradicted)
        self.each, self.largest_answer = PartList(episodes, example), domain.answer_count - 1
        self.contradicted, self.estimated_error = contradicted, estimated_error
        self.candidates, self.asked = [None] * episodes, [None] * episodes
        if example.is_compilable:
            queries = example.draw_queries(0, max(settings.candidates, 1))
            self.candidates = np.zeros((episodes, *queries.shape), queries.dtype)
            self.asked = self.candidates[:, 0].copy()

        candidates = episodes, settings.candidates
        members = settings.committee_size if settings.observe_committee else 0
        self.encoded_hypotheses = np.zeros((episodes, domain.hypothesis_size), np.float32)
        self.encoded_queries = np.zeros((*candidates, domain.query_size), np.float32)
        self.encoded_answers = np.zeros((*candidates, domain.components), np.float32)
        self.scores = np.zeros((*candidates, len(SCORES)), np.float32)
        votes = episodes * settings.candidates, members, domain.components
        self.encoded_votes = np.zeros(votes, np.float32)

    @fused
    def ask(self, slot: Array, seed: Array, playing: Array, shown: Array) -> bool:
        """True if some belief must make room for the reply."""
        is_full = False
        for e in range(len(playing)):
            if playing[e]:
                belief = self.each[e]
                if slot[e] == BLIND:
                    put(self.asked, e, belief.draw_queries(int(seed[e]), 1)[0])
                else:
                    put(self.asked, e, self.candidates[e][slot[e] - 1])
                put(shown.T, e, belief.answer(self.asked[e]))
                is_full |= belief.is_full()
        return is_full

    @fused
    def record(self, due: Array, exchange: Exchange) -> None:
        for e in range(len(due)):
            if claim(due, e):
                belief, query = self.each[e], self.asked[e]
                shown, revealed = exchange.shown[:, e].copy(), exchange.revealed[:, e].copy()
                if belief.committee_is_current[0]:
                    belief.calibrate(query, shown, revealed)
                belief.record(query, shown, revealed)
                belief.committee_is_current[0] = False
                if not exchange.accepted[e]:
                    self.contradicted[e] = belief.contradicted[0] = True

    @fused
    def repair(self, due: Array, changed: Array) -> None:
        for e in range(len(due)):
            if claim(due, e):
                changed[e] = self.after_update(e, self.each[e].repair())

    @fused
    def central(self, due: Array, changed: Array) -> None:
        for e in range(len(due)):
            if claim(due, e):
                self.each[e].refresh_committee()
                changed[e] = self.after_update(e, self.each[e].central())

    @fused
    def after_update(self, e: int, changed: bool) -> bool:
        self.contradicted[e] = self.each[e].contradicted[0] = False
        if changed:
            self.note_hypothesis(e)
        return changed

    @fused
    def note_hypothesis(self, e: int) -> None:
        """Take in a hypothesis that may have changed."""
        self.contradicted[e], encoded = (
            self.each[e].contradicted[0],
            self.each[e].encode_hypothesis(),
        )
        put(self.encoded_hypotheses[:, : len(encoded)], e, encoded)

    @fused
    def draw_candidates(self, due: Array, seed: Array) -> None:
        for e in range(len(due)):
            if claim(due, e):
                self.each[e].refresh_committee()
                self.set_candidates(
                    e, self.each[e].draw_queries(int(seed[e]), self.scores.shape[1])
                )

    def design_candidates(self, due: Array, seed: Array) -> None:
        """A search is long enough to leave its outer loop to Python."""
        for e in range(len(due)):
            if claim(due, e):
                self.each[e].refresh_committee()
                self.set_candidates(
                    e, self.each[e].design_queries(int(seed[e]), self.scores.shape[1])
                )

    @fused
    def set_candidates(self, e: int, queries: Any) -> None:
        belief, count = self.each[e], len(queries)
        put(self.candidates, e, queries)
        put(self.encoded_queries, e, belief.encode_queries(queries).reshape(count, -1))
        self.estimated_error[e] = belief.estimate_error()
        for k in range(count):
            shown = belief.answer(queries[k])
            belief.vote(queries[k])
            belief.votes.score(shown, self.scores[e, k])
            _scale(shown, self.largest_answer, self.encoded_answers[e, k])
            for m, encoded in enumerate(self.encoded_votes[e * count + k]):
                _scale(belief.votes.model.answers[:, m], self.largest_answer, encoded)
