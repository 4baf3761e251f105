"""A taxonomy as linked nodes, which edits can change. Nothing here recurses on depth.

An item is known by its *key*, which is the name that it first had. A group has an *id* once it has
a name or an edit has touched it. A *unit* is either of those.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pc_gym.protocol import Array
from pc_gym.trees.tree import Tree

Unit = str | int
ROOT = 0


@dataclasses.dataclass(eq=False, slots=True)
class Node:
    unit: Unit | None = None
    name: str = ""  # of a group
    parent: Node | None = dataclasses.field(default=None, repr=False)
    children: list[Node] = dataclasses.field(default_factory=list, repr=False)

    @property
    def is_item(self) -> bool:
        return isinstance(self.unit, str)

    def ancestors(self) -> Iterator[Node]:
        """From its parent upwards."""
        node = self.parent
        while node:
            yield node
            node = node.parent

    def group_id(self) -> int:
        """Of the nearest group above it that has an id."""
        return next(above.unit for above in self.ancestors() if isinstance(above.unit, int))

    def is_within(self, other: Node) -> bool:
        return self is other or other in self.ancestors()

    def walk(self) -> Iterator[Node]:
        """It and all below it, as a drawing lists them."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def items(self) -> list[str]:
        return [node.unit for node in self.walk() if isinstance(node.unit, str)]

    def move_into(self, parent: Node) -> None:
        if self.parent:
            self.parent.children.remove(self)
        self.parent = parent
        parent.children.append(self)

    def wrap(self) -> Node:
        """A new group in its place, which holds only it."""
        assert self.parent
        group = Node(parent=self.parent, children=[self])
        self.parent.children[self.parent.children.index(self)], self.parent = group, group
        return group


class Spans(NamedTuple):
    """Every node with its run of leaves, so that sums under all nodes take one pass."""

    nodes: list[Node]
    first: Array
    size: Array
    place: dict[str, int]  # of each item among the leaves

    def places(self, items: Iterable[str]) -> list[int]:
        return [self.place[item] for item in items if item in self.place]

    def sums(self, of_leaves: Array) -> Array:
        running = np.append(0, of_leaves.cumsum())
        return np.asarray(running[self.first + self.size] - running[self.first])

    def counts(self, items: Iterable[str]) -> Array:
        """How many of the items each node holds."""
        return self.sums(np.bincount(self.places(items), minlength=len(self.place)))


class Nodes(NamedTuple):
    """An outline as lists, with parents before children."""

    parents: list[int]
    units: list[Unit | None]
    names: list[str]


class Outline:
    def __init__(self, nodes: Nodes) -> None:
        made = [Node(unit, name) for unit, name in zip(nodes.units, nodes.names, strict=True)]
        for node, parent in zip(made[1:], nodes.parents[1:], strict=True):
            node.move_into(made[parent])
        self.root, made[0].unit = made[0], ROOT
        self.node = {node.unit: node for node in made if node.unit is not None}

    @classmethod
    def of(cls, tree: Tree, first_id: int | None = None) -> Outline:
        """With `first_id`, the groups get ids that count down from it."""
        parents, names = tree.nodes(single=True)
        groups, nodes = set(parents), Nodes(parents, [], [])
        for v, name in enumerate(names):
            nodes.units.append(name if v not in groups else first_id and first_id - v)
            nodes.names.append((name or "") if v in groups else "")
        return cls(nodes)

    def as_nodes(self) -> Nodes:
        number = {node: v for v, node in enumerate(self.root.walk())}
        parents = [number[node.parent] if node.parent else -1 for node in number]
        return Nodes(parents, [node.unit for node in number], [node.name for node in number])

    def copy(self) -> Outline:
        return Outline(self.as_nodes())

    def spans(self) -> Spans:
        nodes, first, place = list(self.root.walk()), [], dict[str, int]()
        for node in nodes:
            first.append(len(place))
            if isinstance(node.unit, str):
                place[node.unit] = len(place)
        size: dict[Node, int] = {}
        for node in reversed(nodes):
            size[node] = node.is_item + sum(size[child] for child in node.children)
        return Spans(nodes, np.array(first), np.array([size[node] for node in nodes]), place)

    def tree(self, names: Mapping[str, str] | None = None) -> Tree:
        """Without empty groups. `names` gives each item's name, where that is not its key."""
        spans = self.spans()
        filled = [node for node, size in zip(spans.nodes, spans.size, strict=True) if size]
        number = {node: v for v, node in enumerate(filled)}
        return Tree(
            [number[node.parent] if node.parent else -1 for node in filled],
            [
                (names or {}).get(node.unit, node.unit) if isinstance(node.unit, str) else node.name
                for node in filled
            ],
        )

    def smallest_holding(self, nodes: Iterable[Node]) -> Node:
        """The lowest node that is, or is above, them all."""
        first, *others = nodes
        path = [first, *first.ancestors()]
        level, highest = {node: i for i, node in enumerate(path)}, 0
        for node in others:
            below = []
            while node not in level and node.parent:
                below.append(node)
                node = node.parent
            level |= dict.fromkeys(below, level[node])
            highest = max(highest, level[node])
        return path[highest]

    def label(self, node: Node, unit: int, name: str) -> Node:
        """Give a node an id, or a new group around it if the node is an item or has one."""
        if node is self.root:
            inner = Node(parent=node, children=node.children)
            for child in inner.children:
                child.parent = inner
            node.children, node = [inner], inner
        elif node.unit is not None:
            node = node.wrap()
        node.unit, node.name, self.node[unit] = unit, name, node
        return node

    def add(self, unit: Unit, parent: Node, name: str = "") -> Node:
        self.node[unit] = node = Node(unit, name)
        node.move_into(parent)
        return node

    def dissolve(self, node: Node) -> None:
        """Remove an item, or a group but not its members."""
        assert node.parent
        siblings = node.parent.children
        place = siblings.index(node)
        siblings[place : place + 1] = node.children
        for child in node.children:
            child.parent = node.parent
        if node.unit is not None:
            del self.node[node.unit]
        node.parent, node.children = None, []

    def tidy(self) -> None:
        """Remove the groups without an id that group nothing."""
        for node in reversed(list(self.root.walk())):
            if node.unit is None and len(node.children) < 2:
                self.dissolve(node)
        if len(self.root.children) == 1 and self.root.children[0].unit is None:
            self.dissolve(self.root.children[0])
