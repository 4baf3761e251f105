"""Cuts a taxonomy down to a few levels of groups."""

import math

from pc_agents.teaching.outline import Node, Outline

WORTH_OF_A_NAME = 4  # a named group counts for this many unnamed ones of its size


def limit_depth(outline: Outline, levels: int) -> None:
    """Keep at most that many groups above any item, not counting the root."""
    spans = outline.spans()
    size = dict(zip(spans.nodes, spans.size.tolist(), strict=True))
    height: dict[Node, int] = {}
    for node in reversed(spans.nodes):
        height[node] = max((height[child] for child in node.children), default=0) + (
            not node.is_item
        )
    waiting = [(outline.root, levels)]
    while waiting:
        top, left = waiting.pop()
        if height[top] - 1 <= left:
            continue
        kept = _next_level(top, size, left) if left else set()
        below = list(top.children)
        while below:
            node = below.pop()
            if node in kept:
                waiting.append((node, left - 1))
            elif not node.is_item:
                below += node.children
                outline.dissolve(node)


def _next_level(top: Node, size: dict[Node, int], levels: int) -> set[Node]:
    """The groups that best hold the items, given that levels of even width would have one size."""
    ideal = math.log(size[top] or 1) * levels / (levels + 1)
    best, kept = dict[Node, float](), set[Node]()
    for node in reversed(list(top.walk())[1:]):
        best[node] = sum(best[child] for child in node.children)
        if size[node] and not node.is_item:
            worth = size[node] * math.exp(-((math.log(size[node]) - ideal) ** 2) / 2)
            worth *= WORTH_OF_A_NAME if node.name else 1
            if worth >= best[node]:
                best[node] = worth
                kept.add(node)
    return kept
