"""The learner's side of a batch, as a loop over one `Belief` for each episode.

Every domain uses this but thresholds, whose steps are so cheap that they are vectorised.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pc_gym.domains.belief_loops import BeliefLoops
from pc_gym.domains.committee import Belief
from pc_gym.domains.interface import Settings, Told
from pc_gym.experts.estimate import Rates
from pc_gym.experts.exchange import Exchange
from pc_gym.jit import PartList
from pc_gym.jit.threads import Threads, free_cores
from pc_gym.protocol import DETAILS, Array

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
    loops: BeliefLoops  # made with the first belief, which shows whether they can be compiled

    def __init__(
        self, settings: Settings, episodes: int, new_belief: Callable[[Settings, int, Any], Belief]
    ) -> None:
        self.settings, self.new_belief = settings, new_belief
        self.has_begun, self.has_asked, self.contradicted = np.zeros((3, episodes), bool)
        self.estimated_error = np.ones(episodes)
        can_share = episodes > 1 and settings.domain.runs_in_threads
        self.threads = Threads((settings.threads or free_cores()) if can_share else 1)

    @property
    def each(self) -> PartList:
        return self.loops.each

    def begin(self, e: int, key: int, pool: Any) -> None:
        if not (self.has_begun[e] and self.each[e].restart(key)):
            belief = self.new_belief(self.settings, key, pool)
            if not hasattr(self, "loops"):
                self.loops = BeliefLoops(
                    self.settings, belief, self.contradicted, self.estimated_error
                )
            self.each[e], self.has_begun[e] = belief, True
        self.loops.encoded_hypotheses[e], self.has_asked[e] = 0, False
        self.loops.note_hypothesis(e)

    def ask(self, slot: Array, seed: Array, playing: Array, shown: Array) -> None:
        self.has_asked |= playing
        if self.loops.ask(slot, seed, playing, shown):
            for e in places(playing):
                if self.each[e].is_full():
                    self.each[e].make_room()

    def record(self, exchange: Exchange, playing: Array) -> None:
        given = exchange.handle if self.loops.is_compilable else exchange
        self.threads.run(self.loops.record, playing, given)

    def repair(self, due: Array, changed: Array) -> None:
        self.threads.run(self.loops.repair, due, changed)

    def central(self, due: Array, changed: Array) -> None:
        self.threads.run(self.loops.central, due, changed)

    def propose(self, seed: Array, due: Array) -> None:
        loops, is_designed = self.loops, self.settings.proposals == "designed"
        self.threads.run(
            loops.design_candidates if is_designed else loops.draw_candidates, due, seed
        )

    def write_hypothesis(self, out: Array) -> None:
        out[:] = self.loops.encoded_hypotheses.T

    def write_candidates(
        self, queries: Array, answers: Array, scores: Array, committee: Array
    ) -> None:
        for out, kept in [
            (queries, self.loops.encoded_queries),
            (answers, self.loops.encoded_answers),
            (scores, self.loops.scores),
            (committee, self.loops.encoded_votes),
        ]:
            out[:] = kept.reshape(out.shape[::-1]).T

    def query(self, e: int) -> Any:
        return self.each[e].name_query(self.loops.asked[e])

    def hypothesis(self, e: int) -> Any:
        return self.each[e].hypothesis

    def version_space(self, e: int) -> Any:
        return self.each[e].version_space()

    def adopt(self, e: int, hypothesis: Any) -> bool:
        changed: bool = self.each[e].adopt(hypothesis)
        self.loops.note_hypothesis(e)
        return changed

    def offer(self, e: int, queries: Sequence[Any]) -> None:
        self.each[e].refresh_committee()
        self.loops.set_candidates(e, self.each[e].read_queries(queries))

    def compose(self, actions: Array, seed: Array) -> None:
        for e, belief in enumerate(self.each):
            self.loops.candidates[e] = [belief.compose(actions[e], seed.item(e))]

    def candidate(self, e: int, k: int) -> Any:
        return self.each[e].name_query(self.loops.candidates[e][k])

    def expert_rates(self, e: int) -> Rates:
        self.each[e].refresh_committee()
        rates: Rates = self.each[e].expert_rates()
        return rates

    def doubts(self, e: int) -> list[tuple[int, Told, float]]:
        doubts: list[tuple[int, Told, float]] = self.each[e].doubts()
        return doubts
