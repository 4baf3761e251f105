"""Claims 1 to 3: errors, steps and lower bounds on thresholds."""

import math

import numpy as np
from scipy import stats

from pc_agents.claims.lab import Finding, Lab, at_most, column, equal
from pc_agents.paper import ConsistentLearner
from pc_agents.reporting.pages import COLOURS, new_figure
from pc_gym.domains.registry import IDS
from pc_gym.protocol import Array
from pc_gym.theory import thresholds


def errors(lab: Lab) -> Finding:
    figure, (left, right) = new_figure(2)
    claims, grid = [], np.linspace(0, 1, 100)
    left.plot(grid, thresholds.error(grid, 4), label="err, predicted")
    left.plot(grid, thresholds.component_error(grid), label="err_c, predicted")
    for distance in (0.05, 0.2, 0.5):
        *_, (game, _) = lab.watch(ConsistentLearner, 3000, target=1 - distance, max_rounds=1)
        asked = [game.learner.latest_reply(e) for e in range(game.episodes)]
        wrong = np.array([reply.shown != (reply.query > 1 - distance) for reply in asked])
        for name, predicted, sample, colour in [
            ("err", thresholds.error(distance, 4), ~game.learner.counters.accepted, COLOURS[0]),
            ("err_c", thresholds.component_error(distance), wrong.ravel(), COLOURS[1]),
        ]:
            spread = math.sqrt(predicted * (1 - predicted) / len(sample))
            claims.append(
                equal(f"{name} at |v − v*| = {distance}", predicted, sample.mean(), spread)
            )
            left.plot(distance, sample.mean(), "o", color=colour)
    for domain in IDS:
        seen = []
        for game, _ in lab.watch(ConsistentLearner, 10, domain=domain, max_rounds=400):
            seen.append([game.referee.error.copy(), game.referee.component_error.copy()])
        error, by_component = np.unique(np.hstack(seen), axis=1)
        ratio, c = error[error > 0] / by_component[error > 0], game.settings.domain.components
        claims.append(at_most(f"{domain}: largest err_c / err", 1, 1 / ratio.min()))
        claims.append(at_most(f"{domain}: largest err / err_c, against c", c, ratio.max()))
        right.plot(
            by_component[error > 0],
            ratio,
            ".",
            markersize=3,
            label=f"{domain}, c = {c}",
            rasterized=True,
        )
    left.set(xlabel="|v − v*|", ylabel="error, c = 4 (dots are measured)")
    right.set(xscale="log", xlabel="err_c", ylabel="err / err_c", ylim=(0, None))
    left.legend(frameon=False)
    right.legend(frameon=False, markerscale=3)
    text = (
        "For a threshold, err_c = |v − v*| and err = 1 − (1 − err_c)^c. They are measured as the"
        " shares of wrong labels and of corrected queries. In every domain, err_c ≤ err ≤ c·err_c."
    )
    return Finding("1. The two errors", [text], figure, claims)


def _next_thresholds(lab: Lab, v: float, components: int, expert: str) -> Array:
    rounds = lab.watch(ConsistentLearner, 8000, components=components, expert=expert, target=0.0)
    game, _ = next(rounds)
    for e in range(game.episodes):
        game.learner.beliefs.adopt(e, v)
    next(rounds)
    return np.array([game.learner.beliefs.hypothesis(e) for e in range(game.episodes)])


def next_threshold(lab: Lab) -> Finding:
    figure, panels = new_figure(2)
    v, x = 0.5, np.linspace(0, 0.5, 25, endpoint=False)
    label = v - _next_thresholds(lab, v, 1, "largest")
    one = thresholds.random_label_step(v)
    claims = [equal("step from one random label", one, label.mean(), stats.sem(label))]
    for axes, c in zip(panels, (4, 8), strict=True):
        for expert in ("largest", "smallest"):
            following, name = _next_thresholds(lab, v, c, expert), f"c = {c}, {expert}"
            predicted, measured = (
                thresholds.chance_above(x, v, c, expert),
                (following > x[:, None]).mean(axis=1),
            )
            (line,) = axes.plot(x, predicted, label=expert)
            axes.plot(x, measured, "o", markersize=4, color=line.get_color())
            band = math.sqrt(
                math.log(2 / 1e-5) / (2 * len(following))
            )  # Dvoretzky-Kiefer-Wolfowitz
            claims.append(
                at_most(
                    f"{name}: gap between the distributions", band, abs(predicted - measured).max()
                )
            )
            step, steps = thresholds.expected_step(v, c, expert), v - following
            claims.append(equal(f"{name}: expected step", step, steps.mean(), stats.sem(steps)))
            spread = step / one * math.hypot(stats.sem(steps) / step, stats.sem(label) / one)
            ratio = steps.mean() / label.mean() if label.any() else 0
            claims.append(equal(f"{name}: ratio to one random label", step / one, ratio, spread))
        axes.plot(x, 1 - x, ":", color="grey", label="one random label")
        axes.set(title=f"c = {c}", xlabel="x", ylabel="P[next threshold > x]", ylim=(0, 1.03))
        axes.legend(frameon=False)
    text = (
        "With target 0, the laziest consistent learner plays one round from v = 0.5. The expert"
        " corrects the largest or the smallest wrong point. Lines are predicted and dots measured."
    )
    return Finding("2. The next threshold", [text], figure, claims)


def lower_bounds(lab: Lab) -> Finding:
    figure, (left, right) = new_figure(2)
    claims, task = [], {"target": 0.0, "error": "component"}
    sizes = 2, 4, 8, 16, 32
    left.plot(sizes, [thresholds.one_query_rounds(c) for c in sizes], label="c/2")
    for c in sizes:
        episodes = lab.episodes(ConsistentLearner, 2, components=c, mu="grid", epsilon=0.5, **task)
        rounds = column(episodes, "rounds").mean()
        claims.append(equal(f"one query, c = {c}: rounds", thresholds.one_query_rounds(c), rounds))
        left.plot(c, rounds, "ko")
    for epsilon in (0.01, 0.02, 0.05):
        predicted = [thresholds.two_query_rounds(c, epsilon) for c in sizes[1:4]]
        (line,) = right.plot(sizes[1:4], predicted, label=f"c/(4ε), ε = {epsilon}")
        for c, mean in zip(sizes[1:4], predicted, strict=True):
            episodes = lab.episodes(
                ConsistentLearner, 1000, components=c, mu="two-point", epsilon=epsilon, **task
            )
            rounds = column(episodes, "rounds").mean()
            spread = stats.nbinom.std(c // 2, 2 * epsilon) / math.sqrt(len(episodes))
            claims.append(
                equal(f"two queries, c = {c}, ε = {epsilon}: mean rounds", mean, rounds, spread)
            )
            right.plot(c, rounds, "o", color=line.get_color())
    for axes, title in [(left, "one query, to err_c ≤ 1/2"), (right, "two queries, to err_c ≤ ε")]:
        axes.set(title=title, xlabel="components c", ylabel="rounds", ylim=(0, None))
        axes.legend(frameon=False)
    text = (
        "An expert who corrects the most glaring error reveals one point at a time. When the query"
        " that matters has weight 2ε, a class of VC dimension 1 needs Ω(c/ε) rounds: Theorem 1."
    )
    return Finding("3. Lower bounds", [text], figure, claims)
