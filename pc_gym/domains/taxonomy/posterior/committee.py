"""Trees that could be the target, and the machinery that moves and consults them."""

import math

from pc_gym import streams
from pc_gym.domains.interface import Settings
from pc_gym.domains.scores import CommitteeVotes
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.constraints.consistent import Constraints
from pc_gym.domains.taxonomy.forest import Flat, Forest
from pc_gym.domains.taxonomy.posterior.calibration import Calibration
from pc_gym.domains.taxonomy.posterior.consensus import Consensus
from pc_gym.domains.taxonomy.posterior.design import QuerySearch
from pc_gym.domains.taxonomy.posterior.estimate import ErrorEstimate
from pc_gym.domains.taxonomy.posterior.likelihood import ChoiceLikelihood
from pc_gym.domains.taxonomy.posterior.prior import Prior
from pc_gym.domains.taxonomy.posterior.sampler import Sampler
from pc_gym.protocol import Array


class Committee:
    def __init__(
        self,
        settings: Settings,
        key: int,
        points: Array,
        start: Flat | None,
        constraints: Constraints,
        hypothesis: Forest,
        votes: CommitteeVotes,
    ) -> None:
        """The members begin as copies of `start`, or else as random trees."""
        size, items = settings.committee_size, len(points)
        self.constraints, is_quick = constraints, size <= tuning.QUICK_COMMITTEE
        self.trees = Forest(items, size, settings.domain.query_size)
        rng = streams.generator(key, streams.COMMITTEE)
        for member in range(size):
            if start:
                self.trees.set_tree(member, *start)
            else:
                self.trees.set_random_tree(member, rng)

        self.stream = streams.stream(key, streams.COMMITTEE)
        self.prior = Prior(points, tuning.START_FAN, tuning.START_TRUST)
        self.calibration = Calibration(self.prior, self.trees.shape, votes)
        allowed = AllowedSpots(constraints.triplets.rows)
        choices = (
            None if is_quick else ChoiceLikelihood(allowed.tree, constraints.feedback, votes.habit)
        )
        self.sampler = Sampler(self.prior, allowed, self.stream, choices)
        self.consensus = Consensus(allowed, self.trees, self.stream)
        self.search = QuerySearch(hypothesis, self.trees, votes, settings.epsilon)
        self.estimate = ErrorEstimate(hypothesis, self.trees, self.stream)

        careful_moves = min(int(size * tuning.MOVES_A_MEMBER), tuning.MOST_MOVES)
        self.moves_a_reply = tuning.QUICK_MOVES if is_quick else careful_moves
        # Copies of one tree need moves all over it. They make a few in each round.
        self.burn_in_left = tuning.BURN_IN_MOVES * items if start else 0
        self.burn_in_a_round = 2 * self.moves_a_reply

    @property
    def flatness(self) -> float:
        """How readily repairs leave nodes unresolved.

        Single moves cannot undo a wrong group once unresolved triplets tie it together.
        """
        return 1 / (1 + math.exp(-self.prior.log_fan[0]))

    def resample(self, focus: Array, new_replies: int) -> None:
        """Repair the members, and then move them."""
        self.constraints.keep_up(self.trees, self.stream, self.flatness)
        self.sweep(focus, new_replies)

    def sweep(self, focus: Array, new_replies: int) -> None:
        """Move the members, mostly around the items of `focus`."""
        if burn_in := min(self.burn_in_left, self.burn_in_a_round):
            self.sampler.gibbs_sweep(self.trees, focus[:0], burn_in)
            self.burn_in_left -= burn_in
        moves = self.moves_a_reply * min(new_replies, tuning.MOST_REPLIES_A_SWEEP)
        self.sampler.gibbs_sweep(self.trees, focus, moves)
