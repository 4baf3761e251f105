"""What the round needs from a domain: version spaces and experts for a batch of episodes.

Arrays have one entry, or one column, an episode. `e` is an episode's place in the batch.
"""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from pc_gym.jit import Part, aligned
from pc_gym.protocol import Array, Round
from pc_gym.rendering import draw_answers, printable
from pc_gym.settings import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def read_weights(name: str, value: Any, queries: int) -> Array:
    """A user's weights on queries, scaled to sum to 1."""
    try:
        weights = np.array(value, np.float64)
    except (TypeError, ValueError):
        weights = np.empty(0)
    if weights.shape != (queries,) or weights.min() < 0 or not 0 < weights.sum() < np.inf:
        raise ValueError(
            f"{name} must be {queries} numbers, one a query, none negative and not all zero;"
            f" got {reprlib.repr(value)}"
        )
    weights /= weights.sum()
    return weights


class Reply(Part):
    """The experts' replies: ACCEPT, SKIP or a wrong component, and the target's answer on it."""

    component: Array
    answer: Array

    def __init__(self, episodes: int) -> None:
        self.component, self.answer = aligned((2, episodes), np.int32)


class VersionSpaces(Protocol):
    """The learner's knowledge of one kind of structure."""

    contradicted: Array  # the hypothesis disagrees with some feedback
    doubt: Array  # the estimated error left

    def begin(self, e: int, key: int) -> None:
        """Start with no feedback and the first hypothesis."""

    def ask(self, slot: Array, seed: Array, playing: Array) -> None:
        """Take each slot's query, drawing slot 0 from μ with `seed`, and answer it."""

    def record(self, reply: Reply, playing: Array) -> None:
        """Narrow the version space by the reply to the query just asked."""

    def update(self, update: Array, changed: Array) -> None:
        """Hold, repair or centre the hypothesis, and say whether it changed."""

    def propose(self, seed: Array, moved: Array) -> None:
        """Find new candidates."""

    def observe(self, out: Array) -> None:
        """Write the observation's rows, all but `progress`, in the order of `Layout`."""

    def question(self, e: int) -> tuple[Any, Array]:
        """The query just asked and the answers shown, as users see them."""

    def hypothesis(self, e: int) -> Any:
        """The hypothesis as users see it."""

    def version_space(self, e: int) -> Any:
        """The hypotheses that agree with all feedback, as users see them."""

    def adopt(self, e: int, hypothesis: Any) -> bool:
        """Take a user's hypothesis, and say whether it differs from the last."""

    def offer(self, e: int, queries: Sequence[Any]) -> None:
        """Take a user's candidates."""


class Experts(Protocol):
    """The holders of the targets. They may look at the version spaces, never the reverse."""

    def begin(self, e: int, key: int) -> None:
        """Draw a target."""

    def answer(self, reply: Reply, playing: Array) -> None:
        """Accept the answers shown, or correct one."""

    def measure(self, changed: Array, error: Array, component_error: Array) -> None:
        """Write err and err_c of the hypotheses that changed."""

    def pin(self, e: int, target: Any) -> None:
        """Use this target in the next episode only."""

    def target(self, e: int) -> Any:
        """The target as users see it."""

    def truth(self, e: int) -> Array:
        """The target's answers on the query just asked."""


class BaseDomain(ABC):
    """A kind of structure: its sizes and defaults, its learner and expert, and its pictures."""

    name: str
    components: int  # c
    answer_count: int  # a component's answer is one of 0 … answer_count − 1
    query_size: int  # numbers that describe a query in an observation
    hypothesis_size: int  # and a hypothesis
    log_size: float  # ln|H|, or the VC dimension of an infinite class

    default_epsilon = 0.05
    smallest_epsilon = 0.001
    has_exact_recovery = False
    compared_committee = 0  # in a comparison, rounds matter more than steps a second
    habits: tuple[str, ...] = ("glaring", "subtle", "random")

    def check_sizes(self) -> None:  # noqa: B027
        """Refuse sizes that kernels cannot work with."""

    @abstractmethod
    def version_spaces(self, settings: Settings, episodes: int) -> VersionSpaces: ...

    @abstractmethod
    def experts(self, settings: Settings, spaces: Any) -> Experts: ...

    def default_max_rounds(self, settings: Settings) -> int | str:
        return "theorem"

    def default_committee(self, settings: Settings) -> int:
        return 64

    @abstractmethod
    def episode_bytes(self, settings: Settings) -> int:
        """About how much memory one episode's learner and expert hold."""

    def facts(self) -> dict[str, Any]:
        """What a table of results should say of the domain."""
        return {"domain": self.name, "components": self.components}

    def label(self, answers: Array) -> Array:
        """Answers as users see them."""
        return answers

    def components_of(self, query: Any) -> Sequence[Any]:
        """A query's components as users see them."""
        return range(self.components)

    def describe(self, last: Round) -> str:
        """A round as text."""
        rows = [
            f"  component {j}: {printable(answer)}"
            + (f"   <- corrected to {printable(last.answer)}" if j == last.component else "")
            for j, answer in enumerate(last.shown)
        ]
        return "\n".join([f"Query {printable(last.query)}. The hypothesis answers:", *rows])

    def draw(self, last: Round, hypothesis: Any, figure: "Figure") -> None:
        """A round as a picture. `hypothesis` is the one held after it."""
        draw_answers(last, figure)
