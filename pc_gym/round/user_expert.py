"""Runs a user's own `expert` function in place of the simulated expert."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple, cast

import numpy as np

from pc_gym import streams
from pc_gym.checks import whole
from pc_gym.domains.interface import BaseDomain, Targets
from pc_gym.domains.looped import places
from pc_gym.experts.exchange import confirm_the_rest
from pc_gym.experts.simulated import SimulatedExpert
from pc_gym.protocol import UNSAID, Array
from pc_gym.round.hooks import LearnerView, UserRules
from pc_gym.trees.triplets import tree_from_answers


class ExpertView(NamedTuple):
    """What a user's expert sees. `wrong` holds the numbers of the wrong components."""

    query: Any
    shown: Array
    wrong: Array
    target: Any
    learner: LearnerView


class UserExpert:
    """Wraps the simulated expert, and replaces its attentive reply where a function was drawn."""

    def __init__(self, simulated: SimulatedExpert, rules: UserRules, targets: Targets) -> None:
        self.simulated, self.rules, self.targets = simulated, rules, targets
        self.settings, self.model, self.draws = rules.settings, simulated.model, simulated.draws
        self.rngs: dict[int, np.random.Generator] = {}

    def begin(self, e: int, key: int) -> None:
        self.simulated.begin(e, key)
        self.rngs[e] = streams.generator(key, streams.EXPERT)

    def reply(self, playing: Array) -> None:
        exchange = self.simulated.exchange
        self.simulated.reply_attentively(playing)
        for e in places(playing):
            if callable(self.draws.expert(e)):
                exchange.set_reply(
                    e, self._reply(e, exchange.shown[:, e], self.model.answers[:, e])
                )
        self.simulated.errors.apply(playing)

    def _reply(self, e: int, shown: Array, truth: Array) -> Array:
        """The function is called once for each correction, while mistakes are left."""
        revealed = np.full(len(shown), UNSAID, np.int32)
        for _ in range(self.settings.corrections):
            wrong = np.flatnonzero((shown != truth) & (revealed == UNSAID))
            choice = self._choose(e, shown, truth, wrong) if len(wrong) else None
            if choice is None or choice[1] == shown[choice[0]]:
                break
            revealed[choice[0]] = choice[1]
        confirm_the_rest(shown.copy(), revealed, self.settings.corrections)
        return revealed

    def _choose(self, e: int, shown: Array, truth: Array, wrong: Array) -> tuple[int, int] | None:
        domain, query = self.settings.domain, self.rules.beliefs.query(e)
        components, labels = domain.components_of(query), domain.label_on(query, shown.astype(int))
        view = ExpertView(query, labels, wrong.copy(), self.targets.target(e), self.rules.view(e))
        choice = self.draws.expert(e)(view, self.rngs[e])
        if self.settings.tolerant and choice is None:
            return None
        if self.settings.tolerant and _is_statement(choice):
            return _read_statement(domain, query, *choice)
        chances = read_choice(choice, wrong, components)
        j = int(self.rngs[e].choice(len(chances), p=chances))
        return j, truth[j]


def _is_statement(choice: Any) -> bool:
    """A pair (component, answer), and not two probabilities."""
    return isinstance(choice, tuple) and len(choice) == 2 and isinstance(choice[1], Integral | str)


def _read_statement(domain: BaseDomain, query: Any, component: Any, answer: Any) -> tuple[int, int]:
    components, labels = domain.components_of(query), domain.possible_answers(query)
    if answer not in labels:
        raise ValueError(f"the expert gave the answer {answer!r}, which is not one of {labels}")
    if isinstance(component, Integral) or not domain.components_are_triplets:
        return whole("the expert's component", component, 0, len(components) - 1), labels.index(
            answer
        )
    # Three names, perhaps in another order than the query's.
    names = tuple(component)
    for j, triplet in enumerate(components):
        if sorted(triplet) == sorted(names):
            return j, tree_from_answers(names, [answer]).answer(*triplet)
    raise ValueError(f"the expert named {component!r}, which are not three of the query's items")


def read_choice(choice: Any, wrong: Array, components: Sequence[Any]) -> Array:
    """The chance of correcting each component, from whatever a user's expert returned."""
    chances = np.zeros(len(components))
    values = np.asarray(choice)
    # Whole numbers that repeat, such as [0, 1, 0], cannot be a list of components.
    lists_components = values.dtype.kind in "iu" and len(np.unique(values)) == values.size
    if values.dtype.kind == "U":
        chances[[j for j in wrong if set(np.ravel(components[j])) == set(values.flat)]] = 1
    elif lists_components and values.size == 1:
        chances[wrong] = wrong == values.item()
    elif lists_components:
        raise ValueError(
            f"the expert returned {choice!r}, but may correct only one component: return one of"
            f" {wrong.tolist()}, or write probabilities as floats"
        )
    elif values.dtype.kind in "fiub" and values.shape == wrong.shape:
        chances[wrong] = values
    elif values.dtype.kind in "fiub" and values.shape == chances.shape:
        chances[:] = values
    if chances.min() < 0 or not np.allclose([chances[wrong].sum(), chances.sum()], 1):
        raise ValueError(
            f"the expert returned {choice!r}, but may only correct a wrong component: return one"
            f" of {wrong.tolist()}, or probabilities over them that sum to 1."
            " With tolerant=True it may also return None, or (component, answer)"
        )
    right = np.ones(len(chances), bool)
    right[wrong] = False
    chances[right] = 0
    return cast(Array, chances / chances.sum())
