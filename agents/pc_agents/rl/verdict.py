"""How a trained policy fares on fresh seeds beside the best hand-written rule."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pc_agents.evaluation.results import Comparison
from pc_agents.reporting.pages import encode, new_figure
from pc_gym.palette import CORRECTED, FAINT, INK, SHOWN

POOR = 0.95  # a policy is poor if the rule's cost is surely less than this share of its own
POLICY = "policy"


def judge(comparison: Comparison, rival: str) -> dict[str, Any]:
    """The facts to keep with the policy, with the table and the verdict as text."""
    solved = comparison.agents[POLICY].values("solved")
    ratio, interval = comparison.ratio(POLICY, rival), comparison.ratio_interval(POLICY, rival)
    if not solved.all() and not comparison.has_fixed_budget:
        is_poor, verdict = True, f"it did not end {(~solved).sum()} of {solved.size} episodes"
    elif ratio is None or interval is None:
        is_poor, verdict = False, f"The policy cannot be told from {rival} on these episodes."
    else:
        low, high = (f"{1 / end:.3f}" for end in reversed(interval))
        figures = (
            f"it costs {1 / ratio:.3f} times as much as {rival} (95% interval {low} to {high})"
        )
        is_poor = interval[1] < 1 and ratio < POOR
        standing = (
            "better than" if interval[0] > 1 else "worse than" if interval[1] < 1 else "level with"
        )
        verdict = figures if is_poor else f"The policy is {standing} the rule: {figures}."
    if is_poor:
        verdict = f"This policy is poor: {verdict}. Use {rival}, or train for more steps."
    return {
        "rival": rival,
        "episodes": solved.size,
        "mean_cost": {name: result.mean_cost for name, result in comparison.agents.items()},
        "ratio": ratio,
        "ratio_ci95": interval,
        "is_poor": is_poor,
        "table": f"{comparison.title()}\n{comparison.table(rival)}",
        "verdict": verdict,
    }


def learning_curve(description: Mapping[str, Any], returns: Sequence[Sequence[float]]) -> bytes:
    """A PNG of the cost at each checkpoint. `returns` holds (steps, mean episode length)."""
    figure, (axes,) = new_figure()
    validation, is_error = description["validation"], description["task"]["stop"] == "never"
    steps, costs = np.transpose([[e["steps"], e["cost"]] for e in validation["history"]])
    if len(returns) and description["task"]["stop"] in ("oracle", "certified"):  # cost is rounds
        axes.plot(*np.transpose(returns), color=FAINT, linewidth=1, label="while exploring")
    axes.plot(steps, costs, "o-", color=SHOWN, label="the policy, on validation episodes")
    axes.axhline(
        validation["rival_cost"], color=CORRECTED, linestyle="--", label=validation["rival"]
    )
    kept = steps == validation["kept_steps"]
    axes.plot(
        steps[kept], costs[kept], "o", color=INK, markersize=13, fillstyle="none", label="kept"
    )
    axes.set(xlabel="training steps", ylabel="final error" if is_error else "mean cost in rounds")
    least = min(costs.min(), validation["rival_cost"])
    if least and axes.get_ylim()[1] > 2 * least:  # or early checkpoints would flatten the rest
        axes.set_ylim(0.85 * least, 2 * least)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return encode(figure, "png")
