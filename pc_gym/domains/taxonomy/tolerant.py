"""The tolerant taxonomy learner."""

import numpy as np

from pc_gym import streams
from pc_gym.domains.interface import Settings
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.belief import Items, TreeBelief
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.constraints.disputed import DisputedTriplets
from pc_gym.domains.taxonomy.constraints.rows import ItemRows
from pc_gym.domains.taxonomy.constraints.triplets import Triplets
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.posterior.committee import Committee
from pc_gym.domains.taxonomy.posterior.hindsight import NoHindsight
from pc_gym.domains.taxonomy.posterior.likelihood import FlatLikelihood
from pc_gym.domains.taxonomy.posterior.prior import Prior
from pc_gym.domains.taxonomy.posterior.regrafting import NoRegrafting, Regrafting
from pc_gym.domains.taxonomy.posterior.reply_costs import ReplyCosts
from pc_gym.domains.taxonomy.posterior.sampler import Sampler
from pc_gym.domains.taxonomy.query_words import add_reply, reply_rows
from pc_gym.domains.taxonomy.view import ConsistentTrees
from pc_gym.domains.tolerant import Heard, TolerantBelief, new_estimates
from pc_gym.experts.estimate import CATCHES, MISSES, PRIOR_SLIPS, SLIPS, ExpertEstimates, Rates
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.jit import kernel, long_kernel
from pc_gym.protocol import Array
from pc_gym.trees.tree import Tree


class TolerantTrees(TolerantBelief, TreeBelief):
    """Its `constraints` are the replies that a repair keeps. The committee weighs them all."""

    is_compilable = False

    def __init__(
        self,
        settings: Settings,
        key: int,
        pool: Items,
        start: Tree | None = None,
        estimates: ExpertEstimates | None = None,
    ) -> None:
        items, query_size = len(pool.names), settings.domain.query_size
        self.rows, self.disputed = (
            reply_rows(items, query_size),
            DisputedTriplets(items, query_size),
        )
        self.estimates = estimates or new_estimates(settings, settings.committee_size)
        self.costs = ReplyCosts(self.rows, self.estimates)
        super().__init__(settings, key, pool, start)
        self.begin_tolerating()

        self.witness = Forest.of(*self.tree.flat(0), self.query_size)  # agrees with `kept`
        self.kept = np.zeros(0, bool)
        # How many replies there were when each of these was last done.
        self.kept_at = self.resampled_at = self.counted_at = 0
        self.latest_estimate = 1.0

    def posterior_parts(
        self, prior: Prior, stream: Array
    ) -> tuple[Sampler, NoHindsight, AllowedSpots]:
        sampler = Sampler(prior, self.costs, FlatLikelihood(), self.disputed.triplets.rows, stream)
        return sampler, NoHindsight(), AllowedSpots(ItemRows(len(self.names), 3, 1))

    @property
    def all_triplets(self) -> Triplets:
        return self.disputed.triplets

    def is_full(self) -> bool:
        return False

    def record(self, query: Array, shown: Array, revealed: Array) -> None:
        self.replies.append(Heard(query, shown, revealed))
        self.rows.reserve(1)
        add_reply(self.rows.handle, query, shown, revealed)
        self.disputed.record(query, shown, revealed)
        self.regrafting.make_room()
        self.focus_on(query)
        self.new_replies[0] += 1

    def forget_replies(self) -> None:
        """The members and the hypothesis stay as they are."""
        self.replies, self.kept = [], np.zeros(0, bool)
        self.kept_at = self.resampled_at = self.counted_at = 0
        self.rows.keep(np.zeros(0, np.int64))
        self.costs.forget()
        self.disputed.clear()
        self.constraints.clear()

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
        if self.constraints.has_repaired(self.tree):  # spares repairing two trees alike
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
        committee.begin_if_new()
        for reply in range(self.resampled_at, len(self.replies)):
            chance = self.chance_it_is_true(self.replies[reply])
            _offer(committee.handle, self.disputed.handle, self.regrafting.handle, reply, chance)
        self.costs.prepare(self.rates)
        committee.sweep(self.focus(), self.new_replies[0])
        self.new_replies[0], self.resampled_at = 0, len(self.replies)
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
        _count(self.estimates.handle, self.committee.trees.handle, self.costs.handle)
        self.set_rates(self.estimates.mean_rates(0, self.votes.weights))
        self.counted_at = len(self.replies)
        # A reply that seems a slip may instead be true, and have been overruled by the features.
        # So may one that seems a miss, where misses are more than any expert makes.
        counts = self.estimates.counts.mean(axis=0)
        misses = max(counts[MISSES] - tuning.MOST_MISSES_A_CATCH * counts[CATCHES], 0)
        slips = counts[SLIPS] - PRIOR_SLIPS + misses
        allowance = max(tuning.SLIP_ALLOWANCE, tuning.SLIP_ALLOWANCE_AN_ITEM * len(self.names))
        self.committee.calibration.distrust[0] = max(slips, 0) / allowance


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


@long_kernel
def _offer(
    committee: Committee,
    disputed: DisputedTriplets,
    regrafting: Regrafting | NoRegrafting,
    reply: int,
    chance: float,
) -> None:
    """With that chance, make each member agree with a reply, if it can and lose no triplet."""
    trees, stream = committee.trees, committee.stream
    for t in range(len(trees.order)):
        if not disputed.agrees(trees, t, reply) and streams.uniform(stream) < chance:
            regrafting.repair(trees, t, disputed.starts[reply], disputed.starts[reply + 1])
            disputed.add_if_possible(trees, t, reply, stream, committee.manner())


@long_kernel
def _count(estimates: ExpertEstimates, trees: Forest, costs: ReplyCosts) -> None:
    for m in range(len(trees.order)):
        estimates.forget(m)
        costs.tree.load(trees, m)
        for row in range(costs.replies.count[0]):
            estimates.update(m, costs.fit(row))
