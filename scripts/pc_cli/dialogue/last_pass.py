"""The last pass: cut the depth, name the groups and place the stragglers."""

from collections.abc import Callable
from functools import partial

from pc_agents import Teaching
from pc_agents.teaching.replies import Edit
from pc_cli.dialogue.display import Display
from pc_gym.trees.names import printable

MOST_MEMBERS = 12  # that are listed of one group


def work_left(teaching: Teaching) -> str:
    """In words; empty if there is none."""
    groups, items = len(teaching.unnamed_groups()), len(teaching.stragglers())
    tasks = [f"name {groups:,} group{'s' * (groups > 1)}"] * bool(groups)
    return " and ".join(tasks + [f"place {items:,} straggler{'s' * (items > 1)}"] * bool(items))


def last_pass(teaching: Teaching, display: Display) -> None:
    if not work_left(teaching):
        display.say("Every group has a name, and there are no stragglers.")
    elif _name_groups(teaching, display):
        _place_stragglers(teaching, display)


def _name_groups(teaching: Teaching, display: Display) -> bool:
    """From the leaves upwards, so that a large group is shown by the names of those in it."""
    groups = teaching.unnamed_groups()[::-1]
    if groups:
        display.say("Type a name, or Enter to leave it unnamed, - to dissolve it, or q to stop.")
    for place, items in enumerate(groups, 1):
        lookup = teaching.lookup
        members = list(map(lookup.describe, lookup.find(items).children))
        more = f" and {len(members) - MOST_MEMBERS:,} more" * (len(members) > MOST_MEMBERS)
        display.say(f"\nGroup {place} of {len(groups)}", "bold")
        display.tell(f"  {', '.join(members[:MOST_MEMBERS])}{more}")

        def edit(line: str, items: list[str] = items) -> Edit:
            return teaching.dissolve(items) if line == "-" else teaching.rename(items, line)

        if not _ask(display, "name> ", edit):
            return False
    return True


def _place_stragglers(teaching: Teaching, display: Display) -> None:
    if not (items := teaching.stragglers()):
        return
    display.say("\nType a group, or Enter to leave the item alone, or q to stop. The groups are:")
    names = sorted(set(teaching.tree.labels.values()))
    display.tell(
        f"  {', '.join(names[: 5 * MOST_MEMBERS])}{', …' * (len(names) > 5 * MOST_MEMBERS)}"
    )
    for item in items:
        display.say(f"\n{printable(item)} is in no group.", "bold")
        if not _ask(display, "group> ", partial(teaching.move, item)):
            return


def _ask(display: Display, prompt: str, edit: Callable[[str], Edit]) -> bool:
    """Until a line can be carried out. False to stop."""
    while (line := display.read(prompt)) != "q":
        try:
            if line:
                edit(line)
            return True
        except ValueError as error:
            display.tell(f"Nothing changed: {error}.", "yellow")
    return False
