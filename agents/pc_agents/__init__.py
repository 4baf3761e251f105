"""The paper's learners, published and new ways to choose queries, and fair comparison.

Names load on first use, so that only the trained agents need torch.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pc_agents.active_learning import LeastConfidence, Margin, QueryByCommittee
    from pc_agents.agent import Agent
    from pc_agents.choosers import (
        SQBC,
        Designer,
        InfoGain,
        Interleaved,
        PublishedSQBC,
        QueryChooser,
        TreeVariance,
    )
    from pc_agents.evaluation.comparison import compare
    from pc_agents.evaluation.results import Comparison
    from pc_agents.evaluation.stored import load
    from pc_agents.evaluation.suite import run_suite
    from pc_agents.evaluation.sweeps import Sweep, sweep
    from pc_agents.evaluation.tuning import tune
    from pc_agents.paper import CentralLearner, ConsistentLearner, StickWithIt
    from pc_agents.rl.policy import CandidatePolicy
    from pc_agents.rl.recurrent import RecurrentCandidatePolicy
    from pc_agents.rl.trained import TrainedAgent
    from pc_agents.rl.training import train
    from pc_agents.rl.vec_env import NativeVecEnv, make_vec_env
    from pc_agents.teaching.replies import Conflict
    from pc_agents.teaching.session import Teaching
    from pc_gym.domains.registry import Switches

__all__ = [
    "SQBC",
    "Agent",
    "CandidatePolicy",
    "CentralLearner",
    "Comparison",
    "Conflict",
    "ConsistentLearner",
    "Designer",
    "InfoGain",
    "Interleaved",
    "LeastConfidence",
    "Margin",
    "NativeVecEnv",
    "PublishedSQBC",
    "QueryByCommittee",
    "QueryChooser",
    "RecurrentCandidatePolicy",
    "StickWithIt",
    "Sweep",
    "Switches",
    "Teaching",
    "TrainedAgent",
    "TreeVariance",
    "compare",
    "load",
    "make_vec_env",
    "run_suite",
    "sweep",
    "train",
    "tune",
]

_HOMES = {
    "active_learning": ["LeastConfidence", "Margin", "QueryByCommittee"],
    "agent": ["Agent"],
    "choosers": [
        "SQBC",
        "Designer",
        "InfoGain",
        "Interleaved",
        "PublishedSQBC",
        "QueryChooser",
        "TreeVariance",
    ],
    "evaluation.comparison": ["compare"],
    "evaluation.stored": ["load"],
    "paper": ["CentralLearner", "ConsistentLearner", "StickWithIt"],
    "evaluation.results": ["Comparison"],
    "rl.policy": ["CandidatePolicy"],
    "rl.recurrent": ["RecurrentCandidatePolicy"],
    "switches": ["Switches"],
    "evaluation.sweeps": ["Sweep", "sweep"],
    "evaluation.tuning": ["tune"],
    "rl.trained": ["TrainedAgent"],
    "rl.training": ["train"],
    "rl.vec_env": ["NativeVecEnv", "make_vec_env"],
    "evaluation.suite": ["run_suite"],
    "teaching.replies": ["Conflict"],
    "teaching.session": ["Teaching"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"pc_agents.{module}"), name)
    raise AttributeError(f"module 'pc_agents' has no attribute {name!r}")


def __dir__() -> list[str]:
    # Tools fetch every name listed here, which fails for those whose extra is not installed.
    lacking = [] if find_spec("stable_baselines3") else [m for m in _HOMES if m.startswith("rl.")]
    return sorted({*globals(), *__all__} - {name for module in lacking for name in _HOMES[module]})
