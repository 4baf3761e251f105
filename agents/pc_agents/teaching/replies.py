"""A person's replies, and the smallest set of them that cannot all be true."""

import dataclasses
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from pc_gym.protocol import UNSAID, Array
from pc_gym.trees.names import printable
from pc_gym.trees.tree import AB, UNRESOLVED, Tree
from pc_gym.trees.triplets import statement

KINDS = ("accept", "skip", "together", "equal", "name")


@dataclasses.dataclass(frozen=True)
class Reply:
    """What the person said of the tree `shown`."""

    number: int
    kind: str
    shown: Tree
    blind: bool = False  # the question was a fresh random draw
    items: tuple[str, ...] = ()  # of a correction, or of the group that was named
    name: str = ""

    @property
    def constrains(self) -> bool:
        return self.kind not in ("skip", "name")

    @property
    def answer(self) -> int:
        """A correction's answer on `items`."""
        return UNRESOLVED if self.kind == "equal" else AB

    def revealed(self, query: Sequence[str]) -> Array:
        """The answers that it gives on the question's items, taken in this order."""
        if self.kind == "accept":
            return self.shown.answers(query).astype(np.int32)
        triplets = list(combinations(query, 3))
        revealed = np.full(len(triplets), UNSAID, np.int32)
        if self.constrains:
            *together, apart = self.items
            truth = Tree.from_nested(self.items if self.kind == "equal" else [together, apart])
            j = [set(triplet) for triplet in triplets].index(set(self.items))
            revealed[j] = truth.answer(*triplets[j])
        return revealed

    def __str__(self) -> str:
        if self.kind == "name":
            return printable(f"the group of {', '.join(self.items)} is called {self.name}")
        if self.kind in ("together", "equal"):
            return statement(self.items, self.answer)
        drawing = repr(self.shown.to_nested()).replace("[", "(").replace("]", ")")
        return printable(f"{'accepted' if self.constrains else 'skipped'} {drawing}")


class Conflict(ValueError):
    """No tree agrees with `replies`, though one does if any of them is withdrawn."""

    def __init__(self, replies: Sequence[Reply]) -> None:
        self.replies = sorted(replies, key=lambda reply: reply.number)
        listing = "; ".join(f"{reply.number}: {reply}" for reply in self.replies)
        super().__init__(f"these replies cannot all be true, so withdraw one. {listing}")


def minimal_conflict(
    replies: Sequence[Reply], possible: Callable[[list[Reply]], bool]
) -> list[Reply]:
    """Bisect for the first reply that makes the rest impossible, keep it, and go on before it."""
    latest = set(replies[-1].items or replies[-1].shown.items)
    # Replies about the same items come first, which tends to give a set that is easy to read.
    left = sorted(replies, key=lambda r: (-len(latest & set(r.items or r.shown.items)), -r.number))
    needed: list[Reply] = []
    while possible(needed):
        last = bisect_left(
            range(len(left)), True, key=lambda i: not possible(needed + left[: i + 1])
        )
        needed, left = [*needed, left[last]], left[:last]
    return needed
