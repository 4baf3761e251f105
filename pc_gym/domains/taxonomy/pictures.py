"""A taxonomy round as text and as a drawing."""

from typing import TYPE_CHECKING

from pc_gym.palette import ACCEPTED, FAINT, WRONG
from pc_gym.protocol import Round
from pc_gym.trees.drawing import outline, plot
from pc_gym.trees.names import printable
from pc_gym.trees.tree import Tree
from pc_gym.trees.triplets import statement, tree_from_answers

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(last: Round) -> str:
    marked = {name for triplet, _ in last.corrections for name in triplet}
    shown = tree_from_answers(last.query, last.shown)
    lines = outline(shown, lambda name: printable(name) + (" *" if name in marked else ""))
    lines += [f"* Correction: {statement(*correction)}." for correction in last.corrections]
    return "\n".join("  " + line for line in lines)


def draw(last: Round, hypothesis: Tree, figure: "Figure") -> None:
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
