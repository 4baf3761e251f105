"""Claims 4, 6 and 7: the budgets of rounds."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from pc_agents.claims.lab import Finding, Lab, at_most, column
from pc_agents.paper import ConsistentLearner, StickWithIt
from pc_agents.reporting.pages import new_figure
from pc_gym import theory
from pc_gym.domains.finite import classes
from pc_gym.domains.finite.domain import build
from pc_gym.domains.interface import Problem
from pc_gym.domains.threshold.domain import Thresholds
from pc_gym.protocol import TOLERANCE

EPSILON, DELTA = 0.1, 0.05


def finite_classes() -> dict[str, Problem]:
    return {"arcs": build(), "staircase": build(**classes.staircase(8, EPSILON))}


def _limits(problem: Problem) -> theory.Bounds:
    facts = problem.domain.facts()
    return theory.for_finite_class(facts["hypotheses"], facts["components"], EPSILON, DELTA)


def main_theorem(lab: Lab) -> Finding:
    figure, panels = new_figure(2)
    claims, loose = [], []
    for axes, (name, problem) in zip(panels, finite_classes().items(), strict=True):
        domain, limits = problem.domain, _limits(problem)
        for label, agent, budget, shift in [
            ("consistent", ConsistentLearner, limits.budget, -0.12),
            ("stick-with-it", StickWithIt, limits.stick_budget, 0.12),
        ]:
            colour = axes.plot([-0.4, 3.4], [budget] * 2, "--", label=f"2N, {label}")[0].get_color()
            slowest = 0
            for i, expert in enumerate(domain.habits):
                episodes = lab.episodes(
                    agent, 60, domain=problem, epsilon=EPSILON, expert=expert, max_rounds=budget
                )
                failed, rounds = 1 - column(episodes, "solved").mean(), column(episodes, "rounds")
                claims.append(at_most(f"{name}, {label}, {expert}: failure rate", DELTA, failed))
                axes.plot(np.full(len(rounds), i + shift), rounds, "_", color=colour, alpha=0.5)
                slowest = max(slowest, rounds.max())
            loose.append(f"{budget / slowest:.1f} for {label} on {name}")
        axes.set_xticks(range(len(domain.habits)), list(domain.habits))
        axes.set(
            title=f"{name}: |H| = {domain.facts()['hypotheses']:,}, c = {domain.components}",
            yscale="log",
            ylabel="rounds to err ≤ ε",
        )
        axes.set_ylim(0.1, None)
        axes.legend(frameon=False, loc="lower center", ncols=2, fontsize=9)
    text = [
        f"With ε = {EPSILON} and δ = {DELTA}, each algorithm should hold a good hypothesis "
        "within its 2N rounds, whatever the expert. Each dash is an episode."
        " The staircase class is built to"
        " be slow: one rare query tells its hypotheses apart, a component at a time.",
        f"The bound is loose. It exceeds the slowest episode by a factor of {'; '.join(loose)}.",
    ]
    return Finding("4. The main theorem", text, figure, claims)


def _false_verifications(lab: Lab, count: int, **options: Any) -> float:
    """The share of episodes that verify a bad hypothesis."""
    bad: Any = False
    for t, (game, state) in enumerate(
        lab.watch(StickWithIt, count, stop="never", epsilon=EPSILON, **options)
    ):
        verified_at = StickWithIt.verified(state)
        bad |= (verified_at == t) & (t > 0) & (game.referee.error > EPSILON * TOLERANCE)
        if verified_at.all():
            break
    return float(bad.mean())


def stick_with_it(lab: Lab) -> Finding:
    figure, (left, right) = new_figure(2)
    claims = []
    for name, problem in finite_classes().items():
        task = {"domain": problem, "expert": "adversarial"}
        episodes = lab.episodes(StickWithIt, 40, epsilon=EPSILON, **task)
        blocks = np.ceil(column(episodes, "rounds") / _limits(problem).k)
        claims.append(
            at_most(
                f"{name}: most hypotheses up to a good one, against 4c",
                4 * problem.domain.components,
                blocks.max() + 1,
            )
        )
        bad = _false_verifications(lab, 60, **task)
        claims.append(at_most(f"{name}: share that verify a bad hypothesis", DELTA, bad))
    lengths, rounds, changes = [1, 4, 16, 64, 256, 800], [], []
    for k in lengths:
        episodes = lab.episodes(partial(StickWithIt, k=k), 1000)
        rounds.append(column(episodes, "rounds").mean())
        changes.append(column(episodes, "hypothesis_changes").mean())
    ends = [0, 2, 5]  # far enough apart for chance not to reorder them
    claims.append(
        at_most(
            "thresholds: mean rounds at a smaller k / at a larger",
            0.99,
            max(rounds[a] / rounds[b] for a, b in pairwise(ends)),
        )
    )
    claims.append(
        at_most(
            "thresholds: mean changes at a larger k / at a smaller",
            0.99,
            max((changes[b] or 1) / (changes[a] or 1) for a, b in pairwise(ends)),
        )
    )
    left.plot(lengths, rounds, "o-")
    left.set(xscale="log", yscale="log", xlabel="k", ylabel="mean rounds, thresholds")
    right.plot(changes, rounds, "o-")
    right.set(yscale="log", xlabel="mean hypothesis changes", xlim=(0, 8.5))
    for k, point in zip(lengths, zip(changes, rounds, strict=True), strict=True):
        right.annotate(f"k = {k}", point, (6, 4), textcoords="offset points")
    text = (
        "With k = ⌈ℓ/ε′⌉, stick-with-it needs at most 4c hypotheses, and a block of k acceptances"
        " is a sound verification. Longer blocks buy fewer changes with more rounds."
    )
    return Finding("6. Stick-with-it", [text], figure, claims)


def vc_heuristic(lab: Lab) -> Finding:
    figure, (axes,) = new_figure()
    claims, epsilons = [], [0.1, 0.03, 0.01]
    limits = [theory.for_vc_class(1, 4, epsilon, DELTA) for epsilon in epsilons]
    for label, agent, budgets in [
        ("consistent", ConsistentLearner, [limit.budget for limit in limits]),
        ("stick-with-it", StickWithIt, [limit.stick_budget for limit in limits]),
    ]:
        slow = []
        for epsilon, budget in zip(epsilons, budgets, strict=True):
            runs = [
                lab.episodes(agent, 200, epsilon=epsilon, expert=expert, max_rounds=budget)
                for expert in Thresholds.habits
            ]
            failed = max(1 - column(run, "solved").mean() for run in runs)
            claims.append(
                at_most(
                    f"heuristic, {label}, ε = {epsilon}: failure rate, worst expert", DELTA, failed
                )
            )
            slow.append(max(np.quantile(column(run, "rounds"), 1 - DELTA) for run in runs))
        (line,) = axes.plot(epsilons, budgets, "--", label=f"heuristic 2N, {label}")
        axes.plot(epsilons, slow, "o-", color=line.get_color(), label=f"95th percentile, {label}")
    axes.set(xscale="log", yscale="log", xlabel="ε", ylabel="rounds, worst expert")
    figure.legend(loc="outside right upper", frameon=False)
    text = (
        "This is a heuristic, not a theorem. The slides put ℓ = d + ln(1/δ) for VC dimension d, but"
        " the proof's union bound needs a finite class. On thresholds (d = 1) the budget suffices."
    )
    return Finding("7. The VC heuristic", [text], figure, claims)
