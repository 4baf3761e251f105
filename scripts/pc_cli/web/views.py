"""What the page is told of a session, as JSON."""

import hashlib
from collections.abc import Callable
from typing import Any

from pc_agents import Teaching
from pc_agents.teaching import finishing
from pc_agents.teaching.replies import Reply, Said
from pc_cli import wording
from pc_cli.web.images import Images
from pc_gym.round.replies import Change
from pc_gym.trees.tree import Tree

RECENT = 8
MOST_LISTED = 40
DOUBTFUL_ITEM = 0.25

View = dict[str, Any]


def version(teaching: Teaching) -> str:
    """Names the open question and all that was said before it, also across a restart."""
    question, entries = teaching.ask(), teaching.history.log.entries
    shown = question.to_nested() if isinstance(question, Tree) else question
    said = sum(not isinstance(entry, Change) for entry in entries)
    return hashlib.sha256(repr((said, shown)).encode()).hexdigest()[:16]


def state(teaching: Teaching, images: Images) -> View:
    question, history = _question(teaching), teaching.history
    names, (parents, units, labels) = history.firm.names, history.outline.as_nodes()
    return {
        "version": version(teaching),
        "question": question,
        "status": teaching.status._asdict(),
        "progress": wording.progress(teaching),
        "expectation": wording.expectation(teaching),
        "guarantee": wording.guarantee(teaching),
        "lacksFeatures": not teaching.sources.features,
        "recent": [_said(said.renamed(names)) for said in history.standing[: -RECENT - 1 : -1]],
        # For each node: its parent, name, id if it is a group that has one, and image.
        "nodes": [
            [parent, names[unit], "item", images.number.get(unit)]
            if isinstance(unit, str)
            else [parent, label, unit, None]
            for parent, unit, label in zip(parents, units, labels, strict=True)
        ],
    }


def _question(teaching: Teaching) -> View:
    asked, lookup = teaching.ask(), teaching.lookup
    view = {"number": teaching.status.rounds + 1, "reason": wording.reason(teaching)}
    if isinstance(asked, Tree):
        groups = [[item, teaching.group_of(item)] for item in asked.items]
        return view | {"tree": asked.nodes(), "groups": groups}
    return view | {
        "rows": [[lookup.names[key], group] for key, group in teaching.screen().items()],
        "choices": _choices(teaching, lambda node: isinstance(node.unit, int)),
    }


def _choices(teaching: Teaching, is_wanted: Callable[[Any], bool]) -> list[tuple[Any, str]]:
    lookup = teaching.lookup
    groups = filter(is_wanted, lookup.outline.root.walk())
    choices = [(node.unit, lookup.describe(node)) for node in groups]
    return sorted(choices, key=lambda choice: choice[1].casefold())


def _said(said: Said) -> View:
    return {"number": said.number, "origin": wording.origin(said), "text": str(said)}


def doubts(teaching: Teaching, images: Images) -> View:
    """Apart from `state`, so that the next question does not wait for it."""
    replies = [
        _said(said)
        | {"doubt": doubt}
        | {"tree": said.stated.nodes() if isinstance(said, Reply) and said.stated else None}
        for doubt, said in teaching.doubtful_replies()[:MOST_LISTED]
    ]
    items = [item for item, doubt in teaching.doubts_of_items().items() if doubt >= DOUBTFUL_ITEM]
    return {"replies": replies, "items": items}


def last_pass(teaching: Teaching, images: Images) -> View:
    lookup = teaching.lookup
    unnamed = finishing.unnamed_groups(lookup.outline)[::-1]
    return {
        "unnamedCount": len(unnamed),
        "unnamed": [
            {
                "group": node.unit or [lookup.names[node.items()[i]] for i in (0, -1)],
                "members": list(map(lookup.describe, node.children[:MOST_LISTED])),
            }
            for node in unnamed[:MOST_LISTED]
        ],
        "stragglers": teaching.stragglers()[:MOST_LISTED],
        "choices": _choices(teaching, lambda node: bool(node.name and node.parent)),
        "changes": teaching.changes() if teaching.draft else None,
        "depth": teaching.history.firm.depth,
    }


VIEWS: dict[str, Callable[[Teaching, Images], View]] = {
    "version": lambda teaching, _: {"version": version(teaching)},
    "state": state,
    "doubts": doubts,
    "last-pass": last_pass,
}
