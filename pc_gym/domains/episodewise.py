"""Batches for domains whose work is done one episode at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.base import BaseDomain, Reply
from pc_gym.domains.panel import HABITS, Panel
from pc_gym.layout import Layout
from pc_gym.protocol import ACCEPT, BLIND, HOLD, REPAIR, SCORES, SKIP, Array
from pc_gym.settings import Settings


class VersionSpace(ABC):
    """One episode's feedback, hypothesis and committee. Queries are in the domain's own form."""

    def __init__(self, settings: Settings) -> None:
        domain = settings.domain
        self.settings = settings
        self.panel = Panel(domain.components, domain.answer_count, settings.committee_size)
        self.contradicted = False
        self.committee_is_current = False

    @abstractmethod
    def draw(self, seed: int, count: int) -> Any:
        """A sequence of queries from μ."""

    @abstractmethod
    def show(self, query: Any) -> Array:
        """The hypothesis's answers, as int32."""

    @abstractmethod
    def record(self, query: Any, shown: Array, component: int, answer: int) -> None:
        """Keep what a reply reveals."""

    @abstractmethod
    def repair(self) -> bool:
        """Move a contradicted hypothesis to a nearby consistent one. True if it changed."""

    @abstractmethod
    def central(self) -> bool:
        """Take the best single guess among consistent hypotheses. True if it changed."""

    @abstractmethod
    def adopt(self, hypothesis: Any) -> bool:
        """Take a user's hypothesis and set `contradicted`. True if it changed."""

    @abstractmethod
    def refresh(self) -> None:
        """Bring the committee up to date with the feedback."""

    @abstractmethod
    def poll(self, query: Any) -> None:
        """Write the committee's answers and their glare into `panel`."""

    @abstractmethod
    def doubt(self) -> float:
        """The hypothesis's error if the target is like the committee's members."""

    @abstractmethod
    def design(self, seed: int, count: int) -> Any:
        """A sequence of queries that the committee finds most informative."""

    @abstractmethod
    def encode_hypothesis(self) -> Array:
        """Numbers in [0, 1] for the observation; zeros pad them to `hypothesis_size`."""

    @abstractmethod
    def encode_queries(self, queries: Any) -> Array:
        """Numbers in [0, 1] for the observation, one row a query."""

    @property
    @abstractmethod
    def hypothesis(self) -> Any:
        """The hypothesis as users see it."""

    @abstractmethod
    def view(self) -> Any:
        """The version space as users see it."""

    def name_query(self, query: Any) -> Any:
        """A query as users see it."""
        return query

    def read_queries(self, queries: Sequence[Any]) -> Any:
        """Users' queries in the domain's own form."""
        return queries

    def most_informative(self, queries: Sequence[Any], count: int) -> list[Any]:
        """The best of some queries, repeated if there are too few."""
        information = []
        for query in queries:
            self.poll(query)
            information.append(self.panel.information(self.show(query)))
        ranked = sorted(range(len(queries)), key=information.__getitem__, reverse=True)
        return [queries[ranked[k % len(ranked)]] for k in range(count)]

    def convene(self) -> None:
        """Refresh the committee if feedback has come since it last met."""
        if not self.committee_is_current:
            self.refresh()
            self.committee_is_current = True

    def calibrate(self, query: Any, shown: Array, component: int, answer: int) -> None:
        """Learn from how a reply differed from the committee's forecast."""
        self.poll(query)
        self.panel.learn(shown, component, answer)

    def tell(self, query: Any, shown: Array, component: int, answer: int) -> None:
        if self.committee_is_current:
            self.calibrate(query, shown, component, answer)
        self.record(query, shown, component, answer)
        self.contradicted |= component != ACCEPT
        self.committee_is_current = False

    def update(self, update: int) -> bool:
        if update == HOLD or (update == REPAIR and not self.contradicted):
            return False
        if update == REPAIR:
            changed = self.repair()
        else:
            self.convene()
            changed = self.central()
        self.contradicted = False
        return changed


class Target(ABC):
    """One episode's target."""

    @property
    @abstractmethod
    def value(self) -> Any:
        """The target as users see it."""

    @abstractmethod
    def poll(self, query: Any, space: Any, panel: Panel) -> None:
        """Write the target's answers and their glare into the panel's only column."""

    @abstractmethod
    def errors(self, space: Any) -> tuple[float, float]:
        """err and err_c of the version space's hypothesis."""


