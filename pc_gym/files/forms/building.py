"""From what a form holds to a `Tree`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from pc_gym.files.tables import MAX_ROWS
from pc_gym.files.text import loosely, note
from pc_gym.trees.names import MAX_ITEMS, listed, refuse_repeats
from pc_gym.trees.tree import Tree

MOST_QUALIFIERS = 20


def from_nodes(parents: Sequence[int], names: Sequence[str | None]) -> Tree:
    """Leaves that share a name are told apart by their groups, as in `Other (Tools)`."""
    groups, named = set(parents), list(names)
    leaves = [node for node, name in enumerate(names) if node not in groups and name]
    counts = Counter(names[leaf] for leaf in leaves)
    repeated = [leaf for leaf in leaves if counts[names[leaf]] > 1]
    above = {leaf: _groups_above(leaf, parents, names) for leaf in repeated}
    unclear = repeated
    for count in range(1, MOST_QUALIFIERS + 1):
        for leaf in unclear:
            if above[leaf]:
                named[leaf] = f"{names[leaf]} ({', '.join(reversed(above[leaf][:count]))})"
        taken = Counter(named[leaf] for leaf in leaves) if unclear else Counter()
        unclear = [leaf for leaf in repeated if taken[named[leaf]] > 1]
    refuse_repeats([names[leaf] for leaf in unclear])
    if repeated:
        renamed = listed([str(named[leaf]) for leaf in repeated], 6)
        note(f"items that share a name are told apart by their groups: {renamed}")
    return Tree(parents, named)


def _groups_above(leaf: int, parents: Sequence[int], names: Sequence[str | None]) -> list[str]:
    found, node = list[str](), leaf
    for _ in range(MOST_QUALIFIERS):
        node = parents[node] if node >= 0 else node
        if node >= 0 and (name := names[node]) and name != names[leaf]:
            found.append(name)
    return found


def from_paths(paths: Iterable[Sequence[str]]) -> Tree:
    """A path that begins another names a group, and any other an item."""
    parents, names, nodes, ends = [-1], list[str | None]([None]), dict[tuple[int, str], int](), []
    for path in paths:
        node = 0
        for name in path:
            if (node, name) not in nodes:
                nodes[node, name] = len(parents)
                parents.append(node)
                names.append(name)
            node = nodes[node, name]
        ends.append(node)
        if len(ends) > MAX_ROWS:
            raise ValueError(f"there are too many paths for the limit of {MAX_ITEMS:,} items")
    groups, counts = set(parents), Counter(ends)
    twice = [names[node] for node, count in counts.items() if count > 1 and node not in groups]
    refuse_repeats(twice * 2, "these items occur more than once in one group")
    refuse_respellings((parents[node], str(names[node])) for node in sorted(groups) if node > 0)
    return from_nodes(parents, names)


def from_links(links: Iterable[tuple[str, str]], name: dict[str, str] | None = None) -> Tree:
    """From each node's key and its parent's, which is "" at the top. `name` names the keys."""
    children, count = defaultdict[str, list[str]](list), Counter[str]()
    for child, parent in links:
        children[parent].append(child)
        count[child] += 1
    # A name may be a leaf of several groups, but an id or a group has one place.
    shared = [key for key, n in count.items() if n > 1 and (key in children or name)]
    refuse_repeats(shared * 2, "these have more than one row, and so perhaps two parents")
    rowless = sorted(children.keys() - count.keys() - {""})
    suspects = set(map(loosely, rowless))
    refuse_respellings((0, key) for key in [*count, *rowless] if loosely(key) in suspects)
    children[""] += rowless
    parents, order = [-1], [""]
    for node, key in enumerate(order):
        parents += [node] * len(children.get(key, []))
        order += children.get(key, [])
    if unreached := sorted(count.keys() - set(order)):
        raise ValueError(f"the parents of these go round in a circle: {listed(unreached)}")
    return from_nodes(parents, [(name or {}).get(key) or key for key in order])


def from_depths(lines: Iterable[tuple[float, str]]) -> Tree:
    """Each name lies under the nearest one before it that is less deep."""
    parents, names, path = [-1], list[str | None]([None]), [(-float("inf"), 0)]
    for depth, name in lines:
        while path[-1][0] >= depth:
            path.pop()
        parents.append(path[-1][1])
        path.append((depth, len(names)))
        names.append(name)
    return from_nodes(parents, names)


def refuse_respellings(groups: Iterable[tuple[int, str]]) -> None:
    """Given each group's parent and name."""
    spelling: dict[tuple[int, str], str] = {}
    for parent, name in groups:
        if (other := spelling.setdefault((parent, loosely(name)), name)) != name:
            raise ValueError(
                f"{other!a} and {name!a} may be one group or two; spell them alike, or rename one"
            )


def to_paths(tree: Tree) -> list[list[str]]:
    """Each item's path. A group with no name, or with a sibling's, gets a number."""
    parents, names = tree.nodes(single=True)
    groups, paths = set(parents), dict[int, list[str]]()
    taken = {(parents[v], loosely(str(name))) for v, name in enumerate(names) if v not in groups}
    numbers = iter(range(1, 10**9))
    for v, given in enumerate(names):
        name = given
        while v in groups and v and (not name or (parents[v], loosely(name)) in taken):
            name = f"{given or 'group'} {next(numbers)}"
        taken.add((parents[v], loosely(name or "")))
        paths[v] = paths.get(parents[v], []) + ([name] if name else [])
    found = [path for v, path in paths.items() if v not in groups]
    # With no group at all, the file would be a mere list.
    return found if max(map(len, found)) > 1 else [["group 1", *path] for path in found]
