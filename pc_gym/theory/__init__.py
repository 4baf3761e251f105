"""The paper's results as functions. docs/theory.md maps each result to its function."""

from pc_gym.theory import thresholds
from pc_gym.theory.bounds import (
    Bounds,
    block_length,
    budget,
    ell,
    for_finite_class,
    for_trees,
    for_vc_class,
    log_tree_count,
    phase_length,
)
from pc_gym.theory.ledger import Entry, Ledger, lemma3_weights

__all__ = [
    "Bounds",
    "Entry",
    "Ledger",
    "block_length",
    "budget",
    "ell",
    "for_finite_class",
    "for_trees",
    "for_vc_class",
    "lemma3_weights",
    "log_tree_count",
    "phase_length",
    "thresholds",
]
