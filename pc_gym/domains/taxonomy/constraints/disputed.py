"""Repairs against replies that may contradict each other."""

import numpy as np

from pc_gym.domains.taxonomy.constraints.repair import PLAINLY, Manner, Repairer
from pc_gym.domains.taxonomy.constraints.triplets import Triplets
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.tuning import RETRIED
from pc_gym.experts.exchange import NO_COMPONENT, first_corrected
from pc_gym.jit import Part, kernel, long_kernel
from pc_gym.protocol import UNSAID, Array

KEPT = -1


class DisputedTriplets(Part):
    """The triplets of every reply. Reply r has the rows from `starts[r]` up to `starts[r + 1]`.

    Methods take `kept`, which marks the rows that a tree satisfies and must go on satisfying.
    """

    triplets: Triplets
    repairer: Repairer
    starts: Array
    dropped_for: Array  # [reply] the newer one that it gave way to, or KEPT
    satisfied: Array  # working space
    saved: Array

    def __init__(self, items: int, query_size: int) -> None:
        self.triplets = Triplets(items, query_size, keeps_repeats=True)
        self.repairer, self.starts = Repairer(self.triplets), np.zeros(1, np.int64)
        self.dropped_for = np.zeros(0, np.int64)
        self.satisfied, self.saved = np.zeros(0, bool), np.zeros((2, items), np.int16)

    @property
    def replies(self) -> int:
        return len(self.starts) - 1

    def clear(self) -> None:
        self.starts, self.dropped_for = self.starts[:1], self.dropped_for[:0]
        self.satisfied = self.satisfied[:0]
        self.triplets.rows.keep(np.zeros(0, np.int64))

    def record(self, query: Array, shown: Array, revealed: Array) -> None:
        rows = self.triplets.rows
        rows.reserve(len(shown) + len(query) ** 2)
        self.repairer.blocks.reserve(rows.capacity)
        if first_corrected(shown, revealed) == NO_COMPONENT:  # a person may confirm only a part
            shown = np.full_like(shown, UNSAID)
        self.triplets.add_reply(query, shown, revealed)
        self.starts, self.satisfied = np.append(self.starts, len(rows)), np.zeros(len(rows), bool)
        self.dropped_for = np.append(self.dropped_for, KEPT)

    @kernel
    def holds(self, forest: Forest, t: int, row: int) -> bool:
        rows = self.triplets.rows
        a, b, c = rows.items[row]
        return bool(forest.triplet(t, a, b, c) == rows.answers[row, 0])

    @kernel
    def agrees(self, forest: Forest, t: int, reply: int) -> bool:
        row, stop = self.starts[reply], self.starts[reply + 1]
        while row < stop and self.holds(forest, t, row):
            row += 1
        return bool(row == stop)

    @kernel
    def impose(
        self, forest: Forest, t: int, reply: int, kept: Array, stream: Array, manner: Manner
    ) -> bool:
        """Make a tree agree with a reply too, and mark its rows. If none can, change nothing."""
        order, heights, saved = forest.order[t], forest.heights(t), self.saved
        first, is_saved = self.starts[reply], False
        for row in range(first, self.starts[reply + 1]):
            kept[row] = True
            if self.holds(forest, t, row):
                continue
            if not is_saved:
                for leaf in range(len(order)):
                    saved[0, leaf], saved[1, leaf] = order[leaf], heights[leaf]
                is_saved = True
            selected = self.repairer.blocks.select(kept)
            is_possible = self.repairer.satisfy(forest, t, row, selected, stream, manner)
            if not is_possible:
                for leaf in range(len(order)):
                    order[leaf], heights[leaf] = saved[0, leaf], saved[1, leaf]
                for dropped in range(first, row + 1):
                    kept[dropped] = False
            forest.reindex(t)
            if not is_possible:
                return False
        return True

    @long_kernel
    def keep_newest_first(self, witness: Forest, since: int, kept: Array, stream: Array) -> None:
        """Keep the latest reply, and each earlier one that can be added to those after it.

        That is already so for the replies before `since`. It stays so if all the later ones fit.
        """
        replies, all_fit = len(self.starts) - 1, True
        for reply in range(since, replies):
            all_fit = all_fit and self.impose(witness, 0, reply, kept, stream, PLAINLY)
        if not all_fit:
            for row in range(len(kept)):
                kept[row] = False
            self.keep_anew(witness, kept, stream)

    @kernel
    def keep_anew(self, witness: Forest, kept: Array, stream: Array) -> None:
        """Failing to keep a reply is slow, so most dropped ones are tried again only with cause."""
        dropped_for, retries = self.dropped_for, RETRIED
        latest, has_lost_one = len(dropped_for) - 1, False
        for reply in range(latest, -1, -1):
            rival = dropped_for[reply]
            has_cause = rival == KEPT or dropped_for[rival] != KEPT
            if not has_cause and not self.agrees(witness, 0, reply):
                if not has_lost_one or retries == 0:
                    continue
                retries -= 1
            if self.impose(witness, 0, reply, kept, stream, PLAINLY):
                dropped_for[reply] = KEPT
            elif has_cause:
                dropped_for[reply], has_lost_one = latest, True

    @kernel
    def add_if_possible(
        self, trees: Forest, t: int, reply: int, stream: Array, manner: Manner
    ) -> None:
        """Make a tree agree with a reply, if it can and lose no triplet."""
        if not self.agrees(trees, t, reply):
            kept = self.satisfied
            for row in range(len(kept)):
                kept[row] = self.holds(trees, t, row)
            self.impose(trees, t, reply, kept, stream, manner)
