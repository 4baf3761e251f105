"""A rooted tree on named items, as users see it. Nothing here recurses on depth."""

import copy
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from pc_gym.protocol import Array
from pc_gym.trees.names import check_names

# The four answers on a triplet (a, b, c).
AB, AC, BC, UNRESOLVED = range(4)

Span = tuple[int, int]  # a node's first leaf and its size


class Tree:
    """An immutable taxonomy. Two are equal when they group the same items in the same way."""

    def __init__(
        self,
        parents: Sequence[int],
        names: Sequence[str | None],
    ) -> None:
        """From each node's parent and name. The root comes first, and parents before children.

        A node with one child groups nothing, so only its name is kept.
        """
        children: list[list[int]] = [[] for _ in parents]
        for node in range(1, len(parents)):
            children[parents[node]].append(node)
        self._items = check_names([names[v] for v, below in enumerate(children) if not below])
        number = {name: i for i, name in enumerate(self.items)}
        size, least = [0] * len(parents), [0] * len(parents)
        for v in reversed(range(len(parents))):
            # Sorting forgets the order of the source, which would give the tree away.
            children[v].sort(key=least.__getitem__)
            size[v] = sum(size[child] for child in children[v]) or 1
            least[v] = least[children[v][0]] if children[v] else number[str(names[v])]
        order, height = np.zeros(size[0], np.int16), np.zeros(size[0] - 1, np.int16)
        chains: dict[Span, list[str]] = {}
        start = [0] * len(parents)
        for v, below in enumerate(children):
            if not below:
                order[start[v]] = least[v]
            if (name := names[v]) and [name] != chains.get((start[v], size[v]), [])[-1:]:
                chains.setdefault((start[v], size[v]), []).append(name)
            place = start[v]
            for child in below:
                if place > start[v]:
                    height[place - 1] = size[v]
                start[child], place = place, place + size[child]
        self._labels = {span: chain[-1] for span, chain in chains.items() if span[1] > 1}
        self._above = {span: tuple(chain[:-1]) for span, chain in chains.items() if chain[1:]}
        # An array over bytes cannot be made writeable, even in a copy of the tree.
        self._order, self._height = order.tobytes(), height.tobytes()

    @classmethod
    def from_heights(cls, leaves: Sequence[str], heights: Iterable[float]) -> Tree:
        """From leaves in order and the height at which each joins the next."""
        return cls(*_nodes(leaves, list(heights), {}, {}))

    @classmethod
    def from_nested(cls, nested: Any) -> Tree:
        """From tuples or lists of names, such as `(("cat", "dog"), "frog")`."""
        parents, nodes = [-1], [nested]
        for v, node in enumerate(nodes):
            if isinstance(node, tuple | list):
                parents += [v] * len(node)
                nodes += node
        return cls(parents, [None if isinstance(n, tuple | list) else str(n) for n in nodes])

    def nodes(self, single: bool = False) -> tuple[list[int], list[str | None]]:
        """Each node's parent and name, in the order in which a drawing lists them.

        With `single`, named groups of one member are nodes too.
        """
        return _nodes(
            self._leaves, self.height.tolist(), self._labels, self._above if single else {}
        )

    @property
    def items(self) -> tuple[str, ...]:
        """The names, sorted. An item's number is its place here."""
        return self._items

    @property
    def order(self) -> Array:
        """The items' numbers from leaf to leaf."""
        return np.frombuffer(self._order, np.int16)

    @property
    def height(self) -> Array:
        """For each i, the size of the smallest group that holds leaves i and i + 1."""
        return np.frombuffer(self._height, np.int16)

    @property
    def labels(self) -> dict[tuple[int, int], str]:
        """A new dict from each named group's (first leaf, size) to its name."""
        return dict(self._labels)

    @property
    def labels_above(self) -> dict[Span, tuple[str, ...]]:
        """A new dict from a group or leaf to the groups that hold nothing else, outermost first."""
        return dict(self._above)

    @property
    def leaves(self) -> list[str]:
        """A new list of the names from leaf to leaf."""
        return list(self._leaves)

    @cached_property
    def _leaves(self) -> list[str]:
        return [self.items[i] for i in self.order.tolist()]

    @cached_property
    def _place(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self._leaves)}

    def _places(self, names: Iterable[str]) -> list[int]:
        try:
            return [self._place[name] for name in names]
        except KeyError as error:
            raise ValueError(f"{error.args[0]!r} is not an item of this tree") from None

    def group(self, names: Iterable[str]) -> tuple[int, int]:
        """The (first leaf, size) of the smallest group that holds the named items."""
        places = self._places(names)
        first, size = min(places), int(self.height[min(places) : max(places)].max(initial=1))
        higher = np.flatnonzero(self.height[:first] > size)
        return (int(higher[-1]) + 1 if len(higher) else 0), size

    def answer(self, a: str, b: str, c: str) -> int:
        """0 for ab|c (a and b are closer to each other), 1 for ac|b, 2 for bc|a, 3 for none."""
        return int(self.answers((a, b, c))[0])

    def answers(self, query: Sequence[str]) -> Array:
        """The answers on every triplet, in the order of `itertools.combinations(query, 3)`."""
        places, heights, meet = self._places(query), self._heights, {}
        in_order = sorted(places)
        gaps = [max(heights[a:b]) for a, b in pairwise(in_order)]
        for (i, a), (j, b) in combinations(enumerate(in_order), 2):
            meet[a, b] = meet[b, a] = max(gaps[i:j])
        sizes = ((meet[a, b], meet[a, c], meet[b, c]) for a, b, c in combinations(places, 3))
        return np.array([UNRESOLVED if s[0] == s[1] == s[2] else s.index(min(s)) for s in sizes])

    @cached_property
    def _heights(self) -> list[int]:
        return list(self.height.tolist())

    def restrict(self, names: Iterable[str]) -> Tree:
        """The tree on some of the items."""
        places = sorted(self._places(names))
        heights = [self.height[a:b].max() for a, b in pairwise(places)]
        part = Tree.from_heights([self._leaves[place] for place in places], heights)
        whole = {g: self.group(part._leaves[g[0] : sum(g)]) for g in part.groups() if self._labels}
        return part.with_labels(
            {g: self._labels[whole[g]] for g in whole if whole[g] in self._labels}
        )

    def with_labels(
        self, labels: dict[Span, str], above: dict[Span, tuple[str, ...]] | None = None
    ) -> Tree:
        """The same tree with other names for its groups."""
        tree = copy.copy(self)
        tree._labels, tree._above = dict(labels), dict(self._above if above is None else above)
        return tree

    def to_nested(self) -> list[Any]:
        """Lists of names, the reverse of `from_nested`."""
        parents, names = self.nodes()
        groups = set(parents)
        nodes: list[Any] = [[] if v in groups else name for v, name in enumerate(names)]
        for node, parent in zip(nodes[1:], parents[1:], strict=True):
            nodes[parent].append(node)
        return list(nodes[0])

    def groups(self) -> list[tuple[int, int]]:
        """The (first leaf, size) of each internal node, outermost first."""
        return _groups(self.height.tolist())

    def clades(self) -> Iterator[frozenset[str]]:
        """The items under each internal node."""
        return (frozenset(self._leaves[first : first + size]) for first, size in self.groups())

    def to_newick(self) -> str:
        """Newick with group names and no branch lengths."""
        before, after = [""] * len(self), [""] * len(self)
        for first, size in [*((leaf, 1) for leaf in range(len(self))), *reversed(self.groups())]:
            own = [self._labels.get((first, size), "")] * (size > 1)
            for name in [*own, *reversed(self._above.get((first, size), ()))]:
                before[first] += "("
                after[first + size - 1] += ")" + _quote(name, is_group=True)
        leaves = zip(before, map(_quote, self._leaves), after, strict=True)
        return ",".join(map("".join, leaves)) + ";"

    def __len__(self) -> int:
        return len(self.items)

    def _key(self) -> tuple[Any, ...]:
        return self._items, self._order, self._height

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"Tree({self.to_newick() if len(self) <= 12 else f'{len(self):,} items'})"


