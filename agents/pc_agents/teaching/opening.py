"""Brings a session's file into line with what it is given this time."""

from typing import Any

from pc_agents.evaluation import roster
from pc_agents.teaching import events
from pc_agents.teaching.differences import Differences
from pc_agents.teaching.editor import FEWEST_ITEMS
from pc_agents.teaching.history import History, same_trees
from pc_agents.teaching.implications import overruled
from pc_agents.teaching.keeping import keep_firm
from pc_agents.teaching.redraft import changes_made
from pc_agents.teaching.sources import Sources
from pc_gym.checks import number
from pc_gym.files.text import note
from pc_gym.trees.names import listed
from pc_gym.trees.tree import Tree


def check_agent(agent: Any, history: History, keep_groups: bool | None) -> None:
    if history.setting.keep_groups if keep_groups is None else keep_groups:
        raise ValueError("with the groups kept, doubt picks the items, and not an agent")
    roster.entrant_for("agent", agent)


def settle(
    history: History,
    sources: Sources,
    epsilon: float | None,
    delta: float | None,
    keep_groups: bool | None,
) -> Differences | None:
    """Record any new settings. Returns the changes in an edited hierarchy, still to be applied."""
    old = history.setting
    sources.identify(history)
    first = next(iter(history.log.numbered.values()), None)
    if first and not first.said.time and sources.hierarchy and not (old.draft or sources.has_start):
        # Format 1 took only the items from such a file, and has its own tree by now.
        note("this session has no draft, so the hierarchy gives only its items; --start applies it")
        sources.hierarchy = None
    items, hierarchy = tuple(sorted(sources.keys.values())), sources.keyed_hierarchy
    _check_items(history, items)

    changes, draft = None, old.draft
    is_edited = hierarchy and not same_trees(hierarchy, history.given)
    if hierarchy and is_edited:
        changes = changes_made(history, hierarchy, set(items)) if history.log.standing else None
        draft = old.draft if changes is not None else hierarchy
    new = events.Setting(
        old.epsilon if epsilon is None else _share("epsilon", epsilon),
        old.delta if delta is None else _share("delta", delta),
        items,
        draft,
        old.keep_groups if keep_groups is None else bool(keep_groups),
    )
    if new.keep_groups and not (draft and len(draft.groups()) + len(draft.labels_above) > 1):
        raise ValueError("keeping the groups needs a draft that has some: a hierarchy, or --start")
    if events.encode_setting(new) != events.encode_setting(old):
        before = history.keyed_tree if history.log.standing else None
        history.add_event(events.encode_setting(new))
        history.replay()
        if before and draft is not old.draft:
            _note_new_draft(history, before)
    return changes


def _share(name: str, value: float) -> float:
    return number(name, value, lambda share: 0 < share < 1, "between 0 and 1")


def _check_items(history: History, items: tuple[str, ...]) -> None:
    before, now, present = set(history.setting.items), set(items), set(history.firm.names)
    remaining = (present - (before - now)) | (now - before)
    if len(remaining) < FEWEST_ITEMS:
        raise ValueError(
            f"a taxonomy needs at least {FEWEST_ITEMS} items; there are {len(remaining)}"
        )
    if history.log.numbered and not now & history.known:
        raise ValueError(
            f"{history.file.path} is a session on other items, such as {listed(sorted(before), 3)};"
            " give a new file to start afresh"
        )
    if history.log.numbered and (gone := sorted((before - now) & present)):
        note(f"{listed(gone)} left the list; their replies are kept, in case they come back")


def _note_new_draft(history: History, before: Tree) -> None:
    """The draft has taken the tree's place, and the edits are made on it again."""
    history.take(keep_firm(history.keyed_tree, history.outline, history.firm))
    history.save_tree(None, [])
    replies = [reply.said for reply in history.believed]
    against = list(overruled(replies, set(before.items), before, history.keyed_tree))
    contradicted = f" It contradicts replies {', '.join(map(str, against))}." * bool(against)
    note(
        "the hierarchy differs too much from the session's tree to be an edited copy, so it is the"
        f" new draft.{contradicted} Your replies and edits still stand"
    )
