"""Finds items and groups from what a person calls them, and words for them in return."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice

from pc_agents.teaching.outline import Node, Outline
from pc_gym.files.text import loosely
from pc_gym.trees.names import listed

# An item's name; a group's name or path; some items, for the smallest group around them; or an id.
Reference = str | int | Iterable[str]

TOP = "top level"
SEPARATOR = " > "
EXAMPLES = 3  # items by which an unnamed group is described


class Lookup:
    """It is good for as long as the outline and the names stay as they are."""

    def __init__(self, outline: Outline, names: Mapping[str, str]) -> None:
        self.outline, self.names = outline, names

    @cached_property
    def keys(self) -> dict[str, str]:
        return {name: key for key, name in self.names.items()}

    def name(self, node: Node) -> str:
        """Empty for an unnamed group."""
        return self.names[node.unit] if isinstance(node.unit, str) else node.name

    def path(self, node: Node) -> list[str]:
        """The names of the groups above a node, from the top, less the root's."""
        return [above.name for above in node.ancestors() if above.name and above.parent][::-1]

    def describe(self, node: Node) -> str:
        """Words that `find` leads back from, and that a person can recognise."""
        if not node.parent:
            return TOP
        if name := self.name(node):
            is_clear = node.is_item or sum(not n.is_item for n in self._called[name]) < 2
            return name if is_clear else SEPARATOR.join([*self.path(node), name])
        # Items under different children tell a group from those inside it.
        firsts = (next((n for n in child.walk() if n.is_item), None) for child in node.children)
        chosen = dict.fromkeys(n for n in islice(firsts, EXAMPLES) if n)
        some = list(islice((n for n in node.walk() if n.is_item), EXAMPLES + 1))
        examples = list(chosen | dict.fromkeys(some))[:EXAMPLES]
        return f"({', '.join(map(self.name, examples))}{', …' * (len(some) > EXAMPLES)})"

    @cached_property
    def _called(self) -> dict[str, list[Node]]:
        called = defaultdict(list)
        for node in self.outline.root.walk():
            called[self.name(node)].append(node)
        return called

    def item(self, name: str) -> Node:
        node = self.find(name)
        if not node.is_item:
            raise ValueError(f"{name!r} is a group, not an item")
        return node

    def group(self, reference: Reference) -> Node:
        """For an item, the group that it is in."""
        node = self.find(reference, prefers_groups=True)
        return node.parent if node.is_item and node.parent else node

    def find(self, reference: Reference, prefers_groups: bool = False) -> Node:
        if isinstance(reference, int):
            if reference not in self.outline.node:
                raise ValueError("that group is no longer there")
            return self.outline.node[reference]
        if not isinstance(reference, str):
            if not (nodes := list(map(self.find, reference))):
                raise ValueError("give at least one item")
            return self.outline.smallest_holding(nodes)
        found = self._matches(reference.strip())
        found = [node for node in found if node.is_item != prefers_groups] or found
        if len(found) > 1:
            options = [SEPARATOR.join([*self.path(node), self.name(node)]) for node in found]
            raise ValueError(f"{reference!r} may mean {listed(options, 5)}; say which")
        if not found:
            close = difflib.get_close_matches(reference, self._called.keys() - {""}, 3)
            hint = f"; the nearest are {listed(close)}" if close else ""
            raise ValueError(f"there is no item or group {reference!r}{hint}")
        return found[0]

    def _matches(self, text: str) -> list[Node]:
        if text and self._called.get(text):
            return self._called[text]
        if loosely(text) in ("top", TOP):
            return [self.outline.root]
        wanted, nodes = loosely(text), list(self.outline.root.walk())
        if text.startswith("("):
            nodes = [node for node in nodes if not self.name(node)]
            return [node for node in nodes if self.describe(node) == text][:1]
        *above, last = map(loosely, text.split(SEPARATOR.strip()))
        alike = [node for node in nodes if wanted and loosely(self.name(node)) == wanted]
        paths = {n: [*map(loosely, self.path(n))] for n in nodes if loosely(self.name(n)) == last}
        whole = [node for node, path in paths.items() if above and path == above]
        ending = [node for node, path in paths.items() if above and path[-len(above) :] == above]
        return alike or whole or ending

    def search(self, text: str) -> list[Node]:
        """The items and groups that have the text in their names."""
        wanted = loosely(text)
        return [n for n in self.outline.root.walk() if wanted and wanted in loosely(self.name(n))]
