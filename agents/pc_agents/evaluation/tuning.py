"""Tunes a hand-written agent's switches for a task."""

import math
from functools import partial
from typing import Any

from pc_agents.choosers import QueryChooser
from pc_agents.evaluation import roster
from pc_agents.evaluation.conditions import conditions_for
from pc_agents.evaluation.costs import measure, training_seeds, with_patience
from pc_agents.evaluation.roster import Factory
from pc_agents.evaluation.task import MAX_EPISODES, MAX_SEED, Task
from pc_gym.checks import whole
from pc_gym.domains.interface import Settings

GRIDS = {
    "blind": (0.0, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0),
    "trial": (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 1.0, 2.0),
    "declare_error": (0.03, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0, 1.5, 2.5, 5.0, 20.0, math.inf),
    "declare_loss": (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, math.inf),
    "declare_run": (0.01, 0.02, 0.05, 0.1, 0.15, 0.25, 0.4, 0.6, 1.0),
}


def tune(
    agent: Any = "info-gain", *, episodes: int = 200, seed: int = 0, **options: Any
) -> Factory:
    """The agent with the switches that cost least on training seeds. Pass it to `compare`.

    `agent` is a built-in name or a subclass of `QueryChooser`, and `options` are the task's.
    """
    task, entrant = Task(**options), roster.entrant_for("agent", agent)
    episodes, seed = whole("episodes", episodes, 1, MAX_EPISODES), whole("seed", seed, 0, MAX_SEED)
    if not entrant.factories:
        raise ValueError(f"{agent!r} is trained, and has no switches to tune")
    own = conditions_for(entrant, task).options
    return tune_on(entrant.factories[0], own, training_seeds(seed, episodes))


def tune_on(factory: Any, options: dict[str, Any], seeds: list[int]) -> Factory:
    """One switch at a time, it walks along the grid for as long as the cost falls."""
    agent = factory(Task(**options).env({}))
    if not hasattr(agent, "switches"):
        raise ValueError(f"{type(agent).__name__} has no switches to tune")
    best, first = agent.switches, measure(factory, options, seeds)
    options, least = with_patience(options, first), first.costs.mean()
    for name in _that_matter(agent, agent.settings):
        start = getattr(best, name)
        higher = [value for value in GRIDS[name] if value > start]
        for values in (higher, [value for value in reversed(GRIDS[name]) if value < start]):
            for value in values:
                trial = best._replace(**{name: value})
                cost = measure(partial(factory, switches=trial), options, seeds).costs.mean()
                if cost > least:
                    break
                best, least = trial, cost
            if getattr(best, name) != start and least < first.costs.mean():
                break
    return partial(factory, switches=best)


def _that_matter(agent: Any, settings: Settings) -> list[str]:
    if not isinstance(agent, QueryChooser):
        return ["declare_run"] if settings.stop == "declared" else []
    if settings.stop == "certified":
        return ["trial"]
    blind = ["blind"] if settings.proposals == "random" else []
    return [*blind, "declare_loss", "declare_error"] if settings.stop == "declared" else blind
