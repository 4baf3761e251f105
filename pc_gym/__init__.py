"""Gymnasium environments for learning from partial correction (Dasgupta and Luby).

Importing this package registers the environments and loads neither Numba nor Matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from pc_gym import wrappers
from pc_gym.domains.registry import IDS
from pc_gym.protocol import BELIEFS, DETAILS, PROGRESS, SCORES, Round, Update, action

if TYPE_CHECKING:
    from pc_gym.domains.checker import DomainError, check_domain
    from pc_gym.domains.custom.domain import Domain
    from pc_gym.files.export import write_tree
    from pc_gym.files.trees import read_tree
    from pc_gym.trees.tree import Tree

__version__ = "0.2.0"
__all__ = [
    "BELIEFS",
    "DETAILS",
    "IDS",
    "PROGRESS",
    "SCORES",
    "Domain",
    "DomainError",
    "Round",
    "Tree",
    "Update",
    "action",
    "check_domain",
    "read_tree",
    "wrappers",
    "write_tree",
]

_LAZY = {
    "Domain": "pc_gym.domains.custom.domain",
    "DomainError": "pc_gym.domains.checker",
    "Tree": "pc_gym.trees.tree",
    "check_domain": "pc_gym.domains.checker",
    "read_tree": "pc_gym.files.trees",
    "write_tree": "pc_gym.files.export",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    if name == "theory":
        return import_module("pc_gym.theory")
    raise AttributeError(f"module 'pc_gym' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "theory"})


for _domain, _id in IDS.items():
    gymnasium.register(
        _id,
        entry_point="pc_gym.env:PartialCorrectionEnv",
        vector_entry_point="pc_gym.vector:PartialCorrectionVectorEnv",
        kwargs={"domain": _domain},
    )
