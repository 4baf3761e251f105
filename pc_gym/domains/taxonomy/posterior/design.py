"""Searches for the queries whose replies would lower the error most."""

import numpy as np

from pc_gym import streams
from pc_gym.domains.scores import CommitteeVotes
from pc_gym.domains.taxonomy.forest import EVERY_PLACE, Forest
from pc_gym.domains.taxonomy.tuning import GRAIN, NEARBY_SHARE
from pc_gym.experts.reply_model import RIGHT
from pc_gym.jit import Part, f32, i64, kernel, larger, long_kernel
from pc_gym.protocol import Array


class QuerySearch(Part):
    hypothesis: Forest
    committee: Forest
    votes: CommitteeVotes
    grain: float  # mistakes inside clades much smaller than this hardly count in the error
    is_allowed: Array  # [item]
    shown: Array
    worst: Array  # [member] the size of the largest clade in which the hypothesis errs
    best_met: Array  # the committee's `met` for the best query so far

    def __init__(
        self, hypothesis: Forest, committee: Forest, votes: CommitteeVotes, epsilon: float
    ) -> None:
        members, items = committee.order.shape
        self.hypothesis, self.committee, self.votes = hypothesis, committee, votes
        self.grain = float(GRAIN * items * np.sqrt(epsilon))
        self.is_allowed = np.ones(items, bool)
        self.shown, self.worst = np.zeros(len(votes.forecast), np.int32), np.zeros(members, f32)
        self.best_met = np.zeros_like(committee.met)

    def search(self, items: Array, count: int, swaps: int, stream: Array) -> Array:
        """Climb from random queries on these items, giving the best ones ever more of the swaps."""
        self.is_allowed[:], self.is_allowed[items] = False, True
        queries = np.empty((count, self.hypothesis.shape.size), np.int16)
        streams.draw_different(stream, len(items), queries)
        queries = items[queries]
        stages, leaders = len(queries).bit_length(), list(queries)
        for _ in range(stages):
            values = [self.climb(q, swaps // stages // len(leaders), stream) for q in leaders]
            leaders = [leaders[i] for i in np.argsort(values, stable=True)[len(leaders) // 2 :]]
        return queries

    @long_kernel
    def climb(self, query: Array, swaps: int, stream: Array) -> float:
        """Swap single items, keeping each swap that is no worse. Returns the value reached."""
        best = self.value(query, EVERY_PLACE)
        _copy(self.committee.met, self.best_met)
        for _ in range(swaps):
            item, place = self.draw_item(query, stream), streams.below(stream, len(query))
            is_usable = self.is_allowed[item]
            for other in query:
                is_usable &= other != item
            if not is_usable:
                continue
            old, query[place] = query[place], item
            value = self.value(query, place)
            if value >= best:
                best = value
                _copy(self.committee.met, self.best_met)
            else:
                query[place] = old
                _copy(self.best_met, self.committee.met)
        return best

    @kernel
    def draw_item(self, query: Array, stream: Array) -> int:
        """Any item, or one at a distance from an item of the query that is uniform in its log."""
        hypothesis, items = self.hypothesis, self.hypothesis.order.shape[1]
        if streams.uniform(stream) >= NEARBY_SHARE:
            return streams.below(stream, items)
        distance = int(items ** streams.uniform(stream)) * (2 * streams.below(stream, 2) - 1)
        leaf = hypothesis.leaf[0, query[streams.below(stream, len(query))]] + distance
        item: int = i64(hypothesis.order[0, leaf % items])
        return item

    @kernel
    def value(self, query: Array, changed: int) -> float:
        """The reply's information, discounted where the mistakes it may find lie too low."""
        model, worst = self.votes.model, self.worst
        self.hypothesis.answer(0, query, self.shown)
        self.committee.answer_all(query, changed, model.answers, model.glare)
        information = self.votes.information(self.shown)
        for m in range(len(worst)):
            worst[m] = 0
        for j in range(len(self.shown)):
            for m in range(len(worst)):
                worst[m] = larger(worst[m], model.glare[j, m] * f32(model.priority[j, m] > RIGHT))
        worth = correcting = f32(0)
        for m in range(len(worst)):
            worth += worst[m] ** 2 / (worst[m] ** 2 + f32(self.grain**2 + 1e-6))
            correcting += f32(worst[m] > 0)
        worth /= max(correcting, f32(1))
        return float(information * worth * np.sqrt(worth))


@kernel
def _copy(source: Array, out: Array) -> None:
    for p in range(len(source)):
        for m in range(source.shape[1]):
            out[p, m] = source[p, m]
