"""The learner's side of a batch, as a loop over one `Belief` for each episode.

Every domain uses this but thresholds, whose steps are so cheap that they are vectorised.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pc_gym.domains.committee import Belief
from pc_gym.domains.interface import Settings, Told
from pc_gym.experts.estimate import Rates
from pc_gym.experts.exchange import Exchange
from pc_gym.protocol import BLIND, DETAILS, SCORES, Array

PYTHON_BYTES = 8_000  # the objects around one episode's arrays


def places(mask: Array) -> list[int]:
    """The episodes under a mask."""
    return mask.nonzero()[0].tolist()


def looped_bytes(settings: Settings) -> int:
    """About how much memory an episode holds, besides what is particular to its domain."""
    domain, members = settings.domain, settings.committee_size
    votes = (domain.components + 1) * (16 * members + 8 * domain.answer_count)
    answers = domain.components * (1 + members * settings.observe_committee)
    encoded = domain.hypothesis_size + settings.candidates * (domain.query_size + answers + 4)
    votes += settings.observe_details * (4 * members**2 + 4 * len(DETAILS) * settings.candidates)
    return PYTHON_BYTES + votes + 4 * encoded


class LoopedBeliefs:
    def __init__(
        self, settings: Settings, episodes: int, new_belief: Callable[[Settings, int, Any], Belief]
    ) -> None:
        self.settings, self.new_belief = settings, new_belief
        self.each: list[Any] = [None] * episodes
        self.candidates: list[Any] = [None] * episodes
        self.asked: list[Any] = [None] * episodes
        self.shown: list[Any] = [None] * episodes
        self.contradicted = np.zeros(episodes, bool)
        self.estimated_error = np.ones(episodes)

        # Parts of the observations, kept because a step may leave some episodes as they were.
        domain, candidates = settings.domain, (episodes, settings.candidates)
        members = settings.committee_size if settings.observe_committee else 0
        self.encoded_hypotheses = np.zeros((episodes, domain.hypothesis_size), np.float32)
        self.encoded_queries = np.zeros((*candidates, domain.query_size), np.float32)
        self.encoded_answers = np.zeros((*candidates, domain.components), np.float32)
        self.scores = np.zeros((*candidates, len(SCORES)), np.float32)
        self.encoded_votes = np.zeros((*candidates, members, domain.components), np.float32)

    def begin(self, e: int, key: int, pool: Any) -> None:
        self.each[e] = self.new_belief(self.settings, key, pool)
        self.encoded_hypotheses[e], self.asked[e] = 0, None
        self.note_hypothesis(e)

    def ask(self, slot: Array, seed: Array, playing: Array, shown: Array) -> None:
        for e in places(playing):
            belief, k = self.each[e], slot.item(e)
            is_blind = k == BLIND
            query = (
                belief.draw_queries(seed.item(e), 1)[0] if is_blind else self.candidates[e][k - 1]
            )
            self.asked[e] = query
            shown[:, e] = self.shown[e] = belief.answer(query)

    def record(self, exchange: Exchange, playing: Array) -> None:
        for e in places(playing):
            belief, query = self.each[e], self.asked[e]
            if exchange.skipped[e]:
                belief.skip(query)
                continue
            revealed = exchange.revealed[:, e].copy()
            if belief.committee_is_current:
                belief.calibrate(query, self.shown[e], revealed)
            belief.record(query, self.shown[e], revealed)
            belief.committee_is_current = False
            if not exchange.accepted[e]:
                self.contradicted[e] = belief.contradicted = True

    def repair(self, due: Array, changed: Array) -> None:
        for e in places(due):
            changed[e] = self._after_update(e, self.each[e].repair())

    def central(self, due: Array, changed: Array) -> None:
        for e in places(due):
            self.each[e].refresh_committee()
            changed[e] = self._after_update(e, self.each[e].central())

    def _after_update(self, e: int, changed: bool) -> bool:
        self.contradicted[e] = self.each[e].contradicted = False
        if changed:
            self.note_hypothesis(e)
        return changed

    def note_hypothesis(self, e: int) -> None:
        """Take in a hypothesis that may have changed."""
        self.contradicted[e], encoded = self.each[e].contradicted, self.each[e].encode_hypothesis()
        self.encoded_hypotheses[e, : len(encoded)] = encoded

    def propose(self, seed: Array, due: Array) -> None:
        for e in places(due):
            belief = self.each[e]
            belief.refresh_committee()
            is_designed = self.settings.proposals == "designed"
            find = belief.design_queries if is_designed else belief.draw_queries
            self._set_candidates(e, find(seed.item(e), self.settings.candidates))

    def _set_candidates(self, e: int, queries: Any) -> None:
        belief, answers, scores = self.each[e], self.encoded_answers[e], self.scores[e]
        self.candidates[e], self.estimated_error[e] = queries, belief.estimate_error()
        largest_answer = self.settings.domain.answer_count - 1
        for k, query in enumerate(queries):
            answers[k] = shown = belief.answer(query)
            belief.vote(query)
            belief.votes.score(shown, scores[k])
            if self.settings.observe_committee:
                self.encoded_votes[e, k] = belief.votes.model.answers.T / largest_answer
        answers /= largest_answer
        self.encoded_queries[e] = belief.encode_queries(queries).reshape(len(queries), -1)

    def write_hypothesis(self, out: Array) -> None:
        out[:] = self.encoded_hypotheses.T

    def write_candidates(
        self, queries: Array, answers: Array, scores: Array, committee: Array
    ) -> None:
        for out, kept in [
            (queries, self.encoded_queries),
            (answers, self.encoded_answers),
            (scores, self.scores),
            (committee, self.encoded_votes),
        ]:
            out[:] = kept.reshape(len(kept), len(out)).T

    def query(self, e: int) -> Any:
        return self.each[e].name_query(self.asked[e])

    def hypothesis(self, e: int) -> Any:
        return self.each[e].hypothesis

    def version_space(self, e: int) -> Any:
        return self.each[e].version_space()

    def adopt(self, e: int, hypothesis: Any) -> bool:
        changed: bool = self.each[e].adopt(hypothesis)
        self.note_hypothesis(e)
        return changed

    def offer(self, e: int, queries: Sequence[Any]) -> None:
        self.each[e].refresh_committee()
        self._set_candidates(e, self.each[e].read_queries(queries))

    def compose(self, actions: Array, seed: Array) -> None:
        for e, belief in enumerate(self.each):
            self.candidates[e] = [belief.compose(actions[e], seed.item(e))]

    def candidate(self, e: int, k: int) -> Any:
        return self.each[e].name_query(self.candidates[e][k])

    def expert_rates(self, e: int) -> Rates:
        self.each[e].refresh_committee()
        rates: Rates = self.each[e].expert_rates()
        return rates

    def doubts(self, e: int) -> list[tuple[int, Told, float]]:
        doubts: list[tuple[int, Told, float]] = self.each[e].doubts()
        return doubts
