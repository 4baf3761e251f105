"""What is left to do by hand once the questions are over."""

from pc_agents.teaching.outline import Node, Outline


def unnamed_groups(outline: Outline) -> list[Node]:
    """From the top downwards."""
    groups = list(outline.root.walk())[1:]
    return [node for node in groups if not node.is_item and not node.name and node.children]


def stragglers(outline: Outline) -> list[Node]:
    """The items at the top level, unless most items are there."""
    top = outline.root
    while len(top.children) == 1 and not top.children[0].is_item:
        top = top.children[0]
    items = [node for node in top.children if node.is_item]
    return items if 2 * len(items) < len(top.items()) else []
