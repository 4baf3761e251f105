"""Reads typed replies and edits. `shown` are the items in the order of their numbers."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from pc_agents.teaching.lookup import Lookup, Reference
from pc_cli.dialogue.help import WORDS

MOST_BRACKETS = 12


def command(line: str) -> tuple[str, str]:
    """The command's word, and what follows it."""
    word, rest = (f"= {line[1:]}" if line.startswith("=") else f"{line} ").split(" ", 1)
    return WORDS.get(word.lower(), word.lower()), rest.strip()


def numbered(text: str, shown: Sequence[str]) -> list[str]:
    numbers = [int(digits[:9]) for digits in re.findall(r"\d+", text)]
    if wrong := [n for n in numbers if not 1 <= n <= len(shown)]:
        raise ValueError(f"there is no item {wrong[0]}; they are numbered 1 to {len(shown)}")
    return [shown[n - 1] for n in numbers]


def correction(text: str, shown: Sequence[str]) -> list[str]:
    # With at most six items, 251 can only mean 2 5 1.
    sides = [numbered(" ".join(side), shown) for side in text.split("|")]
    items = [item for side in sorted(sides, key=len, reverse=True) for item in side]
    counts = range(3, len(shown) + 1) if "=" in text else [3]
    if len(set(items)) < len(items) or len(items) not in counts or len(sides) > 2 - ("=" in text):
        raise ValueError(
            "a correction takes three different numbers, such as 1 2 3; a grouping takes brackets,"
            " such as (1 2) 3 4"
        )
    return items


def grouping(text: str, shown: Sequence[str]) -> list[Any]:
    """`(1 2) 3` as nested lists of items."""
    groups: list[list[Any]] = [[]]
    for mark in re.findall(r"\S", text.replace(",", " ")):
        if mark in "([" and len(groups) < MOST_BRACKETS:
            groups[-1].append([])
            groups.append(groups[-1][-1])
        elif mark in ")]" and len(groups) > 1 and groups[-1]:
            groups.pop()
        elif mark.isdecimal():
            groups[-1] += numbered(mark, shown)
        else:
            groups = []
            break
    if len(groups) != 1:
        raise ValueError("a grouping is numbers in matching brackets, such as ((1 2) 3) (4 5) 6")
    items = numbered(" ".join(text), shown)
    if not 3 <= len(items) == len(set(items)):
        raise ValueError("a grouping takes three or more numbers, each once, such as (1 2) 3")
    return groups[0]


def fixes(text: str, shown: dict[str, str]) -> dict[str, Reference]:
    """`3 Fruit`, or `3 Fruit; 7 Dairy`, which also confirms the other items."""
    parts = re.split(r";\s*(?=\d|$)", text)
    groups: dict[str, Reference] = dict(shown) if len(parts) > 1 else {}
    for part in filter(None, parts):
        if not (fix := re.fullmatch(r"(\d+)[\s:.]+(?:(?:in|to) )?(.+)", part.strip())):
            raise ValueError("a fix is an item's number and its right group, such as: 3 Fruit")
        group = fix[2]
        if group.isdecimal() and group not in shown.values() and int(group[:9]) <= len(shown):
            group = shown[numbered(group, list(shown))[0]]  # the group of another item shown
        groups[numbered(fix[1], list(shown))[0]] = group
    return groups


def reference(text: str, lookup: Lookup, shown: Sequence[str]) -> Reference:
    """A name, or else numbers of items shown."""
    text = text.strip()
    try:
        lookup.find(text)
    except ValueError:
        if re.fullmatch(r"[\d\s,()]*\d[\d\s,()]*", text):
            return numbered(text, shown)
        if len(text) > 2 and text[0] == text[-1] in "'\"":
            return reference(text[1:-1], lookup, shown)
        raise
    return text


def two_parts(
    text: str, words: str, first: Callable[[str], Any], second: Callable[[str], Any], usage: str
) -> tuple[Any, Any]:
    """Split at one of the words. A name may hold that word too, so each place is tried."""
    problem = ValueError(f"say it like this: {usage}")
    for found in re.finditer(rf"\s(?:{words})\s", text):
        try:
            return first(text[: found.start()]), second(text[found.end() :])
        except ValueError as error:
            problem = error
    raise problem
