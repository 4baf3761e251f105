"""Reads what a caller says of a question as the fields of a reply."""

from collections.abc import Mapping, Sequence
from typing import Any

from pc_agents.teaching.editor import Editor
from pc_agents.teaching.replies import rename_items
from pc_gym.trees.tree import UNRESOLVED, Tree

WORDS = ("accept", "skip")


def about_a_tree(reply: Any, equal: bool, shown: Tree, keys: Mapping[str, str]) -> dict[str, Any]:
    """`shown` has the items' keys, and `keys` gives the key for each name that was shown."""
    if isinstance(reply, str) and reply in WORDS:
        return {"kind": reply}
    is_flat = isinstance(reply, Sequence) and all(isinstance(part, str) for part in reply)
    if is_flat and len(reply) == len(keys.keys() & set(reply)) == 3 and not isinstance(reply, str):
        return {"kind": "equal" if equal else "together", "items": tuple(keys[n] for n in reply)}
    grouping = reply
    if isinstance(reply, list | tuple) and (not is_flat or (equal and len(reply) > 3)):
        grouping = Tree.from_nested(reply)
    if not isinstance(grouping, Tree) or len(grouping) < 3 or set(grouping.items) - keys.keys():
        raise ValueError(
            "a reply is 'accept', 'skip', three of the question's items, or a grouping of three"
            f" or more of them such as [['a', 'b'], 'c', 'd'], not {reply!r}"
        )
    grouping = rename_items(grouping.with_labels({}, {}), keys)
    if grouping == shown:
        return {"kind": "accept"}
    if len(grouping) > 3:
        return {"kind": "grouping", "grouping": grouping}
    (a, b, c), answer = grouping.items, grouping.answer(*grouping.items)
    items = [(a, b, c), (a, c, b), (b, c, a), (a, b, c)][answer]
    return {"kind": "equal" if answer == UNRESOLVED else "together", "items": items}


def about_a_screen(reply: Any, shown: Mapping[str, int], editor: Editor) -> dict[str, Any]:
    """`shown` has each item's group by its key. The editor moves those that are elsewhere."""
    lookup, outline = editor.lookup, editor.outline
    if isinstance(reply, str) and reply in WORDS:
        stated = dict(shown) if reply == "accept" else {}
    elif isinstance(reply, Mapping) and reply:
        stated = {}
        for item, group in reply.items():
            key, unit = lookup.item(item).unit, lookup.group(group).unit
            if key not in shown:
                raise ValueError(f"{item!r} is not on this screen; move it instead")
            if not isinstance(unit, int):
                raise ValueError(f"{group!r} is none of the groups that are kept; name it first")
            stated[str(key)] = unit
    else:
        raise ValueError(
            f"a reply is 'accept', 'skip' or a dict from items to their groups, not {reply!r}"
        )
    fixes = [
        f"{editor.names[key]} belongs in {lookup.describe(outline.node[group])}"
        for key, group in stated.items()
        if group != shown[key]
    ]
    for key, group in stated.items():
        item = outline.node[key]
        if item.group_id() != group or not editor.firm.is_placed(item):
            editor.move(item, outline.node[group])
    kind = "fix" if fixes else "accept" if stated else "skip"
    first = editor.names[next(iter(stated or shown))]
    summary = f"{'accepted' if stated else 'skipped'} {first} and {len(stated or shown) - 1} more"
    return {
        "kind": kind,
        "items": tuple(shown),
        "shown": tuple(shown.values()),
        "stated": tuple(map(stated.get, shown)),
        "text": "; ".join(fixes) or summary,
        "steps": tuple(editor.steps),
    }
