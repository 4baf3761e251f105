"""Trees written as lines of paths, as one column a level, or as children and parents."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pc_gym.files.tables import MAX_ROWS, NAME_HEADERS, Table
from pc_gym.files.text import NotATree, loosely, note
from pc_gym.trees.names import MAX_ITEMS, listed, refuse_repeats
from pc_gym.trees.tree import Tree

SEPARATOR = " > "
ASIDE = re.compile(r"(note|remark|comment|description|count|id|code)s?", re.I)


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
    groups = set(parents)
    refuse_repeats([names[node] for node in ends if node not in groups])
    _refuse_respellings((parents[node], str(names[node])) for node in sorted(groups) if node > 0)
    return Tree(parents, names)


def _refuse_respellings(groups: Iterable[tuple[int, str]]) -> None:
    """Given each group's parent and name."""
    spelling: dict[tuple[int, str], str] = {}
    for parent, name in groups:
        if (other := spelling.setdefault((parent, loosely(name)), name)) != name:
            raise ValueError(
                f"{other!a} and {name!a} may be one group or two; spell them alike, or rename one"
            )


def looks_like_paths(text: str) -> bool:
    lines = [line for line in text[:20_000].split("\n") if line.strip()]
    return sum(">" in line for line in lines) >= len(lines) / 2 or (
        len(lines) > 1
        and any(SEPARATOR in line for line in lines)
        and not re.search("[,;\t]", lines[0])
    )


def from_lines(lines: Iterable[str], spaced: bool) -> Tree:
    """Lines like `A > B > C`. Those that start with `# ` are comments."""
    separator = re.compile(r"\s>\s" if spaced else ">")

    def split(number: int, line: str) -> list[str]:
        path = [name.strip() for name in separator.split(f" {line} ")]
        if not all(path):
            raise ValueError(f"line {number}, {line!r}, has an empty level; is it cut short?")
        return path

    numbered = enumerate(map(str.strip, lines), 1)
    return from_paths(split(n, line) for n, line in numbered if line and not line.startswith("# "))


def from_table(table: Table) -> Tree:
    parent = next(
        (j for j, name in enumerate(table.header) if re.search(r"(?i)(?<![a-z])parent", name)), None
    )
    if parent is not None and len(table.header) > 1:
        return _from_edges(table, parent)
    for j, name in enumerate(table.header):
        if sum(SEPARATOR in cell for cell in table.column(j)) > len(table.rows) / 2:
            return from_lines([name] * (SEPARATOR in name) + table.column(j), True)
    return _from_levels(table)


def _from_edges(table: Table, parent: int) -> Tree:
    above, others = table.column(parent), [j for j in range(len(table.header)) if j != parent]
    hinted = table.find("child", "id", *NAME_HEADERS)
    key = max(others, key=lambda j: (len(set(above) & set(table.column(j)) - {""}), j == hinted))
    label = table.find(*NAME_HEADERS) if table.header[key].casefold() != "child" else None
    keys, labels = table.column(key), table.column(key if label is None else label)
    if not all(keys):
        raise ValueError(
            f"a row under the parent {above[keys.index('')]!r} has no {table.header[key]!r}"
        )
    refuse_repeats(keys, "these have more than one row, and so perhaps two parents")
    name, children = dict(zip(keys, labels, strict=True)), dict[str, list[str]]()
    for child, its in zip(keys, above, strict=True):
        if its == child or (
            its not in name and its.casefold() in ("null", "none", "na", "n/a", "0", "-1")
        ):
            its = ""
        elif its and its not in name and its not in children:
            children.setdefault("", []).append(its)  # a group with no row of its own
        children.setdefault(its, []).append(child)
    if rowless := children.keys() - name.keys() - {""}:
        suspects = set(map(loosely, rowless))
        _refuse_respellings(
            (0, one) for one in [*keys, *sorted(rowless)] if loosely(one) in suspects
        )
    parents, order = [-1], [""]
    for node, one in enumerate(order):
        parents += [node] * len(children.get(one, []))
        order += children.get(one, [])
    if unreached := sorted(set(keys) - set(order)):
        raise ValueError(f"the parents of these go round in a circle: {listed(unreached)}")
    return Tree(parents, [name.get(one, one) for one in order])


def _from_levels(table: Table) -> Tree:
    rows = table.rows
    if any(name and name in table.column(j) for j, name in enumerate(table.header)):
        rows = [table.header, *rows]  # there is no header: its cells recur beneath it
    last = table.find(*NAME_HEADERS) or len(table.header)  # no level follows the items' names
    used = [j for j, name in enumerate(table.header) if j <= last and not ASIDE.fullmatch(name)]
    if ignored := [name for j, name in enumerate(table.header) if j not in used]:
        note(f"the columns {listed(ignored)} are not taken as levels")
    columns = [[row[j] for row in rows] for j in used]

    def is_unique(column: list[str]) -> bool:
        return all(column) and len(set(column)) == len(column)

    if len(columns) > 2 and is_unique(columns[0]) and all(cell.isdigit() for cell in columns[0]):
        del columns[0]  # identifiers
    if len(columns) > 1 and is_unique(columns[0]) and not is_unique(columns[-1]):
        # Items come first. Their levels may run either way, but must nest.
        columns = [*sorted(columns[1:], key=lambda column: len(set(column))), columns[0]]
        for outer, inner in pairwise(columns):
            pairs = {pair for pair in zip(inner, outer, strict=True) if pair[0]}
            if max(Counter(name for name, _ in pairs).values(), default=1) > 1:
                raise NotATree("its columns do not nest as levels, and none is headed 'parent'")
    if len(columns) < 2 or is_unique(columns[0]):
        raise NotATree(
            "it is not Newick, NEXUS, paths like A > B > C, or a table of levels or parents"
        )
    paths = list(zip(*columns, strict=True))
    if headless := [path for path in paths if not path[0]]:
        raise ValueError(
            f"the row of {next(filter(None, headless[0][::-1]))!r} has an empty first level,"
            " which may mean none or the one above;"
            " repeat the group's name on each of its rows"
        )
    return from_paths([name for name in path if name] for path in paths)


def to_paths(tree: Tree) -> list[list[str]]:
    """Each item's path. A group with no name, or with a sibling's, gets a number."""
    parents, names = tree.nodes()
    groups, paths = set(parents), dict[int, list[str]]()
    taken = {(parents[v], loosely(str(name))) for v, name in enumerate(names) if v not in groups}
    numbers = iter(range(1, 10**9))
    for v, given in enumerate(names):
        name = given
        while v in groups and v and (not name or (parents[v], loosely(name)) in taken):
            name = f"{given or 'group'} {next(numbers)}"
        taken.add((parents[v], loosely(name or "")))
        paths[v] = paths.get(parents[v], []) + ([name] if name else [])
    return [path for v, path in paths.items() if v not in groups]
