"""Rows whose codes extend their groups' codes, as in 7, 71, 711 or `stock.tools.saw`."""

import re
from collections.abc import Callable

from pc_gym.files import headers
from pc_gym.files.cells import holds_numbers, is_unique
from pc_gym.files.choices import Choices
from pc_gym.files.forms.building import from_links
from pc_gym.files.tables import Table
from pc_gym.files.text import note
from pc_gym.trees.names import listed
from pc_gym.trees.tree import Tree

_NUMERIC = re.compile(r"[A-Z]{0,2}\d[\dA-Z]*([.\-]\d+)*|[A-Z]{1,5}")
_RANGE = re.compile(r"(\d\d)-(\d\d)")  # a sector of NAICS, such as 31-33
MOST_REMARKS = 20  # rows with one cell and no code
LINKED_SHARE = 0.9  # of the codes that are long enough to have a group; ids seldom reach it


def read(lines: list[str]) -> Tree | None:
    """Lines that are a code and a title, or only a dotted name."""
    rows = [line.split(maxsplit=1) for line in lines]
    if all(len(row) == 2 and _NUMERIC.fullmatch(row[0].rstrip(".")) for row in rows):
        rows = [[code, title.lstrip("-–: \t")] for code, title in rows]
    else:
        rows = [[line.strip()] for line in lines]
    return read_table(Table(rows[0], rows[1:]), Choices(header=None))


def read_table(table: Table, choices: Choices) -> Tree | None:
    for j in range(min(len(table.header), 3)):
        first, cells = table.header[j], table.column(j)
        is_data = _NUMERIC.fullmatch(first.rstrip(".")) or any(
            c.startswith((first + ".", first + "/")) for c in cells
        )
        is_data = bool(is_data and first) and not headers.is_id(first) and choices.header is None
        whole = table.without_header() if is_data else table
        remarks = [row for row in whole.rows if not row[j] and len(row) - row.count("") == 1]
        whole = Table(
            whole.header, [row for row in whole.rows if row not in remarks[:MOST_REMARKS]]
        )
        codes = [code.rstrip(".") for code in whole.column(j)]
        if all(code.endswith(".0") for code in codes):  # whole numbers that were saved as floats
            codes = [code.removesuffix(".0") for code in codes]
        is_marked = (
            is_data or choices.header is False or headers.is_id(first) or not holds_numbers(codes)
        )
        if (
            is_unique(codes)
            and is_marked
            and (parent := _parents(codes, "code" in first.casefold()))
        ):
            named = _title_column(whole, j) if choices.name is None else whole.choose(choices.name)
            if named is None and _NUMERIC.fullmatch(codes[-1]):
                continue  # bare numbers may be anything
            whole.note_unused(j, named)
            if remarks:
                note(f"rows with no code are left out: {listed([max(row) for row in remarks])}")
            ends = [
                code.removeprefix(parent[code])[1:] if parent[code] else code.strip("/")
                for code in codes
            ]
            titles = ends if named is None else whole.column(named)
            return from_links(parent.items(), dict(zip(codes, titles, strict=True)))
    return None


def _title_column(table: Table, j: int) -> int | None:
    texts = [
        k
        for k, header in enumerate(table.header)
        if k != j
        and not headers.is_id(header)
        and not holds_numbers(table.column(k))
        and len(set(table.column(k)) - {""}) > len(table.rows) / 3
    ]
    found = [k for k in texts if headers.is_name(table.header[k])] or texts
    if len(found) > 1:
        names = listed([table.header[k] for k in found])
        raise ValueError(f"any of the columns {names} could hold the names; choose one with --name")
    return found[0] if found else None


def _parents(codes: list[str], is_headed_code: bool) -> dict[str, str] | None:
    """Each code's group, or None if these are not such codes."""
    if not all(map(_NUMERIC.fullmatch, codes)):
        for mark in "./":
            parent = _linked(codes, lambda code, mark=mark: [code.rpartition(mark)[0]], {})  # type: ignore[misc]
            if _is_hierarchy(parent, [code for code in codes if mark in code.strip(mark)]):
                return parent
        return None
    numbers = sorted(int(digits) for code in codes if (digits := re.sub(r"\D", "", code)))
    if not numbers or numbers == list(range(numbers[0], numbers[0] + len(codes))):  # row numbers
        return None
    ranges = [match for code in codes if (match := _RANGE.fullmatch(code))]
    aliases = {f"{n:02}": m[0] for m in ranges for n in range(int(m[1]), int(m[2]) + 1)}
    # In an outline 1.11 follows 1.9 and 1.10. In NACE it lies under 1.1.
    known = set(codes)
    is_outline = "." in "".join(codes) and all(
        c[:-2] + "9" in known for c in codes if re.search(r"\.[1-9]\d$", c)
    )
    parent = _linked(codes, _before_dots if is_outline else _prefixes, aliases)
    parent |= dict.fromkeys(aliases.values(), "")
    shortest = min(len(code) for code in codes if not code.isalpha())
    longer = [
        c
        for c in codes
        if ("." in c if is_outline else len(c) > shortest)
        and not c.isalpha()
        and c not in aliases.values()
    ]
    if not (
        _is_hierarchy(parent, longer)
        and (is_headed_code or "." in "".join(codes) or _in_order(parent))
    ):
        return None
    _attach_to_sections(parent)
    return parent


def _prefixes(code: str) -> list[str]:
    return [] if code.isalpha() else [code[:end] for end in range(len(code) - 1, 0, -1)]


def _before_dots(code: str) -> list[str]:
    return [prefix for prefix in _prefixes(code) if code[len(prefix)] == "." or prefix.isalpha()]


def _linked(
    codes: list[str], prefixes: Callable[[str], list[str]], aliases: dict[str, str]
) -> dict[str, str]:
    known = aliases | {code: code for code in codes}
    return {code: next((known[p] for p in prefixes(code) if p in known), "") for code in codes}


def _is_hierarchy(parent: dict[str, str], longer: list[str]) -> bool:
    linked = sum(bool(parent[code]) for code in longer)
    return linked >= max(LINKED_SHARE * len(longer), len(parent) / 2, 2)


def _in_order(parent: dict[str, str]) -> bool:
    """Whether there are several groups, and each one's rows follow it with no other between."""
    path = [""]
    for code, above in parent.items():
        while path and path[-1] != above:
            path.pop()
        if not path:
            return False
        path.append(code)
    return len(set(parent.values()) - {""}) > 1


def _attach_to_sections(parent: dict[str, str]) -> None:
    """ISIC and NACE put a letter above the numbers that follow it."""
    groups, section = set(parent.values()), ""
    for code, above in parent.items():
        if code.isalpha():
            section = "" if code in groups else code
        elif not above:
            parent[code] = section
