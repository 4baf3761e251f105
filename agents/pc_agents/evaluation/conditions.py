"""The environment in which each agent of a comparison plays, and what a reader must be told."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium

from pc_agents.agent import attribute_of
from pc_agents.evaluation import roster
from pc_agents.evaluation.results import PERFECT_EXPERT
from pc_agents.evaluation.roster import Entrant, Factory
from pc_agents.evaluation.task import Task, describe_value
from pc_gym.domains.interface import Settings
from pc_gym.env import PartialCorrectionEnv
from pc_gym.experts import options as experts
from pc_gym.protocol import UPDATES
from pc_gym.round.options import Setup, make_setup
from pc_gym.wrappers import ScoresOnly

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
# These shape what an agent sees and does, so a model should meet those it was trained with.
LEARNER_OPTIONS = (
    "candidates",
    "proposals",
    "observe_committee",
    "observe_details",
    "repair",
    "central",
    "beta",
)
NOTED_OPTIONS = (
    "epsilon",
    "error",
    "stop",
    "penalty",
    "expert",
    "slip",
    "miss",
    "corrections",
    *LEARNER_OPTIONS,
)
# A saved policy records these only if they were given.
UNRECORDED = {**PERFECT_EXPERT, "observe_details": False}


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

    trained, notes = _trained_with(agent, env.settings), []
    if trained is not None:
        needs = {**_own_options(agent, trained, task), **needs}
    elif hasattr(agent, "get_env"):
        needs = {**_options_from_spaces(agent, task), **needs}
    options = task.shared(needs)
    if fair_size := _fair_committee(task, needs):
        size = options.setdefault("committee_size", fair_size)
        if size != fair_size:
            notes.append(
                f"{name} has its own committee_size={size}, where agents with its access have"
                f" {fair_size}. Part of any difference is due to that."
            )
    setup = make_setup(**options)
    _check_spaces(name, agent, options)
    if trained is None and hasattr(agent, "get_env"):
        notes.append(_assumptions(name, agent, setup.settings))
    elif trained is not None and (
        entrant.origin != roster.SHIPPED_ORIGIN or trained["stop"] != setup.settings.stop
    ):
        if entrant.origin == roster.SHIPPED_ORIGIN:
            trained = {**trained, **{k: setup.option(k) for k in NOTED_OPTIONS if k != "stop"}}
        notes += _differences(name, trained, setup, getattr(agent, "needs_rule", False))
    return Conditions(options, notes)


def _check_spaces(name: str, agent: Any, options: dict[str, Any]) -> None:
    """Refuse a model that would be shown or asked something other than it learned from."""
    if not hasattr(agent, "get_env") or _takes_any_candidates(agent):
        return
    env: Any = PartialCorrectionEnv(**options)
    wraps = getattr(agent, "wrappers", ())
    is_box = isinstance(agent.observation_space, gymnasium.spaces.Box)
    for wrap in wraps or [ScoresOnly] * is_box:
        env = wrap(env)
    if agent.action_space != env.action_space:
        raise ValueError(
            f"{name} acts in {agent.action_space}, but this task in {env.action_space}"
        )
    if is_box and agent.observation_space.shape != env.observation_space.shape:
        raise ValueError(
            f"{name} observes {agent.observation_space.shape} numbers, unlike this task."
            " Load it with its training environment, or give compare its wrappers"
        )


def _fair_committee(task: Task, needs: Mapping[str, Any]) -> int | None:
    """The size that every agent with this access gets; None for one that sees no candidates."""
    options = task.shared({name: needs[name] for name in needs.keys() - {"committee_size"}})
    settings = make_setup(**options).settings
    if not (settings.candidates or settings.composes):
        return None
    if "committee_size" in options:
        return settings.committee_size
    return max(settings.committee_size, roster.defaults(settings).least_committee)


def _trained_with(agent: Any, offered: Settings) -> dict[str, Any] | None:
    """The options under which a saved policy or a Stable-Baselines3 model learned, if known."""
    if hasattr(agent, "trained_with"):
        return dict(agent.trained_with)
    if not hasattr(agent, "get_env") or agent.get_env() is None:
        return None
    try:
        setup: Setup = attribute_of(agent.get_env(), "setup")
    except (OSError, EOFError):  # its worker processes have been closed
        return None
    settings = setup.settings
    if settings is offered:  # it was loaded into this comparison's environment
        return None
    trained = {name: setup.option(name) for name in NOTED_OPTIONS}
    is_usual = settings.committee_size == settings.domain.default_committee(settings)
    if settings.observe_committee or not is_usual:
        trained["committee_size"] = settings.committee_size
    return trained


def _takes_any_candidates(agent: Any) -> bool:
    if hasattr(agent, "trained_with"):
        return True
    return hasattr(agent.policy, "scorer") and agent.get_vec_normalize_env() is None


def _own_options(agent: Any, trained: dict[str, Any], task: Task) -> dict[str, Any]:
    """Its options from training, but for those that the user chose and that it can play under."""
    if hasattr(agent, "trained_with"):  # a saved policy holds only the names of functions
        own = {"candidates": trained["candidates"]}
    else:
        own = {k: v for k, v in trained.items() if k in (*LEARNER_OPTIONS, "committee_size")}
    built_in = {"observe_committee", "observe_details"}  # to the shapes of its network
    if own.get("observe_committee"):
        built_in.add("committee_size")
    if not (own["candidates"] and _takes_any_candidates(agent)):
        built_in.add("candidates")
    return {k: v for k, v in own.items() if k in built_in or k not in task.options}


def _options_from_spaces(model: Any, task: Task) -> dict[str, Any]:
    """What the shapes of a model's network reveal."""
    trained: dict[str, Any] = {"candidates": 0, "proposals": "agent"}
    if hasattr(model.action_space, "n"):
        trained = {"candidates": int(model.action_space.n) // UPDATES - 1}
    parts = getattr(model.observation_space, "spaces", {})
    trained["observe_details"] = "beliefs" in parts
    if "committee" in parts:
        members = parts["committee"].shape[0] // parts["answers"].shape[0]
        trained |= {"observe_committee": True, "committee_size": members}
    return _own_options(model, trained, task)


def _assumptions(name: str, model: Any, settings: Settings) -> str:
    normaliser = "its normaliser" if model.get_vec_normalize_env() else "no normaliser"
    return (
        f"{name} came without the environment it was trained in, so it is assumed to need"
        f" {normaliser} and proposals={describe_value(settings.proposals)!r}."
        " Pass that environment to its load method to have its own used."
    )


def _differences(name: str, trained: dict[str, Any], setup: Setup, uses_rule: bool) -> list[str]:
    changes = []
    for option in NOTED_OPTIONS:
        now = setup.option(option)
        before = trained.get(option, UNRECORDED.get(option, now))
        before, now = describe_value(before), describe_value(now)
        if before != now:
            changes.append(f"{option}={now!r} in place of {before!r}")
    notes = [f"{name} is scored unlike it was trained: {', '.join(changes)}."] if changes else []
    if uses_rule:
        notes.append(f"{name} meets the stop rule by the hand-written agents' switches.")
    return notes
