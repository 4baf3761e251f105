"""Applies the changes that a person made to a hierarchy's file between two sittings."""

from collections.abc import Iterator
from contextlib import contextmanager

from pc_agents.teaching.differences import Differences, differences, match
from pc_agents.teaching.editor import Editor
from pc_agents.teaching.history import History
from pc_agents.teaching.outline import Node, Outline
from pc_gym.files.text import note
from pc_gym.trees.tree import Tree


def changes_made(history: History, edited: Tree, listed: set[str]) -> Differences | None:
    """From the file as it was last given or from the present tree, whichever it is a copy of.

    None if so much differs that it is a copy of neither. A `listed` item is not gone, even if the
    hierarchy lacks it.
    """
    new = Outline.of(edited)
    bases = [Outline.of(history.given)] if history.given else []
    nearest = min(
        (differences(base, new) for base in [*bases, history.outline.copy()]),
        key=lambda found: found.size,
    )
    groups = sum(not node.is_item for node in nearest.old.root.walk())
    replaced = min(sum(not node.is_item for node in some) for some in (nearest.made, nearest.gone))
    is_copy = len(nearest.moved) <= max(3, len(edited) / 3) and replaced <= max(2, groups / 2)
    gone = [node for node in nearest.gone if node.unit not in listed]
    return nearest._replace(gone=gone) if is_copy else None


def apply_changes(editor: Editor, changes: Differences) -> None:
    """Make the same changes to the present tree, which may have changed in other ways."""
    present = {old: now for now, old in match(changes.old, editor.outline).items()}
    here = {new: present[old] for new, old in changes.pairs.items() if old in present}
    for node in changes.made:
        if isinstance(node.unit, str):
            with _told_if_refused():
                here[node] = editor.outline.node.get(node.unit) or editor.add(node.unit)
    made, moved = set(changes.made), set(changes.moved)
    for old in changes.gone:
        if old in present:
            with _told_if_refused():
                (editor.remove if old.is_item else editor.dissolve)(present[old])

    def counterpart(group: Node) -> Node:
        """A group that the present tree lacks is made."""
        if group not in here:
            assert group.parent
            parent = next(here[above] for above in group.ancestors() if above in here)
            here[group] = editor.make(group.name, [], None, [])
            editor.move(here[group], parent)
        return here[group]

    for node in changes.renamed:
        if node in here:
            with _told_if_refused():
                editor.rename(here[node], node.name)
    for node in list(changes.new.root.walk())[1:]:
        assert node.parent
        with _told_if_refused():
            if node in made and not node.is_item:
                counterpart(node)
            elif node in here and ({node, node.parent} & made or node in moved):
                editor.move(here[node], counterpart(node.parent))


@contextmanager
def _told_if_refused() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        note(f"one change in the hierarchy contradicts the session, and is left out: {error}")
