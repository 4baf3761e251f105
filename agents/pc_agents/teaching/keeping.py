"""Makes the learner's latest hypothesis keep to what is firm."""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from pc_agents.teaching.depth import limit_depth
from pc_agents.teaching.firm import Firm, Group
from pc_agents.teaching.outline import ROOT, Node, Outline, Spans, Unit
from pc_gym.protocol import Array
from pc_gym.trees.tree import Tree

# A group goes on the node whose items weigh most. Any other item weighs −1.
PINNED, GIVEN, WAS_INSIDE = 2.0, 1.0, 0.3
SURE = 0.7  # the share of the committee by which an item may join a group given by examples

# From a group's examples, and items that it lacked, each item's share of the committee.
Support = Callable[[Collection[str], Collection[str]], Mapping[str, float]]


def keep_firm(
    hypothesis: Tree, previous: Outline, firm: Firm, support: Support | None = None
) -> Outline:
    """The hypothesis with every firm group on it, and with as few moves as that takes."""
    outline = Outline.of(hypothesis)
    outline.label(outline.root, ROOT, "").unit = None  # the root is then above every match
    outline.node[ROOT], outline.root.name = outline.root, firm.groups[ROOT].name
    keeper = _Keeper(outline, previous, firm, support)

    earlier = previous.spans()
    rank = {
        node.unit: (size, -v)
        for v, (node, size) in enumerate(zip(earlier.nodes, earlier.size.tolist(), strict=True))
    }
    wanted = [u for u, group in firm.groups.items() if u and (group.name or not group.is_drafted)]
    for unit in sorted(wanted, key=lambda u: rank.get(u, (len(firm.groups[u].items), 0))):
        keeper.place(unit, firm.groups[unit])
    for unit in wanted:
        keeper.move_out(unit, firm.groups[unit].barred)
    for items, beside in firm.dissolved:
        keeper.dissolve(items, beside)
    outline.tidy()
    if firm.depth is not None:
        limit_depth(outline, firm.depth)
    return outline


class _Keeper:
    """Places groups from the innermost outwards. Matches are to the hypothesis as it came."""

    def __init__(
        self, outline: Outline, previous: Outline, firm: Firm, support: Support | None
    ) -> None:
        self.outline, self.previous, self.support = outline, previous, support
        self.spans: Spans = outline.spans()
        self.undrafted = self.spans.places(firm.names.keys() - firm.drafted)
        self.holder: dict[Unit, int] = {}  # the placed group in which a unit is pinned

    def movable(self, unit: Unit, within: int) -> Node:
        """What must move for a unit to enter or leave a group: the groups it is pinned in too."""
        while self.holder.get(unit, within) != within:
            unit = self.holder[unit]
        return self.outline.node[unit]

    def weigh(self, unit: int, group: Group) -> tuple[Array, list[str]]:
        """Each leaf's weight, and the items that must stay out."""
        places, weights = self.spans.places, np.full(len(self.spans.place), -1.0)
        pinned = [i for i in group.pinned if isinstance(i, str) and i in self.spans.place]
        unsure = []
        if self.support and group.apart is not None and len(pinned) > 1:
            shares = self.support(pinned, group.apart & self.spans.place.keys())
            unsure = [item for item, share in shares.items() if share < SURE]
            weights[:], weights[places(unsure)] = GIVEN, -1
        else:
            weights[self.undrafted] = 0 if unit < 0 else -1  # a draft's ids are negative
            if unit in self.previous.node:
                weights[places(self.previous.node[unit].items())] = WAS_INSIDE
            weights[places(group.items)] = GIVEN
        weights[places(pinned)] = PINNED
        weights[places(i for i in group.barred if isinstance(i, str))] = -PINNED
        return weights, [item for item in unsure if item not in group.items]

    def place(self, unit: int, group: Group) -> None:
        spans, outline = self.spans, self.outline
        weights, unsure = self.weigh(unit, group)
        best = 1 + int((spans.sums(weights) - 1e-6 * spans.size)[1:].argmax())
        held, given = spans.counts(group.items)[best], len(spans.places(group.items))
        pinned = [self.movable(pin, unit) for pin in group.pinned if pin in outline.node]
        if not pinned and (held == 0 or (group.is_drafted and 3 * held <= given)):
            return
        node = spans.nodes[best] if held or not pinned else pinned[0]
        for above in list(node.ancestors()):
            is_wrapper = above.unit and above.children == [node]
            node = above if is_wrapper or above in pinned else node
        node = outline.label(node, unit, group.name)
        for member in pinned:
            if not member.is_within(node):
                self.move(member, node)
            assert member.unit is not None
            self.holder[member.unit] = unit
        self.move_out(unit, set(unsure).intersection(node.items()))

    def move(self, member: Node, into: Node) -> None:
        """Whatever in it is pinned to a group that it leaves stays behind."""
        member.move_into(into)
        for inner in list(member.walk())[1:]:
            if inner.unit is not None and inner.unit in self.holder:
                holder = self.outline.node[self.holder[inner.unit]]
                if not inner.is_within(holder):
                    inner.move_into(holder)

    def move_out(self, unit: int, others: Collection[Unit]) -> None:
        if not (node := self.outline.node.get(unit)) or not node.parent:
            return
        for other in sorted((u for u in others if u in self.outline.node), key=str):
            member = self.movable(other, unit)
            is_pinned = member.unit is not None and self.holder.get(member.unit) == unit
            if member is not node and member.is_within(node) and not is_pinned:
                self.move(member, node.parent)

    def dissolve(self, items: set[str], beside: set[str]) -> None:
        spans = self.spans
        is_back = (spans.counts(items) == len(spans.places(items))) & (spans.counts(beside) == 0)
        if len(spans.places(items)) > 1:
            for node in (spans.nodes[v] for v in np.flatnonzero(is_back)):
                if node.unit is None and node.parent:
                    self.outline.dissolve(node)
