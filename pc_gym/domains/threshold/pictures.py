"""A threshold round on the number line."""

from typing import TYPE_CHECKING

import numpy as np

from pc_gym.palette import ACCEPTED, CORRECTED, FAINT, INK, SHOWN
from pc_gym.protocol import Round

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH = 61


def describe(last: Round) -> str:
    line, marks, rows = ["-"] * WIDTH, [" "] * WIDTH, []
    corrections = dict(last.corrections)
    for j in np.argsort(last.query):
        column = round(last.query[j] * (WIDTH - 1))
        rows.append(f"  x = {last.query[j]:.4f}  labelled {last.shown[j]}")
        if marks[column] == " ":
            line[column] = str(last.shown[j])
        if j in corrections:
            marks[column] = "^"
            rows[-1] += f"   <- should be {corrections[j]}"
    return "\n".join([f"  0 |{''.join(line)}| 1", f"     {''.join(marks)}".rstrip(), *rows])


def draw(last: Round, hypothesis: float, figure: Figure) -> None:
    axes = figure.add_axes((0.16, 0.24, 0.8, 0.6), xlim=(-0.02, 1.02), ylim=(-0.35, 1.35))
    axes.set_yticks([0, 1], ["labelled 0", "labelled 1"])
    axes.spines[["top", "right"]].set_visible(False)
    axes.plot(last.query, last.shown, "o", color=SHOWN, markersize=11, label="the query as shown")
    for j, answer in last.corrections:
        x, before = last.query[j], last.shown[j]
        label = "the correction" if j == last.component else None
        axes.plot(x, answer, "o", color=CORRECTED, markersize=11, label=label)
        arrow = {"arrowstyle": "-|>", "color": CORRECTED, "shrinkA": 8, "shrinkB": 8, "lw": 2}
        axes.annotate("", (x, answer), (x, before), arrowprops=arrow)
    step = [0, hypothesis, hypothesis, 1], [0, 0, 1, 1]
    axes.plot(*step, color=FAINT, zorder=0, label=f"hypothesis now: v = {hypothesis:.4f}")
    figure.legend(loc="lower center", ncols=3, frameon=False, labelcolor=INK)


def draw_whole(hypothesis: float, target: float, figure: Figure) -> None:
    """On the whole line, and magnified around the target."""
    reach = max(3 * abs(hypothesis - target), 1e-4)
    for bottom, limits in [(0.62, (0, 1)), (0.2, (target - reach, target + reach))]:
        axes = figure.add_axes((0.08, bottom, 0.84, 0.18), xlim=limits, yticks=[])
        axes.spines[["top", "left", "right"]].set_visible(False)
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.axvline(target, color=ACCEPTED, linewidth=3, label=f"target {target:.4f}")
        axes.axvline(hypothesis, color=SHOWN, linewidth=2, label=f"hypothesis {hypothesis:.4f}")
    figure.legend(handles=axes.lines, loc="upper center", ncols=2, frameon=False)
