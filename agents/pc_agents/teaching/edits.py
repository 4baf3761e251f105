"""The direct edits of `Teaching`, and what it can say of the whole tree."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from pc_agents.teaching import finishing
from pc_agents.teaching.differences import differences
from pc_agents.teaching.editor import Editor, clean_name
from pc_agents.teaching.history import History
from pc_agents.teaching.implications import implied_answers, overruled
from pc_agents.teaching.lookup import SEPARATOR, Lookup, Reference
from pc_agents.teaching.replies import Edit
from pc_gym.checks import whole

MAX_DEPTH = 10_000


class Edits(ABC):
    """Each edit is firm, is on disk when it returns, and can be undone.

    A group is given by its name or path, or by some of its items, which stand for the smallest
    group that holds them.
    """

    by: str
    history: History

    @abstractmethod
    def _apply(self, edit: Edit) -> None:
        """Save an edit, and let the learner take it in."""

    @property
    def lookup(self) -> Lookup:
        return Lookup(self.history.outline, self.history.firm.names)

    def move(self, what: Reference, into: Reference) -> Edit:
        """Move an item or a group into a group. An item as `into` stands for its group."""
        editor = Editor(self.history)
        node, group = editor.lookup.find(what), editor.lookup.group(into)
        text = f"moved {editor.lookup.describe(node)} to {editor.lookup.describe(group)}"
        editor.move(node, group)
        return self._commit(editor, "move", text)

    def group(self, members: Iterable[Reference], name: str = "") -> Edit:
        """Make a group. Raises `Conflict` if it would overlap one that an edit has made."""
        editor, name = Editor(self.history), name and clean_name(name)
        nodes = [
            editor.lookup.find(m) for m in ([members] if isinstance(members, str) else members)
        ]
        text = f"grouped {', '.join(map(editor.lookup.describe, nodes))}" + (name and f" as {name}")
        editor.group(nodes, name)
        return self._commit(editor, "group", text)

    def rename(self, what: Reference, name: str) -> Edit:
        """Rename an item, or name a group."""
        editor, name = Editor(self.history), clean_name(name)
        node = editor.lookup.find(what)
        verb = "renamed {} to {}" if editor.lookup.name(node) else "named {} {}"
        text = verb.format(editor.lookup.describe(node), name)
        editor.rename(node, name)
        return self._commit(editor, "rename", text)

    def merge(self, group: Reference, into: Reference) -> Edit:
        """Move one group's members into another, and remove it."""
        editor = Editor(self.history)
        node, other = editor.lookup.find(group, prefers_groups=True), editor.lookup.group(into)
        text = f"merged {editor.lookup.describe(node)} into {editor.lookup.describe(other)}"
        editor.merge(node, other)
        return self._commit(editor, "merge", text)

    def dissolve(self, group: Reference) -> Edit:
        """Remove a group. Its members go to its parent."""
        editor = Editor(self.history)
        node = editor.lookup.find(group, prefers_groups=True)
        text = f"dissolved {editor.lookup.describe(node)}"
        editor.dissolve(node)
        return self._commit(editor, "dissolve", text)

    def add(self, item: str, into: Reference | None = None) -> Edit:
        """Add an item. Without `into`, questions will place it."""
        editor, item = Editor(self.history), clean_name(item)
        group = None if into is None else editor.lookup.group(into)
        text = f"added {item}" + (f" to {editor.lookup.describe(group)}" if group else "")
        node = editor.add(item)
        if group:
            editor.move(node, group)
        return self._commit(editor, "add", text)

    def remove(self, item: str) -> Edit:
        """Remove an item. What its replies say of other items still counts."""
        editor = Editor(self.history)
        node = editor.lookup.item(item)
        text = f"removed {editor.lookup.name(node)}"
        editor.remove(node)
        return self._commit(editor, "remove", text)

    def limit_depth(self, levels: int) -> Edit:
        """Keep at most that many levels of groups. Named groups are the last to go."""
        editor = Editor(self.history)
        editor.limit_depth(whole("the depth", levels, 1, MAX_DEPTH))
        return self._commit(editor, "depth", f"limited the depth to {levels}")

    def _stamp(self) -> dict[str, Any]:
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        return {"number": self.history.log.next_number, "by": self.by, "time": time}

    def _commit(self, editor: Editor, kind: str, text: str, **fields: Any) -> Edit:
        history, steps = self.history, tuple(editor.steps)
        before, after = history.keyed_tree, editor.outline.tree()
        touched = {item for step in steps for item in step.touched()}
        replies = [reply.said for reply in history.believed]
        edit = Edit(**self._stamp(), kind=kind, text=text, steps=steps, **fields)
        edit = dataclasses.replace(
            edit,
            regroups=before != after,
            implies=tuple(implied_answers(steps, before, after, edit.number)),
            overrules=tuple(overruled(replies, touched, before, after)),
        )
        self._apply(edit)
        return edit

    def find(self, text: str) -> list[str]:
        """The paths of the items and groups that have the text in their names."""
        lookup = self.lookup
        return [SEPARATOR.join([*lookup.path(n), lookup.name(n)]) for n in lookup.search(text)]

    def group_of(self, item: str) -> str | None:
        """The name of the smallest named group that holds an item."""
        lookup = self.lookup
        return next(reversed(lookup.path(lookup.item(item))), None)

    def unnamed_groups(self) -> list[list[str]]:
        """The items of each group that has no name, from the top downwards."""
        names, groups = self.history.firm.names, finishing.unnamed_groups(self.history.outline)
        return [[names[key] for key in group.items()] for group in groups]

    def stragglers(self) -> list[str]:
        """The items that are in no group, unless that is most of them."""
        return list(map(self.lookup.name, finishing.stragglers(self.history.outline)))

    def changes(self) -> list[str]:
        """How the tree differs from the draft, in words. Empty if there was no draft."""
        history, names = self.history, self.history.firm.names
        if not history.draft:
            return []
        renamed = [
            f"renamed {key} to {name}"
            for key, name in sorted(names.items())
            if key != name and key in history.firm.drafted
        ]
        return [*differences(history.draft, history.outline).in_words(names), *renamed]
