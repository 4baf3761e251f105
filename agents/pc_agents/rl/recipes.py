"""How each algorithm is trained."""

from typing import Any, NamedTuple

import gymnasium
from stable_baselines3 import A2C, DQN, PPO, SAC

from pc_agents.rl.composing import composing_policy
from pc_agents.rl.policy import CandidatePolicy
from pc_gym.domains import registry
from pc_gym.domains.interface import Settings
from pc_gym.round.actions import action_space

# A declaration or a trial pays off only at the end, so these stop rules look further ahead.
PATIENT = {"gamma": 0.98, "trace": 0.8}
PATIENT_STEPS = 3  # times as many
# Composed points must be placed for the round in which the episode will end, which shaping blurs.
COMPOSING = {"gamma": 1.0, "trace": 0.7, "shaping": 0.0}
COMPOSING_STEPS = 8
SAC_ENVS = 64


class Recipe(NamedTuple):
    algorithm: Any
    policy: Any
    envs: int
    steps: int
    shaping: float  # the reward for halving the error
    hyperparameters: dict[str, Any]


def network_for(name: str, settings: Settings) -> str:
    _check(name, settings)
    return "composing" if settings.composes else "recurrent" if name == "recurrent-ppo" else "deep"


def _check(name: str, settings: Settings) -> None:
    is_box = isinstance(action_space(settings), gymnasium.spaces.Box)
    if name == "sac" and not is_box:
        raise ValueError("sac composes points, so it needs thresholds with proposals='agent'")
    if name in ("dqn", "recurrent-ppo") and settings.composes:
        raise ValueError(f"{name} chooses among candidates; with proposals='agent' use ppo or sac")


def recipe(name: str, network: str, settings: Settings) -> Recipe:
    usual = registry.training(settings.domain.facts())
    if settings.stop in ("certified", "declared"):
        usual = usual._replace(steps=PATIENT_STEPS * usual.steps, **PATIENT)  # type: ignore[arg-type]
    if settings.composes and settings.domain.has_continuous_queries:
        usual = usual._replace(steps=COMPOSING_STEPS * usual.steps, **COMPOSING)  # type: ignore[arg-type]
    envs, steps, rollout, shaping = usual.envs, usual.steps, usual.rollout, usual.shaping
    policy, keywords = _policy(name, network, settings)
    own: dict[str, Any] = {"gamma": usual.gamma, "learning_rate": usual.learning_rate}
    own |= {"device": "cpu", "policy_kwargs": keywords}
    if name in ("ppo", "recurrent-ppo"):
        own |= {"n_steps": rollout, "batch_size": envs * rollout // 4, "n_epochs": 4}
        return Recipe(_ppo(name), policy, envs, steps, shaping, own | {"gae_lambda": usual.trace})
    if name == "a2c":
        own |= {"n_steps": rollout // 4, "normalize_advantage": True, "use_rms_prop": False}
        return Recipe(A2C, policy, envs, 2 * steps, shaping, own | {"gae_lambda": usual.trace})
    own |= {"buffer_size": 200_000, "learning_starts": 2048, "batch_size": 512}
    own |= {"train_freq": (1, "step")}
    if name == "sac":
        own |= {"ent_coef": "auto_0.05", "target_entropy": -1.0 * settings.domain.components}
        return Recipe(SAC, policy, SAC_ENVS, steps, shaping, own | {"tau": 0.02})
    own |= {"target_update_interval": 4096, "gradient_steps": 2 if envs > 32 else 1}
    own |= {"exploration_fraction": 0.5, "exploration_final_eps": 0.3, "n_steps": usual.returns}
    return Recipe(DQN, policy, envs, 2 * steps, shaping, own)


def _ppo(name: str) -> Any:
    if name == "ppo":
        return PPO
    from sb3_contrib import RecurrentPPO

    return RecurrentPPO


def _policy(name: str, network: str, settings: Settings) -> tuple[Any, dict[str, Any]]:
    if network == "composing":
        return composing_policy(name, action_space(settings))
    if network == "recurrent":
        from pc_agents.rl.recurrent import RecurrentCandidatePolicy

        return RecurrentCandidatePolicy, {}
    return CandidatePolicy, {"deep": network == "deep"}
