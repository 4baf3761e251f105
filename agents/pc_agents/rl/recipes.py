"""How each algorithm is trained. Chosen on training seeds, never on a comparison's."""

from typing import Any, NamedTuple

from stable_baselines3 import A2C, DQN, PPO

from pc_gym.settings import Settings


class Recipe(NamedTuple):
    algorithm: Any
    envs: int
    steps: int
    shaping: float  # the reward for halving the error
    hyperparameters: dict[str, Any]


def recipe(name: str, settings: Settings) -> Recipe:
    # A threshold step is so cheap that wide batches are free. Elsewhere steps are the cost.
    cheap = settings.domain.name == "threshold"
    envs, steps = (256, 131_072) if cheap else (32, 65_536)
    shared = {"gamma": 0.9, "device": "cpu"}
    shaping = 1.0 if cheap else 5.0
    if name == "ppo":
        own = {
            "n_steps": 16 if cheap else 64,
            "batch_size": 1024 if cheap else 512,
            "n_epochs": 4,
            "gae_lambda": 0.5,
        }
        return Recipe(PPO, envs, steps, shaping, {**shared, **own, "learning_rate": 5e-3})
    if name == "a2c":
        own = {
            "n_steps": 4 if cheap else 8,
            "gae_lambda": 0.5,
            "normalize_advantage": True,
            "use_rms_prop": False,
        }
        return Recipe(A2C, envs, 2 * steps, shaping, {**shared, **own, "learning_rate": 5e-3})
    own = {
        "buffer_size": 100_000,
        "learning_starts": 2048,
        "batch_size": 512,
        "train_freq": 1,
        "gradient_steps": 2 if cheap else 1,
        "target_update_interval": 4096,
        "exploration_fraction": 0.5,
        "exploration_final_eps": 0.3,
    }
    return Recipe(DQN, envs, 2 * steps, shaping, {**shared, **own, "learning_rate": 3e-3})