class EpisodeSpaces:
    """A `VersionSpace` for each episode of a batch."""

    def __init__(self, domain: "EpisodewiseDomain", settings: Settings, episodes: int) -> None:
        self.domain, self.settings, self.rows = domain, settings, Layout(settings).rows
        self.spaces: list[Any] = [None] * episodes
        self.candidates: list[Any] = [None] * episodes
        self.query: list[Any] = [None] * episodes
        self.shown: list[Any] = [None] * episodes
        self.contradicted = np.zeros(episodes, bool)
        self.doubt = np.ones(episodes)
        self.seen = np.zeros((episodes, self.rows["hypothesis"].stop), np.float32)
        self.unseen: set[int] = set()  # whose hypothesis is newer than `seen`

    def begin(self, e: int, key: int) -> None:
        self.spaces[e] = self.domain.version_space(self.settings, key)
        self.contradicted[e] = self.seen[e] = 0
        self.unseen.add(e)

    def ask(self, slot: Array, seed: Array, playing: Array) -> None:
        for e in playing.nonzero()[0].tolist():
            space, k = self.spaces[e], slot.item(e)
            query = space.draw(seed.item(e), 1)[0] if k == BLIND else self.candidates[e][k - 1]
            self.query[e], self.shown[e] = query, space.show(query)

    def record(self, reply: Reply, playing: Array) -> None:
        for e in playing.nonzero()[0].tolist():
            space, component = self.spaces[e], reply.component.item(e)
            if component != SKIP:
                space.tell(self.query[e], self.shown[e], component, reply.answer.item(e))
                self.contradicted[e] = space.contradicted

    def update(self, update: Array, changed: Array) -> None:
        changed.fill(False)
        for e in update.nonzero()[0].tolist():
            if self.spaces[e].update(update.item(e)):
                changed[e] = True
                self.unseen.add(e)
            self.contradicted[e] = False

    def propose(self, seed: Array, moved: Array) -> None:
        count = self.settings.candidates
        for e in moved.nonzero()[0].tolist() if count else ():
            space = self.spaces[e]
            space.convene()
            find = space.design if self.settings.proposals == "designed" else space.draw
            self._survey(e, find(seed.item(e), count))

    def offer(self, e: int, queries: Sequence[Any]) -> None:
        self.spaces[e].convene()
        self._survey(e, self.spaces[e].read_queries(queries))

    def _survey(self, e: int, queries: Any) -> None:
        """Score the candidates, and write them into the observation."""
        space, seen, rows, count = self.spaces[e], self.seen[e], self.rows, len(queries)
        self.candidates[e], self.doubt[e] = queries, space.doubt()
        answers = seen[rows["answers"]].reshape(count, -1)
        scores = seen[rows["scores"]].reshape(count, len(SCORES))
        top = max(self.domain.answer_count - 1, 1)
        for k, query in enumerate(queries):
            answers[k] = shown = space.show(query)
            space.poll(query)
            space.panel.score(shown, scores[k])
            if "committee" in rows:
                seen[rows["committee"]].reshape(count, -1)[k] = space.panel.answers.T.ravel() / top
        answers /= top
        seen[rows["queries"]] = space.encode_queries(queries).ravel()

    def observe(self, out: Array) -> None:
        start = self.rows["hypothesis"].start
        while self.unseen:
            e = self.unseen.pop()
            code = self.spaces[e].encode_hypothesis()
            self.seen[e, start : start + len(code)] = code
        out[: self.seen.shape[1]] = self.seen.T

    def question(self, e: int) -> tuple[Any, Array]:
        return self.spaces[e].name_query(self.query[e]), self.domain.label(
            self.shown[e].astype(np.int64)
        )

    def hypothesis(self, e: int) -> Any:
        return self.spaces[e].hypothesis

    def version_space(self, e: int) -> Any:
        return self.spaces[e].view()

    def adopt(self, e: int, hypothesis: Any) -> bool:
        changed: bool = self.spaces[e].adopt(hypothesis)
        self.contradicted[e] = self.spaces[e].contradicted
        self.unseen.add(e)
        return changed


class EpisodeExperts:
    """A `Target` for each episode of a batch, and the experts' habit."""

    def __init__(self, spaces: EpisodeSpaces) -> None:
        self.learner, domain, expert = spaces, spaces.domain, spaces.settings.expert
        self.habit = HABITS["random"] if callable(expert) else HABITS.get(expert, HABITS["glaring"])
        self.panel = Panel(domain.components, domain.answer_count, 1)
        self.targets: dict[int, Target] = {}
        self.streams: dict[int, Array] = {}
        self.pinned: dict[int, Any] = {}

    def begin(self, e: int, key: int) -> None:
        domain, settings = self.learner.domain, self.learner.settings
        self.targets[e] = domain.target(settings, key, self.pinned.pop(e, None))
        self.streams[e] = streams.stream(key, streams.EXPERT)

    def answer(self, reply: Reply, playing: Array) -> None:
        learner, panel = self.learner, self.panel
        for e in playing.nonzero()[0].tolist():
            self.targets[e].poll(learner.query[e], learner.spaces[e], panel)
            j = panel.pick(learner.shown[e], self.habit, streams.uniform(self.streams[e]))
            reply.component[e], reply.answer[e] = j, 0 if j == ACCEPT else panel.answers[j, 0]

    def measure(self, changed: Array, error: Array, component_error: Array) -> None:
        for e in changed.nonzero()[0].tolist():
            error[e], component_error[e] = self.targets[e].errors(self.learner.spaces[e])

    def pin(self, e: int, target: Any) -> None:
        self.pinned[e] = self.learner.domain.read_target(target)

    def target(self, e: int) -> Any:
        return self.targets[e].value

    def truth(self, e: int) -> Array:
        self.targets[e].poll(self.learner.query[e], self.learner.spaces[e], self.panel)
        return self.panel.answers[:, 0].astype(np.int64)

    def chances(self, e: int, query: Any) -> Array:
        """The paper's γ: the chance of correcting each component, were this query asked."""
        space = self.learner.spaces[e]
        self.targets[e].poll(query, space, self.panel)
        self.panel.confront(space.show(query), self.habit)
        picked = [self.panel.chance(j, 0, 0.0) > 0 for j in range(len(self.panel.answers))]
        return np.array([one / max(sum(picked), 1) for one in picked])


class EpisodewiseDomain(BaseDomain):
    @abstractmethod
    def version_space(self, settings: Settings, key: int) -> VersionSpace:
        """A learner with no feedback."""

    @abstractmethod
    def target(self, settings: Settings, key: int, pinned: Any) -> Target:
        """The episode's target, or `pinned` if that is not None."""

    def read_target(self, target: Any) -> Any:
        """Check the target that a user gave to `reset`."""
        return target

    def version_spaces(self, settings: Settings, episodes: int) -> EpisodeSpaces:
        return EpisodeSpaces(self, settings, episodes)

    def experts(self, settings: Settings, spaces: EpisodeSpaces) -> EpisodeExperts:
        return EpisodeExperts(spaces)
