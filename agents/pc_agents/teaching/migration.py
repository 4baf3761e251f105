"""Format 1 saved only the shape of a tree. This puts a draft's names where that format had them."""

import numpy as np

from pc_agents.teaching.outline import Outline

LEAST_LIKENESS = 1 / 3


def restore_draft_names(outline: Outline, draft: Outline) -> None:
    """Each name goes on the group most like its own, unless a closer claim takes that group."""
    spans, claims = outline.spans(), []
    drafted = spans.counts(draft.root.items())
    for group in (node for node in draft.root.walk() if node.name):
        shared = spans.counts(items := group.items())
        likeness = np.where(spans.size > 1, shared / (drafted + len(items) - shared), 0)
        claims.append((likeness.max(), int(likeness.argmax()), group.name, group.unit))
    for likeness, v, name, unit in sorted(claims, reverse=True):
        node = spans.nodes[v]
        if likeness >= LEAST_LIKENESS and not node.name and isinstance(unit, int):
            if node.parent and unit:
                outline.label(node, unit, name)
            node.name = name
