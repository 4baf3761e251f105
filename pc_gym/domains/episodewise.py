"""Batches for domains whose work is done one episode at a time."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.base import BaseDomain, Reply
from pc_gym.domains.episode import Target, VersionSpace
from pc_gym.domains.panel import HABITS, Panel
from pc_gym.layout import Layout
from pc_gym.protocol import ACCEPT, BLIND, SCORES, SKIP, Array
from pc_gym.settings import Settings

PYTHON_BYTES = 8_000  # the objects around one episode's arrays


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

    def episode_bytes(self, settings: Settings) -> int:
        panel = (self.components + 1) * (12 * settings.committee_size + 8 * self.answer_count)
        return PYTHON_BYTES + panel + 4 * Layout(settings).size

    def version_spaces(self, settings: Settings, episodes: int) -> EpisodeSpaces:
        return EpisodeSpaces(self, settings, episodes)

    def experts(self, settings: Settings, spaces: EpisodeSpaces) -> EpisodeExperts:
        return EpisodeExperts(spaces)
