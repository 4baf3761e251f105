"""What a saved policy or a Stable-Baselines3 model was trained with, and so needs to play."""

from typing import Any

import gymnasium

from pc_agents.agent import attribute_of
from pc_agents.evaluation.results import PERFECT_EXPERT
from pc_agents.evaluation.task import Task, describe_value
from pc_gym.domains.interface import Settings
from pc_gym.env import PartialCorrectionEnv
from pc_gym.protocol import UPDATES
from pc_gym.round.options import Setup
from pc_gym.wrappers import ScoresOnly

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


def trained_with(agent: Any, offered: Settings) -> dict[str, Any] | None:
    """The options under which a saved policy or a Stable-Baselines3 model learned, if known."""
    if hasattr(agent, "trained_with"):
        return dict(agent.trained_with)
    if not hasattr(agent, "get_env") or agent.get_env() is None:
        return None
    try:
        setup: Setup = attribute_of(agent.get_env(), "setup")
    except OSError, EOFError:  # its worker processes have been closed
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


def own_options(agent: Any, trained: dict[str, Any], task: Task) -> dict[str, Any]:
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


def options_from_spaces(model: Any, task: Task) -> dict[str, Any]:
    """What the shapes of a model's network reveal."""
    trained: dict[str, Any] = {"candidates": 0, "proposals": "agent"}
    if hasattr(model.action_space, "n"):
        trained = {"candidates": int(model.action_space.n) // UPDATES - 1}
    parts = getattr(model.observation_space, "spaces", {})
    trained["observe_details"] = "beliefs" in parts
    if "committee" in parts:
        members = parts["committee"].shape[0] // parts["answers"].shape[0]
        trained |= {"observe_committee": True, "committee_size": members}
    return own_options(model, trained, task)


def assumptions(name: str, model: Any, settings: Settings) -> str:
    normaliser = "its normaliser" if model.get_vec_normalize_env() else "no normaliser"
    return (
        f"{name} came without the environment it was trained in, so it is assumed to need"
        f" {normaliser} and proposals={describe_value(settings.proposals)!r}."
        " Pass that environment to its load method to have its own used."
    )


def differences(name: str, trained: dict[str, Any], setup: Setup, uses_rule: bool) -> list[str]:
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


def check_spaces(name: str, agent: Any, options: dict[str, Any]) -> None:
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
