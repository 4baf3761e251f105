"""What a person has settled by editing: the items, the groups' names, and what is in them."""

import dataclasses
from collections.abc import Iterable

from pc_agents.teaching.outline import ROOT, Node, Outline, Unit


@dataclasses.dataclass
class Group:
    name: str
    items: set[str]  # it was given for these, and stays with most of them
    is_drafted: bool = False  # and untouched since, so it goes if they scatter
    pinned: dict[Unit, int] = dataclasses.field(default_factory=dict)  # inside, and by which edit
    barred: dict[Unit, int] = dataclasses.field(default_factory=dict)  # likewise outside
    # Of a group that was given by examples: items that it lacked. Others may yet join it.
    apart: set[str] | None = None


class Firm:
    def __init__(self) -> None:
        self.names: dict[str, str] = {}  # each present item's, by its key
        self.groups = {ROOT: Group("", set())}
        self.drafted: set[str] = set()  # the items that the draft has
        self.filed: set[str] = set()  # the items that a person has put somewhere
        self.dissolved: list[tuple[set[str], set[str]]] = []  # items, and their parent's others
        self.depth: int | None = None
        self.listed: tuple[str, ...] = ()  # the items as they were last given

    def list_items(self, keys: Iterable[str]) -> None:
        """Take the changes in the list of items. Those made by edits stay."""
        before, self.listed = set(self.listed), tuple(keys)
        for key in before - set(self.listed):
            self.names.pop(key, None)
        self.names = {key: key for key in self.listed if key not in before} | self.names

    def is_placed(self, item: Node) -> bool:
        """False for a new item, which waits at the top level until somebody files it."""
        return item.group_id() != ROOT or item.unit in self.drafted or item.unit in self.filed

    def take_draft(self, draft: Outline) -> None:
        self.groups = {unit: group for unit, group in self.groups.items() if not group.is_drafted}
        self.drafted = set(draft.root.items())
        self.groups[ROOT].name = draft.root.name
        for unit, node in draft.node.items():
            if isinstance(unit, int) and unit != ROOT:
                # An unnamed group is followed only once an edit has marked it with its items.
                self.groups[unit] = Group(node.name, set(node.items() if node.name else ()), True)

    def reconcile(self, outline: Outline) -> None:
        """Give an outline just these items and groups' names. New items go to the top level."""
        for unit, node in list(outline.node.items()):
            if isinstance(unit, str):
                if unit not in self.names:
                    outline.dissolve(node)
            elif unit in self.groups:
                node.name = self.groups[unit].name
            else:
                node.unit, node.name = None, ""
                del outline.node[unit]
        for key in self.names:
            if key not in outline.node:
                outline.add(key, outline.root)
        outline.tidy()
