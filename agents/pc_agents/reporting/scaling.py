"""A sweep's scaling plot and page."""

import json
import math
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pc_agents.evaluation.intervals import half_width
from pc_agents.evaluation.sweeps import Sweep
from pc_agents.reporting.pages import Section, encode, page
from pc_agents.reporting.styles import label, plain_numbers, styles
from pc_gym.files.outputs import Outputs
from pc_gym.palette import FAINT

PANELS_ACROSS = 2
MOST_PANELS = 12
AXIS_NAMES = {"epsilon": "1/ε", "components": "components, c"}


def scaling(sweep: Sweep) -> Figure:
    """Cost against the first swept option, with a panel for each setting of the others."""
    first, *others = sweep.settings[0]
    panels: dict[str, list[int]] = {}
    for i, setting in enumerate(sweep.settings):
        panels.setdefault(", ".join(f"{k}={setting[k]}" for k in others), []).append(i)
    shown = list(panels.items())[:MOST_PANELS]
    across = min(len(shown), PANELS_ACROSS)
    down = math.ceil(len(shown) / across)
    figure, handles = Figure(figsize=(9, 1 + 3.2 * down), layout="constrained"), dict[str, Any]()
    for place, (title, members) in enumerate(shown, 1):
        axes = figure.add_subplot(down, across, place, sharey=figure.axes[0] if place > 1 else None)
        axes.set_title(label(title), size=10)
        _draw(axes, sweep, first, members)
        handles |= dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    figure.legend(list(handles.values()), list(handles), loc="outside right upper", frameon=False)
    return figure


def _positions(axes: Any, option: str, values: list[Any]) -> Any:
    """Numbers go on a log scale if they span a wide range, and anything else in even steps."""
    is_numeric = all(isinstance(v, Real) and not isinstance(v, bool) for v in values)
    is_inverse = option == "epsilon" and all(values)
    axes.set_xlabel(
        label(AXIS_NAMES.get(option, option) if is_inverse or option != "epsilon" else "ε")
    )
    if not is_numeric:
        axes.set_xticks(range(len(values)), [label(json.dumps(v).strip('"')[-24:]) for v in values])
        return np.arange(len(values))
    x = 1 / np.array(values) if is_inverse else np.array(values, float)
    if x.min() > 0 and x.max() >= 4 * x.min():
        axes.set_xscale("log")
    axes.set_xticks(x, [f"{value:.4g}" for value in x])
    axes.set_xticks([], minor=True)
    return x


def _draw(axes: Any, sweep: Sweep, option: str, members: list[int]) -> None:
    x = _positions(axes, option, [sweep.settings[i][option] for i in members])
    members, x = [members[i] for i in np.argsort(x)], np.sort(x)
    comparisons = [sweep.comparisons[i] for i in members]
    limits = np.array([sweep.bounds[i] for i in members], float)
    if not np.isnan(limits).all():
        has_errors = any(c.task.get("slip") or c.task.get("miss") for c in comparisons)
        name = "the paper's bound, 2N" + "\n(for a perfect expert)" * has_errors
        axes.plot(x, limits, color=FAINT, linestyle=":", linewidth=2, label=name)
    for name, style in styles(sweep.summary().accesses).items():
        costs = [c.costs(name) if name in c.agents else None for c in comparisons]
        means = [np.nan if table is None else table.mean() for table in costs]
        margins = [0 if table is None else half_width(table) or 0 for table in costs]
        axes.errorbar(x, means, margins, marker="o", markersize=4, label=label(name), **style)
    axes.set(yscale="log", ylabel=comparisons[0].measure)
    plain_numbers(axes.yaxis)
    axes.spines[["top", "right"]].set_visible(False)


def write(sweep: Sweep, folder: Path) -> None:
    outputs, summary, figure = Outputs.in_folder(folder), sweep.summary(), scaling(sweep)
    for kind in ("pdf", "png"):
        outputs.write(folder / f"scaling.{kind}", encode(figure, kind))
    text = ["Bars are 95% intervals. An agent with an unsolved episode has no point there."]
    sections = [
        Section("Scaling", text, figure),
        Section(
            "Every setting",
            ["Each setting's folder holds its own report.", *summary.notes],
            columns=summary.columns,
            rows=summary.rows(),
        ),
    ]
    outputs.write(folder / "report.html", page("A sweep", summary.lead("Sweep"), sections))
