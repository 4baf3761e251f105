"""Indented outlines, and Markdown's lists and headings."""

import re
from functools import cache
from typing import Any

from pc_gym.files.cells import UNSAFE, Rows, quote, unquote
from pc_gym.files.forms.building import from_depths
from pc_gym.files.text import is_comment, note
from pc_gym.trees.names import listed
from pc_gym.trees.tree import Tree

_LINE = re.compile(r"([\s│├└─]*)((?:[-*+•◦▪]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?)?(.*)")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_MARKUP = re.compile(r"[\\`*_\[\]<>&!~|#$]|^[-+]|(?<=\d)[.)](?=\s|$)")
_UNSAFE = UNSAFE + r"|^\Z"  # so an unnamed group is written ""
MOST_LEVELS = 500  # that are written, since each is indented further


def has_bullets(lines: list[str]) -> bool:
    marked = sum(bool(_HEADING.match(line) or _parts(line)[1]) for line in lines)
    return marked > len(lines) / 2


def _parts(line: str) -> tuple[int, str, str]:
    """A line's indentation, its bullet and its text."""
    match = _LINE.match(line)
    assert match
    return len(match[1].expandtabs(4)), match[2] or "", match[3].strip()


def read(lines: list[str], is_markdown: bool) -> Tree | None:
    """A list that has no groups gives a tree with none."""
    if is_markdown or has_bullets(lines):
        return from_depths(_markdown(lines, is_markdown))
    parts = [_parts(line) for line in lines if not is_comment(line)]
    # A stray space or two before a few names does not make a list an outline.
    indented = sum(depth > parts[0][0] + 1 for depth, _, _ in parts)
    if indented < max(len(parts) / 3, 2):
        return None
    return from_depths((depth, bullet + text) for depth, bullet, text in parts)


def _markdown(lines: list[str], drops_prose: bool) -> list[tuple[float, str]]:
    entries, prose = list[tuple[float, str]](), []
    drops_prose = drops_prose and any(_parts(line)[1] for line in lines)
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        depth, bullet, text = _parts(line)
        if heading := _HEADING.match(line):
            entries.append((len(heading[1]) - 10, _plain(heading[2])))
        elif bullet:
            entries.append((depth, _plain(text)))
        elif _parts(following)[1] and (not drops_prose or text.endswith((":", "**"))):
            entries.append((depth - 0.5, _plain(text).removesuffix(":")))  # it heads a list
        elif drops_prose or not re.search(r"\w", text):
            prose.append(text[:40])
        else:
            entries.append((depth, _plain(text)))
    if prose:
        note(f"lines that are no heading and no entry of a list are left out: {listed(prose, 5)}")
    return entries


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False})


def _plain(text: str) -> str:
    """Without emphasis, links and escapes."""
    if re.search(r"[\\`*_\[&<]", text):
        tokens = _parser().parseInline(text)[0].children
        text = "".join(token.content for token in tokens)
    return unquote(text, _UNSAFE)


def read_rows(rows: Rows) -> Tree | None:
    """A sheet that is indented by columns, so that each row has one cell."""
    if not rows or any(len(row) - row.count("") != 1 for row in rows):
        return None
    return from_depths(next((j, cell) for j, cell in enumerate(row) if cell) for row in rows)


def write(tree: Tree) -> str:
    parents, names = tree.nodes(single=True)
    if max(parents) == 0:  # with no group at all, the file would be a mere list
        names[0] = names[0] or "group 1"
    depths, lines = {-1: -1 if names[0] else -2}, []
    for node, (parent, name) in enumerate(zip(parents, names, strict=True)):
        depths[node] = depths[parent] + 1
        if depths[node] > MOST_LEVELS:
            raise ValueError(f"Markdown holds at most {MOST_LEVELS} levels; use .nwk")
        if depths[node] >= 0:
            text = _MARKUP.sub(r"\\\g<0>", quote(name or "", _UNSAFE))
            lines.append(f"{'  ' * depths[node]}- {text}\n")
    return "".join(lines)
