"""A session's file: one JSON object a line, only ever added to. docs/teach.md gives the format."""

import json
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pc_agents.evaluation.task import MAX_SEED
from pc_agents.teaching.replies import KINDS, Reply
from pc_gym.checks import number, whole
from pc_gym.files.text import note
from pc_gym.files.writing import append_line, write_whole
from pc_gym.round import replies as core
from pc_gym.trees.names import check_names, listed
from pc_gym.trees.tree import Tree

FORMAT = 1
KIND = "pc-gym teaching session"

Event = dict[str, Any]


def encode_tree(tree: Tree | None) -> Event | None:
    return dict(zip(("parents", "names"), tree.nodes(single=True), strict=True)) if tree else None


def _decode_tree(nodes: Event | None) -> Tree | None:
    if nodes and not all(
        0 <= parent < node for node, parent in enumerate(nodes["parents"]) if node
    ):
        raise ValueError("a node comes before its parent")
    if nodes and len(nodes["parents"]) != len(nodes["names"]):
        raise ValueError("its tree has unequal numbers of parents and names")
    if nodes and not all(isinstance(name, str | None) for name in nodes["names"]):
        raise ValueError("its tree has a name that is not text")
    return Tree(nodes["parents"], nodes["names"]) if nodes else None


class SessionFile:
    """What a file held when it was opened, and the way to add to it. With no path it is empty."""

    def __init__(self, path: Path | None, seed: int | None) -> None:
        self.path, self.seed = path, secrets.randbelow(MAX_SEED + 1) if seed is None else seed
        self.log = core.ReplyLog()
        self.items: tuple[str, ...] = ()
        self.draft: Tree | None = None
        self.tree: Tree | None = None
        self.epsilon, self.delta = 0.1, 0.05
        self.is_new = not (path and path.exists() and path.stat().st_size)
        self.lacks_line_end = False
        for line, event in () if self.is_new else self._read():
            try:
                self.apply(event)
            except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
                raise ValueError(
                    f"{path}, line {line}, is damaged: {_damage(event, error)}."
                    " Mend or delete that line"
                ) from None

    def _read(self) -> Iterator[tuple[int, Any]]:
        assert self.path
        with self.path.open("rb") as file:
            header = _parse(first := file.readline(1000))
            if not isinstance(header, dict) or header.get("kind") != KIND:
                raise ValueError(f"{self.path} is not a teaching session, and is left as it is")
            if header.get("format") != FORMAT:
                raise ValueError(
                    f"{self.path} has format {header.get('format')!r}; this version reads {FORMAT}"
                )
            self.seed = whole("seed", header.get("seed"), 0, MAX_SEED)
            self.lacks_line_end = not first.endswith(b"\n")
            for line, text in enumerate(file, 2):
                event, ended = _parse(text), text.endswith(b"\n")
                if event is None and not ended:
                    note(f"the last line of {self.path} was cut short by a crash, and is ignored")
                elif text.strip():
                    self.lacks_line_end = not ended
                    yield line, event

    def add(self, event: str, **fields: Any) -> Event:
        """Put an event on disk before returning it."""
        line = json.dumps({"event": event, **fields}, ensure_ascii=False)
        if self.path and self.is_new:
            header = json.dumps({"kind": KIND, "format": FORMAT, "seed": self.seed})
            write_whole(self.path, header + "\n")
        elif self.path and self.lacks_line_end:  # as some editors leave it
            with self.path.open("ab") as file:
                file.write(b"\n")
        self.is_new = self.lacks_line_end = False
        if self.path:
            append_line(self.path, line)
        return dict(json.loads(line))

    def apply(self, event: Event) -> None:
        kind = event["event"]
        if kind == "reply":
            self.log.append(_log_entry(self._read_reply(event)))
        elif kind == "settings":
            self.items = check_names(event["items"])
            self.draft = self._on_known_items(_decode_tree(event["draft"]))
            self.epsilon, self.delta = (
                number(k, event[k], lambda x: 0 < x < 1, "in (0, 1)") for k in ("epsilon", "delta")
            )
            self.log.append(core.Change((self.epsilon, self.delta)))
        elif kind == "tree":
            self.tree = self._on_known_items(_decode_tree(event["tree"]))
            self.log.append(core.Change())
        elif kind == "withdraw":
            if event["number"] not in self.log.numbered:
                raise ValueError(f"there is no reply {event['number']!r} to withdraw")
            self.log.append(core.Withdrawal(event["number"]))
        else:
            raise ValueError(f"there is no event {kind!r}")

    def _on_known_items(self, tree: Tree | None) -> Tree | None:
        if tree and (unknown := sorted(set(tree.items) - set(self.items))):
            raise ValueError(f"its tree has the unknown items {listed(unknown)}")
        return tree

    def _read_reply(self, event: Event) -> Reply:
        shown, items = Tree.from_nested(event["shown"]), tuple(event.get("items", ()))
        kind, name = event["reply"], str(event.get("name", ""))
        counts = {"together": [3], "equal": [3], "name": range(2, len(shown) + 1)}.get(kind, [0])
        are_shown = len(set(items) & set(shown.items)) == len(items)
        if kind not in KINDS or len(items) not in counts or not are_shown:
            raise ValueError(f"{kind!r} with {items!r} is no reply to that tree")
        if set(shown.items) - set(self.items) or event["number"] in self.log.numbered:
            raise ValueError("it names an unknown item, or repeats a number")
        whole("the number of items shown", len(shown), 3, 6)
        its_number = whole("number", event["number"], 1, 10**9)
        return Reply(its_number, kind, shown, bool(event["blind"]), items, name)


def _log_entry(reply: Reply) -> core.Entry:
    if reply.kind == "name":
        return core.Note(reply.number, reply)
    query = reply.shown.items
    shown = reply.shown.answers(query).astype(np.int32)
    return core.Reply(reply.number, query, shown, reply.revealed(query), reply.blind, reply)


def _damage(event: Any, error: Exception) -> str:
    """What is wrong with a line, in the format's words and not in Python's."""
    if not isinstance(event, dict):
        return "it is not a whole JSON object"
    if isinstance(error, KeyError):
        return f"it lacks the field {error}"
    return str(error) if type(error) is ValueError else "a field holds the wrong kind of value"


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
