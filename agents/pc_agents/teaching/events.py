"""The lines of a session's file, to and from what they stand for. docs/teach-file.md lists them."""

import dataclasses
from collections.abc import Collection
from functools import cache
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

from pc_agents.teaching.outline import Nodes, Outline
from pc_agents.teaching.replies import KINDS, Edit, Reply, Said, ScreenReply
from pc_agents.teaching.steps import STEPS, Mark, Step
from pc_gym.checks import number, whole
from pc_gym.trees.names import check_names, listed, refuse_repeats
from pc_gym.trees.tree import UNRESOLVED, Tree

Event = dict[str, Any]
MAX_NUMBER = 10**9
IDS_AN_EDIT = 100_000  # an edit's new groups have ids from its number times this


class Setting(NamedTuple):
    epsilon: float
    delta: float
    items: tuple[str, ...]
    draft: Tree | None
    keep_groups: bool


class Snapshot(NamedTuple):
    """The taxonomy at one moment."""

    nodes: Nodes
    settled: float | None = None
    weights: tuple[float, ...] = ()
    has_ids: bool = True  # format 1 saved only the shape


def encode_tree(tree: Tree | None) -> Event | None:
    return dict(zip(("parents", "names"), tree.nodes(single=True), strict=True)) if tree else None


def decode_tree(tree: Event | None, known: Collection[str] | None = None) -> Tree | None:
    return Outline(_read_nodes(tree, known)).tree() if tree else None


def _read_nodes(tree: Event, known: Collection[str] | None) -> Nodes:
    parents, names = tree["parents"], tree["names"]
    ids = tree.get("groups", [None] * len(names))
    if not all(0 <= parent < node for node, parent in enumerate(parents) if node):
        raise ValueError("a node comes before its parent")
    if not 1 < len(parents) == len(names) == len(ids):
        raise ValueError("its tree has unequal numbers of parents and names")
    if set(map(type, names)) - {str, type(None)} or set(map(type, ids)) - {int, type(None)}:
        raise ValueError("its tree has a name that is not text, or an id that is no number")
    above = set(parents)
    is_item = [v not in above and unit is None for v, unit in enumerate(ids)]
    items = [name for name, flag in zip(names, is_item, strict=True) if flag]
    if len(set(items)) < len(items):
        refuse_repeats(items)
    if known is not None and (unknown := set(items).difference(known)):
        raise ValueError(f"its tree has the unknown items {listed(sorted(map(str, unknown)))}")
    units = [name if flag else unit for name, unit, flag in zip(names, ids, is_item, strict=True)]
    labels = ["" if flag else name or "" for name, flag in zip(names, is_item, strict=True)]
    return Nodes(parents, units, labels)


def encode_setting(setting: Setting) -> Event:
    return {"event": "settings", **setting._asdict(), "draft": encode_tree(setting.draft)}


def decode_setting(event: Event) -> Setting:
    epsilon, delta = (
        number(k, event[k], lambda x: 0 < x < 1, "in (0, 1)") for k in ("epsilon", "delta")
    )
    items = check_names(_typed(event["items"], list[str]))
    keep_groups = _typed(event.get("keep_groups", False), bool)
    return Setting(epsilon, delta, items, decode_tree(event["draft"]), keep_groups)


def encode_snapshot(snapshot: Snapshot) -> Event:
    parents, units, labels = snapshot.nodes
    names = [u if isinstance(u, str) else n or None for u, n in zip(units, labels, strict=True)]
    groups = [None if isinstance(unit, str) else unit for unit in units]
    tree = {"parents": parents, "names": names, "groups": groups}
    return {"event": "tree", "tree": tree, "settled": snapshot.settled, "weights": snapshot.weights}


def decode_snapshot(event: Event, known: Collection[str]) -> Snapshot:
    nodes, settled = _read_nodes(event["tree"], known), event.get("settled")
    if settled is not None:
        number("settled", settled, lambda share: 0 <= share <= 1, "a share")
    weights = [
        number("weight", w, lambda w: abs(w) < 1e6, "small") for w in event.get("weights", [])
    ]
    return Snapshot(nodes, settled, tuple(weights), "groups" in event["tree"])


def encode_said(said: Said) -> Event:
    kind = {Reply: "reply", ScreenReply: "screen", Edit: "edit"}[type(said)]
    event: Event = {"event": kind, "number": said.number, kind: said.kind}
    for field in dataclasses.fields(said)[2:]:
        value = getattr(said, field.name)
        if value != field.default or field.name == "blind":
            event[field.name] = value.to_nested() if isinstance(value, Tree) else value
    event.pop("question", None)
    if said.steps:
        event["steps"] = [{"step": type(s).__name__.lower(), **vars(s)} for s in said.steps]
    return event


