"""Turns what a person asks for into the steps of one edit, after checking that it can be done."""

from collections.abc import Sequence
from itertools import count

from pc_agents.teaching import steps
from pc_agents.teaching.events import IDS_AN_EDIT
from pc_agents.teaching.history import History
from pc_agents.teaching.lookup import Lookup
from pc_agents.teaching.outline import ROOT, Node, Unit
from pc_agents.teaching.replies import Conflict
from pc_gym.trees.names import MAX_ITEMS

FEWEST_ITEMS = 3
LONGEST_NAME = 500
OUTSIDERS = 12  # items that stand for all those outside a new group


def clean_name(name: str) -> str:
    if not isinstance(name, str) or not name.strip():
        raise ValueError("a name cannot be empty")
    if len(name) > LONGEST_NAME or any("\ud800" <= c <= "\udfff" for c in name):
        raise ValueError(f"a name must be text of at most {LONGEST_NAME} characters")
    return " ".join(name.split())


class Editor:
    """It works on a copy, so an edit that is refused halfway changes nothing."""

    def __init__(self, history: History) -> None:
        self.history, self.firm = history, history.firm
        self.outline, self.names = history.outline.copy(), dict(history.firm.names)
        self.lookup = Lookup(self.outline, self.names)
        self.steps: list[steps.Step] = []
        self._ids, self._marked = count(history.log.next_number * IDS_AN_EDIT), set[int]()

    def _do(self, step: steps.Step) -> None:
        self.steps.append(step)
        step.perform(self.outline)

    def _id(self, node: Node) -> int:
        """Make a group firm. Each edit says which group it means, so none depends on another."""
        if node.unit is None:
            self.outline.label(node, next(self._ids), node.name)
        assert isinstance(node.unit, int)
        if node.unit not in self._marked and node.unit != ROOT:
            self._marked.add(node.unit)
            self._do(steps.Mark(node.unit, node.name, node.items()))
        return node.unit

    def _unit(self, node: Node) -> Unit:
        return node.unit if isinstance(node.unit, str) else self._id(node)

    def move(self, node: Node, into: Node) -> None:
        if into.is_within(node):
            raise ValueError(f"{self.lookup.describe(node)} cannot go inside itself")
        for group in (n for n in node.walk() if n.name):
            self._refuse_nesting(group.name, [into, *into.ancestors()], group)
        target, unit = self._id(into), self._unit(node)
        within = [n.unit for n in (into, *into.ancestors()) if isinstance(n.unit, int)]
        left = [
            n.unit for n in node.ancestors() if isinstance(n.unit, int) and n.unit not in within
        ]
        self._do(steps.Put(unit, target, node.items(), within, left))

    def _refuse_nesting(self, name: str, others: Sequence[Node], node: Node | None) -> None:
        """A draft may already have a name inside itself, and that is left alone."""
        related = {*node.ancestors(), *node.walk()} if node and node.name == name else set()
        if name and any(other.name == name and other not in related for other in others):
            raise ValueError(f"that would put {name} inside a group of the same name")

    def group(self, members: Sequence[Node], name: str) -> Node:
        """A new group of just these, in the lowest group that holds them all."""
        members = [m for m in dict.fromkeys(members) if not set(members) & set(m.ancestors())]
        if len(members) < (1 if name else 2) or self.outline.root in members:
            raise ValueError("a group needs two members, or one and a name")
        parent = self.outline.smallest_holding([m.parent for m in members if m.parent])
        self._refuse_taking(members, parent)
        if not parent.name and parent.parent and set(parent.children) == set(members):
            self.rename(parent, name) if name else self._id(parent)
            return parent
        items = [item for member in members for item in member.items()]
        others = sorted(self.names.keys() - set(items))
        apart = others[:: len(others) // OUTSIDERS + 1] if all(m.is_item for m in members) else None
        group = self.make(name, items, apart, list(map(self._unit, members)))
        self._refuse_nesting(name, list(group.ancestors()), None)
        for member in members:
            self.move(member, group)
        return group

    def make(
        self, name: str, items: list[str], apart: list[str] | None, beside: list[Unit]
    ) -> Node:
        self._marked.add(group := next(self._ids))
        self._do(steps.Make(group, name, items, apart, beside))
        return self.outline.node[group]

    def _refuse_taking(self, members: Sequence[Node], parent: Node) -> None:
        """A new group may not overlap one that an earlier edit made. Moving is the way out."""
        for member in members:
            for above in member.ancestors():
                if above is parent:
                    break
                group = self.firm.groups.get(above.unit) if isinstance(above.unit, int) else None
                if group and member.unit in group.pinned:
                    describe, edit = self.lookup.describe, group.pinned[member.unit]
                    raise Conflict(
                        f"that would take {describe(member)} out of {describe(above)}",
                        [self.history.log.numbered[edit].said],
                    )

    def name_examples(self, items: list[str], apart: list[str], name: str) -> None:
        """Name a group of which a question showed these items, and not those."""
        node = self.outline.smallest_holding(self.outline.node[item] for item in items)
        namesakes = [n for n in self.outline.root.walk() if n.name == name and n.parent]
        group = self.firm.groups.get(node.unit) if isinstance(node.unit, int) else None
        has_others = group and group.apart is not None and group.pinned.keys() - set(items)
        if len(namesakes) == 1:
            self._add_examples(namesakes[0], items, apart)
        elif has_others:
            self.group([self.outline.node[item] for item in items], name)
        elif group and node.parent:
            self.rename(node, name)
        else:
            self._refuse_nesting(name, [*node.ancestors(), *node.walk()], None)
            self._do(steps.Mark(next(self._ids), name, items, apart))

    def _add_examples(self, node: Node, items: list[str], apart: list[str]) -> None:
        group = self.firm.groups[self._id(node)]
        if group.apart is not None:
            self._do(steps.Mark(self._id(node), node.name, items, sorted(set(apart) - group.items)))
        for leaf in (self.outline.node[item] for item in items):
            if not leaf.is_within(node):
                self.move(leaf, node)

    def rename(self, node: Node, name: str) -> None:
        if isinstance(node.unit, str):
            self._refuse_repeat(name, node.unit)
            self.names[node.unit] = name
            self._do(steps.Rename(node.unit, name))
            return
        self._refuse_nesting(name, [*node.ancestors(), *list(node.walk())[1:]], node)
        if name and node.parent and any(n.name == name for n in set(node.parent.children) - {node}):
            raise ValueError(f"there is already a group {name} beside it; merge the two instead")
        self._do(steps.Name(self._id(node), name))

    def _refuse_repeat(self, name: str, key: str | None = None) -> None:
        if any(its == name and other != key for other, its in self.names.items()):
            raise ValueError(f"there is already an item {name!r}")

    def dissolve(self, node: Node) -> None:
        if node.is_item or not node.parent:
            raise ValueError(f"{self.lookup.describe(node)} is no group that can be dissolved")
        items = node.items()
        beside = sorted(set(node.parent.items()) - set(items))
        self._do(steps.Dissolve(self._id(node), items, beside))

    def merge(self, node: Node, into: Node) -> None:
        if node is into or node.is_item or not node.parent:
            raise ValueError("merging takes two different groups")
        name = node.name
        self._id(into)
        if not into.is_within(node):
            for child in list(node.children):
                self.move(child, into)
        else:  # the inner group takes the outer one's place
            self.move(into, node.parent)
            self.merge(node, into)
            return
        self._do(steps.Dissolve(self._id(node), [], []))
        if name and not into.name and into.parent:
            self.rename(into, name)

    def add(self, name: str) -> Node:
        """An item that was removed comes back with its replies."""
        self._refuse_repeat(name)
        if len(self.names) >= MAX_ITEMS:
            raise ValueError(f"there are {MAX_ITEMS:,} items, which is the limit")
        key = next(
            k for i in count() if (k := f"{name} ({i + 1})" if i else name) not in self.names
        )
        self.names[key] = name
        self._do(steps.Add(key, name))
        return self.outline.node[key]

    def remove(self, node: Node) -> None:
        assert isinstance(node.unit, str)
        if len(self.names) <= FEWEST_ITEMS:
            raise ValueError(f"a taxonomy needs at least {FEWEST_ITEMS} items")
        del self.names[node.unit]
        self._do(steps.Remove(node.unit))

    def limit_depth(self, levels: int) -> None:
        self._do(steps.Depth(levels))
