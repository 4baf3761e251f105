"""The typed commands that edit the tree."""

import re
from collections.abc import Sequence

from pc_agents import Teaching
from pc_agents.teaching.lookup import Reference
from pc_agents.teaching.replies import Edit
from pc_cli.dialogue import parsing

EDITS = ("n", "move", "group", "rename", "merge", "dissolve", "add", "remove", "depth")


class Editing:
    """One method for each of `EDITS`, which takes the rest of the line."""

    def __init__(self, teaching: Teaching, shown: Sequence[str]) -> None:
        self.teaching, self.shown, self.lookup = teaching, shown, teaching.lookup

    def read(self, text: str) -> Reference:
        return parsing.reference(text, self.lookup, self.shown)

    def n(self, text: str) -> Edit:
        parts = re.fullmatch(r"((?:\d{1,2}\b[\s,]*){2,}):?\s*(.+)", text)
        if not parts or re.fullmatch(r"[\d\s,]+", text):
            raise ValueError("to name a group, give two of its numbers and a name: n 1 2 Birds")
        return self.teaching.name(parsing.numbered(parts[1], self.shown), parts[2])

    def move(self, text: str) -> Edit:
        usage = "move dolphin to Mammals"
        return self.teaching.move(*parsing.two_parts(text, "to|into", self.read, self.read, usage))

    def group(self, text: str) -> Edit:
        if " as " not in text:
            return self.teaching.group(self._members(text))
        usage = "group apple, pear as Fruit"
        return self.teaching.group(*parsing.two_parts(text, "as", self._members, str.strip, usage))

    def _members(self, text: str) -> list[Reference]:
        if re.fullmatch(r"[\d\s]+", text):
            return list(parsing.numbered(text, self.shown))
        # Semicolons can separate names that hold commas.
        return [self.read(part) for part in text.split(";" if ";" in text else ",") if part.strip()]

    def rename(self, text: str) -> Edit:
        usage = "rename Fruit to Fresh fruit"
        return self.teaching.rename(*parsing.two_parts(text, "to|as", self.read, str.strip, usage))

    def merge(self, text: str) -> Edit:
        words, usage = "into|with|and", "merge Berries into Fruit"
        return self.teaching.merge(*parsing.two_parts(text, words, self.read, self.read, usage))

    def dissolve(self, text: str) -> Edit:
        return self.teaching.dissolve(self.read(text))

    def add(self, text: str) -> Edit:
        """A name that holds the word "to" goes in quotes."""
        if quoted := re.fullmatch(r'"(.+)"(?: (?:to|into) (.+))?', text):
            return self.teaching.add(quoted[1], quoted[2] and self.read(quoted[2]))
        if not re.search(r"\s(to|into)\s", text):
            return self.teaching.add(text)
        usage = "add kiwi to Fruit"
        return self.teaching.add(*parsing.two_parts(text, "to|into", str.strip, self.read, usage))

    def remove(self, text: str) -> Edit:
        node = self.lookup.find(self.read(text))
        if not node.is_item:
            raise ValueError("remove takes one item; a group is removed by dissolve")
        return self.teaching.remove(self.lookup.name(node))

    def depth(self, text: str) -> Edit:
        if not text.isdecimal():
            raise ValueError("give the most levels of groups to keep, such as: depth 2")
        return self.teaching.limit_depth(int(text))
