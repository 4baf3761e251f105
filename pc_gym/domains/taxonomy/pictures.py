"""Small trees as text and as drawings."""

from collections.abc import Callable, Collection, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from pc_gym.domains.taxonomy.tree import UNRESOLVED, Tree
from pc_gym.protocol import Array, Round
from pc_gym.rendering import ACCEPTED, CORRECTED, FAINT, INK, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def tree_from_answers(query: Sequence[str], answers: Sequence[int] | Array) -> Tree:
    """The tree on a query that gives these answers."""
    size = np.full((len(query), len(query)), len(query))  # of the clade where two items meet
    for triplet, answer in zip(combinations(range(len(query)), 3), answers, strict=True):
        if answer != UNRESOLVED:
            pair = list(combinations(triplet, 2))[answer]
            size[pair] = size[pair[::-1]] = size[pair] - 1
    np.fill_diagonal(size, 0)
    order = np.lexsort(size.T[::-1])  # items of one clade differ only on its own columns
    return Tree.from_heights([query[i] for i in order], size[order[:-1], order[1:]].tolist())


def statement(triplet: Sequence[str], answer: int) -> str:
    """A triplet's answer in words."""
    a, b, c = map(printable, triplet)
    if answer == UNRESOLVED:
        return f"{a}, {b} and {c} are equally related"
    return "{} and {} belong together, apart from {}".format(
        *[(a, b, c), (a, c, b), (b, c, a)][answer]
    )


def outline(tree: Tree, leaf: Callable[[str], str] = printable, deepest: int = 40) -> list[str]:
    """One line a leaf, and one more for each named group. Deeper levels are indented no further."""
    parents, names = tree.nodes()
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


def describe(last: Round) -> str:
    marked = last.component or ()
    shown = tree_from_answers(last.query, last.shown)
    lines = outline(shown, lambda name: printable(name) + (" *" if name in marked else ""))
    if last.answer is not None:
        lines.append(f"* Correction: {statement(last.component, last.answer)}.")
    return "\n".join("  " + line for line in lines)


def plot(
    tree: Tree, axes: "Axes", marked: Collection[str] = (), longest: int | None = None
) -> None:
    """Draw a tree with its leaves aligned at x = 0. Their names reach beyond the axes."""
    from matplotlib.collections import LineCollection

    parents, names = tree.nodes()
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


def draw(last: Round, hypothesis: Tree, figure: "Figure") -> None:
    figure.text(0.04, 0.84, "The hypothesis on the query", color=FAINT)
    shown = tree_from_answers(last.query, last.shown)
    plot(shown, figure.add_axes((0.04, 0.06, 0.26, 0.74)), last.component or (), 22)
    if last.answer is None:
        figure.text(0.8, 0.45, "✓ all correct", color=ACCEPTED, ha="center", size=16)
        return
    figure.text(0.6, 0.84, "The expert's correction", color=FAINT)
    corrected = tree_from_answers(last.component, [last.answer])
    plot(corrected, figure.add_axes((0.6, 0.25, 0.12, 0.37)), last.component, 22)
