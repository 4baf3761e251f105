"""A scripted person, who answers a teaching session's questions from a true tree."""

from itertools import combinations
from typing import Any

import numpy as np

from pc_agents import Teaching
from pc_gym import Tree
from pc_gym.trees.tree import UNRESOLVED


class Person:
    """Errs as the simulated expert does: a slip whatever is shown, or else a miss."""

    def __init__(
        self, truth: Tree, seed: int, miss: float = 0, slip: float = 0, regroups: bool = False
    ) -> None:
        """One who `regroups` gives the whole right grouping, and not the most glaring mistake."""
        self.truth, self.miss, self.slip, self.regroups = truth, miss, slip, regroups
        self.rng = np.random.default_rng([seed, 1])
        parents, names = truth.nodes(single=True)
        self.group = {names[v]: names[p] for v, p in enumerate(parents) if v not in set(parents)}

    def reply(self, teaching: Teaching) -> None:
        question = teaching.ask()
        slips, misses = self.rng.random() < self.slip, self.rng.random() < self.miss
        if isinstance(question, dict):
            teaching.tell(self._about_a_screen(question, slips, misses))
        else:
            teaching.tell(*self._about_a_tree(question, slips, misses))

    def _pick(self, options: list[Any]) -> Any:
        return options[self.rng.integers(len(options))]

    def _about_a_tree(self, shown: Tree, slips: bool, misses: bool) -> tuple[Any, bool]:
        triplets, truth = list(combinations(shown.items, 3)), self.truth
        wrong = [t for t in triplets if shown.answer(*t) != truth.answer(*t)]
        if slips:
            a, b, c = self._pick(triplets)
            answer = (shown.answer(a, b, c) + int(self.rng.integers(1, 4))) % 4
        elif misses or not wrong:
            return "accept", False
        elif self.regroups:
            return truth.restrict(shown.items), False
        else:
            highest = max(truth.group(t)[1] for t in wrong)
            a, b, c = self._pick([t for t in wrong if truth.group(t)[1] == highest])
            answer = truth.answer(a, b, c)
        return [(a, b, c), (a, c, b), (b, c, a), (a, b, c)][answer], answer == UNRESOLVED

    def _about_a_screen(self, shown: dict[str, str], slips: bool, misses: bool) -> Any:
        """Reads from the top, and fixes the first wrong item."""
        if slips:
            item = self._pick(list(shown))
            return {item: self._pick(sorted(map(str, set(self.group.values()) - {shown[item]})))}
        wrong = [item for item, group in shown.items() if group != self.group[item]]
        return "accept" if misses or not wrong else {wrong[0]: self.group[wrong[0]]}

    def error(self, tree: Tree, queries: int = 2000) -> float:
        """The share of random questions that a tree gets wrong."""
        rng, items = np.random.default_rng(0), self.truth.items
        drawn = ([items[i] for i in rng.choice(len(items), 6, False)] for _ in range(queries))
        return float(np.mean([(tree.answers(q) != self.truth.answers(q)).any() for q in drawn]))


def misplace(truth: Tree, count: int, seed: int) -> tuple[Tree, list[str]]:
    """A draft in which some items are in other groups of items, and those items."""
    rng, (parents, names) = np.random.default_rng([seed, 2]), truth.nodes(single=True)
    leaves = [v for v in range(len(parents)) if v not in set(parents)]
    groups = sorted({parents[v] for v in leaves})
    # A draft's file cannot hold a group that has been emptied.
    chosen: list[int] = []
    for _ in range(count):
        movable = [v for v in leaves if parents.count(parents[v]) > 2 and v not in chosen]
        v = int(rng.choice(movable))
        parents[v] = int(rng.choice([group for group in groups if group != parents[v]]))
        chosen.append(v)
    order = sorted(range(len(parents)), key=set(leaves).__contains__)
    number = {-1: -1} | {v: i for i, v in enumerate(order)}
    draft = Tree([number[parents[v]] for v in order], [names[v] for v in order])
    return draft, [str(names[v]) for v in chosen]
