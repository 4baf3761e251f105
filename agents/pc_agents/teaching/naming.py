"""Keeps groups' names on a tree that changes."""

from collections.abc import Iterable

import numpy as np

from pc_agents.teaching.replies import Reply
from pc_gym.trees.tree import Tree


def name_groups(tree: Tree, draft: Tree | None, namings: Iterable[Reply]) -> Tree:
    """A person's name goes on the smallest group that holds the items it was given for."""
    labels = _inherited(tree, draft) if draft and draft.labels else {}
    given: dict[tuple[int, int], dict[str, None]] = {}
    for items, name in {frozenset(reply.items): reply.name for reply in namings}.items():
        given.setdefault(tree.group(items), {})[name] = None
    return tree.with_labels(labels | {group: " / ".join(names) for group, names in given.items()})


def _inherited(tree: Tree, draft: Tree) -> dict[tuple[int, int], str]:
    """Each of the draft's names goes on the group most like its own, if that is still free."""
    groups = tree.groups()
    first, size = np.transpose(groups)
    place = dict(zip(draft.leaves, range(len(draft)), strict=True))
    was = np.array([place.get(leaf, -1) for leaf in tree.leaves])
    drafted = np.append(0, (was >= 0).cumsum())
    claims = []
    for (start, count), name in draft.labels.items():
        inside = np.append(0, ((start <= was) & (was < start + count)).cumsum())
        shared = inside[first + size] - inside[first]
        likeness = shared / (drafted[first + size] - drafted[first] + count - shared)
        claims.append((likeness.max(), groups[likeness.argmax()], name))
    return {group: name for likeness, group, name in sorted(claims) if likeness >= 1 / 3}
