"""Minus the log-likelihood of all the replies, at every spot for a pruned subtree at once.

A reply's chance depends only on the tree that its query's items form. Once the subtree is pruned,
the query's other items form a small tree, and the reply can tell apart only a handful of spots:
beside each node of that small tree, or joining it. Each is scored by the reply model. A score
holds for a whole region of the large tree, so only its changes from region to region are written,
and `SpotCosts` adds them up on its way down.

Glare is the size of a clade within the query. That orders mistakes as their depth does, except
between clades that are apart.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.taxonomy.constraints.rows import NO_ROW, ItemRows
from pc_gym.domains.taxonomy.linked_tree import LinkedTree
from pc_gym.domains.taxonomy.posterior.restriction import Restriction
from pc_gym.domains.taxonomy.query_shape import QueryShape
from pc_gym.domains.taxonomy.tuning import CACHE_SLOTS_AN_ITEM, MOST_CACHE_SLOTS, RATE_DRIFT
from pc_gym.experts.estimate import ExpertEstimates, Rates
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.jit import Part, i64, index, kernel
from pc_gym.protocol import Array

NO_PARENT = -1


def cache_slots(items: int) -> int:
    return min(1 << (CACHE_SLOTS_AN_ITEM * items).bit_length(), MOST_CACHE_SLOTS)


class ReplyCosts(Part):
    tree: LinkedTree
    shape: QueryShape
    replies: ItemRows  # each query, with the answers shown and then those revealed
    estimates: ExpertEstimates
    rates: Array  # the fields of `Rates`
    reaching: Array  # [node] the change in cost for spots beside it or under it
    entering: Array  # [node] the further change for spots that join it or are under it

    # A tree on a query is known by the sum of its clades' keys, and its cost is remembered by that.
    clade_keys: Array
    salt: Array  # changes with the rates, which forgets every cost
    tags: Array
    costs: Array

    # Working space.
    restriction: Restriction
    seen_in: Array  # [reply] the latest move that weighed it
    joining_keys: Array  # [node of the restriction]
    joining_costs: Array
    model: ReplyModel
    met: Array
    reply: Array

    def __init__(self, replies: ItemRows, shape: QueryShape, estimates: ExpertEstimates) -> None:
        items, components = len(replies.latest), len(shape.triplets)
        self.tree, self.shape, self.replies = LinkedTree(items), shape, replies
        self.estimates, self.rates = estimates, np.array(estimates.rates(0))
        self.reaching, self.entering = np.zeros((2, 2 * items))
        self.clade_keys = np.random.default_rng(0).integers(2**63, size=2**shape.size)
        self.salt = np.ones(1, np.int64)
        self.tags = np.zeros(cache_slots(items), np.int32)
        self.costs = np.zeros(cache_slots(items), np.float32)
        self.restriction, self.seen_in = Restriction(self.tree, shape.size), np.zeros(0, np.int64)
        self.joining_keys = np.zeros(2 * shape.size, np.int64)
        self.joining_costs = np.zeros(2 * shape.size)
        self.model, self.met = ReplyModel(components, 1), np.zeros((len(shape.pairs), 1), np.int32)
        self.reply = np.zeros((2, components), np.int32)

    def prepare(self, rates: Rates) -> None:
        """Make room for the replies that have come, and weigh them for such an expert."""
        if len(self.seen_in) < len(self.replies):
            self.seen_in = np.zeros(self.replies.capacity, np.int64)
        if not np.allclose(rates, self.rates, RATE_DRIFT, 0.003):
            self.rates[:], self.salt[0] = rates, streams.scramble(self.salt[0])

    @kernel
    def find(self, subtree: int) -> tuple[int, bool]:
        """Write the costs. Returns the highest node and that the subtree may go beside it."""
        tree, replies, move = self.tree, self.replies, self.tree.moves[0]
        for node in range(len(self.reaching)):
            self.reaching[node] = self.entering[node] = 0
        for item in tree.leaves_of_pruned(subtree):
            row = replies.latest[item]
            while row != NO_ROW:
                if self.seen_in[row] != move:
                    self.seen_in[row] = move
                    self.add_reply(i64(row), subtree)
                row = replies.earlier(row, item)
        return tree.root(), True

    @kernel
    def add_reply(self, row: int, subtree: int) -> None:
        query, small, keys = self.replies.items[row], self.restriction, self.clade_keys
        moving = 0
        for place in range(len(query)):
            moving |= self.tree.is_pruned(query[place]) << place
        staying = moving ^ (1 << len(query)) - 1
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
            self.tags[slot], self.costs[slot] = tag, self.cost(row, nodes, moving, at, joins)
        return float(self.costs[slot])

    @kernel
    def cost(self, row: int, nodes: int, moving: int, at: int, joins: bool) -> float:
        """Of a reply, with the moving places beside the clade `at` or joining it."""
        for p in range(len(self.met)):
            self.met[p, 0] = len(self.met)
        self.note_clade(at | moving)
        for clade in self.restriction.clade[:nodes]:
            is_above = clade & at == at and (clade != at or joins)
            self.note_clade(clade | moving if is_above else i64(clade))
        self.shape.answer_all(self.met, 1, self.model.answers, self.model.glare)
        shown, revealed = self.reply[0], self.reply[1]
        for j in range(len(shown)):
            shown[j] = self.replies.answers[row, j]
            revealed[j] = self.replies.answers[row, len(shown) + j]
        slip, miss, subtle, random, glaring = self.rates
        rates, fit = Rates(slip, miss, subtle, random, glaring), self.model.fit(0, shown, revealed)
        return float(-np.log(self.estimates.likelihood(rates, fit)))

    @kernel
    def note_clade(self, clade: int) -> None:
        """Each pair inside it meets no higher than its size."""
        if clade & (clade - 1):
            size, rest, pairs = 0, clade, self.shape.pairs
            while rest:
                size, rest = size + 1, rest & (rest - 1)
            for p in range(len(pairs)):
                is_inside = clade >> pairs[p, 0] & clade >> pairs[p, 1] & 1
                self.met[p, 0] = min(self.met[p, 0], size if is_inside else len(pairs))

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
