"""Runs users' own `repair`, `central`, `proposals` and `expert` functions inside the round."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from pc_gym import streams
from pc_gym.domains.base import Experts, Reply, VersionSpaces
from pc_gym.protocol import CENTRAL, HOLD, REPAIR, SKIP, Array, Round
from pc_gym.settings import Settings


def round_of(settings: Settings, spaces: VersionSpaces, reply: Reply, e: int) -> Round:
    """The exchange just made, as users see it."""
    query, shown = spaces.question(e)
    if reply.component[e] < 0:
        return Round(query, shown, None, None)
    component = settings.domain.components_of(query)[reply.component[e]]
    return Round(query, shown, component, settings.domain.label(reply.answer[[e]]).item())


def _copied(last: Round) -> Round:
    return last._replace(query=copy.deepcopy(last.query), shown=last.shown.copy())


class LearnerView:
    """What a user's function may read of one episode's learner."""

    def __init__(self, spaces: VersionSpaces, e: int, settings: Settings) -> None:
        self._spaces, self._e, self._settings = spaces, e, settings
        self._history: list[Round] = []

    @property
    def hypothesis(self) -> Any:
        return self._spaces.hypothesis(self._e)

    @property
    def version_space(self) -> Any:
        return self._spaces.version_space(self._e)

    @property
    def history(self) -> tuple[Round, ...]:
        return tuple(map(_copied, self._history))

    @property
    def candidates(self) -> int:
        """How many queries a `proposals` function returns."""
        return self._settings.candidates


class ExpertView(NamedTuple):
    """What a user's expert sees. `wrong` holds the numbers of the wrong components."""

    query: Any
    shown: Array
    wrong: Array
    target: Any
    learner: LearnerView


class _Wrapper:
    """Passes on whatever it does not override."""

    def __init__(self, inner: Any, settings: Settings) -> None:
        self.inner, self.settings = inner, settings

    def __getattr__(self, name: str) -> Any:
        if name == "inner" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.inner, name)


class _CustomSpaces(_Wrapper):
    def __init__(self, inner: VersionSpaces, settings: Settings) -> None:
        super().__init__(inner, settings)
        self.views: dict[int, LearnerView] = {}
        self.rngs: dict[tuple[int, int], np.random.Generator] = {}

    def begin(self, e: int, key: int) -> None:
        self.inner.begin(e, key)
        self.views[e] = LearnerView(self.inner, e, self.settings)
        self.rngs[e, REPAIR] = streams.generator(key, streams.REPAIRS)
        self.rngs[e, CENTRAL] = streams.generator(key, streams.COMMITTEE)

    def record(self, reply: Reply, playing: Array) -> None:
        self.inner.record(reply, playing)
        for e in np.flatnonzero(playing & (reply.component != SKIP)).tolist():
            self.views[e]._history.append(round_of(self.settings, self.inner, reply, e))

    def update(self, update: Array, changed: Array) -> None:
        rules = {HOLD: None, REPAIR: self.settings.repair, CENTRAL: self.settings.central}
        custom = np.array([rules[kind] is not None for kind in update])
        self.inner.update(np.where(custom, np.int32(HOLD), update), changed)
        due = custom & (self.inner.contradicted | (update == CENTRAL))
        for e in np.flatnonzero(due).tolist():
            hypothesis = rules[update[e]](self.views[e], self.rngs[e, update[e]])
            changed[e] = self.inner.adopt(e, hypothesis)

    def propose(self, seed: Array, moved: Array) -> None:
        if not callable(self.settings.proposals):
            self.inner.propose(seed, moved)
            return
        for e in np.flatnonzero(moved).tolist():
            queries = self.settings.proposals(self.views[e], np.random.default_rng(seed[e]))
            if not hasattr(queries, "__len__") or len(queries) != self.settings.candidates:
                raise ValueError(
                    f"proposals must return {self.settings.candidates} queries, one a candidate;"
                    f" it returned {queries!r}"
                )
            self.inner.offer(e, queries)


class _CustomExperts(_Wrapper):
    def __init__(self, inner: Experts, spaces: _CustomSpaces, settings: Settings) -> None:
        super().__init__(inner, settings)
        self.spaces = spaces
        self.rngs: dict[int, np.random.Generator] = {}

    def begin(self, e: int, key: int) -> None:
        self.inner.begin(e, key)
        self.rngs[e] = streams.generator(key, streams.EXPERT)

    def answer(self, reply: Reply, playing: Array) -> None:
        self.inner.answer(reply, playing)
        for e in np.flatnonzero(playing & (reply.component >= 0)).tolist():
            (query, shown), truth = self.spaces.question(e), self.inner.truth(e)
            wrong = np.flatnonzero(shown != self.settings.domain.label(truth))
            view = ExpertView(query, shown, wrong.copy(), self.target(e), self.spaces.views[e])
            choice = self.settings.expert(view, self.rngs[e])
            chances = read_choice(choice, wrong, self.settings.domain.components_of(query))
            reply.component[e] = self.rngs[e].choice(len(chances), p=chances)
            reply.answer[e] = truth[reply.component[e]]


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


def attach(
    settings: Settings, spaces: VersionSpaces, experts: Experts
) -> tuple[VersionSpaces, Experts]:
    """Wrap the two sides if the settings name any function. The round then runs uncompiled."""
    if not any(
        map(callable, [settings.repair, settings.central, settings.proposals, settings.expert])
    ):
        return spaces, experts
    custom = _CustomSpaces(spaces, settings)
    if callable(settings.expert):
        experts = cast(Experts, _CustomExperts(experts, custom, settings))
    return cast(VersionSpaces, custom), experts
