"""How one taxonomy differs from another, in a person's terms."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pc_agents.teaching.lookup import Lookup
from pc_agents.teaching.outline import Node, Outline

SAME_GROUP = 0.5  # two groups are one if they have more than this share of their items in common


def match(old: Outline, new: Outline) -> dict[Node, Node]:
    """The old counterpart of each new node that has one: the same item, or a group much like it."""
    spans, shared = old.spans(), set(old.root.items()) & set(new.root.items())
    sizes = spans.counts(shared)
    is_group = np.array([bool(node.parent) and not node.is_item for node in spans.nodes])
    names, claims = np.array([node.name for node in spans.nodes], object), []
    for node in new.root.walk():
        if node.parent and not node.is_item:
            items = shared.intersection(node.items())
            common = spans.counts(items)
            likeness = is_group * common / np.maximum(sizes + len(items) - common, 1)
            likeness += (likeness > 0) * bool(node.name) * (names == node.name)
            claims += [
                (likeness[v], node, spans.nodes[v]) for v in np.flatnonzero(likeness > SAME_GROUP)
            ]
    pairs = {new.root: old.root} | {new.node[item]: old.node[item] for item in sorted(shared)}
    taken = set[Node]()
    for _, node, other in sorted(claims, key=lambda claim: -claim[0]):
        if node not in pairs and other not in taken:
            pairs[node] = other
            taken.add(other)
    return pairs


class Differences(NamedTuple):
    old: Outline
    new: Outline
    pairs: dict[Node, Node]
    made: list[Node]  # new groups and items, with parents first
    moved: list[Node]  # new nodes, but not those that only a made or a gone group came between
    renamed: list[Node]  # new groups
    gone: list[Node]  # old groups and items

    @property
    def size(self) -> int:
        return len(self.made) + len(self.moved) + len(self.renamed) + len(self.gone)

    def in_words(self, names: Mapping[str, str]) -> Iterator[str]:
        """`names` are the items' present ones."""
        was = Lookup(self.old, {key: names.get(key, key) for key in self.old.root.items()})
        now = Lookup(self.new, {key: names.get(key, key) for key in self.new.root.items()})
        for node in self.moved:
            origin = self.pairs[node].parent
            assert origin and node.parent
            yield (
                f"moved {now.describe(node)} from {was.describe(origin)}"
                f" to {now.describe(node.parent)}"
            )
        for node in self.made:
            assert node.parent
            what = "added" if node.is_item else "made the group"
            yield f"{what} {now.describe(node)} in {now.describe(node.parent)}"
        for node in self.renamed:
            old = was.describe(self.pairs[node])
            yield f"renamed {old} to {node.name}" if node.name else f"took the name from {old}"
        for node in self.gone:
            yield f"{'removed' if node.is_item else 'dissolved'} {was.describe(node)}"


def differences(old: Outline, new: Outline) -> Differences:
    pairs = match(old, new)
    kept, nodes = set(pairs.values()), list(new.root.walk())

    def has_moved(node: Node) -> bool:
        now = next(pairs[above] for above in node.ancestors() if above in pairs)
        return now is not next(above for above in pairs[node].ancestors() if above in kept)

    return Differences(
        old,
        new,
        pairs,
        made=[node for node in nodes if node not in pairs],
        moved=[node for node in nodes[1:] if node in pairs and has_moved(node)],
        renamed=[node for node in nodes if node in pairs and node.name != pairs[node].name],
        gone=[node for node in old.root.walk() if node not in kept],
    )
