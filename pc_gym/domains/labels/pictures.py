"""A round of labels as text and as a drawing. Rows that are images are shown as images."""

import math
import textwrap
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from pc_gym.domains.labels.pool import Pool
from pc_gym.palette import CORRECTED, FAINT, INK, SHOWN
from pc_gym.protocol import Array, Round
from pc_gym.trees.names import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHADES = " .:-=+*#%@"
IMAGES_A_LINE = 4
LISTED_COLUMNS = 3
DRAWN_COLUMNS = 30
LONGEST_LABEL = 18
CONFUSIONS = 5
PLOTTED_ROWS = 3000
GRID = {"left": 0.03, "right": 0.97, "bottom": 0.08, "top": 0.81, "wspace": 0.25, "hspace": 0.6}


def _short(text: Any, width: int) -> str:
    whole = printable(text)
    return whole if len(whole) <= width else whole[: width - 1] + "…"


def describe(last: Round) -> str:
    pool, corrections = last.query.pool, dict(last.corrections)
    if pool.image_shape:
        return _images_as_text(last, pool)
    lines = []
    for j, row in enumerate(last.query):
        values = zip(pool.columns[:LISTED_COLUMNS], pool.features[row], strict=False)
        listed = ", ".join(f"{_short(name, 12)} {value:.3g}" for name, value in values)
        lines.append(f"  {listed}: labelled {printable(last.shown[j])}")
        if j in corrections:
            lines[-1] += f"   <- should be {printable(corrections[j])}"
    return "\n".join(lines)


def _images_as_text(last: Round, pool: Pool) -> str:
    corrections, panels, lines = dict(last.corrections), [], []
    for j, row in enumerate(last.query):
        image = pool.features[row].reshape(pool.image_shape or -1)
        shades = (image / image.max() * (len(SHADES) - 1)).round().astype(int)
        verdict = f" <- is {corrections[j]}" if j in corrections else ""
        drawn = ["".join(SHADES[shade] * 2 for shade in line) for line in shades]
        panels.append([*drawn, f"shown {last.shown[j]}{verdict}", ""])
    width = len(panels[0][0]) + 2
    for first in range(0, len(panels), IMAGES_A_LINE):
        for parts in zip(*panels[first : first + IMAGES_A_LINE], strict=True):
            lines.append("".join(part.center(width) for part in parts).rstrip())
    return textwrap.indent("\n".join(lines), "  ")


def draw(last: Round, figure: Figure) -> None:
    """The rows in reading order, each under its label and over any correction."""
    pool, corrections, count = last.query.pool, dict(last.corrections), len(last.query)
    across = min(count, max(4, math.ceil(math.sqrt(2 * count))))
    grid = figure.add_gridspec(math.ceil(count / across), across, **GRID)
    longest = max(
        len(_short(label, LONGEST_LABEL)) for label in [*last.shown, *corrections.values()]
    )
    size = min(12, 50 / across, 750 / across / (longest + len("should be ")))
    style: dict[str, Any] = {"size": size, "parse_math": False}
    for j, row in enumerate(last.query):
        axes, colour = figure.add_subplot(grid[j]), CORRECTED if j in corrections else SHOWN
        _draw_row(axes, pool, row)
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(color=colour, linewidth=2.5 if j in corrections else 1)
        axes.set_title(
            _short(last.shown[j], LONGEST_LABEL), color=colour, pad=3, weight="bold", **style
        )
        if j in corrections:
            text = f"should be {_short(corrections[j], LONGEST_LABEL)}"
            axes.set_xlabel(text, color=colour, labelpad=2, **style)


def _draw_row(axes: Any, pool: Pool, row: int) -> None:
    """An image, or a bar for each of the first columns: the share of rows with a lower value."""
    if pool.image_shape:
        axes.imshow(pool.features[row].reshape(pool.image_shape), cmap="gray_r")
        return
    columns = pool.features[:, :DRAWN_COLUMNS]
    axes.bar(np.arange(columns.shape[1]), (columns < columns[row]).mean(axis=0), color=FAINT)
    axes.set_ylim(0, 1.05)


def describe_whole(hypothesis: Array, target: Array) -> str:
    wrong = hypothesis != target
    confusions = Counter(zip(hypothesis[wrong].tolist(), target[wrong].tolist(), strict=True))
    lines = [f"  {wrong.sum():,} of {len(target):,} rows are wrong."]
    for (given, true), count in confusions.most_common(CONFUSIONS):
        lines.append(f"  {count:7,} labelled {printable(given)} should be {printable(true)}")
    return "\n".join(lines)


def draw_whole(last: Round, hypothesis: Array, target: Array, figure: Figure) -> None:
    """The first rows on their two principal axes, coloured by class. Wrong ones are ringed."""
    pool, rows = last.query.pool, slice(PLOTTED_ROWS)
    directions = np.linalg.eigh(pool.geometry.moments)[1][:, -2:]
    y, x = (pool.geometry.linear[rows] @ directions).T
    wrong = hypothesis[rows] != target[rows]
    for left, title, labels in [(0.02, "hypothesis", hypothesis), (0.52, "target", target)]:
        axes = figure.add_axes((left, 0.04, 0.46, 0.86))
        colours = np.searchsorted(pool.classes, labels[rows]) % 10
        axes.scatter(x, y, 7, colours, cmap="tab10", vmin=0, vmax=10, linewidths=0)
        axes.set_title(title, color=FAINT, size=10)
        axes.set_axis_off()
        if labels is hypothesis:
            axes.scatter(x[wrong], y[wrong], 22, "none", edgecolors=INK, linewidths=0.4)
