"""Targets in a user's domain, whose true error is measured on random queries."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.custom.belief import FactBelief
from pc_gym.domains.custom.domain import Domain
from pc_gym.domains.custom.values import same
from pc_gym.domains.interface import Settings
from pc_gym.domains.looped_targets import LoopedSource, Target
from pc_gym.domains.sampled_error import Errors, refine, sample_size
from pc_gym.protocol import Array

LEAK_TRIALS = 40  # an honest prior that starts at the target so often leaves nothing to learn
LEAK_QUERIES = 2000


class DrawnTargets(LoopedSource):
    """A fixed target, or those of the domain's `draw_target`."""

    def __init__(self, domain: Domain, fixed: Any = None) -> None:
        self.domain, self.fixed = domain, self.read(fixed)
        self.is_checked = False

    def target(self, rng: np.random.Generator) -> Any:
        return self.domain.draw_target(rng) if self.fixed is None else self.fixed

    def draw(self, settings: Settings, key: int, pinned: Any) -> SampledTarget:
        if pinned is None and not self.is_checked:  # a domain may get all its targets from `reset`
            self.refuse_leak("draw_hypothesis", self.domain.draw_hypothesis)
            self.is_checked = True
        target = self.target(streams.generator(key, streams.TARGET)) if pinned is None else pinned
        return SampledTarget(self.domain, settings, key, target)

    def refuse_leak(self, method: str, draw: Callable[[np.random.Generator], Any]) -> None:
        """Refuse a method of the learner's that gives the target's answers without any fact."""
        domain, rng = self.domain, np.random.default_rng(0)
        for _ in range(LEAK_TRIALS):
            pair = draw(rng), self.target(rng)
            for _ in range(LEAK_QUERIES // LEAK_TRIALS):
                if not same(*domain.answers(pair, [domain.draw_query(rng)] * 2)):
                    return
        raise ValueError(
            f"{domain.name}.{method} gives the learner the target, so there is nothing to learn."
            " Draw from the prior there, and give real targets by draw_target or target="
        )

    def read(self, target: Any) -> Any:
        return copy.deepcopy(target)


class SampledTarget(Target):
    def __init__(self, domain: Domain, settings: Settings, key: int, target: Any) -> None:
        self.domain, self.settings, self.key, self.target = domain, settings, key, target
        self.first_sample = self._draw_sample(streams.generator(key, streams.ERROR_SAMPLE))

    def _draw_sample(self, rng: np.random.Generator) -> tuple[list[Any], Array]:
        """Queries, and the target's answers on them."""
        queries = [self.domain.draw_query(rng) for _ in range(sample_size(self.settings))]
        return queries, self.domain.answers([self.target] * len(queries), queries)

    @property
    def value(self) -> Any:
        return copy.deepcopy(self.target)

    def answer(self, query: Any, belief: FactBelief, expert: str) -> tuple[Array, Array]:
        answers = self.domain.answers([self.target], [query])
        return answers[0], self.domain.glares([self.target], query)[0]

    @cached_property
    def _usual_glare(self) -> Array:
        glares = [self.domain.glares([self.target], query) for query in self.first_sample[0]]
        return np.sort(glares, axis=None)

    def close_calls(self, query: Any) -> tuple[Array, Array]:
        """A call is close if it glares less than most. A neighbouring answer is plausible."""
        answers = self.domain.answers([self.target], [query])[0]
        glare, usual = self.domain.glares([self.target], query)[0], self._usual_glare
        rank = (usual.searchsorted(glare, "left") + usual.searchsorted(glare, "right")) / 2
        return 1 - rank / len(usual), np.where(answers > 0, answers - 1, 1)

    def errors(self, belief: FactBelief) -> Errors:
        rng = streams.generator(self.key, streams.MORE_SAMPLES)

        def measure(queries: list[Any], truth: Array) -> Errors:
            wrong = self.domain.answers([belief.current] * len(queries), queries) != truth
            return float(wrong.any(axis=1).mean()), float(wrong.mean())

        first = measure(*self.first_sample)
        return refine(self.settings, first, lambda: measure(*self._draw_sample(rng)))
