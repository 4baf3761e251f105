"""The tolerant learner in a user's domain.

A domain's `sample` may fail or never return if no hypothesis gives all its facts. So it is only
ever given facts that some hypothesis in hand is seen to give: their *witness*.
"""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from pc_gym.domains.custom.belief import FactBelief
from pc_gym.domains.custom.members import Assessor, Member
from pc_gym.domains.custom.values import Fact, agree, facts_in
from pc_gym.domains.interface import Settings
from pc_gym.domains.tolerant import Heard, TolerantBelief, draw_evenly
from pc_gym.experts.estimate import Rates
from pc_gym.protocol import Array

TRIES = 12  # draws to find a witness for one more reply; more drops fewer by bad luck, slowly
LATEST_TRIES = 300  # the same for the latest reply, which matters most
CHALLENGER_WORTH = 0.3  # in members, for a rival that explains the old replies as well as they do
TINY = 1e-300


class TolerantFacts(TolerantBelief, FactBelief):
    """The committee is a particle filter, whose members each make a move in every round."""

    def __init__(self, settings: Settings, key: int, pool: None) -> None:
        super().__init__(settings, key, pool)
        self.begin_tolerating()
        self.assessor = Assessor(settings)
        self.particles: list[Member] = []
        self.stated: list[dict[tuple[bytes, int], Fact]] = []  # by each reply
        self.kept: list[int] = []  # the replies that the latest repair agreed with
        self.considered = 0  # the replies that it saw

    def record(self, query: Any, shown: Array, revealed: Array) -> None:
        self.replies.append(Heard(query, shown, revealed))
        self.assessor.record(self.replies[-1])
        self.stated.append(facts_in(query, revealed))

    def facts_of(self, replies: Iterable[int]) -> tuple[Fact, ...]:
        facts: dict[tuple[bytes, int], Fact] = {}
        for reply in sorted(replies):
            facts |= self.stated[reply]
        return tuple(facts.values())

    def agrees(self, hypothesis: Any, reply: int) -> bool:
        query, _, revealed = self.replies[reply]
        return bool(agree(self.domain.answer(hypothesis, query), revealed))

    def newest_first(self, rng: np.random.Generator) -> tuple[Any, list[int]]:
        """A witness for the latest reply and as many earlier ones as it can, and those replies."""
        witness, kept = self.current, list[int]()
        for reply in reversed(range(len(self.replies))):
            if not self.agrees(witness, reply):
                facts, tries = self.facts_of(kept), TRIES if kept else LATEST_TRIES
                draws = (self.domain.sample(facts, rng) for _ in range(tries))
                found = next((draw for draw in draws if self.agrees(draw, reply)), None)
                if found is None:
                    continue
                witness = found
            kept.append(reply)
        return witness, kept

    @property
    def facts(self) -> tuple[Fact, ...]:
        """Of the replies that a repair keeps."""
        if self.considered < len(self.replies):
            # Earlier replies stay kept if something in hand agrees with them and with the new ones.
            wanted = [*self.kept, *range(self.considered, len(self.replies))]
            in_hand = self.current, *self.members
            if any(all(self.agrees(h, reply) for reply in reversed(wanted)) for h in in_hand):
                self.kept = wanted
            else:
                self.kept = self.newest_first(self.repair_rng)[1]
            self.considered = len(self.replies)
        return self.facts_of(self.kept)

    def central(self) -> bool:
        """Given the replies that every member agrees with."""
        undisputed = np.flatnonzero(np.all([p.agrees for p in self.particles], axis=0)).tolist()
        return self._take(self.domain.central(self.members, self.facts_of(undisputed), self.rng))

    def new_member(self, hypothesis: Any) -> Member:
        return self.assessor.assess(Member(hypothesis, self.domain.components), self.rates)

    def resample(self) -> None:
        size = self.settings.committee_size
        particles = self.particles or [
            Member(self.domain.sample((), self.rng), self.domain.components) for _ in range(size)
        ]
        seen = len(particles[0].odds)
        for particle in particles:
            self.assessor.assess(particle, self.rates)
        log_weights = [np.log(particle.odds[seen:]).sum() for particle in particles]
        if self.replies and not any(particle.agrees[-1] for particle in particles):
            # No draw from the old posterior explains the reply, so a hypothesis that does joins.
            typical = np.median([np.log(particle.odds[:seen]).sum() for particle in particles])
            challenger = self.new_member(self.newest_first(self.rng)[0])
            particles = [*particles, challenger]
            log_weights.append(np.log(challenger.odds).sum() - typical + np.log(CHALLENGER_WORTH))
        chosen = draw_evenly(np.exp(log_weights - np.max(log_weights)), size, self.rng.random())
        self.particles = [self.move(particles[i]) for i in chosen]
        self.members = [particle.hypothesis for particle in self.particles]
        self.set_rates(Rates(*np.mean([particle.rates for particle in self.particles], 0)))

    def move(self, member: Member) -> Member:
        """A Swendsen–Wang step, which leaves the posterior as it is if `sample` is uniform.

        Each reply that the member explains is *bound* with a chance that rises with its odds. A
        fresh draw agrees with the bound ones, and the Metropolis rule keeps it or not.
        """
        bound = self.rng.random(len(member.odds)) * member.odds > 1
        facts = self.facts_of(np.flatnonzero(bound).tolist())
        drawn = self.new_member(self.domain.sample(facts, self.rng))
        new, old = (np.where(bound, m.odds - 1, np.minimum(m.odds, 1)) for m in (drawn, member))
        log_ratio = np.log(np.maximum(new / old, TINY)).sum()
        return drawn if -self.rng.exponential() < log_ratio else copy.copy(member)
