"""Runs users' own `repair`, `central` and `proposals` functions in place of the domain's."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.interface import Beliefs, Settings
from pc_gym.domains.looped import places
from pc_gym.experts.estimate import Rates
from pc_gym.protocol import Array, Doubt, Round
from pc_gym.round import doubts
from pc_gym.round.replies import ReplyLog


class LearnerView:
    """What a user's function may read of one episode's learner."""

    def __init__(self, settings: Settings, beliefs: Beliefs, e: int, log: ReplyLog) -> None:
        self._settings, self._beliefs, self._e, self._log = settings, beliefs, e, log

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def hypothesis(self) -> Any:
        return self._beliefs.hypothesis(self._e)

    @property
    def version_space(self) -> Any:
        return self._beliefs.version_space(self._e)

    @property
    def history(self) -> tuple[Round, ...]:
        return tuple(reply.as_round(self._settings.domain) for reply in self._log.feedback)

    @property
    def candidates(self) -> int:
        """How many queries a `proposals` function returns."""
        return self._settings.candidates

    def doubtful_replies(self) -> list[Doubt]:
        return doubts.doubtful_replies(self._settings, self._beliefs, self._e)

    def expert_estimate(self) -> Rates:
        return doubts.expert_estimate(self._settings, self._beliefs, self._e)


class UserRules:
    """Each rule is the user's if one was given, and otherwise the domain's."""

    def __init__(self, settings: Settings, beliefs: Beliefs, logs: Mapping[int, ReplyLog]) -> None:
        self.settings, self.beliefs, self.logs = settings, beliefs, logs
        self.repair_rngs: dict[int, np.random.Generator] = {}
        self.central_rngs: dict[int, np.random.Generator] = {}

    def view(self, e: int) -> LearnerView:
        return LearnerView(self.settings, self.beliefs, e, self.logs[e])

    def begin(self, e: int, key: int, pool: Any) -> None:
        self.beliefs.begin(e, key, pool)
        self.repair_rngs[e] = streams.generator(key, streams.REPAIRS)
        self.central_rngs[e] = streams.generator(key, streams.COMMITTEE)

    def repair(self, due: Array, changed: Array) -> None:
        if self.settings.repair is None:
            self.beliefs.repair(due, changed)
        else:
            self._update(self.settings.repair, self.repair_rngs, due, changed)

    def central(self, due: Array, changed: Array) -> None:
        if self.settings.central is None:
            self.beliefs.central(due, changed)
        else:
            self._update(self.settings.central, self.central_rngs, due, changed)

    def _update(
        self, rule: Callable[..., Any], rngs: Mapping[int, Any], due: Array, changed: Array
    ) -> None:
        for e in places(due):
            changed[e] = self.beliefs.adopt(e, rule(self.view(e), rngs[e]))

    def propose(self, seed: Array, due: Array) -> None:
        if not callable(self.settings.proposals):
            self.beliefs.propose(seed, due)
            return
        for e in places(due):
            queries = self.settings.proposals(self.view(e), np.random.default_rng(seed[e]))
            if not hasattr(queries, "__len__") or len(queries) != self.settings.candidates:
                raise ValueError(
                    f"proposals must return {self.settings.candidates} queries, one a candidate;"
                    f" it returned {queries!r}"
                )
            self.beliefs.offer(e, queries)
