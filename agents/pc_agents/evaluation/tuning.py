"""Tunes a hand-written agent's switches for a task."""

import math
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from pc_agents.agent import Observations
from pc_agents.choosers import QueryChooser
from pc_agents.evaluation import roster
from pc_agents.evaluation.conditions import conditions_for
from pc_agents.evaluation.costs import games, measure, training_seeds, with_patience
from pc_agents.evaluation.episodes import penalties, rounds_of
from pc_agents.evaluation.roster import Factory
from pc_agents.evaluation.task import MAX_EPISODES, MAX_SEED, Task
from pc_agents.switches import meet_stop_rule
from pc_gym.checks import whole
from pc_gym.domains.interface import Settings
from pc_gym.domains.registry import Switches
from pc_gym.env import PartialCorrectionEnv

GRIDS = {
    "blind": (0.0, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0),
    "trial": (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 1.0, 2.0),
    "declare_error": (0.1, 0.2, 0.3, 0.5, 0.75, 1.0, 1.5, 2.5, 5.0, 20.0, math.inf),
    "declare_loss": (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, math.inf),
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
    agent = factory(PartialCorrectionEnv(**options))
    if not hasattr(agent, "switches"):
        raise ValueError(f"{type(agent).__name__} has no switches to tune")
    best, name = agent.switches, _switch_to_walk(agent, agent.settings)
    if name:
        best = _walk(factory, best, name, options, seeds)
    if isinstance(agent, QueryChooser) and agent.settings.stop == "declared":
        best = _tune_declaring(factory, best, options, seeds)
    return partial(factory, switches=best)


def _switch_to_walk(agent: Any, settings: Settings) -> str | None:
    if not isinstance(agent, QueryChooser):
        return "declare_run" if settings.stop == "declared" else None
    if settings.stop == "certified":
        return "trial"
    return "blind" if settings.proposals == "random" and agent.switches.blind else None


def _walk(
    factory: Any, start: Switches, name: str, options: dict[str, Any], seeds: list[int]
) -> Switches:
    """Along one switch's grid, up or else down, for as long as the cost falls."""
    first = measure(partial(factory, switches=start), options, seeds)
    options, best, least = with_patience(options, first), start, first.costs.mean()
    higher = [value for value in GRIDS[name] if value > getattr(start, name)]
    lower = [value for value in reversed(GRIDS[name]) if value < getattr(start, name)]
    for values in (higher, lower):
        for value in values:
            trial = start._replace(**{name: value})
            cost = measure(partial(factory, switches=trial), options, seeds).costs.mean()
            if cost >= least:
                break
            best, least = trial, cost
        if best != start:
            break
    return best


def _tune_declaring(
    factory: Any, start: Switches, options: dict[str, Any], seeds: list[int]
) -> Switches:
    """Each episode is played once, under the most cautious rule: any other ends it sooner."""
    grid = [
        start._replace(declare_error=error, declare_loss=loss)
        for error, loss in product(GRIDS["declare_error"], GRIDS["declare_loss"])
    ]
    env, totals = PartialCorrectionEnv(**options), np.zeros(len(grid))
    agent, settings = _Recorder(factory(env, switches=grid[0])), env.settings
    for game, batch in games(env, seeds):
        agent.seen.clear()
        ends = [
            game.learner.counters.rounds + penalties(game) for _ in rounds_of(agent, game, batch)
        ]
        seen = {key: np.concatenate([one[key] for one in agent.seen]) for key in agent.seen[0]}
        for i, switches in enumerate(grid):
            declares = (
                meet_stop_rule(seen, np.zeros(1), settings, switches).reshape(len(ends), -1) > 0
            )
            declares[-1] = True
            totals[i] += np.take_along_axis(np.array(ends), declares.argmax(axis=0)[None], 0).sum()
    return grid[int(totals.argmin())]


class _Recorder:
    def __init__(self, agent: Any) -> None:
        self.agent, self.seen = agent, list[Observations]()

    def predict(self, observations: Observations, **others: Any) -> Any:
        self.seen.append(
            {k: observations[k].copy() for k in ("progress", "beliefs") if k in observations}
        )
        return self.agent.predict(observations, **others)
