"""Minus the log-likelihood of all the replies, at every spot for a pruned subtree at once.

Once the subtree is pruned, a query's other items form a small tree, and its reply can tell apart
only a handful of spots: beside each node of that small tree, or joining it. A spot's cost holds for
a whole region of the large tree, so only its changes from region to region are written, and `Spots`
adds them up on its way down.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.constraints.rows import NO_ROW, ItemRows
from pc_gym.domains.taxonomy.linked_tree import LinkedTree
from pc_gym.domains.taxonomy.posterior.replies import WeighedReplies
from pc_gym.domains.taxonomy.tuning import CACHE_SLOTS_AN_ITEM, MOST_CACHE_SLOTS, RATE_DRIFT
from pc_gym.experts.estimate import ExpertEstimates, Rates
from pc_gym.jit import i64, index, kernel, quick_log
from pc_gym.protocol import Array


def cache_slots(items: int) -> int:
    return min(1 << (CACHE_SLOTS_AN_ITEM * items).bit_length(), MOST_CACHE_SLOTS)


class ReplyCosts(WeighedReplies):
    reaching: Array  # [node] the change in cost for spots beside it or under it
    entering: Array  # [node] the further change for spots that join it or are under it

    # A tree on a query is known by the sum of its clades' keys, and its cost is remembered by that.
    clade_keys: Array
    salt: Array  # changes with the rates, which forgets every cost
    tags: Array
    costs: Array

    # Working space.
    joining_keys: Array  # [node of the restriction]
    joining_costs: Array

    def __init__(self, replies: ItemRows, estimates: ExpertEstimates) -> None:
        items, query_size = len(replies.latest), replies.items.shape[1]
        super().__init__(LinkedTree(items), replies, estimates)
        self.reaching, self.entering = np.zeros((2, 2 * items))
        self.clade_keys = np.random.default_rng(0).integers(2**63, size=2**query_size)
        self.salt = np.ones(1, np.int64)
        self.tags = np.zeros(cache_slots(items), np.int32)
        self.costs = np.zeros(cache_slots(items), np.float32)
        self.joining_keys = np.zeros(2 * query_size, np.int64)
        self.joining_costs = np.zeros(2 * query_size)

    def prepare(self, rates: Rates) -> None:
        """Weigh the replies from now on for such an expert."""
        if not np.allclose(rates, self.rates, RATE_DRIFT, 0.003):
            self.rates[:] = rates
            self.forget()

    def forget(self) -> None:
        """Drop the remembered costs."""
        self.salt[0] = streams.scramble(self.salt[0])

    @kernel
    def find(self, subtree: int) -> tuple[int, bool]:
        """Write the costs. Returns the highest node and that the subtree may go beside it."""
        tree, replies = self.tree, self.replies
        for node in range(len(self.reaching)):
            self.reaching[node] = self.entering[node] = 0
        for item in tree.marked_leaves(subtree):
            row = i64(replies.latest[item])
            while row != NO_ROW:
                moving = self.marked_places(row, item)
                if moving:
                    self.add_reply(row, moving, subtree)
                row = i64(replies.earlier(row, item))
        return tree.root(), True

    @kernel
    def add_reply(self, row: int, moving: int, subtree: int) -> None:
        query, small, keys = self.replies.items[row], self.restriction, self.clade_keys
        staying = moving ^ self.every_place
        if staying & (staying - 1) == 0:  # with fewer than two others, all spots are alike
            return
        nodes = small.find(query, staying, self.tree.root(), 0)
        all_nodes = small.find(query, moving, subtree, nodes)
        key = streams.scramble(self.salt[0] + row)
        for i in range(all_nodes):
            key += keys[small.clade[i]]

        for i in range(nodes - 1, -1, -1):  # parents first
            clade, parent = small.clade[i], i + 1
            while parent < nodes and small.clade[parent] & clade == 0:
                parent += 1
            # Under a parent, the subtree is in that clade and all above it, as if it joined it.
            above_key = self.joining_keys[parent] if parent < nodes else key
            above_cost = self.joining_costs[parent] if parent < nodes else 0.0
            beside_key = above_key + keys[clade | moving]
            beside = self.remembered(beside_key, row, all_nodes, moving, clade, False)
            self.reaching[small.top[i]] += beside - above_cost
            if small.bottom[i] >= self.tree.items:
                self.joining_keys[i] = beside_key - keys[clade]
                joining = self.remembered(self.joining_keys[i], row, all_nodes, moving, clade, True)
                self.entering[small.bottom[i]] += joining - beside
                self.joining_costs[i] = joining

    @kernel
    def remembered(
        self, key: int, row: int, nodes: int, moving: int, at: int, joins: bool
    ) -> float:
        slot, tag = index(key & (len(self.tags) - 1)), np.int32(key >> 32)
        if self.tags[slot] != tag:
            chance = self.chance_given(row, self.restriction.graft(nodes, moving, at, joins))
            self.tags[slot], self.costs[slot] = tag, -quick_log(chance)
        return float(self.costs[slot])

    @kernel
    def is_open(self, node: int) -> bool:
        return node >= self.tree.items

    @kernel
    def can_reach(self, child: int) -> bool:
        return True

    @kernel
    def cost_of_reaching(self, node: int) -> float:
        return float(self.reaching[node])

    @kernel
    def cost_of_entering(self, node: int) -> float:
        return float(self.entering[node])
