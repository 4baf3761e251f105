"""A table with a row for each node, and a column that gives its parent."""

from pc_gym.files import headers
from pc_gym.files.cells import holds_numbers, is_unique
from pc_gym.files.choices import Choices
from pc_gym.files.forms.building import from_links
from pc_gym.files.tables import Table
from pc_gym.files.text import note
from pc_gym.trees.names import listed
from pc_gym.trees.tree import Tree

NO_PARENT = ("null", "none", "na", "n/a", "nan", "0", "-1", "-", "#")


def read(table: Table, choices: Choices) -> Tree | None:
    """The test is a header such as `parent` or `Parent ID`."""
    headed = [j for j, name in enumerate(table.header) if headers.is_parent(name)]
    candidates = headed if choices.parent is None else [table.choose(choices.parent)]
    others = [j for j in range(len(table.header)) if j not in {*headed, *candidates}]
    if not candidates or not others:
        return None
    parent, key = max(
        ((p, k) for p in candidates for k in others), key=lambda pair: _fit(table, *pair)
    )
    named = _name_column(table, key, others) if choices.name is None else table.choose(choices.name)
    table.note_unused(parent, key, named)
    keys, above = table.column(key), table.column(parent)
    if not all(keys):
        raise ValueError(
            f"a row under the parent {above[keys.index('')]!r} has no {table.header[key]!r}"
        )
    known = set(keys)
    above = [
        "" if its == own or (its not in known and its.casefold() in NO_PARENT) else its
        for own, its in zip(keys, above, strict=True)
    ]
    names = None if named == key else dict(zip(keys, table.column(named), strict=True))
    if names and (rowless := sorted(set(above) - known - {""})):
        note(f"the parents {listed(rowless)} have no row, and are taken as groups at the top")
    return from_links(zip(keys, above, strict=True), names)


def _fit(table: Table, parent: int, key: int) -> tuple[bool, int, bool, bool, int]:
    """The keys are the column in which most parents are found, and which has no repeats."""
    keys, header = table.column(key), table.header[key]
    above = set(table.column(parent)) - {""}
    found = len(above.intersection(keys))
    is_hinted = header.casefold() == "child" or headers.is_name(header)
    return found > len(above) / 2 and is_unique(keys), found, is_hinted, headers.is_id(header), -key


def _name_column(table: Table, key: int, others: list[int]) -> int:
    """Ids are used as names only if there are no names."""
    header = table.header[key]
    if header.casefold() == "child" or (
        headers.is_name(header) and not holds_numbers(table.column(key))
    ):
        return key
    texts = [
        j
        for j in others
        if j != key
        and not holds_numbers(table.column(j))
        and len(set(table.column(j)) - {""}) > len(table.rows) / 2
    ]
    exact = [j for j in others if j != key and table.header[j].casefold() in headers.NAMES]
    named = exact[:1] or [j for j in texts if headers.is_name(table.header[j])]
    are_ids = headers.is_id(header) or all(
        any(map(str.isdigit, cell)) for cell in table.column(key)
    )
    found = named or [j for j in texts if are_ids and not headers.is_id(table.header[j])]
    if len(found) > 1:
        names = listed([table.header[j] for j in found])
        raise ValueError(f"any of the columns {names} could hold the names; choose one with --name")
    return found[0] if found else key
