"""Trees as lines of text and as plots."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

import numpy as np

from pc_gym.palette import CORRECTED, FAINT, INK
from pc_gym.trees.names import printable
from pc_gym.trees.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def outline(tree: Tree, leaf: Callable[[str], str] = printable, deepest: int = 40) -> list[str]:
    """One line a leaf, and one more for each named group. Deeper levels are indented no further."""
    parents, names = tree.nodes(single=True)
    last_child = {parent: node for node, parent in enumerate(parents)}
    lines, pending, stems = list[str](), "", {-1: ""}
    for node, (parent, name) in enumerate(zip(parents, names, strict=True)):
        last = last_child[parent] == node
        if pending:  # the first child of an unnamed group shares its line
            line = pending + "┬─"
        elif node and not lines:
            line = "┌─"
        else:
            line = stems[parent] + ("└─" if last else "├─") if node else ""
        stems[node] = stems[parent] + ("  " if last else "│ ") if node else ""
        if len(stems[node]) > 2 * deepest:
            stems[node], line = stems[parent], stems[parent] + "…─"
        pending = ""
        if node not in last_child:
            lines.append(f"{line} {leaf(str(name))}")
        elif name:
            lines.append(f"{line}┐ [{printable(name)}]" if node else f"╷ [{printable(name)}]")
        else:
            pending = line
    return lines


def plot(tree: Tree, axes: Axes, marked: Collection[str] = (), longest: int | None = None) -> None:
    """Draw a tree with its leaves aligned at x = 0. Their names reach beyond the axes."""
    from matplotlib.collections import LineCollection

    parents, names = tree.nodes(single=True)
    inner = set(parents)
    leaves = [node for node in range(len(parents)) if node not in inner]
    x, top, bottom = np.zeros(len(parents)), np.full(len(parents), np.inf), np.zeros(len(parents))
    top[leaves] = bottom[leaves] = range(len(leaves))
    for node in range(len(parents) - 1, 0, -1):
        parent, y = parents[node], (top[node] + bottom[node]) / 2
        x[parent] = min(x[parent], x[node] - 1)
        top[parent], bottom[parent] = min(top[parent], y), max(bottom[parent], y)
    ys = (top + bottom) / 2
    edges = [[(x[v], ys[v]), (x[p], ys[v]), (x[p], ys[p])] for v, p in enumerate(parents) if v]
    axes.add_collection(LineCollection(edges, colors=FAINT, linewidths=1.5))
    for node, name in enumerate(names):
        if not name:
            continue
        text = printable(
            name if longest is None or len(name) <= longest else name[: longest - 1] + "…"
        )
        if node in inner:
            axes.annotate(
                text,
                (x[node], ys[node]),
                (-2, 2),
                textcoords="offset points",
                ha="right",
                size=7,
                color=INK,
                parse_math=False,
            )
        else:
            colour, weight = (CORRECTED, "bold") if name in marked else (INK, "normal")
            axes.text(
                0, ys[node], " " + text, va="center", color=colour, weight=weight, parse_math=False
            )
    axes.set(xlim=(x[0] - 0.3, 0), ylim=(len(leaves) - 0.5, -0.5))
    axes.set_axis_off()
