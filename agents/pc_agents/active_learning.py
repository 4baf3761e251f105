"""The published rules of pool-based active learning (see Settles, 2009), for labels.

Each ranks the whole pool and asks its c most uncertain rows. They share the designer's learner.
The rules say nothing of order, so they are given the one that suits the expert's habit.
"""

from collections.abc import Callable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np

from pc_agents.agent import Observations
from pc_agents.choosers import QueryChooser
from pc_gym.domains.registry import Switches
from pc_gym.protocol import Array

Uncertainty = Callable[[Any, np.random.Generator], Array]

TIE_BREAK = 1e-9


def least_confidence(learner: Any, rng: np.random.Generator) -> Array:
    """The chance that the likeliest class is wrong (Lewis and Gale, 1994)."""
    return np.asarray(1 - learner.version_space.chances.max(axis=1))


def margin(learner: Any, rng: np.random.Generator) -> Array:
    """How near the second likeliest class is to the first (Scheffer and others, 2001)."""
    second, first = np.partition(learner.version_space.chances, -2, axis=1).T[-2:]
    return np.asarray(second - first)


def vote_entropy(learner: Any, rng: np.random.Generator) -> Array:
    """Of a committee drawn from the posterior (Seung and others, 1992; Dagan and Engelson, 1995).

    Where it is unanimous, least confidence decides.
    """
    from scipy.special import entr  # slow to import

    chances, members = learner.version_space.chances.astype(float), learner.settings.committee_size
    votes = rng.multinomial(members, chances / chances.sum(axis=1, keepdims=True))
    return np.asarray(entr(votes / members).sum(axis=1) + (1 - chances.max(axis=1)) / members**2)


def most_uncertain(uncertainty: Uncertainty, learner: Any, rng: np.random.Generator) -> list[Array]:
    values, count = uncertainty(learner, rng), learner.settings.domain.components
    values = values + TIE_BREAK * rng.random(len(values))
    rows = np.argpartition(values, -count)[-count:]
    surest_first, expert = rows[np.argsort(values[rows])], learner.version_space.expert
    reads_upwards = expert.subtle > max(expert.glaring, expert.random)
    return [surest_first[::-1] if reads_upwards else surest_first]


def _proposing(uncertainty: Uncertainty) -> Mapping[str, Any]:
    return MappingProxyType({"candidates": 1, "proposals": partial(most_uncertain, uncertainty)})


class PoolRule(QueryChooser):
    """Asks the one candidate, which its `proposals` function has chosen."""

    def __init__(self, env: Any, switches: Switches | None = None) -> None:
        super().__init__(env, switches)
        name = type(self).__name__
        if not self.settings.domain.components_are_rows:
            raise ValueError(f"{name} chooses rows of a pool, so it needs the labels domain")
        if not callable(self.settings.proposals):
            raise ValueError(f"{name} needs an environment made with **{name}.options")

    def choose(self, observations: Observations) -> Array:
        return np.zeros(len(observations["progress"]), np.int64)


class LeastConfidence(PoolRule):
    options = _proposing(least_confidence)


class Margin(PoolRule):
    options = _proposing(margin)


class QueryByCommittee(PoolRule):
    options = _proposing(vote_entropy)
