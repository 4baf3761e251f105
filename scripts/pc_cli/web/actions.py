"""What the page can ask a session to do. Each action returns a message for the person."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

from pc_agents import Teaching
from pc_agents.teaching.replies import Said
from pc_cli import wording
from pc_gym.trees.tree import Tree


class Body:
    """A request's fields, each checked as it is read."""

    def __init__(self, fields: Any) -> None:
        self.fields = fields if isinstance(fields, dict) else {}

    def _get(self, name: str, *kinds: type) -> Any:
        if type(value := self.fields.get(name)) not in kinds:
            raise ValueError(f"the request's {name} is missing or of the wrong kind")
        return value

    def text(self, name: str) -> str:
        return str(self._get(name, str))

    def number(self, name: str) -> int:
        return int(self._get(name, int))

    def nested(self, name: str) -> list[Any]:
        return list(self._get(name, list))

    def names(self, name: str) -> list[str]:
        return list(map(str, self.nested(name)))

    def reference(self, name: str) -> Any:
        """A group's id, an item's name, or names that stand for the group around them."""
        value = self._get(name, int, str, list)
        return self.names(name) if isinstance(value, list) else value


def _one_move(teaching: Teaching, body: Body) -> Said:
    """A single move vouches for no other item, so only the plainest thing that it says is kept."""
    shown, meant = teaching.ask(), Tree.from_nested(body.nested("grouping"))
    if not isinstance(shown, Tree) or shown.items != meant.items or shown == meant:
        raise ValueError("that move changes nothing in the question")
    moved, beside = set(body.names("moved")), set(body.names("beside"))

    def plainness(triplet: tuple[str, ...]) -> tuple[int, ...]:
        joins = bool(moved.intersection(triplet)) + bool(beside.intersection(triplet))
        return joins, len(beside.intersection(triplet)) < 2, meant.group(triplet)[1]

    changed = [t for t in combinations(shown.items, 3) if shown.answer(*t) != meant.answer(*t)]
    return teaching.tell(meant.restrict(max(changed, key=plainness)))


def _screen(teaching: Teaching, body: Body) -> Said:
    items, groups = body.names("items"), body.nested("groups")
    if len(items) != len(groups) or set(map(type, groups)) != {int}:
        raise ValueError("each item needs one group")
    return teaching.tell(dict(zip(items, groups, strict=True)))


def _ask_about(teaching: Teaching, body: Body) -> str:
    teaching.ask_about(body.reference("what"))
    return "Here is a question about that."


def _saying(act: Callable[[Teaching, Body], Said]) -> Callable[[Teaching, Body], str]:
    return lambda teaching, body: wording.outcome(teaching, act(teaching, body))


_SAYINGS: dict[str, Callable[[Teaching, Body], Said]] = {
    "accept": lambda t, body: t.tell("accept"),
    "skip": lambda t, body: t.tell("skip"),
    "grouping": lambda t, body: t.tell(Tree.from_nested(body.nested("grouping"))),
    "one-move": _one_move,
    "screen": _screen,
    "name": lambda t, body: t.name(body.names("items"), body.text("name")),
    "move": lambda t, body: t.move(body.reference("what"), body.reference("into")),
    "group": lambda t, body: t.group(map(body.reference, ["what", "into"]), body.text("name")),
    "rename": lambda t, body: t.rename(body.reference("what"), body.text("name")),
    "merge": lambda t, body: t.merge(body.reference("what"), body.reference("into")),
    "dissolve": lambda t, body: t.dissolve(body.reference("what")),
    "add": lambda t, body: t.add(body.text("name"), body.reference("into") or None),
    "remove": lambda t, body: t.remove(body.text("what")),
    "depth": lambda t, body: t.limit_depth(body.number("levels")),
}

ACTIONS: dict[str, Callable[[Teaching, Body], str]] = {
    **{name: _saying(act) for name, act in _SAYINGS.items()},
    "undo": lambda t, body: f"Withdrawn: {t.undo(body.number('number'))}.",
    "about": _ask_about,
}
