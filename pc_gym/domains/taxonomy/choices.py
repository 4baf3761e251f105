"""How well a tree explains which mistakes the expert chose to correct.

An expert who corrects the most glaring mistake also reveals that none lay higher. Triplets
cannot hold that, so the committee weighs it as a likelihood.
"""

import numpy as np

from pc_gym.jit import Part, i64, kernel
from pc_gym.domains.panel import Panel, priority
from pc_gym.domains.taxonomy.feedback import END, Records
from pc_gym.domains.taxonomy.forest import Shape
from pc_gym.domains.taxonomy.scaffold import Scaffold
from pc_gym.protocol import Array

MOST_CORRECTIONS = 32  # that one move is checked against


class Choices(Part):
    """Compares two spots for the subtree that `tree` has pruned and confined."""

    tree: Scaffold
    corrections: Records
    shape: Shape
    affected: Array  # the corrections that the move bears on
    moving: Array  # [place] whether the item there is in the subtree
    heights: Array  # [spot, place] where the subtree meets that item
    met: Array  # [pair, column]: two columns a correction, for the old spot and the new
    panel: Panel

    def __init__(self, tree: Scaffold, corrections: Records, shape: Shape) -> None:
        self.tree, self.corrections, self.shape = tree, corrections, shape
        places = corrections.items.shape[1]
        self.affected = np.zeros(MOST_CORRECTIONS, np.int64)
        self.moving, self.heights = np.zeros(places, bool), np.zeros((2, places), np.int32)
        self.met = np.zeros((len(shape.pairs), 2 * MOST_CORRECTIONS), np.int32)
        self.panel = Panel(len(shape.triplets), 4, 2 * MOST_CORRECTIONS)

    @kernel
    def find_affected(self, subtree: int, old: int, new: int) -> int:
        """List the corrections with an item in the subtree and another in the clade it crosses."""
        tree, corrections = self.tree, self.corrections
        crossing = tree.ancestor(old, new)
        found = 0
        for x in tree.leaves[: tree.size[subtree]]:
            row = corrections.head[x]
            while row != END and found < MOST_CORRECTIONS:
                crossed, first = False, True
                for item in corrections.items[row]:
                    node = i64(item)
                    if tree.pruned[node] == tree.move[0]:
                        first &= item >= x  # so that a correction is listed once
                    elif not crossed:
                        while tree.size[node] < tree.size[crossing]:
                            node = i64(tree.parent[node])
                        crossed = node == crossing
                self.affected[found] = row
                found += crossed and first
                row = corrections.next[row, corrections.place_of(row, x)]
        return found

    @kernel
    def compare(self, affected: int, old: tuple[int, bool], new: tuple[int, bool]) -> None:
        """Find where each affected query's pairs meet, with the subtree at either spot.

        Heights are twice the sizes in the pruned tree, which leaves room for a new node.
        """
        tree, pairs, heights = self.tree, self.shape.pairs, self.heights
        for m in range(affected):
            query = self.corrections.items[self.affected[m]]
            for place, item in enumerate(query):
                self.moving[place] = tree.pruned[item] == tree.move[0]
                if not self.moving[place]:
                    for side, (node, joins) in enumerate((old, new)):
                        meeting = tree.ancestor(node, i64(item))
                        heights[side, place] = 2 * tree.size[meeting] + (
                            meeting == node and not joins
                        )
            for p in range(len(pairs)):
                a, b = pairs[p, 0], pairs[p, 1]
                if self.moving[a] == self.moving[b]:
                    size = tree.size[tree.ancestor(i64(query[a]), i64(query[b]))]
                    self.met[p, 2 * m] = self.met[p, 2 * m + 1] = 2 * (
                        size - tree.items * self.moving[a]
                    )
                else:
                    staying = b if self.moving[a] else a
                    self.met[p, 2 * m], self.met[p, 2 * m + 1] = (
                        heights[0, staying],
                        heights[1, staying],
                    )

    @kernel
    def odds(self, affected: int, habit: int, slip: float) -> float:
        """How many times likelier the affected corrections are with the subtree at its new spot."""
        panel, notes = self.panel, self.corrections.notes
        components, columns = len(panel.answers), 2 * affected
        self.shape.fill(self.met, columns, panel)
        for m in range(columns):
            shown = notes[self.affected[m // 2]]
            for j in range(components):
                panel.priority[j, m] = priority(
                    panel.answers[j, m], shown[j], panel.glare[j, m], habit
                )
        panel.choose(columns)
        odds = 1.0
        for m in range(affected):
            j = i64(notes[self.affected[m], components])
            odds *= panel.chance(j, 2 * m + 1, slip) / panel.chance(j, 2 * m, slip)
        return odds
