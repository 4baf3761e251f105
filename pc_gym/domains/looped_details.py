"""The details of a batch's observations, as a loop over one `Belief` for each episode."""

import numpy as np

from pc_gym.domains.looped import LoopedBeliefs, places
from pc_gym.protocol import BELIEFS, DETAILS, Array


class LoopedDetails:
    def __init__(self, beliefs: LoopedBeliefs) -> None:
        settings, episodes = beliefs.settings, len(beliefs.contradicted)
        self.beliefs = beliefs
        # Kept because a step may leave some episodes as they were.
        self.last_queries = np.zeros((episodes, settings.domain.query_size), np.float32)
        self.summaries = np.zeros((episodes, len(BELIEFS)), np.float32)
        self.details = np.zeros((episodes, settings.candidates, len(DETAILS)), np.float32)

    def estimate_errors(self, moved: Array) -> None:
        for e in places(moved):
            self.beliefs.each[e].refresh_committee()
            self.beliefs.estimated_error[e] = self.beliefs.each[e].estimate_error()

    def write_doubts(self, out: Array) -> None:
        for e, belief in enumerate(self.beliefs.each if len(out) else []):
            doubts = belief.item_doubts()[: len(out)]
            out[: len(doubts), e], out[len(doubts) :, e] = doubts, 0

    def write(
        self, moved: Array, seed: Array, last_query: Array, beliefs: Array, details: Array
    ) -> None:
        for e in places(moved):
            belief, asked = self.beliefs.each[e], self.beliefs.loops.asked[e]
            if self.beliefs.has_asked[e]:
                self.last_queries[e] = belief.encode_queries(np.array([asked])).ravel()
            self.summaries[e] = *belief.expert_rates(), belief.survey(seed.item(e))
            if len(details):
                belief.describe(self.beliefs.loops.candidates[e], self.details[e])
        last_query[:], beliefs[:] = self.last_queries.T, self.summaries.T.clip(0, 1)
        details[:] = self.details.reshape(len(moved), len(details)).T
