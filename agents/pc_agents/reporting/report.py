"""A comparison's tables, figures and page."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from pc_agents.evaluation.results import BASELINE, Comparison
from pc_agents.reporting.pages import Section, encode, new_figure, page
from pc_agents.reporting.styles import label, plain_numbers, styles
from pc_gym.files.outputs import Outputs
from pc_gym.files.writing import csv_text

MOST_BANDS = 3  # more would overlap
STILL_LOST = 0.9  # the curves begin just before some agent's error gets below this


def _rounds_label(comparison: Comparison) -> str:
    rows = comparison.task.get("rows_a_round")
    return "expert rounds" + (f" (rows shown in each: {rows})" if rows else "")


def _legend(figure: Figure) -> None:
    figure.legend(loc="outside right upper", frameon=False)


def curves(comparison: Comparison) -> Figure:
    """The legend lists the agents in the order in which their curves end, from the right."""
    figure, (axes,) = new_figure(height=4.4)
    epsilon, looks = comparison.task["epsilon"], styles(comparison.agents)
    floor, lines = (epsilon or 0.003) / 2, {}
    for name, result in comparison.agents.items():
        rounds, mean, low, high = (values[1:] for values in result.curve())
        # Once most episodes have ended, the mean only creeps towards their final errors.
        end = np.searchsorted(rounds, np.quantile(result.values("rounds"), 0.9)) + 1
        lines[name] = rounds[:end], mean[:end], low[:end], high[:end]
    for name in sorted(lines, key=lambda name: -comparison.agents[name].values("rounds").mean()):
        rounds, mean, low, high = lines[name]
        axes.plot(rounds, mean, label=label(name), linewidth=1.8, **looks[name])
        if len(lines) <= MOST_BANDS:
            axes.fill_between(
                rounds, low, high, color=looks[name]["color"], alpha=0.15, linewidth=0
            )
    if epsilon:
        axes.axhline(epsilon, color="grey", linestyle=":", label=f" ε = {epsilon:g}")
    axes.set(xscale="log", xlabel=_rounds_label(comparison), yscale="log", ylim=(floor, 1.15))
    axes.set(ylabel=f"{comparison.task['error']} error", xlim=(_first_progress(lines), None))
    plain_numbers(axes.xaxis)
    plain_numbers(axes.yaxis)
    _legend(figure)
    return figure


def _first_progress(lines: dict[str, Any]) -> float:
    """A large tree's error stays at 1 for a long time, which would fill half of the plot."""
    moving = [rounds[mean < STILL_LOST] for rounds, mean, _, _ in lines.values()]
    return float(max(0.7 * min((rounds[0] for rounds in moving if len(rounds)), default=1), 1))


def final_errors(comparison: Comparison) -> Figure:
    figure, (axes,) = new_figure()
    for name, result in comparison.agents.items():
        axes.ecdf(
            result.values("final_error").ravel(),
            label=label(name),
            **styles(comparison.agents)[name],
        )
    axes.set_xscale("symlog", linthresh=(comparison.task["epsilon"] or 0.01) / 100)
    axes.set(xlabel="final error", ylabel="share of episodes", xlim=(0, 1), ylim=(0, 1.02))
    _legend(figure)
    return figure


def distribution(comparison: Comparison) -> Figure:
    if comparison.has_fixed_budget:
        return final_errors(comparison)
    figure, (axes,) = new_figure()
    for name, result in comparison.agents.items():
        rounds, solved = result.values("rounds"), result.values("solved")
        ends = np.sort(rounds[solved])
        share = np.arange(len(ends) + 1) / rounds.size
        axes.step(
            [rounds.min(), *ends, rounds.max()],
            [*share, share[-1]],
            where="post",
            label=label(name),
            **styles(comparison.agents)[name],
        )
    axes.set(
        xscale="log",
        xlabel=_rounds_label(comparison),
        ylabel="share of episodes solved",
        ylim=(0, 1.02),
    )
    plain_numbers(axes.xaxis)
    _legend(figure)
    return figure


def ratios(comparison: Comparison, baseline: str) -> tuple[Figure, list[list[str]]]:
    figure, (axes,) = new_figure(height=1 + 0.3 * len(comparison.agents))
    rows = []
    for y, (name, style) in enumerate(styles(comparison.agents).items()):
        colour = style["color"]
        ratio, interval = (
            comparison.ratio(name, baseline),
            comparison.ratio_interval(name, baseline),
        )
        if ratio and name != baseline:
            axes.plot(interval or (ratio, ratio), (y, y), color=colour, linewidth=2)
            axes.plot(ratio, y, "o", color=colour)
            rows.append(
                [name, f"{ratio:.2f}", "{:.2f} to {:.2f}".format(*interval) if interval else "-"]
            )
    axes.axvline(1, color="grey", linestyle=":")
    axes.set_yticks(range(len(comparison.agents)), map(label, comparison.agents))
    axes.set(
        ylim=(len(comparison.agents) - 0.5, -0.5),
        xlabel=f"{comparison.ratio_meaning} than{label(baseline)}",
    )
    axes.set_xscale("log", base=2)
    axes.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    return figure, rows


def write_tables(comparison: Comparison, folder: Path, outputs: Outputs) -> None:
    records = comparison.records()
    episodes = [list(records[0]), *(list(record.values()) for record in records)]
    points: list[list[object]] = [
        ["agent", "round", "mean_error", "lower_quartile", "upper_quartile"]
    ]
    for name, result in comparison.agents.items():
        points += [[name, *point] for point in zip(*result.curve(), strict=True)]
    outputs.write(folder / "episodes.csv", csv_text(episodes))
    outputs.write(folder / "curves.csv", csv_text(points))
    outputs.write(folder / "results.json", json.dumps(comparison.to_json()) + "\n")


def write(comparison: Comparison, folder: Path) -> None:
    outputs = Outputs.in_folder(folder)
    write_tables(comparison, folder, outputs)
    baseline = BASELINE if BASELINE in comparison.agents else next(iter(comparison.agents))
    figures = {"curves": curves(comparison), "rounds": distribution(comparison)}
    figures["ratios"], ratio_rows = ratios(comparison, baseline)
    for name, figure in figures.items():
        outputs.write(folder / f"{name}.pdf", encode(figure, "pdf"))
    outputs.write(folder / "curves.png", encode(figures["curves"], "png"))
    saved = json.loads((folder / "settings.json").read_bytes())
    facts = {**comparison.task, "seed": saved["seed"], **saved["versions"]}
    subject = "final error" if comparison.has_fixed_budget else "rounds"
    sections = [
        Section(
            subject.capitalize(),
            comparison.remarks(),
            None,
            comparison.columns,
            rows=comparison.rows(),
        ),
        Section(
            "Error against rounds",
            [
                "Lines are means, and go on until nine in ten episodes have ended. One that has"
                " ended keeps its last error. With few agents, bands span the middle half."
            ],
            figures["curves"],
        ),
        Section(f"Distribution of {subject}", figure=figures["rounds"]),
        Section(
            f"Paired ratios to {baseline}",
            [
                "Every agent met the same targets and blind draws. The 95% intervals keep"
                " those episodes paired."
                " An agent with an unsolved episode has no ratio."
            ],
            figures["ratios"],
            ["agent", comparison.ratio_meaning, "95% interval"],
            ratio_rows,
        ),
        Section(
            "Settings and versions",
            columns=["name", "value"],
            rows=[[k, str(v)] for k, v in facts.items()],
        ),
    ]
    outputs.write(
        folder / "report.html",
        page("Learning from partial correction", comparison.title(), sections),
    )
