"""The built-in domains, with their defaults for comparing and training.

Nothing outside a domain tests its name: what differs between domains is looked up here. Importing
this file loads no domain.
"""

import math
from collections.abc import Callable, Collection, Mapping
from pkgutil import resolve_name
from types import MappingProxyType
from typing import Any, NamedTuple

Facts = Mapping[str, Any]  # what a domain's `facts` method returns


class Comparing(NamedTuple):
    """What `compare` does when it is not told. It aims to take a minute or two."""

    episodes: Callable[[int], int]  # given the number of agents that keep a committee
    agents: tuple[str, ...] | None = None  # the only ones that are quick enough, if not all are
    sticks: bool = True  # whether stick-with-it is quick enough
    trains: bool = False  # whether PPO is trained on the spot, and not taken as shipped
    trained: str | None = "ppo"  # the trained agent that takes part, if any
    least_committee: int = 0  # here rounds matter more than steps a second


class Training(NamedTuple):
    """The scale of training and of credit assignment."""

    envs: int
    steps: int
    rollout: int  # steps of each environment between updates
    shaping: float  # the reward for halving the error
    gamma: float
    trace: float  # λ of generalised advantage estimation
    learning_rate: float
    returns: int  # steps that DQN looks ahead
    validation: int  # rounds on which each checkpoint is judged
    tunes_rival: bool = False  # whether episodes are cheap enough to tune its switches on the spot
    observes_details: bool = False  # under every stop rule


class Switches(NamedTuple):
    """When a hand-written agent stops asking chosen queries. docs/agents.md explains each."""

    blind: float = 0.0
    trial: float = 0.1
    declare_error: float = 0.3
    declare_loss: float = math.inf
    declare_run: float = 0.25


# Steps are so cheap that wide batches are free, and a good query pays off at once.
QUICK_PAYOFF = Training(256, 131_072, 16, 1.0, 0.9, 0.5, 2e-3, 1, 200_000, tunes_rival=True)
# What a reply teaches may lower the error only many rounds later.
SLOW_PAYOFF = Training(32, 163_840, 64, 2.0, 0.97, 0.9, 1e-3, 8, 20_000)
# Here too a good query pays off at once, but steps are dear.
LABELLING = Training(32, 300_000, 64, 4.0, 0.8, 0.5, 1e-3, 2, 12_000, observes_details=True)

# Found by `pc_agents.tune`, for (whether queries are designed, whether the learner is tolerant).
Tuned = Mapping[tuple[bool, bool], Switches]
THRESHOLD_SWITCHES = {
    (False, False): Switches(0.25, 0.1, 0.75, 8),
    (False, True): Switches(0.25, 0.03, 5, 8),
    (True, False): Switches(0, 0.001, 0.3, 0.25),
    (True, True): Switches(0, 0.01, 2.5, 4),
}
TAXONOMY_SWITCHES = {(designed, True): Switches(0, 0.1, 0.1, 0.25) for designed in (False, True)}
LABEL_SWITCHES = {
    (False, False): Switches(0, 0.3, 0.5, 64),
    (False, True): Switches(0, 0.3, 0.2, 2),
    (True, False): Switches(0, 0.3, 0.3, 8),
    (True, True): Switches(0, 0.3, 0.1, 16),
}


class Entry(NamedTuple):
    env_id: str
    builder: str  # the function that makes a `Problem` from the domain's own options
    implied_by: tuple[str, ...]  # options that choose this domain when none is named
    comparing: Callable[[Facts], Comparing]
    training: Training = SLOW_PAYOFF
    switches: Tuned = MappingProxyType({})

    def load_builder(self) -> Any:
        return resolve_name(self.builder)


def _comparing_taxonomies(facts: Facts) -> Comparing:
    items = facts["items"]
    few = ("consistent", "designer") if items <= 500 else ("consistent",)
    return Comparing(
        episodes=lambda slow_agents: min(max(int(2500 / (items * (slow_agents + 0.1))), 3), 30),
        agents=None if items <= 120 else few,
        sticks=False,
        least_committee=48,
    )


def _comparing_labels(facts: Facts) -> Comparing:
    rows = facts.get("rows", 1000)
    return Comparing(
        episodes=lambda slow_agents: min(max(int(300_000 / (rows * (slow_agents + 1))), 3), 40),
        agents=None if rows <= 10_000 else ("margin", "designer"),
        sticks=False,
        trained="ppo-designed",
    )


DEFAULT = "threshold"
DOMAINS = {
    "threshold": Entry(
        "PartialCorrection-v0",
        "pc_gym.domains.threshold.domain:build",
        (),
        lambda facts: Comparing(lambda slow_agents: 1000, trains=True),
        QUICK_PAYOFF,
        THRESHOLD_SWITCHES,
    ),
    "taxonomy": Entry(
        "PartialCorrectionTaxonomy-v0",
        "pc_gym.domains.taxonomy.domain:build",
        ("tree", "items", "features", "query_size", "name", "levels", "parent", "header"),
        _comparing_taxonomies,
        switches=TAXONOMY_SWITCHES,
    ),
    "finite": Entry(
        "PartialCorrectionFinite-v0",
        "pc_gym.domains.finite.domain:build",
        ("answers",),
        lambda facts: Comparing(lambda slow_agents: 200),
    ),
    "labels": Entry(
        "PartialCorrectionLabels-v0",
        "pc_gym.domains.labels.domain:build",
        ("data", "label", "model"),
        _comparing_labels,
        LABELLING,
        LABEL_SWITCHES,
    ),
}
IDS = {name: entry.env_id for name, entry in DOMAINS.items()}


def implied_domain(options: Collection[str]) -> str:
    """The domain that some options belong to."""
    owners = (name for name, entry in DOMAINS.items() if set(entry.implied_by) & set(options))
    return next(owners, DEFAULT)


def comparing(facts: Facts) -> Comparing:
    if entry := DOMAINS.get(facts["domain"]):
        return entry.comparing(facts)
    return Comparing(lambda slow_agents: 10, trained=None)  # a user's domain runs as Python


def training(facts: Facts) -> Training:
    entry = DOMAINS.get(facts["domain"])
    return entry.training if entry else SLOW_PAYOFF


def switches(facts: Facts, is_designed: bool, is_tolerant: bool) -> Switches:
    entry = DOMAINS.get(facts["domain"])
    return entry.switches.get((is_designed, is_tolerant), Switches()) if entry else Switches()
