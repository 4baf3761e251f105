"""The hand-written rules for when to stop asking chosen queries: to draw blind, or to declare."""

import numpy as np

from pc_agents.agent import Observations, progress, scores
from pc_gym.domains import registry
from pc_gym.domains.interface import Settings
from pc_gym.domains.registry import Switches
from pc_gym.protocol import BELIEFS, BLIND, CENTRAL, HOLD, REPAIR, Array, action
from pc_gym.round.actions import declaring_action


def tuned_switches(settings: Settings) -> Switches:
    is_designed = settings.proposals != "random"
    return registry.switches(settings.domain.facts(), is_designed, bool(settings.tolerant))


def draw_blind_if_better(observations: Observations, actions: Array, switches: Switches) -> Array:
    """A blind draw finds a mistake as often as the error says, which may beat every candidate."""
    best = scores(observations, "information").max(axis=1)
    is_poor = best < switches.blind * progress(observations, "estimated_error")
    return np.where(is_poor, action(BLIND, CENTRAL), actions)


def meet_stop_rule(
    observations: Observations, actions: Array, settings: Settings, switches: Switches
) -> Array:
    """The actions, but for those that give way to a trial or a declaration."""
    error = progress(observations, "estimated_error")
    if settings.stop == "certified":
        is_trying = (error <= switches.trial * settings.epsilon) | (
            progress(observations, "certificate") > 0
        )
        # One correction may be a slip, so a tolerant learner holds while the draw is shown again.
        return np.where(is_trying, action(BLIND, HOLD if settings.tolerant else REPAIR), actions)
    if settings.stop != "declared":
        return actions
    if "beliefs" in observations:
        risk = 1 - observations["beliefs"][:, BELIEFS.index("success_chance")]
        is_sure = risk * settings.penalty <= switches.declare_loss
        is_sure &= error <= switches.declare_error * settings.epsilon
    else:
        is_sure = error <= min(switches.declare_error, Switches().declare_error) * settings.epsilon
    return np.where(is_sure, declaring_action(settings), actions)


def declare_after_a_run(
    observations: Observations, actions: Array, settings: Settings, switches: Switches
) -> Array:
    """For a blind agent, which has no estimate: once a trial has got far enough."""
    if settings.stop != "declared":
        return actions
    is_sure = progress(observations, "certificate") >= switches.declare_run
    return np.where(is_sure, declaring_action(settings), actions)
