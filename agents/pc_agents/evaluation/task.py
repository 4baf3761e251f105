"""A task: the environment's options, as every agent in a comparison shares them."""

import copy
import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pc_gym.domains import registry
from pc_gym.env import PartialCorrectionEnv
from pc_gym.round.options import SHARED, make_setup
from pc_gym.trees.tree import Tree

# A comparison's seeds lie above 2⁴⁰. Training takes seeds below 2³², as Stable-Baselines3 does.
MAX_SEED = 2**31 - 1
MAX_EPISODES = 2**20
MOST_LISTED = 30  # a longer list among the options is data, and is only summarised

# Results record these whether they were given or not.
DESCRIBED = "epsilon", "delta", "error", "stop", "max_rounds", "candidates", "proposals", "expert"


def evaluation_seed(seed: int, episode: int) -> int:
    """What to pass to `reset` to replay an episode of a comparison."""
    return 2**40 + seed * MAX_EPISODES + episode


class Task:
    def __init__(self, **options: Any) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        # Threads change no result, so they are no part of the task.
        self.threads = {"threads": given.pop("threads")} if "threads" in given else {}
        self.options = {"domain": registry.implied_domain(given), **given}
        self.setup = make_setup(**self.options, **self.threads)
        self.settings = self.setup.settings

    def with_max_rounds(self, rounds: int) -> Task:
        task = copy.copy(self)
        task.settings = dataclasses.replace(self.settings, max_rounds=rounds)
        task.setup = self.setup._replace(settings=task.settings)
        return task

    def with_options(self, options: Mapping[str, Any]) -> Task:
        """With more of the learner's options. No file is read again."""
        task = copy.copy(self)
        task.options, task.setup = {**self.options, **options}, make_setup(**self.shared(options))
        task.settings = task.setup.settings
        return task

    def shared(self, needs: Mapping[str, Any]) -> dict[str, Any]:
        """Options for one agent's environments, on the domain that is already built."""
        options = {name: value for name, value in self.options.items() if name in SHARED}
        options |= self.threads
        options |= {"domain": self.setup.problem, "max_rounds": self.settings.max_rounds, **needs}
        is_blind = needs.get("candidates") == 0 and "proposals" not in needs
        if options.get("proposals") == "agent" and not is_blind:
            options |= {"candidates": 0, "observe_committee": False}
        elif options.get("candidates") == 0:
            options |= {"proposals": "random", "observe_committee": False}
        return options

    def env(self, needs: Mapping[str, Any]) -> PartialCorrectionEnv:
        return PartialCorrectionEnv(**self.shared(needs))

    def describe(self) -> dict[str, Any]:
        """The task as JSON, with the defaults filled in."""
        described = {**self.options, **self.settings.domain.facts()}
        described |= {name: self.setup.option(name) for name in DESCRIBED}
        if self.settings.stop == "declared":
            described["penalty"] = self.settings.penalty
        if "corrections" in described:
            described["corrections"] = self.settings.corrections
        return {name: describe_value(value) for name, value in described.items()}


def describe_value(value: Any) -> Any:
    """An option's value in a form that JSON can hold."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple) and len(value) > MOST_LISTED:
        return f"{type(value).__name__} of length {len(value)}"
    if isinstance(value, list | tuple):
        return [describe_value(part) for part in value]
    if isinstance(value, Tree) or hasattr(value, "get_params"):  # or a scikit-learn model
        return " ".join(repr(value).split())
    if isinstance(value, Path):
        return str(value)
    if getattr(value, "shape", ()):
        return f"{type(value).__name__} of shape {value.shape}"
    if hasattr(value, "item"):
        return value.item()
    named = value if hasattr(value, "__qualname__") else type(value)
    return f"{named.__module__}:{named.__qualname__}"