def decode_said(event: Event, known: Collection[str], question: int) -> Said:
    """`question` is the number that the next question has."""
    shown = Tree.from_nested(event["shown"]) if event["event"] == "reply" else None
    common: Event = {
        "number": whole("number", event["number"], 1, MAX_NUMBER),
        "kind": _typed(event[event["event"]], str),
        "steps": tuple(map(_read_step, event.get("steps", ()))),
        **{name: _typed(event.get(name), str | None) for name in ("by", "time")},
        "seconds": _typed(event.get("seconds"), float | int | None),
    }
    if shown:
        if set(shown.items).difference(known):
            raise ValueError("it names an unknown item")
        whole("the number of items shown", len(shown), 3, 6)
        if common["kind"] == "name":
            return _read_naming(event, shown, common)
        return _read_reply(event, shown, {**common, "question": question})
    common |= {"text": _typed(event["text"], str)}
    common |= {"items": tuple(_typed(event.get("items", []), list[str]))}
    if event["event"] == "edit":
        return _read_edit(event, common)
    groups, stated = _typed(event["shown"], list[int]), _typed(event["stated"], list[int | None])
    if not len(set(common["items"])) == len(groups) == len(stated):
        raise ValueError("its lists differ in length")
    return ScreenReply(**common, question=question, shown=tuple(groups), stated=tuple(stated))


def _read_reply(event: Event, shown: Tree, common: Event) -> Reply:
    kind, items = common["kind"], tuple(event.get("items", ()))
    grouping = Tree.from_nested(event["grouping"]) if kind == "grouping" else None
    spoken_of = grouping.items if grouping else items
    counts = {"together": [3], "equal": [3], "grouping": range(3, 7)}.get(kind, [0])
    are_shown = len(set(spoken_of) & set(shown.items)) == len(spoken_of)
    if kind not in KINDS or len(spoken_of) not in counts or not are_shown:
        raise ValueError(f"{kind!r} with {spoken_of!r} is no reply to that tree")
    common |= {name: _typed(event.get(name), str | None) for name in ("reason", "agent")}
    again, blind = _typed(event.get("again"), int | None), bool(event["blind"])
    return Reply(**common, shown=shown, blind=blind, items=items, grouping=grouping, again=again)


def _read_naming(event: Event, shown: Tree, common: Event) -> Edit:
    """Format 1 kept the name of a group as a reply."""
    items, name = tuple(event["items"]), str(event.get("name", ""))
    if not 2 <= len(items) == len(set(items) & set(shown.items)):
        raise ValueError(f"'name' with {items!r} is no reply to that tree")
    apart = sorted(set(shown.items) - set(items))
    common["steps"] = (Mark(common["number"] * IDS_AN_EDIT, name, list(items), apart),)
    text = f"the group of {', '.join(items)} is called {name}"
    return Edit(**common, text=text, items=items, name=name)


def _read_edit(event: Event, common: Event) -> Edit:
    implies = [tuple(_typed(row, list[str | int])) for row in event.get("implies", ())]
    for *items, answer in implies:
        whole("an implied answer", answer, 0, UNRESOLVED)
        whole("the number of its items", len(set(_typed(items, list[str]))), 3, 3)
    return Edit(
        **common,
        regroups=_typed(event.get("regroups", False), bool),
        implies=tuple(implies),
        overrules=tuple(_typed(event.get("overrules", []), list[int])),
        name=_typed(event.get("name", ""), str),
    )


def _read_step(fields: Event) -> Step:
    if fields["step"] not in STEPS:
        raise ValueError(f"there is no step {fields['step']!r}")
    step = STEPS[fields["step"]]
    made: Step = step(**{f.name: _typed(fields[f.name], f.type) for f in dataclasses.fields(step)})
    return made


def _typed(value: Any, wanted: Any) -> Any:
    """The value, if it is of that type, which may be a union or a list."""
    types, in_lists = _allowed(wanted)
    if type(value) not in types or (type(value) is list and set(map(type, value)) - in_lists):
        raise TypeError
    return value


@cache
def _allowed(wanted: Any) -> tuple[set[type], set[type]]:
    options = get_args(wanted) if get_origin(wanted) is UnionType else (wanted,)
    lists = [get_args(option)[0] for option in options if get_origin(option) is list]
    return {get_origin(o) or o for o in options}, _allowed(lists[0])[0] if lists else set()
