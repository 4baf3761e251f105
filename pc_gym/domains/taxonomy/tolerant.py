"""The tolerant taxonomy learner."""

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.belief import Items, TreeBelief
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.constraints.disputed import DisputedTriplets
from pc_gym.domains.taxonomy.constraints.rows import ItemRows
from pc_gym.domains.taxonomy.forest import EVERY_PLACE, Forest
from pc_gym.domains.taxonomy.posterior.committee import Committee
from pc_gym.domains.taxonomy.posterior.consensus import Consensus
from pc_gym.domains.taxonomy.posterior.reply_costs import ReplyCosts
from pc_gym.domains.taxonomy.posterior.sampler import Sampler
from pc_gym.domains.taxonomy.view import ConsistentTrees
from pc_gym.domains.tolerant import Heard, TolerantBelief, new_estimates
from pc_gym.experts.estimate import PRIOR_SLIPS, SLIPS, ExpertEstimates, Rates
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.jit import kernel
from pc_gym.protocol import Array


class TolerantTrees(TolerantBelief, TreeBelief):
    """Its `constraints` are the replies that a repair keeps. The committee weighs them all."""

    def __init__(self, settings: Settings, key: int, pool: Items) -> None:
        super().__init__(settings, key, pool)
        self.begin_tolerating()
        items, components = len(self.names), settings.domain.components
        self.rows = ItemRows(items, self.query_size, 2 * components)
        self.disputed = DisputedTriplets(items, self.query_size)
        self.estimates = new_estimates(settings, settings.committee_size)

        self.witness = Forest.of(*self.tree.flat(0), self.query_size)  # agrees with `kept`
        self.kept = np.zeros(0, bool)
        # How many replies there were when each of these was last done.
        self.kept_at = self.resampled_at = self.counted_at = 0
        self.latest_estimate = 1.0

    def new_committee(self) -> Committee:
        committee = super().new_committee()
        anywhere = AllowedSpots(ItemRows(len(self.names), 3, 1))
        committee.consensus = Consensus(anywhere, committee.trees, committee.stream)
        self.costs = ReplyCosts(self.rows, self.tree.shape, self.estimates)
        committee.sampler = Sampler(committee.prior, self.costs, committee.stream)
        committee.moves_a_reply = round(tuning.TOLERANT_MOVES * committee.moves_a_reply)
        committee.burn_in_a_round = 2 * committee.moves_a_reply
        return committee

    def record(self, query: Array, shown: Array, revealed: Array) -> None:
        self.replies.append(Heard(query, shown, revealed))
        self.rows.append(query, np.concatenate([shown, revealed]))
        self.disputed.record(query, shown, revealed)
        self.latest_query = query
        self.new_replies += 1

    def update_constraints(self, witness: Forest) -> None:
        """Keep the latest reply and as many earlier ones as can be, newest first.

        The witness must agree with those kept so far, and is repaired to agree with the new ones.
        """
        if self.kept_at < len(self.replies):
            rows = self.disputed.triplets.rows
            self.kept = np.append(self.kept, np.zeros(len(rows) - len(self.kept), bool))
            self.disputed.keep_newest_first(witness, self.kept_at, self.kept, self.stream)
            self.constraints.replace(rows, np.flatnonzero(self.kept))
            self.kept_at = len(self.replies)

    def repair(self) -> bool:
        if self.tree in self.constraints.satisfied:  # spares repairing two trees alike
            self.update_constraints(self.tree)
            self.witness.set_tree(0, *self.tree.flat(0))
        else:
            self.update_constraints(self.witness)
        return super().repair()

    def version_space(self) -> ConsistentTrees:
        self.update_constraints(self.witness)
        return super().version_space()

    def adopt(self, hypothesis: object) -> bool:
        self.update_constraints(self.witness)
        return super().adopt(hypothesis)

    def central(self) -> bool:
        self.constraints.forget(self.tree)
        return self.follow_consensus()

    def resample(self) -> None:
        """Moves are slow to reach a surprising reply, so members are first repaired to it."""
        committee = self.committee
        for reply in range(self.resampled_at, len(self.replies)):
            chance = self.chance_it_is_true(self.replies[reply])
            self.disputed.offer(
                committee.trees.handle, reply, chance, committee.stream, committee.flatness
            )
        self.costs.prepare(self.rates)
        committee.sweep(self.latest_query, self.new_replies)
        self.new_replies, self.resampled_at = 0, len(self.replies)
        if len(self.replies) - self.counted_at > len(self.replies) // tuning.REPLIES_A_RECOUNT:
            self.count_errors()

    def chance_it_is_true(self, reply: Heard) -> float:
        """By Bayes' rule over the members, allowing for trees that none of them is like."""
        self.vote(reply.query)
        if_true, if_mistaken = _mean_causes(
            self.estimates.handle, self.votes.model.handle, self.rates, reply.shown, reply.revealed
        )
        if_true += tuning.UNFORESEEN * self.latest_estimate / self.estimates.possible_slips
        return float(if_true / (if_true + if_mistaken))

    def estimate_error(self) -> float:
        self.latest_estimate = super().estimate_error()
        return self.latest_estimate

    def count_errors(self) -> None:
        """Estimate the expert's rates and habit under each member."""
        model, buffer = self.votes.model, self.costs.reply
        _count(
            self.estimates.handle,
            self.committee.trees.handle,
            model.handle,
            self.rows.handle,
            buffer,
        )
        self.set_rates(self.estimates.mean_rates(0, self.votes.weights))
        self.counted_at = len(self.replies)
        # A reply that seems a slip may instead be true, and have been overruled by the features.
        slips = self.estimates.counts[:, SLIPS].mean() - PRIOR_SLIPS
        allowance = max(tuning.SLIP_ALLOWANCE, tuning.SLIP_ALLOWANCE_AN_ITEM * len(self.names))
        self.committee.prior.distrust[0] = max(slips, 0) / allowance


@kernel
def _mean_causes(
    estimates: ExpertEstimates, members: ReplyModel, rates: Rates, shown: Array, revealed: Array
) -> tuple[float, float]:
    """The chances that the reply is given and true, and that it is given and a mistake."""
    if_true = if_mistaken = 0.0
    count = len(members.share)
    for m in range(count):
        fit = members.fit(m, shown, revealed)
        likelihood = estimates.likelihood(rates, fit) / count
        if_true += likelihood * (fit.disagreements == 0)
        if_mistaken += likelihood * (fit.disagreements > 0)
    return if_true, if_mistaken


@kernel
def _count(
    estimates: ExpertEstimates, trees: Forest, members: ReplyModel, replies: ItemRows, reply: Array
) -> None:
    shown, revealed = reply[0], reply[1]
    for m in range(len(trees.order)):
        estimates.forget(m)
    for row in range(replies.count[0]):
        trees.answer_all(replies.items[row], EVERY_PLACE, members.answers, members.glare)
        for j in range(len(shown)):
            shown[j], revealed[j] = replies.answers[row, j], replies.answers[row, len(shown) + j]
        for m in range(len(trees.order)):
            estimates.update(m, members.fit(m, shown, revealed))
