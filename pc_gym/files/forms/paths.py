"""Lines like `Tools > Saws > Fretsaw`, perhaps each after an id."""

import re
from collections.abc import Iterable

from pc_gym.files.cells import UNSAFE, quote, unquote
from pc_gym.files.forms.building import from_paths, to_paths
from pc_gym.files.text import note
from pc_gym.trees.tree import Tree

SEPARATOR = " > "
_HEADERS = ("path", "category", "categories", "name", "taxonomy", "lineage")
_AFTER_AN_ID = re.compile(r"([^\s,;]*[\d/][^\s,;]*?)(?:\s+[-–|]\s|\s*:\s|[\s,;])\s*(.+)")
# What a reader could take for another form, a comment, an id or a bullet is quoted too.
_LOOKALIKES = r"^[#(\[{<`%@│├└─]|^([-*+•◦▪]|\d+[.)])(\s|$)"
_UNSAFE = rf"{UNSAFE}|>|{_LOOKALIKES}|^sep=|^format-version|(?i:^begin\s+trees)"


def has_paths(lines: list[str]) -> bool:
    """Whether some lines are paths, and not names of which a few hold a `>`."""
    sample = lines[:2000]
    if sum(">" in line for line in sample) >= len(sample) / 2:
        return True
    heads = [line.split(SEPARATOR)[0] for line in sample if SEPARATOR in line]
    is_bare_comparison = all(re.search(r" > [\d$€£]", line) for line in sample if SEPARATOR in line)
    return bool(heads) and (
        len(set(heads)) < len(heads) or heads[0] in sample or not is_bare_comparison
    )


def read(lines: list[str], header: bool | None) -> Tree | None:
    first, *rest = lines = [line.strip() for line in lines]
    if not has_paths(lines):
        return None
    is_group = SEPARATOR in first or any(first + SEPARATOR in line for line in rest)
    if header or (header is None and not is_group and first.casefold() in _HEADERS):
        note(f"the first line, {first!r}, is taken as a header")
        lines = rest
    return from_paths(split(_without_ids(lines)))


def _without_ids(lines: list[str]) -> list[str]:
    """They are ids if most lines have their own, and the paths share groups once they are gone."""
    matches = [match for line in lines if (match := _AFTER_AN_ID.fullmatch(line))]
    ids, tops = (
        {match[1] for match in matches},
        {match[2].split(">")[0].strip() for match in matches},
    )
    if len(ids) <= max(len(lines) / 2, len(tops)) or "" in tops:
        return lines
    if odd := [line for line in lines if not _AFTER_AN_ID.fullmatch(line)]:
        raise ValueError(f"most lines begin with an id, but {odd[0]!r} does not")
    note(f"each path follows an id, such as {matches[0][1]!r}, which is left out")
    return [match[2] for match in matches]


def split(lines: Iterable[str]) -> list[list[str]]:
    lines = list(lines)
    is_spaced = any(SEPARATOR in line for line in lines)
    separator, paths = re.compile(r"\s>(?=\s)" if is_spaced else ">"), []
    for line in lines:
        path = [name.strip() for name in separator.split(f" {line} ")]
        if not all(path):
            raise ValueError(f"the line {line!r} has an empty level; is it cut short?")
        paths.append([unquote(name, _UNSAFE) for name in path])
    return paths


def write(tree: Tree) -> str:
    lines = (SEPARATOR.join(quote(name, _UNSAFE) for name in path) for path in to_paths(tree))
    return "".join(line + "\n" for line in lines)
