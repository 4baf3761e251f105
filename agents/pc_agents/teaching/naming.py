"""Keeps groups' names on a tree that changes."""

from collections.abc import Iterable

import numpy as np

from pc_agents.teaching.replies import Reply
from pc_gym.trees.tree import Span, Tree


def name_groups(tree: Tree, draft: Tree | None, namings: Iterable[Reply]) -> Tree:
    """A person's name goes on the smallest group that holds the items it was given for."""
    labels = _inherited(tree, draft) if draft and draft.labels else {}
    given: dict[tuple[int, int], dict[str, None]] = {}
    for items, name in {frozenset(reply.items): reply.name for reply in namings}.items():
        given.setdefault(tree.group(items), {})[name] = None
    named = tree.with_labels(labels | {group: " / ".join(names) for group, names in given.items()})
    return _with_single_groups(named, draft) if draft and draft.labels_above else named


def _with_single_groups(tree: Tree, draft: Tree) -> Tree:
    """A group of one member stays while that member has its name, and its parent too."""
    places = _places(draft)
    chains = {places[span]: chain for span, chain in draft.labels_above.items()}
    above = {span: chain for span, place in _places(tree).items() if (chain := chains.get(place))}
    return tree.with_labels(tree.labels, above)


def _places(tree: Tree) -> dict[Span, tuple[str | None, str | None]]:
    """Each node's name and its parent's."""
    parents, names = tree.nodes()
    spans = [*tree.groups(), *((leaf, 1) for leaf in range(len(tree)))]
    spans.sort(key=lambda span: (span[0], -span[1]))
    return {span: (names[v], names[parents[v]] if v else None) for v, span in enumerate(spans)}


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
