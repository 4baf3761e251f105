"""How each algorithm is trained."""

from typing import Any, NamedTuple

from stable_baselines3 import A2C, DQN, PPO

from pc_gym.domains import registry
from pc_gym.domains.interface import Settings


class Recipe(NamedTuple):
    algorithm: Any
    envs: int
    steps: int
    shaping: float  # the reward for halving the error
    hyperparameters: dict[str, Any]


def recipe(name: str, settings: Settings) -> Recipe:
    envs, steps, rollout, shaping, gamma, trace, rate, returns = registry.training(
        settings.domain.facts()
    )
    own: dict[str, Any] = {"gamma": gamma, "learning_rate": rate, "device": "cpu"}
    if name == "ppo":
        own |= {"n_steps": rollout, "batch_size": envs * rollout // 4, "n_epochs": 4}
        return Recipe(PPO, envs, steps, shaping, own | {"gae_lambda": trace})
    if name == "a2c":
        own |= {"n_steps": rollout // 4, "normalize_advantage": True, "use_rms_prop": False}
        return Recipe(A2C, envs, 2 * steps, shaping, own | {"gae_lambda": trace})
    own |= {"buffer_size": 200_000, "learning_starts": 2048, "target_update_interval": 4096}
    own |= {"batch_size": 512, "train_freq": (1, "step"), "gradient_steps": 2 if envs > 32 else 1}
    own |= {"exploration_fraction": 0.5, "exploration_final_eps": 0.3, "n_steps": returns}
    return Recipe(DQN, envs, 2 * steps, shaping, own)
