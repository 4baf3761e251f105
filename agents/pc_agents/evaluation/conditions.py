"""The environment in which each agent of a comparison plays, and what a reader must be told."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pc_agents.evaluation import models, roster
from pc_agents.evaluation.roster import Entrant, Factory
from pc_agents.evaluation.task import Task
from pc_gym.experts import options as experts
from pc_gym.round.options import make_setup

# These define the task, so an agent that set them would be playing an easier game.
TASK_OPTIONS = (
    "domain",
    "epsilon",
    "delta",
    "error",
    "stop",
    "max_rounds",
    "penalty",
    "corrections",
    *experts.NAMES,
)


class Conditions(NamedTuple):
    options: dict[str, Any]  # of the agent's environments
    notes: list[str]


def conditions_for(entrant: Entrant, task: Task) -> Conditions:
    """Builds each of the entrant's agents, so whatever is wrong with one shows now."""
    first, *others = [_conditions(entrant, factory, task) for factory in entrant.factories]
    if any(other.options != first.options for other in others):
        raise ValueError(f"the training seeds of {entrant.name!r} need different options")
    notes = [note for conditions in (first, *others) for note in conditions.notes]
    return Conditions(first.options, list(dict.fromkeys(notes)))


def _conditions(entrant: Entrant, factory: Factory, task: Task) -> Conditions:
    # A class says what it needs beforehand, and a function's agent afterwards.
    name, needs = entrant.name, roster.needs_of(entrant)
    env = task.env(needs)
    agent = factory(env)
    if not hasattr(agent, "predict"):
        raise ValueError(f"the agent {name!r} has no predict method")
    needs = {**getattr(agent, "options", {}), **needs}
    if fixed := sorted(needs.keys() & set(TASK_OPTIONS)):
        raise ValueError(f"the agent {name!r} may not set {', '.join(fixed)}: all share one task")

    trained, notes = models.trained_with(agent, env.settings), []
    if trained is not None:
        needs = {**models.own_options(agent, trained, task), **needs}
    elif hasattr(agent, "get_env"):
        needs = {**models.options_from_spaces(agent, task), **needs}
    options = task.shared(needs)
    if fair_size := _fair_committee(task, needs):
        size = options.setdefault("committee_size", fair_size)
        if size != fair_size:
            notes.append(
                f"{name} has its own committee_size={size}, where agents with its access have"
                f" {fair_size}. Part of any difference is due to that."
            )
    setup = make_setup(**options)
    models.check_spaces(name, agent, options)
    if trained is None and hasattr(agent, "get_env"):
        notes.append(models.assumptions(name, agent, setup.settings))
    elif trained is not None and (
        entrant.origin != roster.SHIPPED_ORIGIN or trained["stop"] != setup.settings.stop
    ):
        if entrant.origin == roster.SHIPPED_ORIGIN:
            trained = {
                **trained,
                **{k: setup.option(k) for k in models.NOTED_OPTIONS if k != "stop"},
            }
        notes += models.differences(name, trained, setup, getattr(agent, "needs_rule", False))
    return Conditions(options, notes)


def _fair_committee(task: Task, needs: Mapping[str, Any]) -> int | None:
    """The size that every agent with this access gets; None for one that sees no candidates."""
    options = task.shared({name: needs[name] for name in needs.keys() - {"committee_size"}})
    settings = make_setup(**options).settings
    if not (settings.candidates or settings.composes):
        return None
    if "committee_size" in options:
        return settings.committee_size
    return max(settings.committee_size, roster.defaults(settings).least_committee)