def _quote(name: str, is_group: bool = False) -> str:
    # Readers turn a bare underscore into a space, and take a group's bare number for its support.
    is_bare = re.fullmatch(r"[A-Za-z0-9.\-]*", name) and not (
        is_group and re.match(r"[\d.\-]", name)
    )
    return name if is_bare else "'" + name.replace("'", "''") + "'"


def _groups(heights: Sequence[float]) -> list[tuple[int, int]]:
    groups: list[tuple[int, int]] = []
    unfinished: list[tuple[float, int]] = []
    for leaf, height in enumerate([*heights, np.inf]):
        first = leaf
        while unfinished and unfinished[-1][0] < height:
            first = unfinished.pop()[1]
            groups.append((first, leaf + 1 - first))
        if not unfinished or unfinished[-1][0] > height:
            unfinished.append((height, first))
    return sorted(groups, key=lambda group: (group[0], -group[1]))


def _nodes(
    leaves: Sequence[str],
    heights: Sequence[float],
    labels: dict[Span, str],
    above: dict[Span, tuple[str, ...]],
) -> tuple[list[int], list[str | None]]:
    spans = _groups(heights) + [(leaf, 1) for leaf in range(len(leaves))]
    spans.sort(key=lambda span: (span[0], -span[1]))
    parents, names, path = list[int](), list[str | None](), [(-1, len(leaves))]
    for first, size in spans:
        while path[-1][1] <= first:
            path.pop()
        own = leaves[first] if size == 1 else labels.get((first, size))
        for name in [*above.get((first, size), ()), own]:
            parents.append(path[-1][0])
            path.append((len(names), first + size))
            names.append(name)
    return parents, names
