"""A comparison's tables, figures and page."""

import json
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from pc_agents.evaluation.results import BASELINE, Comparison
from pc_agents.reporting.pages import COLOURS, Section, encode, new_figure, page
from pc_gym.files.outputs import Outputs
from pc_gym.files.writing import csv_text
from pc_gym.trees.names import printable

FIELDS = "seed", "rounds", "solved", "hypothesis_changes", "final_error", "verified_at"


def _label(name: str) -> str:
    return " " + printable(name).replace("$", r"\$")  # Matplotlib hides labels that start with _


def _rounds_label(comparison: Comparison) -> str:
    rows = comparison.task.get("rows_a_round")
    return "expert rounds" + (f" (rows shown in each: {rows})" if rows else "")


def _legend(figure: Figure) -> None:
    figure.legend(loc="outside right upper", frameon=False)


def curves(comparison: Comparison) -> Figure:
    figure, (axes,) = new_figure()
    epsilon = comparison.task["epsilon"]
    for (name, result), colour in zip(comparison.agents.items(), cycle(COLOURS)):
        rounds, mean, low, high = result.curve()
        axes.plot(rounds[1:], mean[1:], color=colour, label=_label(name))
        axes.fill_between(rounds[1:], low[1:], high[1:], color=colour, alpha=0.13, linewidth=0)
    if epsilon:
        axes.axhline(epsilon, color="grey", linestyle=":", label=f" ε = {epsilon:g}")
    axes.set(
        xscale="log", xlabel=_rounds_label(comparison), ylabel=f"{comparison.task['error']} error"
    )
    axes.set(yscale="log", ylim=((epsilon or 0.003) / 3, 1.2))
    axes.xaxis.set_major_formatter(ScalarFormatter())
    _legend(figure)
    return figure


def final_errors(comparison: Comparison) -> Figure:
    figure, (axes,) = new_figure()
    for name, result in comparison.agents.items():
        axes.ecdf(result.values("final_error").ravel(), label=_label(name))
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
            label=_label(name),
        )
    axes.set(
        xscale="log",
        xlabel=_rounds_label(comparison),
        ylabel="share of episodes solved",
        ylim=(0, 1.02),
    )
    axes.xaxis.set_major_formatter(ScalarFormatter())
    _legend(figure)
    return figure


def ratios(comparison: Comparison, baseline: str) -> tuple[Figure, list[list[str]]]:
    figure, (axes,) = new_figure(height=1 + 0.3 * len(comparison.agents))
    rows = []
    for y, (name, colour) in enumerate(zip(comparison.agents, cycle(COLOURS))):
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
    axes.set_yticks(range(len(comparison.agents)), map(_label, comparison.agents))
    axes.set(
        ylim=(len(comparison.agents) - 0.5, -0.5),
        xlabel=f"{comparison.ratio_meaning} than{_label(baseline)}",
    )
    axes.set_xscale("log", base=2)
    axes.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    return figure, rows


def write_tables(comparison: Comparison, folder: Path, outputs: Outputs) -> None:
    rows = comparison.task.get("rows_a_round")
    header = ["agent", "access", "training_seed", "episode", *FIELDS, *["rows_shown"] * bool(rows)]
    episodes: list[list[object]] = [[*header]]
    points: list[list[object]] = [
        ["agent", "round", "mean_error", "lower_quartile", "upper_quartile"]
    ]
    for name, result in comparison.agents.items():
        for replica, run in enumerate(result.runs):
            for i, episode in enumerate(run):
                values = [getattr(episode, field) for field in FIELDS]
                values += [rows * episode.rounds] if rows else []
                episodes.append([name, result.access, replica, i, *values])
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
                "Lines are means and bands span the middle half of the episodes."
                " An episode that has ended keeps its last error."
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
