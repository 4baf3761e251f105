"""Items with no hierarchy: names, one a line, or a table of their features."""

from collections import Counter
from typing import Any

from pc_gym.files import headers
from pc_gym.files.cells import holds_numbers, is_unique
from pc_gym.files.choices import Choices
from pc_gym.files.features import Features
from pc_gym.files.tables import Table
from pc_gym.files.text import note
from pc_gym.trees.names import check_names, listed


def read(lines: list[str], header: bool | None) -> tuple[str, ...]:
    names = [line.strip() for line in lines]
    if header or (header is None and names[0].casefold() in headers.NAMES):
        note(f"the first line, {names.pop(0)!r}, is taken as a header and not as an item")
    return check_names(names)


def read_table(source: Any, table: Table, choices: Choices) -> tuple[tuple[str, ...], Features]:
    named = _name_column(table) if choices.name is None else table.choose(choices.name)
    names = table.column(named)
    header = table.header[named]
    if repeated := sorted(name for name, count in Counter(names).items() if name and count > 1):
        cause = ", as in a card sort or a long table" if len(repeated) > len(set(names)) / 2 else ""
        raise ValueError(
            f"these items have several rows in the column {header!r}{cause}:"
            f" {listed(repeated)}. Keep one row an item, or choose with --name and --levels"
        )
    return check_names(names), Features(source, table, named)


def _name_column(table: Table) -> int:
    """One headed as names, or else one of text. Numbers serve only if they are headed as ids."""
    texts = [j for j in range(len(table.header)) if not holds_numbers(table.column(j))]
    varied = [j for j in texts if len(set(table.column(j))) > len(table.rows) / 2]
    exact = table.find(*headers.NAMES)
    ranked = [
        *([exact] if exact in varied else []),
        *(j for j in texts if headers.is_name(table.header[j]) and is_unique(table.column(j))),
        *(
            j
            for j in varied
            if is_unique(table.column(j))
            and not headers.is_id(table.header[j])
            and not headers.is_note(table.header[j])
        ),
        *(j for j in texts if headers.is_name(table.header[j])),
        *(
            j
            for j, name in enumerate(table.header)
            if is_unique(table.column(j)) and (not name or headers.is_id(name) or j == exact)
        ),
        *varied,
    ]
    if not ranked:
        raise ValueError(f"no column of {listed(table.header)} holds names; choose one with --name")
    return ranked[0]
