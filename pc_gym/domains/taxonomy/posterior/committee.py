"""Trees that could be the target, and the machinery that moves and consults them."""

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.domains.scores import CommitteeVotes
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.constraints.repair import Manner
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.posterior.calibration import Calibration
from pc_gym.domains.taxonomy.posterior.consensus import Consensus
from pc_gym.domains.taxonomy.posterior.design import QuerySearch
from pc_gym.domains.taxonomy.posterior.estimate import ErrorEstimate
from pc_gym.domains.taxonomy.posterior.hindsight import Hindsight, NoHindsight
from pc_gym.domains.taxonomy.posterior.prior import WIDTH
from pc_gym.domains.taxonomy.posterior.sampler import Sampler
from pc_gym.domains.taxonomy.posterior.weights import WeightFit
from pc_gym.jit import Part, kernel, long_kernel
from pc_gym.protocol import Array


class Committee(Part):
    trees: Forest
    start: Forest  # the one tree of which the members begin as copies, or none for random trees
    sampler: Sampler
    calibration: Calibration
    hindsight: Hindsight | NoHindsight
    consensus: Consensus
    estimate: ErrorEstimate
    stream: Array
    moves_a_reply: int
    burn_in_a_round: int  # copies of one tree need moves all over it, and make a few each round
    burn_in_left: Array
    judging_interval: int
    sweeps: Array  # how many there have been

    def __init__(
        self,
        settings: Settings,
        hypothesis: Forest,
        start: Forest,
        votes: CommitteeVotes,
        sampler: Sampler,
        hindsight: Hindsight | NoHindsight,
        allowed: AllowedSpots,
    ) -> None:
        """`allowed` says where the consensus may put a subtree."""
        size, items = settings.committee_size, sampler.tree.items
        self.trees, self.start = Forest(items, size, settings.domain.query_size), start
        self.sampler, self.stream, self.hindsight = sampler, sampler.stream, hindsight
        if len(start.order):
            sampler.tree.climb_far()
            allowed.tree.climb_far()
        is_quick = size <= tuning.QUICK_COMMITTEE
        trials = tuning.QUICK_TRIALS if is_quick else int(tuning.TRIALS_A_MEMBER * size)
        self.calibration = Calibration(WeightFit(sampler, trials), votes, len(start.order) > 0)
        self.consensus = Consensus(allowed, self.trees, self.stream)
        self.search = QuerySearch(hypothesis, self.trees, votes, settings.epsilon)
        self.estimate = ErrorEstimate(hypothesis, self.trees, self.stream)

        careful_moves = min(int(size * tuning.MOVES_A_MEMBER), tuning.MOST_MOVES)
        moves = tuning.QUICK_MOVES if is_quick else careful_moves
        self.moves_a_reply = round(tuning.TOLERANT_MOVES * moves) if settings.tolerant else moves
        self.burn_in_a_round = 2 * self.moves_a_reply
        self.burn_in_left = np.array([tuning.BURN_IN_MOVES * items * len(start.order)])
        self.judging_interval = (
            tuning.QUICK_JUDGING_INTERVAL if is_quick else tuning.JUDGING_INTERVAL
        )
        self.sweeps = np.zeros(1, np.int64)

    @kernel
    def begin_if_new(self) -> None:
        """The members are made on first use, since a learner that only repairs needs none."""
        if self.sweeps[0] == 0:
            for member in range(len(self.trees.order)):
                if len(self.start.order):
                    self.trees.copy_tree(member, self.start, 0)
                else:
                    self.trees.set_random_tree(member, self.stream)

    @kernel
    def manner(self) -> Manner:
        """Its repairs leave nodes unresolved as readily as its prior does."""
        return Manner(float(1 / (1 + np.exp(self.sampler.prior.weights[WIDTH]))), True)

    @long_kernel
    def centre(self, hypothesis: Forest, focus: Array) -> None:
        """Move the hypothesis towards the members' consensus.

        On a large tree, single moves can leave it further from the members than they are from each
        other. It then starts again from one of them.
        """
        items, moves = hypothesis.order.shape[1], tuning.CONSENSUS_MOVES
        member = self.sweeps[0] % len(self.trees.order)
        if items > tuning.FEWEST_TO_GO_ASTRAY and self.estimate.is_nearer(member):
            hypothesis.copy_tree(0, self.trees, member)
            moves += int(tuning.MOVES_AFTER_A_RESTART * items)
        self.consensus.improve(hypothesis, focus, tuning.CONSENSUS_MOVES)
        self.consensus.improve(hypothesis, focus[:0], moves)

    @long_kernel
    def sweep(self, focus: Array, new_replies: int) -> None:
        """Move the members, mostly around the items of `focus`, and learn from where they go."""
        burn_in = min(self.burn_in_left[0], self.burn_in_a_round)
        if burn_in:
            self.sampler.gibbs_sweep(self.trees, focus[:0], burn_in)
            self.burn_in_left[0] -= burn_in
        moves = self.moves_a_reply * min(new_replies, tuning.MOST_REPLIES_A_SWEEP)
        self.sampler.gibbs_sweep(self.trees, focus, moves)
        self.sweeps[0] += 1
        if len(focus):
            self.calibration.fit.learn(self.trees, focus)
            self.calibration.set_weights()
        if self.sweeps[0] % self.judging_interval == 0:
            self.hindsight.judge(self.trees)
