"""The paper's claims, each predicted by `pc_gym.theory` and measured on the real environment."""

from pc_agents.claims import bounds, lemmas, thresholds
from pc_agents.claims.lab import Claim, Finding

EXPERIMENTS = (
    thresholds.errors,
    thresholds.next_threshold,
    thresholds.lower_bounds,
    bounds.main_theorem,
    lemmas.lemmas,
    bounds.stick_with_it,
    bounds.vc_heuristic,
)

__all__ = ["EXPERIMENTS", "Claim", "Finding"]
