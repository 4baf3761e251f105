"""The steps of which every edit is made. Each changes what is firm, and the present outline.

A step may be replayed after an earlier edit was undone, so it passes over whatever is gone.
"""

import dataclasses
from collections.abc import Sequence

from pc_agents.teaching.depth import limit_depth
from pc_agents.teaching.firm import Firm, Group
from pc_agents.teaching.outline import Outline, Unit


@dataclasses.dataclass(frozen=True)
class Step:
    def record(self, firm: Firm, edit: int) -> None:
        """`edit` is the number of the edit to which the step belongs."""

    def perform(self, outline: Outline) -> None:
        pass

    def touched(self) -> Sequence[str]:
        """The items whose places it may change."""
        return ()


@dataclasses.dataclass(frozen=True)
class Mark(Step):
    """Make the smallest group around some items firm. With `apart`, they are only examples."""

    group: int
    name: str
    items: list[str]
    apart: list[str] | None = None

    def record(self, firm: Firm, edit: int) -> None:
        group = firm.groups.setdefault(self.group, Group(self.name, set(self.items)))
        if group.is_drafted and not group.name:
            group.items = set(self.items)
        group.is_drafted = False
        if self.apart is not None:
            group.apart = ((group.apart or set()) | set(self.apart)) - set(self.items)
            group.items |= set(self.items)
            group.pinned |= dict.fromkeys(self.items, edit)

    def perform(self, outline: Outline) -> None:
        leaves = [outline.node[item] for item in self.items if item in outline.node]
        if leaves and self.group not in outline.node:
            outline.label(outline.smallest_holding(leaves), self.group, self.name)


@dataclasses.dataclass(frozen=True)
class Make(Mark):
    """Make an empty group, in the lowest one that holds `beside`, or else at the top level."""

    beside: list[Unit] = dataclasses.field(default_factory=list)

    def perform(self, outline: Outline) -> None:
        parents = [outline.node[unit].parent for unit in self.beside if unit in outline.node]
        parent = outline.smallest_holding([p for p in parents if p] or [outline.root])
        if self.group not in outline.node:
            outline.add(self.group, parent, self.name)


@dataclasses.dataclass(frozen=True)
class Put(Step):
    """Move a unit, with its `items`. It is then `within` some groups, and has `left` others."""

    unit: Unit
    into: int
    items: list[str]
    within: list[int]
    left: list[int]

    def record(self, firm: Firm, edit: int) -> None:
        moved: set[Unit] = {self.unit, *self.items}
        firm.filed |= set(self.items)
        for unit, group in firm.groups.items():  # undoing an edit may have put it back in any
            if unit not in self.within:
                group.pinned.pop(self.unit, None)
        for group in (firm.groups[unit] for unit in self.left if unit in firm.groups):
            group.items -= set(self.items)
            group.pinned = {unit: by for unit, by in group.pinned.items() if unit not in moved}
            group.barred[self.unit] = edit
        for group in (firm.groups[unit] for unit in self.within if unit in firm.groups):
            group.items |= set(self.items)
            group.barred = {unit: by for unit, by in group.barred.items() if unit not in moved}
            group.apart = group.apart and group.apart - set(self.items)
        if self.into in firm.groups:
            firm.groups[self.into].pinned[self.unit] = edit

    def perform(self, outline: Outline) -> None:
        node, into = outline.node.get(self.unit), outline.node.get(self.into)
        if node and into and not into.is_within(node):
            node.move_into(into)

    def touched(self) -> Sequence[str]:
        return self.items


@dataclasses.dataclass(frozen=True)
class Name(Step):
    group: int
    name: str

    def record(self, firm: Firm, edit: int) -> None:
        if self.group in firm.groups:
            firm.groups[self.group].name = self.name

    def perform(self, outline: Outline) -> None:
        if self.group in outline.node:
            outline.node[self.group].name = self.name


@dataclasses.dataclass(frozen=True)
class Dissolve(Step):
    """`beside` are the other items of its parent."""

    group: int
    items: list[str]
    beside: list[str]

    def record(self, firm: Firm, edit: int) -> None:
        firm.groups.pop(self.group, None)
        if self.items and self.beside:
            firm.dissolved.append((set(self.items), set(self.beside)))

    def perform(self, outline: Outline) -> None:
        if (node := outline.node.get(self.group)) and node.parent:
            outline.dissolve(node)

    def touched(self) -> Sequence[str]:
        return self.items


@dataclasses.dataclass(frozen=True)
class Add(Step):
    item: str
    name: str

    def record(self, firm: Firm, edit: int) -> None:
        firm.names[self.item] = self.name

    def perform(self, outline: Outline) -> None:
        if self.item not in outline.node:
            outline.add(self.item, outline.root)


@dataclasses.dataclass(frozen=True)
class Rename(Step):
    item: str
    name: str

    def record(self, firm: Firm, edit: int) -> None:
        if self.item in firm.names:
            firm.names[self.item] = self.name


@dataclasses.dataclass(frozen=True)
class Remove(Step):
    item: str

    def record(self, firm: Firm, edit: int) -> None:
        firm.names.pop(self.item, None)
        for items in (firm.drafted, firm.filed):  # if it is added again, it needs placing again
            items.discard(self.item)
        for group in firm.groups.values():
            group.pinned.pop(self.item, None)

    def perform(self, outline: Outline) -> None:
        if self.item in outline.node:
            outline.dissolve(outline.node[self.item])


@dataclasses.dataclass(frozen=True)
class Depth(Step):
    levels: int

    def record(self, firm: Firm, edit: int) -> None:
        firm.depth = self.levels

    def perform(self, outline: Outline) -> None:
        limit_depth(outline, self.levels)


STEPS = {
    step.__name__.lower(): step
    for step in (Mark, Make, Put, Name, Dissolve, Add, Rename, Remove, Depth)
}
