"""Gymnasium environments for learning from partial correction (Dasgupta and Luby).

Importing this package registers the environments and loads neither Numba nor Matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from pc_gym import wrappers
from pc_gym.protocol import IDS, PROGRESS, SCORES, Round, Update, action

if TYPE_CHECKING:
    from pc_gym.domains.taxonomy.tree import Tree

__version__ = "0.1.0"
__all__ = ["IDS", "PROGRESS", "SCORES", "Round", "Tree", "Update", "action", "wrappers"]

_LAZY = {"Tree": "pc_gym.domains.taxonomy.tree"}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    if name == "theory":
        return import_module("pc_gym.theory")
    raise AttributeError(f"module 'pc_gym' has no attribute {name!r}")


for _domain, _id in IDS.items():
    gymnasium.register(
        _id,
        entry_point="pc_gym.env:PartialCorrectionEnv",
        vector_entry_point="pc_gym.vector:PartialCorrectionVectorEnv",
        kwargs={"domain": _domain},
    )
