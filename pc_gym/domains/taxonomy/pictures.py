"""A taxonomy round as text and as a drawing."""

from typing import TYPE_CHECKING, Any

from rich.cells import set_cell_size

from pc_gym.palette import ACCEPTED, FAINT, WRONG
from pc_gym.protocol import Round
from pc_gym.trees.drawing import outline, plot
from pc_gym.trees.names import printable
from pc_gym.trees.tree import Tree
from pc_gym.trees.triplets import statement, tree_from_answers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMN = 38  # two fit in a terminal of 80
DEEPEST = 11  # levels, which leaves room for the names
MOST_LINES = 65


def describe(last: Round) -> str:
    marked = {name for triplet, _ in last.corrections for name in triplet}
    shown = tree_from_answers(last.query, last.shown)
    lines = outline(shown, lambda name: printable(name) + (" *" if name in marked else ""))
    lines += [f"* Correction: {statement(*correction)}." for correction in last.corrections]
    return "\n".join("  " + line for line in lines)


def draw(last: Round, hypothesis: Tree, figure: Figure) -> None:
    figure.text(0.04, 0.84, "The hypothesis on the query", color=FAINT)
    shown = tree_from_answers(last.query, last.shown)
    plot(shown, figure.add_axes((0.04, 0.06, 0.26, 0.74)), last.component or (), 22)
    if last.answer is None:
        verdict, colour = (
            ("missed a mistake", WRONG) if last.is_wrong else ("✓ all correct", ACCEPTED)
        )
        figure.text(0.8, 0.45, verdict, color=colour, ha="center", size=16)
        return
    count = len(last.corrections)
    title = f"The first of {count} corrections" if count > 1 else "The expert's correction"
    figure.text(0.6, 0.84, title, color=FAINT)
    corrected = tree_from_answers(last.component, [last.answer])
    plot(corrected, figure.add_axes((0.6, 0.25, 0.12, 0.37)), last.component, 22)


def _in_order_of(tree: Tree, other: Tree) -> Tree:
    """The same tree, with each group's members in the order in which another tree has them."""
    place = {name: i for i, name in enumerate(other.leaves)}
    parents, names = tree.nodes()
    children: list[list[tuple[float, int, Any]]] = [[] for _ in range(len(parents) + 1)]
    for node in reversed(range(len(parents))):
        below = sorted(children[node], key=lambda child: child[0] / child[1])
        if below:
            totals, sizes, nested = zip(*below, strict=True)
            children[parents[node]].append((sum(totals), sum(sizes), nested))
        else:
            children[parents[node]].append((place[str(names[node])], 1, names[node]))
    return Tree.from_nested(children[-1][0][2])


def describe_whole(hypothesis: Tree, target: Tree) -> str:
    trees = {"hypothesis": _in_order_of(hypothesis, target), "target": _in_order_of(target, target)}
    left, right = ([name, *outline(tree, deepest=DEEPEST)] for name, tree in trees.items())
    lines = [
        f"  {set_cell_size(a, COLUMN)} {set_cell_size(b, COLUMN)}".rstrip()
        for a, b in zip(left[:MOST_LINES], right, strict=False)
    ]
    more = len(left) - len(lines)
    return "\n".join(lines + [f"  … and {more:,} more items"] * bool(more))


def draw_whole(last: Round, hypothesis: Tree, target: Tree, figure: Figure) -> None:
    """The query's items are marked. Names are left out where they would be too small to read."""
    size = min(10, 0.8 * figure.bbox.height / figure.dpi * 72 / len(target.items))
    for left, title, tree in [(0.03, "hypothesis", hypothesis), (0.53, "target", target)]:
        axes = figure.add_axes((left, 0.02, 0.3, 0.9))
        plot(_in_order_of(tree, target), axes, last.query, 14)
        axes.set_title(title, color=FAINT, size=10, pad=2)
        axes.collections[0].set_linewidth(min(1.5, max(size / 5, 0.3)))
        for text in axes.texts:
            text.set(size=max(size, 1), visible=size >= 3)
