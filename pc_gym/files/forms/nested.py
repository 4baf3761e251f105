"""JSON: objects that have a name and children, or objects whose keys are the names."""

import json
from typing import Any

from pc_gym.files import headers
from pc_gym.files.cells import as_cell
from pc_gym.files.forms.building import from_nodes
from pc_gym.files.tables import Table
from pc_gym.files.text import note
from pc_gym.trees.names import listed, refuse_repeats
from pc_gym.trees.tree import Tree

CHILDREN = ("children", "subcategories", "subcategory", "narrower", "nodes", "items", "child_ids")
MOST_LEVELS = 200  # that are written, since readers of JSON recurse


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        refuse_repeats([key for key, _ in pairs], "an object has these keys more than once")
    return found


def parse(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise ValueError(f"bad JSON at line {error.lineno}: {error.msg}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply; use Newick") from None


def as_table(value: Any) -> Table | None:
    """A list of objects that hold no lists or objects is a table."""
    while isinstance(value, dict) and len(value) == 1 and _children_key(value) is None:
        (value,) = value.values()
    if not (isinstance(value, list) and value and all(isinstance(row, dict) for row in value)):
        return None
    if any(isinstance(cell, list | dict) for row in value for cell in row.values()):
        return None
    header = list(dict.fromkeys(key for row in value for key in row))
    return Table(header, [[as_cell(row.get(key)) for key in header] for row in value])


def read(value: Any) -> Tree:
    parents, names, values, unused = [-1], list[str | None](), [(None, value)], dict[str, None]()
    for node, (key, content) in enumerate(values):
        name, below = _name_and_children(content, unused)
        if key is not None and name is not None and not isinstance(content, dict):
            raise ValueError(
                f"in {key!r}: {name!r}, either could be the group;"
                " write each group's members as a list"
            )
        names.append(name if key is None or name else key)
        parents += [node] * len(below)
        values += below
    if unused:
        note(f"the keys {listed(list(unused))} are not taken as names or children")
    return from_nodes(parents, names)


def _children_key(content: dict[str, Any]) -> str | None:
    known = (key for key in content if key.casefold() in CHILDREN)
    return next((key for key in known if isinstance(content[key], list | dict)), None)


def _name_key(content: dict[str, Any]) -> str | None:
    texts = [key for key, value in content.items() if isinstance(value, str | int | float)]
    named = [key for key in texts if headers.is_name(key)]
    named.sort(key=lambda key: key.casefold() != "name")
    return next(iter(named or filter(headers.is_id, texts)), None)


def _name_and_children(content: Any, unused: dict[str, None]) -> tuple[str | None, list[Any]]:
    """Each child comes with the key that names it, or with None."""
    if isinstance(content, list):
        return None, [(None, str(c) if isinstance(c, int | float) else c) for c in content]
    if not isinstance(content, dict):
        return (content if isinstance(content, str) else None), []
    name, children = _name_key(content), _children_key(content)
    if name is None and children is None:
        return None, list(content.items())
    if children is None:  # under some other key, if just one holds objects
        lists = [k for k, v in content.items() if isinstance(v, list) and dict in map(type, v)]
        if len(lists) > 1:
            raise ValueError(f"any of {listed(lists)} could hold the children; call one 'children'")
        children = next(iter(lists), None)
    elif children == "child_ids":
        raise ValueError("its nodes list their children by id; write a table of ids and parents")
    unused.update(dict.fromkeys(key for key in content if key not in (name, children)))
    below = content[children] if children else []
    below = list(below.items()) if isinstance(below, dict) else _name_and_children(below, unused)[1]
    return (None if name is None else str(content[name])), below


def write(tree: Tree) -> str:
    parents, names = tree.nodes(single=True)
    nodes, depths = [dict[str, Any](name=name) if name else {} for name in names], [0]
    for node, parent in enumerate(parents[1:], 1):
        nodes[parent].setdefault("children", []).append(nodes[node])
        depths.append(depths[parent] + 1)
    if max(depths) > MOST_LEVELS:
        raise ValueError(f"JSON holds at most {MOST_LEVELS} levels; use .nwk")
    return json.dumps(nodes[0], indent=1, ensure_ascii=False) + "\n"
