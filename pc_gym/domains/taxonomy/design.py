"""Searches for the queries whose replies would lower the error most."""

import numpy as np

from pc_gym import streams
from pc_gym.jit import Part, f32, i64, kernel, vector_kernel
from pc_gym.domains.panel import RIGHT, Panel
from pc_gym.domains.taxonomy.forest import Forest, draw_queries
from pc_gym.protocol import Array


class Designer(Part):
    hypothesis: Forest
    committee: Forest
    panel: Panel
    grain: float  # mistakes inside clades much smaller than this hardly count in the error
    allowed: Array  # [item]
    shown: Array
    top: Array
    kept: Array

    def __init__(self, hypothesis: Forest, committee: Forest, panel: Panel, epsilon: float) -> None:
        self.hypothesis, self.committee, self.panel = hypothesis, committee, panel
        self.grain = float(0.1 * hypothesis.order.shape[1] * np.sqrt(epsilon))
        self.allowed = np.ones(hypothesis.order.shape[1], bool)
        self.shown = np.zeros(len(panel.answers), np.int32)
        self.top = np.zeros(len(panel.best), f32)
        self.kept = np.zeros_like(committee.met)

    @vector_kernel
    def value(self, query: Array, only: int) -> float:
        """The reply's information, discounted where the mistakes it may find lie too low."""
        panel, top = self.panel, self.top
        self.hypothesis.show(0, query, self.shown)
        self.committee.poll(query, only, panel)
        information = panel.information(self.shown)
        top[:] = 0
        for j in range(len(self.shown)):
            for m in range(len(top)):
                top[m] = max(top[m], panel.glare[j, m] * f32(panel.priority[j, m] > RIGHT))
        worth = correcting = f32(0)
        for m in range(len(top)):
            worth += top[m] ** 2 / (top[m] ** 2 + f32(self.grain**2 + 1e-6))
            correcting += f32(top[m] > 0)
        return float(information * worth / max(correcting, f32(1)))

    @kernel
    def neighbour(self, query: Array, stream: Array) -> int:
        """Any item, or one at a distance from an item of the query that is uniform in its log."""
        hypothesis, items = self.hypothesis, self.hypothesis.order.shape[1]
        if streams.uniform(stream) >= 0.5:
            return streams.below(stream, items)
        distance = int(items ** streams.uniform(stream)) * (2 * streams.below(stream, 2) - 1)
        leaf = hypothesis.place[0, query[streams.below(stream, len(query))]] + distance
        item: int = i64(hypothesis.order[0, leaf % items])
        return item

    @kernel
    def climb(self, query: Array, swaps: int, stream: Array) -> float:
        """Swap single items, keeping each swap that is no worse. Returns the value reached."""
        met, kept = self.committee.met, self.kept
        best = self.value(query, -1)
        improved = True
        for _ in range(swaps):
            item, place = self.neighbour(query, stream), streams.below(stream, len(query))
            unfit = not self.allowed[item]
            for other in query:
                unfit |= other == item
            if unfit:
                continue
            source, copy = (met, kept) if improved else (kept, met)
            for p in range(len(met)):
                for m in range(met.shape[1]):
                    copy[p, m] = source[p, m]
            old, query[place] = query[place], item
            value = self.value(query, place)
            improved = value >= best
            if improved:
                best = value
            else:
                query[place] = old
        return best

    def search(self, items: Array, count: int, swaps: int, stream: Array) -> Array:
        """Climb from random queries on these items, giving the best ones ever more of the swaps."""
        self.allowed[:], self.allowed[items] = False, True
        queries = np.empty((count, self.hypothesis.shape.pairs.max() + 1), np.int16)
        draw_queries(stream, len(items), queries)
        queries = items[queries]
        stages = len(queries).bit_length()
        leaders = list(queries)
        for _ in range(stages):
            values = [self.climb(q, swaps // stages // len(leaders), stream) for q in leaders]
            leaders = [leaders[i] for i in np.argsort(values)[len(leaders) // 2 :]]
        return queries
