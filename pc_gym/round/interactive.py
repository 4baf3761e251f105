"""A learner for one episode whose expert is outside the program, and may take a reply back."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from pc_gym.domains.interface import Contradiction, Settings, Told
from pc_gym.domains.looped import LoopedBeliefs
from pc_gym.protocol import CENTRAL, HOLD, Array, action
from pc_gym.round.certificate import trial_length
from pc_gym.round.learner import Learner
from pc_gym.round.replies import Change, Entry, Note, Reply, ReplyLog, Withdrawal


class Revisable(Protocol):
    """A `Belief` that can give up feedback."""

    def allows(self, replies: Sequence[Told]) -> bool:
        """Whether any hypothesis agrees with these replies."""

    def relearn(self, replies: Sequence[Told], withdrawn: Told | None) -> bool:
        """Hold just these replies, and agree with them. True if the hypothesis changed."""


class Status(NamedTuple):
    rounds: int  # questions answered or skipped
    settled: float  # the learner's estimate of the share of random questions it would get right
    passed: int  # random questions accepted in a row
    needed: int  # of those, for the certificate
    certified: bool


class InteractiveLearner:
    """`ask`, `tell`, `withdraw`, `replay` and `status`, around the environments' own learner."""

    def __init__(self, settings: Settings, key: int, pool: Any) -> None:
        self.settings, self.log = settings, ReplyLog()
        self.is_stuck = False  # no hypothesis agrees with the standing replies
        self.changes = 0  # rises whenever the hypothesis may have changed
        self._key, self._learner, self._one = key, Learner(settings, 1), np.ones(1, bool)
        self._learner.begin(0, key, pool)
        self._beliefs = cast(LoopedBeliefs, self._learner.beliefs)
        self._belief: Revisable = self._beliefs.each[0]

    @property
    def hypothesis(self) -> Any:
        return self._beliefs.hypothesis(0)

    @property
    def status(self) -> Status:
        certificate, settings = self._learner.certificate, self.settings
        next_length = trial_length(certificate.trial.item() + 1, settings.epsilon, settings.delta)
        return Status(
            rounds=self._learner.counters.rounds.item(),
            settled=1 - self._beliefs.estimated_error.item(),
            passed=certificate.passed.item(),
            needed=certificate.needed.item() or next_length,
            certified=certificate.certified.item(),
        )

    def observe(self) -> dict[str, Array]:
        """New candidates, in a batch of one observation."""
        columns = self._learner.layout.columns(1)
        self._learner.observe(self._one, columns)
        return self._learner.layout.split(columns)

    def ask(self, action: int) -> Any:
        """The query that an action chooses."""
        self._learner.ask(np.array([action]), self._one)
        return self._beliefs.query(0)

    def ask_again(self, query: Any) -> Any:
        """Put up a query that has been seen, and so is no blind draw."""
        self._beliefs.offer(0, [query] * self.settings.candidates)
        return self.ask(action(1, CENTRAL))

    @property
    def is_blind(self) -> bool:
        """Whether the query just asked is a fresh draw from μ."""
        return bool(self._learner.counters.blind[0])

    def tell(self, revealed: Array, said: Any = None) -> None:
        """Take the reply to the query just asked. It is kept even if the learner gets stuck."""
        learner, counters = self._learner, self._learner.counters
        learner.exchange.set_reply(0, revealed)
        self.log.append(
            dataclasses.replace(learner.latest_reply(0), number=self.log.next_number, said=said)
        )
        if learner.exchange.skipped[0]:
            counters.update[0] = HOLD
        try:
            learner.tell(self._one)
            if self._beliefs.contradicted[0]:  # it was held, but a person's word comes first
                self._beliefs.repair(self._one, counters.changed)
            if counters.changed[0]:
                self.note_change()
        except Contradiction:
            self.note_change()
            self.is_stuck = True

    def note(self, said: Any) -> None:
        """Keep something that is no reply to the query."""
        self.log.append(Note(self.log.next_number, said))

    def note_change(self) -> None:
        """Fail the running trial, because the hypothesis is not the one that began it."""
        self.log.append(Change())
        self._learner.certificate.revoke(self._one)
        self.changes += 1

    def withdraw(self, number: int) -> None:
        entry = self.log.standing[number]
        self.log.append(Withdrawal(number))
        if isinstance(entry, Reply):
            self.changes += 1
            self.replay(self.log, entry)

    def replay(self, log: ReplyLog, withdrawn: Reply | None = None) -> None:
        """Become the learner that a log describes."""
        self.log = log
        self._learner.counters.begin(0, self._key)
        self._learner.certificate.begin(0)
        for entry in log.entries:
            self._recount(entry)
        self.is_stuck = not self.allows(log.feedback)
        if not self.is_stuck:
            told = list(map(_told, log.feedback))
            if self._belief.relearn(told, _told(withdrawn) if withdrawn else None):
                self.note_change()
            self._beliefs.loops.note_hypothesis(0)

    def _recount(self, entry: Entry) -> None:
        """Move the counters and the certificate as an entry moved them.

        A blind query that was seen and not answered comes again, so quitting cannot dodge it.
        """
        counters, certificate = self._learner.counters, self._learner.certificate
        if isinstance(entry, Reply):
            counters.blind[0], accepted = entry.blind, np.array([entry.is_acceptance])
            certificate.advance(counters.blind, accepted)
            counters.count_round(accepted, self._one)
        elif isinstance(entry, Change):
            certificate.revoke(self._one)
            if entry.goal:
                certificate.set_goal(*entry.goal)
        elif isinstance(entry, Withdrawal) and isinstance(self.log.numbered[entry.number], Reply):
            certificate.revoke(self._one)

    def allows(self, replies: Sequence[Reply]) -> bool:
        """Whether any hypothesis agrees with these replies."""
        return self._belief.allows(list(map(_told, replies)))


def _told(reply: Reply) -> Told:
    return Told(reply.query, reply.shown, reply.revealed)
