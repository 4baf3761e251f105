"""What the round needs from a domain.

A domain has two sides, which are kept apart. The learner's side is `BaseDomain` and its
`Beliefs`, and holds nothing that tells the target. The expert's side is a `TargetSource` and its
`Targets`. Both work on a batch of episodes: arrays have one entry or one column for each, `e` is
an episode's place in the batch, and a mask such as `playing` says which ones to work on.
"""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from gymnasium import spaces

from pc_gym.domains import pictures
from pc_gym.experts.estimate import Rates
from pc_gym.experts.exchange import Exchange
from pc_gym.experts.reply_model import HABITS, ReplyModel
from pc_gym.protocol import Array, Round
from pc_gym.theory import bounds

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Contradiction(ValueError):
    """No hypothesis agrees with all the replies."""


@dataclasses.dataclass(frozen=True)
class Settings:
    """The task as learners and agents may know it. docs/environments.md explains each option."""

    domain: BaseDomain
    epsilon: float
    max_rounds: int
    committee_size: int
    delta: float = 0.05
    error: str = "query"
    stop: str = "oracle"
    candidates: int = 8
    proposals: Any = "random"
    repair: Any = None
    central: Any = None
    observe_committee: bool = False
    corrections: int = 1  # the most that a reply makes
    tolerant: bool = False
    beta: float | None = None
    penalty: float = 0.0  # for ending with err > ε, under stop="declared"
    observe_details: bool = False
    threads: int | None = None

    @property
    def composes(self) -> bool:
        """Whether the action is the query itself."""
        return bool(self.proposals == "agent")

    @cached_property
    def ell(self) -> float:
        """The paper's ℓ = ln(|H|/δ)."""
        return bounds.ell(self.domain.log_size, self.delta)

    @property
    def theorem_rounds(self) -> int:
        """Stick-with-it's 2N."""
        if self.epsilon == 0:
            raise ValueError("max_rounds='theorem' needs epsilon > 0; give a number of rounds")
        k = bounds.block_length(self.ell, self.epsilon)
        return bounds.budget(self.domain.components, self.ell, self.epsilon, k)

    def queries_for_mistakes(self, mistakes: int) -> int:
        """How many random queries show that many mistakes, at an error of ε."""
        return math.ceil(mistakes / (self.epsilon or self.domain.default_epsilon))


class Told(NamedTuple):
    """A reply, with its query as users see it."""

    query: Any
    shown: Array
    revealed: Array


class Beliefs(Protocol):
    """What the learner knows in each episode: its feedback, hypothesis and candidates."""

    contradicted: Array  # the hypothesis disagrees with some feedback
    estimated_error: Array

    def begin(self, e: int, key: int, pool: Any) -> None:
        """Start with no feedback. `pool` is what the episode's queries are made of."""

    def ask(self, slot: Array, seed: Array, playing: Array, shown: Array) -> None:
        """Take each slot's query, drawing slot 0 from μ with `seed`, and answer it in `shown`."""

    def record(self, exchange: Exchange, playing: Array) -> None:
        """Keep what the replies to those queries reveal."""

    def repair(self, due: Array, changed: Array) -> None:
        """Move to a nearby hypothesis that agrees with the feedback, and mark any change."""

    def central(self, due: Array, changed: Array) -> None:
        """Take the best single guess, and mark any change."""

    def propose(self, seed: Array, due: Array) -> None:
        """Find new candidates."""

    def write_hypothesis(self, out: Array) -> None:
        """Fill in that part of the observations."""

    def write_candidates(
        self, queries: Array, answers: Array, scores: Array, committee: Array
    ) -> None:
        """Fill in those parts of the observations, and `estimated_error`."""

    # The rest deal in users' forms: floats, trees, names and so on.

    def query(self, e: int) -> Any:
        """The query just asked."""

    def hypothesis(self, e: int) -> Any: ...

    def version_space(self, e: int) -> Any:
        """The hypotheses that agree with all feedback."""

    def adopt(self, e: int, hypothesis: Any) -> bool:
        """Take a user's hypothesis, and say whether it differs from the last."""

    def offer(self, e: int, queries: Sequence[Any]) -> None:
        """Take a user's candidates."""

    def compose(self, actions: Array, seed: Array) -> None:
        """Make each episode's query from its row of `actions`, as the first candidate."""

    def candidate(self, e: int, k: int) -> Any:
        """One of the candidates, counted from 0."""

    # Only a tolerant learner has these.

    def expert_rates(self, e: int) -> Rates:
        """What it believes of the expert."""

    def doubts(self, e: int) -> list[tuple[int, Told, float]]:
        """Each past reply, with its round and the chance that it was a mistake."""


