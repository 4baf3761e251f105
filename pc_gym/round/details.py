"""The parts of an observation that `observe_details` and `proposals="agent"` add."""

from typing import Any

from pc_gym.domains.interface import Details, Settings
from pc_gym.experts.exchange import Exchange
from pc_gym.jit import Part, fused, kernel
from pc_gym.protocol import UNSAID, Array
from pc_gym.round.counters import Counters
from pc_gym.round.observation import Layout


class LastRound(Part):
    exchange: Exchange
    counters: Counters
    answer_count: int

    def __init__(self, exchange: Exchange, counters: Counters, answer_count: int) -> None:
        self.exchange, self.counters, self.answer_count = exchange, counters, answer_count

    @kernel
    def write(self, query: Array, answers: Array, correction: Array) -> None:
        """The query is there already. All three are 0 where the last step was no round."""
        exchange, counters = self.exchange, self.counters
        for e in range(len(counters.rounds)):
            was_round = counters.rounds[e] > 0 and not counters.declared[e]
            for i in range(len(query)):
                query[i, e] = query[i, e] if was_round else 0
            for j in range(len(answers)):
                shown, revealed = exchange.shown[j, e], exchange.revealed[j, e]
                is_corrected = was_round and revealed != UNSAID and revealed != shown
                answers[j, e] = was_round * shown / (self.answer_count - 1)
                correction[j, e] = is_corrected * (revealed + 1) / self.answer_count


class Extras(Part):
    details: Details
    last_round: LastRound
    layout: Layout
    seed: Array
    has_candidates: bool
    has_details: bool

    def __init__(
        self, settings: Settings, beliefs: Any, exchange: Exchange, counters: Counters
    ) -> None:
        self.details = settings.domain.details(settings, beliefs)
        self.last_round = LastRound(exchange, counters, settings.domain.answer_count)
        self.layout, self.seed = Layout(settings), counters.candidate_seed
        self.has_candidates, self.has_details = (
            settings.candidates > 0,
            bool(settings.observe_details),
        )

    @fused
    def write(self, moved: Array, out: Array) -> None:
        rows, details = self.layout, self.details
        if not self.has_candidates:
            details.estimate_errors(moved)
        details.write_doubts(out[rows.doubts])
        if self.has_details:
            query = out[rows.last_query]
            details.write(moved, self.seed, query, out[rows.beliefs], out[rows.details])
            self.last_round.write(query, out[rows.last_answers], out[rows.last_correction])


class NoExtras(Part):
    @kernel
    def write(self, moved: Array, out: Array) -> None:
        pass
