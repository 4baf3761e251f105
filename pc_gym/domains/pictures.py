"""A round of any domain as text and as a drawing: the answers shown, one for each component."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pc_gym.palette import CORRECTED, FAINT, SHOWN
from pc_gym.protocol import Round
from pc_gym.trees.names import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(last: Round) -> str:
    lines = [f"Query {printable(last.query)}. The hypothesis answers:"]
    corrections = dict(last.corrections)
    for j, answer in enumerate(last.shown):
        lines.append(f"  component {j}: {printable(answer)}")
        if j in corrections:
            lines[-1] += f"   <- corrected to {printable(corrections[j])}"
    return "\n".join(lines)


def draw(last: Round, figure: Figure) -> None:
    """A row of the answers shown, with each correction under its component."""
    axes = figure.add_axes((0.05, 0.1, 0.9, 0.7), xlim=(-0.6, len(last.shown) - 0.4), ylim=(0, 1))
    axes.set_axis_off()
    axes.set_title(f"The hypothesis's answers on query {printable(last.query)}", parse_math=False)
    size = min(20, 260 / len(last.shown))
    corrections = dict(last.corrections)
    for j, answer in enumerate(last.shown):
        colour = CORRECTED if j in corrections else SHOWN
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": colour}
        axes.text(j, 0.85, str(j), ha="center", color=FAINT, size=size / 2)
        style: dict[str, Any] = {"ha": "center", "color": colour, "parse_math": False}
        axes.text(j, 0.65, printable(answer), size=size, bbox=box, **style)
        if j in corrections:
            arrow = {"arrowstyle": "->", "color": colour}
            label = f"should be {printable(corrections[j])}"
            axes.annotate(label, (j, 0.57), (j, 0.25), arrowprops=arrow, **style)


def brief(value: Any, width: int = 60) -> str:
    """Numbers or names on one line."""
    parts = [f"{x:.4g}" if isinstance(x, float) else printable(x) for x in np.ravel(value).tolist()]
    text = ", ".join(parts)
    return text if len(text) <= width else text[: width - 1] + "…"


def describe_whole(hypothesis: Any, target: Any) -> str:
    return f"  hypothesis: {brief(hypothesis)}\n  target:     {brief(target)}"


def draw_text(text: str, figure: Figure) -> None:
    figure.text(0.03, 0.5, text, va="center", family="monospace", parse_math=False)
