"""What a person can say: a reply to a small tree, a reply to a screen of items, or an edit."""

import dataclasses
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Self

import numpy as np

from pc_agents.teaching.steps import Step
from pc_gym.domains.interface import Told
from pc_gym.protocol import UNSAID
from pc_gym.trees.names import printable
from pc_gym.trees.tree import AB, BC, UNRESOLVED, Tree
from pc_gym.trees.triplets import statement

KINDS = ("accept", "skip", "together", "equal", "grouping")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Said:
    number: int
    kind: str
    by: str | None = None  # None in sessions of format 1, as is `time`
    time: str | None = None
    question: int | None = None  # None for an edit
    seconds: float | None = None  # from the question to the reply
    steps: tuple[Step, ...] = dataclasses.field(default=(), repr=False)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With the items' present names in place of their keys."""
        return self


@dataclasses.dataclass(frozen=True, kw_only=True)
class Reply(Said):
    """What the person said of the tree `shown`."""

    shown: Tree
    blind: bool = False  # the question was a fresh random draw
    items: tuple[str, ...] = ()  # of a correction
    grouping: Tree | None = None  # of some or all of the items shown
    again: int | None = None  # the number of the doubtful reply that the question went back to
    reason: str | None = None  # for the question, as in `Question`
    agent: str | None = None

    @property
    def constrains(self) -> bool:
        return self.kind != "skip"

    @property
    def answer(self) -> int:
        """A correction's answer on `items`."""
        return UNRESOLVED if self.kind == "equal" else AB

    @property
    def stated(self) -> Tree | None:
        """The tree that the reply says is right, on the items that it speaks of."""
        if self.kind == "together":
            return Tree.from_nested([self.items[:2], self.items[2]])
        if self.kind == "equal":
            return Tree.from_nested(self.items)
        return self.shown if self.kind == "accept" else self.grouping

    def told(self) -> Told:
        query = self.shown.items
        shown = self.shown.answers(query).astype(np.int32)
        revealed = shown.copy() if self.kind == "accept" else np.full(len(shown), UNSAID, np.int32)
        if self.items:  # without building its tree, since a long session has thousands of these
            a, b, c = sorted(self.items)
            answer = UNRESOLVED if self.kind == "equal" else BC - (a, b, c).index(self.items[2])
            revealed[list(combinations(query, 3)).index((a, b, c))] = answer
        elif self.grouping:
            spoken_of = set(self.grouping.items)
            is_stated = [spoken_of.issuperset(triplet) for triplet in combinations(query, 3)]
            revealed[is_stated] = self.grouping.answers(self.grouping.items)
        return Told(query, shown, revealed)

    def renamed(self, names: Mapping[str, str]) -> Self:
        # The key of a removed item may be another's name by now.
        taken = {names[key] for key in self.shown.items if key in names}
        new = {k: names.get(k, k + " (removed)" * (k in taken)) for k in self.shown.items}
        if all(key == name for key, name in new.items()):
            return self
        return dataclasses.replace(
            self,
            shown=rename_items(self.shown, new),
            items=tuple(new[key] for key in self.items),
            grouping=self.grouping and rename_items(self.grouping, new),
        )

    def __str__(self) -> str:
        if self.kind in ("together", "equal"):
            return statement(self.items, self.answer)
        verb = {"accept": "accepted", "skip": "skipped", "grouping": "grouped them as"}[self.kind]
        return printable(f"{verb} {in_brackets(self.stated or self.shown)}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ScreenReply(Said):
    """What the person said of items that were shown with their groups."""

    items: tuple[str, ...]
    shown: tuple[int, ...]  # each one's group
    stated: tuple[int | None, ...]
    text: str

    def __str__(self) -> str:
        return printable(self.text)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Edit(Said):
    """A direct change. Unlike a reply it is firm: the learner never overrules it."""

    text: str
    regroups: bool = False  # it changed more than names
    implies: tuple[tuple[str, str, str, int], ...] = ()  # answers that the learner is told
    overrules: tuple[int, ...] = ()  # the earlier replies that it contradicts
    items: tuple[str, ...] = ()  # of a group that was named, and its name
    name: str = ""

    def __str__(self) -> str:
        return printable(self.text)


class Conflict(ValueError):
    """An edit was refused, because it and the edits `replies` cannot all hold."""

    def __init__(self, problem: str, replies: Sequence[Said]) -> None:
        self.replies = sorted(replies, key=lambda reply: reply.number)
        listing = "; ".join(f"edit {reply.number} ({reply})" for reply in self.replies)
        super().__init__(f"{problem}, which goes against {listing}. Undo that first")


def rename_items(tree: Tree, names: Mapping[str, str]) -> Tree:
    parents, old = tree.nodes(single=True)
    groups = set(parents)
    return Tree(parents, [n if v in groups else names.get(str(n), n) for v, n in enumerate(old)])


def in_brackets(tree: Tree) -> str:
    """A small tree on one line: (cat, dog), frog."""
    words = tree.leaves
    for first, size in tree.groups()[1:]:
        words[first] = "(" + words[first]
        words[first + size - 1] += ")"
    return ", ".join(words)
