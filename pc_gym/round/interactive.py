"""A learner for one episode whose expert is a person, who may err and may take a reply back."""

import math
from typing import Any, NamedTuple, cast

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.domains.looped import LoopedBeliefs
from pc_gym.experts.person import MISS_BOUND
from pc_gym.protocol import BLIND, HOLD, Array, action
from pc_gym.round.certificate import trial_length
from pc_gym.round.learner import Learner
from pc_gym.round.replies import Change, Note, Reply, ReplyLog, Withdrawal
from pc_gym.round.tolerant_certificate import TolerantCertificate

LARGEST_EPSILON = 0.99  # a trial's length is not defined at 1
SHOWINGS = 2  # a corrected random question is asked once more before it fails the trial


class Status(NamedTuple):
    rounds: int  # questions answered or skipped
    settled: float  # the learner's estimate of the share of random questions it would get right
    passed: int  # random questions accepted in a row
    needed: int  # of those, for the certificate
    certified: bool


class InteractiveLearner:
    """The environments' own learner, whose counters and certificate follow a log."""

    def __init__(
        self, settings: Settings, key: int, pool: Any, log: ReplyLog, queries: int
    ) -> None:
        """There are `queries` different ones. If they are few, a short trial sees every mistake."""
        self._least_error = min(1 / queries, LARGEST_EPSILON)
        self.settings, self.log, self._one = settings, log, np.ones(1, bool)
        self._learner = Learner(settings, 1, np.zeros(1))
        self._learner.begin(0, key, pool)
        self._beliefs = cast(LoopedBeliefs, self._learner.beliefs)
        self._certificate = cast(TolerantCertificate, self._learner.certificate)
        self.belief: Any = self._beliefs.each[0]
        self._entries_counted = self._accepted_in_trial = 0
        self.follow_log()

    @property
    def status(self) -> Status:
        certificate, passed = self._certificate, self._accepted_in_trial
        next_trial = certificate.trial.item() + 1
        needed = certificate.needed.item() or trial_length(
            next_trial, certificate.epsilon, certificate.delta
        )
        certificate.miss_bound[0] = MISS_BOUND
        left = max(needed - certificate.passed.item(), 0)
        if not passed:  # the first draw is shown only once, and so is worth more
            passed, left = 1, max(left - certificate.worth(0, 1), 0)
        return Status(
            rounds=self._learner.counters.rounds.item(),
            settled=1 - self._beliefs.estimated_error.item(),
            passed=self._accepted_in_trial,
            needed=passed + math.ceil(left / certificate.worth(0, SHOWINGS)),
            certified=certificate.certified.item(),
        )

    @property
    def is_confirming(self) -> bool:
        """Whether the next blind query is the last one again, since that was corrected."""
        return bool(self._certificate.streak[0])

    def assume_settled(self, share: float) -> None:
        """Until the next observation."""
        self._beliefs.estimated_error[0] = 1 - share

    def observe(self) -> dict[str, Array]:
        """New candidates, in a batch of one observation."""
        self._beliefs.loops.note_hypothesis(0)
        columns = self._learner.layout.columns(1)
        self._learner.observe(self._one, columns)
        return self._learner.layout.split(columns)

    def query(self, slot: int) -> Any:
        """A blind query that was seen and not answered comes again, so quitting cannot dodge it."""
        if slot != BLIND:
            return self._beliefs.candidate(0, slot - 1)
        seed = self._learner.counters.blind_seed.item() - self.is_confirming
        return self.belief.name_query(self.belief.draw_queries(seed, 1)[0])

    def follow_log(self) -> None:
        """Move the counters and the certificate as the log's new entries say."""
        for entry in self.log.entries[self._entries_counted :]:
            if isinstance(entry, Reply):
                self._count_reply(entry)
            elif isinstance(entry, Change):
                self._certificate.revoke(self._one)
                if entry.goal:
                    epsilon, delta = entry.goal
                    self._certificate.set_goal(max(epsilon, self._least_error), delta)
            else:
                about = self.log.numbered[entry.number] if isinstance(entry, Withdrawal) else entry
                if not isinstance(about, Note) or about.changes:
                    self._certificate.revoke(self._one)
                    # The person has seen the waiting draw, and may have fitted the tree to it.
                    self._learner.counters.blind_seed[0] += 1
            if not self._certificate.needed[0]:
                self._accepted_in_trial = 0
        self._entries_counted = len(self.log.entries)

    def _count_reply(self, reply: Reply) -> None:
        counters, certificate = self._learner.counters, self._certificate
        may_be_a_slip = reply.corrects and reply.miss_bound > 0
        is_repeated = self._accepted_in_trial and (reply.is_acceptance or may_be_a_slip)
        certificate.fixed_repeats = SHOWINGS if is_repeated else 1
        certificate.miss_bound[0] = reply.miss_bound
        if reply.blind and reply.is_skip:
            certificate.repeats[0] = 1
        counts = reply.blind and reply.is_acceptance and not certificate.certified[0]
        self._accepted_in_trial += counts

        accepted = np.array([reply.is_acceptance])
        counters.read_actions(np.array([action(BLIND if reply.blind else 1, HOLD)]), self._one)
        certificate.advance(counters.blind, accepted)
        counters.count_round(accepted, self._one)
