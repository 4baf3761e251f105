"""A model's state as plain arrays, and back.

`weights/` is the policy that is played: the best so far. `latest/` and the optimisers' moments are
where training had got to.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from pc_gym.protocol import Array

WEIGHTS, LATEST = "weights/", "latest/"
OPTIMISED = {"optimiser/": "policy", "actor-optimiser/": "actor", "critic-optimiser/": "critic"}


def network_of(model: Any) -> Any:
    return getattr(model.policy, "scorer", model.policy)


def weights_of(model: Any, prefix: str) -> dict[str, Array]:
    return {prefix + k: v.numpy().copy() for k, v in network_of(model).state_dict().items()}


def load_weights(network: Any, arrays: Mapping[str, Array], prefix: str = WEIGHTS) -> None:
    own = {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
    try:
        network.load_state_dict({name: torch.from_numpy(array) for name, array in own.items()})
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:300]
        raise ValueError(f"the policy's arrays do not fit the network: {cause}") from error


def _optimisers(model: Any) -> dict[str, Any]:
    owners: dict[str, Any] = {
        prefix: getattr(model, name, None) for prefix, name in OPTIMISED.items()
    }
    return {
        prefix: owner.optimizer for prefix, owner in owners.items() if hasattr(owner, "optimizer")
    }


def progress_of(model: Any) -> dict[str, Array]:
    arrays = {**weights_of(model, LATEST), "steps": np.array(model.num_timesteps)}
    for prefix, optimiser in _optimisers(model).items():
        for parameter, moments in optimiser.state_dict()["state"].items():
            arrays |= {f"{prefix}{parameter}/{k}": v.numpy().copy() for k, v in moments.items()}
    if getattr(model, "log_ent_coef", None) is not None:
        arrays["log_temperature"] = model.log_ent_coef.detach().numpy().copy()
    return arrays


def restore(model: Any, arrays: Mapping[str, Array]) -> None:
    prefix = LATEST if any(key.startswith(LATEST) for key in arrays) else WEIGHTS
    load_weights(network_of(model), arrays, prefix)
    copy_to_target(model)
    model.num_timesteps = int(arrays["steps"])
    if hasattr(model, "replay_buffer"):
        model.learning_starts += model.num_timesteps  # the buffer starts empty
    if "log_temperature" in arrays:
        model.log_ent_coef.data.copy_(torch.from_numpy(arrays["log_temperature"]))
    for prefix, optimiser in _optimisers(model).items():
        state = optimiser.state_dict()
        for key in [key for key in arrays if key.startswith(prefix)]:
            _, parameter, name = key.split("/")
            state["state"].setdefault(int(parameter), {})[name] = torch.from_numpy(arrays[key])
        optimiser.load_state_dict(state)


def copy_to_target(model: Any) -> None:
    """DQN learns against a slow copy of its network."""
    if hasattr(model, "q_net_target"):
        model.q_net_target.load_state_dict(model.q_net.state_dict())