class Details(Protocol):
    """A domain's part in the observations that are not made by default."""

    def estimate_errors(self, moved: Array) -> None:
        """Fill in the beliefs' `estimated_error`, where there are no candidates to do so."""

    def write(
        self, moved: Array, seed: Array, last_query: Array, beliefs: Array, details: Array
    ) -> None:
        """Fill in those parts of the observations."""

    def write_doubts(self, out: Array) -> None:
        """Likewise."""


class Targets(Protocol):
    """Each episode's target. They may look at the beliefs, never the reverse."""

    def begin(self, e: int, key: int) -> Any:
        """Draw a target. Returns the episode's pool, such as its items' names, or None."""

    def answer(self, kind: Array, playing: Array, model: ReplyModel) -> None:
        """Write the answers on the query just asked, and their glare for that kind of expert."""

    def find_close_calls(self, playing: Array, closeness: Array, plausible: Array) -> None:
        """After `answer`: how close a call each component is, and its likeliest wrong answer."""

    def measure(self, changed: Array, error: Array, component_error: Array) -> None:
        """Write err and err_c of the hypotheses that changed."""

    def pin(self, e: int, target: Any) -> None:
        """Use a user's target in the next episode only."""

    def target(self, e: int) -> Any:
        """The target as users see it."""


class TargetSource(ABC):
    """Where a task's targets come from."""

    @abstractmethod
    def targets(self, settings: Settings, beliefs: Any, episodes: int) -> Targets: ...


class BaseDomain(ABC):
    """A kind of structure: its sizes and defaults, its learner and its pictures."""

    name: str
    components: int  # c
    answer_count: int  # a component's answer is one of 0 … answer_count − 1
    query_size: int  # numbers that describe a query in an observation
    hypothesis_size: int  # and a hypothesis
    log_size: float  # ln|H|, or the VC dimension of an infinite class

    default_epsilon = 0.05
    smallest_epsilon = 0.001
    has_exact_recovery = False
    components_are_triplets = False
    components_are_rows = False
    has_continuous_queries = False
    runs_in_threads = False  # whether its episodes gain from threads, and are safe in them
    doubt_count = 0  # numbers that tell a composing agent which items are in doubt
    tuned_beta = 4.5  # for the update exp(−β·loss)
    habits: Mapping[str, int] = HABITS  # the experts' names

    @abstractmethod
    def beliefs(self, settings: Settings, episodes: int) -> Beliefs: ...

    @abstractmethod
    def details(self, settings: Settings, beliefs: Any) -> Details: ...

    @abstractmethod
    def episode_bytes(self, settings: Settings) -> int:
        """About how much memory one episode's beliefs and target hold."""

    def default_max_rounds(self, settings: Settings) -> int | str:
        return "theorem"

    def typical_rounds(self, settings: Settings) -> float:
        """About how many `info-gain` needs with a perfect expert. It scales the default penalty."""
        return 2 * self.log_size + math.log2(1 / (settings.epsilon or self.default_epsilon))

    def query_space(self) -> spaces.Box | spaces.MultiDiscrete:
        """The actions of an agent that composes its queries."""
        raise ValueError(
            f"proposals='agent' is not possible in the {self.name} domain; give a function instead"
        )

    def default_committee(self, settings: Settings) -> int:
        return 64

    def facts(self) -> dict[str, Any]:
        """What a table of results should say of the domain."""
        return {"domain": self.name, "components": self.components}

    @property
    def episodes_a_batch(self) -> int:
        """In a comparison. It follows from the task, so results cannot depend on the workers."""
        return max(250 // self.hypothesis_size, 1)

    def label(self, answers: Array) -> Array:
        """Answers as users see them."""
        return answers

    def label_on(self, query: Any, answers: Array) -> Array:
        """The same, for a domain in which that depends on the episode."""
        return self.label(answers)

    def possible_answers(self, query: Any) -> list[Any]:
        """Each answer that a component may have, as users see it."""
        return list(self.label(np.arange(self.answer_count)).tolist())

    def components_of(self, query: Any) -> Sequence[Any]:
        """A query's components as users see them."""
        return range(self.components)

    def describe(self, last: Round) -> str:
        """A round as text."""
        return pictures.describe(last)

    def describe_query(self, query: Any) -> str:
        """A query in a few words."""
        return pictures.brief(query)

    def describe_whole(self, last: Round, hypothesis: Any, target: Any) -> str:
        """The whole hypothesis beside the target, as text."""
        return pictures.describe_whole(hypothesis, target)

    def draw_whole(self, last: Round, hypothesis: Any, target: Any, figure: Figure) -> None:
        """The same as a picture."""
        pictures.draw_text(self.describe_whole(last, hypothesis, target), figure)

    def draw(self, last: Round, hypothesis: Any, figure: Figure) -> None:
        """A round as a picture. `hypothesis` is the one held after it."""
        pictures.draw(last, figure)


class Problem(NamedTuple):
    """A domain and its targets, with their files already read."""

    domain: BaseDomain
    source: TargetSource
