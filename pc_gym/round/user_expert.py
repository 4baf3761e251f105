"""Runs a user's own `expert` function in place of the simulated expert."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from pc_gym import streams
from pc_gym.domains.interface import Targets
from pc_gym.domains.looped import places
from pc_gym.experts.exchange import Exchange, correction
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.protocol import Array
from pc_gym.round.hooks import LearnerView, UserRules


class ExpertView(NamedTuple):
    """What a user's expert sees. `wrong` holds the numbers of the wrong components."""

    query: Any
    shown: Array
    wrong: Array
    target: Any
    learner: LearnerView


class UserExpert:
    def __init__(
        self, function: Callable[..., Any], rules: UserRules, targets: Targets, exchange: Exchange
    ) -> None:
        self.function, self.rules, self.targets = function, rules, targets
        self.domain, self.exchange, episodes = (
            rules.settings.domain,
            exchange,
            len(exchange.accepted),
        )
        self.model = ReplyModel(self.domain.components, episodes)
        self.kind = np.zeros(episodes, np.int32)
        self.rngs: dict[int, np.random.Generator] = {}

    def begin(self, e: int, key: int) -> None:
        self.rngs[e] = streams.generator(key, streams.EXPERT)

    def reply(self, playing: Array) -> None:
        exchange = self.exchange
        for e in places(playing):
            exchange.set_reply(e, self._reply(e, exchange.shown[:, e], self.model.answers[:, e]))

    def _reply(self, e: int, shown: Array, truth: Array) -> Array:
        wrong, query = np.flatnonzero(shown != truth), self.rules.beliefs.query(e)
        if not len(wrong):
            return shown
        components, labels = self.domain.components_of(query), self.domain.label(shown.astype(int))
        view = ExpertView(query, labels, wrong.copy(), self.targets.target(e), self.rules.view(e))
        chances = read_choice(self.function(view, self.rngs[e]), wrong, components)
        j = self.rngs[e].choice(len(chances), p=chances)
        return correction(len(shown), j, truth[j])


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
            f" of {wrong.tolist()}, or probabilities over them that sum to 1"
        )
    right = np.ones(len(chances), bool)
    right[wrong] = False
    chances[right] = 0
    return cast(Array, chances / chances.sum())
