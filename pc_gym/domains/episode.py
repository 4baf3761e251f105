"""One episode's learner and target, for domains that work one episode at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from pc_gym.domains.panel import Panel
from pc_gym.protocol import ACCEPT, HOLD, REPAIR, Array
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
