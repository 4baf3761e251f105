"""The expert's side of a batch, as a loop over one `Target` for each episode."""

from abc import ABC, abstractmethod
from typing import Any

from pc_gym.domains.interface import Settings, TargetSource
from pc_gym.domains.looped import LoopedBeliefs, places
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.jit.threads import claim
from pc_gym.protocol import Array


class Target(ABC):
    pool: Any = None  # what the learner is told of the episode, such as the items' names
    answer_count = 0  # set where it may be less than the domain's

    @property
    @abstractmethod
    def value(self) -> Any:
        """The target as users see it."""

    @abstractmethod
    def answer(self, query: Any, belief: Any, expert: str) -> tuple[Array, Array]:
        """The answer on each component, and how glaring a mistake there is to that expert."""

    @abstractmethod
    def close_calls(self, query: Any) -> tuple[Array, Array]:
        """How close a call each component is, from 0 to 1, and its likeliest wrong answer."""

    @abstractmethod
    def errors(self, belief: Any) -> tuple[float, float]:
        """err and err_c of the learner's hypothesis."""


class LoopedSource(TargetSource):
    @abstractmethod
    def draw(self, settings: Settings, key: int, pinned: Any) -> Target:
        """An episode's target, or `pinned` if that is not None."""

    @abstractmethod
    def read(self, target: Any) -> Any:
        """Check the target that a user gave to `reset`."""

    def targets(self, settings: Settings, beliefs: LoopedBeliefs, episodes: int) -> LoopedTargets:
        return LoopedTargets(self, beliefs)


class LoopedTargets:
    def __init__(self, source: LoopedSource, beliefs: LoopedBeliefs) -> None:
        self.source, self.beliefs = source, beliefs
        self.expert_names = list(beliefs.settings.domain.habits)
        self.each: dict[int, Target] = {}
        self.pinned: dict[int, Any] = {}

    def begin(self, e: int, key: int) -> Any:
        self.each[e] = self.source.draw(self.beliefs.settings, key, self.pinned.pop(e, None))
        return self.each[e].pool

    def answer(self, kind: Array, playing: Array, model: ReplyModel) -> None:
        for e in places(playing):
            query, belief = self.beliefs.loops.asked[e], self.beliefs.each[e]
            expert = self.expert_names[kind.item(e)]
            model.answers[:, e], model.glare[:, e] = self.each[e].answer(query, belief, expert)
            if self.each[e].answer_count:
                model.answer_counts[e] = self.each[e].answer_count

    def find_close_calls(self, playing: Array, closeness: Array, plausible: Array) -> None:
        for e in places(playing):
            closeness[:, e], plausible[:, e] = self.each[e].close_calls(self.beliefs.loops.asked[e])

    def measure(self, changed: Array, error: Array, component_error: Array) -> None:
        self.beliefs.threads.run(self._measure, changed, error, component_error)

    def _measure(self, changed: Array, error: Array, component_error: Array) -> None:
        for e in range(len(changed)):
            if claim(changed, e):
                error[e], component_error[e] = self.each[e].errors(self.beliefs.each[e])

    def pin(self, e: int, target: Any) -> None:
        self.pinned[e] = self.source.read(target)

    def target(self, e: int) -> Any:
        return self.each[e].value
