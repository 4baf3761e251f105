"""Everything that the conversation prints."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterable

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console

from pc_agents import Teaching
from pc_agents.teaching.replies import Reply, Said
from pc_cli import wording
from pc_cli.dialogue import help
from pc_gym.trees.drawing import outline
from pc_gym.trees.names import printable
from pc_gym.trees.tree import Tree

MOST_DOUBTS = 5  # that are drawn
MOST_LINES = 20  # of a list that nobody asked to see whole


class Display:
    def __init__(self, teaching: Teaching) -> None:
        self.teaching = teaching
        self.console = Console(markup=False, highlight=False, emoji=False)
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401  (arrow keys, where the platform has it)

    def say(self, text: str = "", style: str | None = None) -> None:
        """The program's own text, which may have several lines."""
        self.console.print(text, style=style)

    def tell(self, text: object, style: str | None = None) -> None:
        """Text that may quote the user's."""
        self.say(printable(text), style)

    def list(self, lines: Iterable[str], if_none: str, most: int | None = None) -> None:
        every = [f"  {line}" for line in lines] or [if_none]
        for line in every[:most]:
            self.tell(line)
        if most and len(every) > most:
            self.say(f"  … and {len(every) - most:,} more")

    def read(self, prompt: str) -> str:
        line = input(prompt).strip()
        if not sys.stdin.isatty():
            self.tell(line)
        return line

    def question(self) -> tuple[str, ...]:
        """Returns the items in the order of their numbers."""
        teaching, question = self.teaching, self.teaching.ask()
        heading = [f"Question {teaching.status.rounds + 1}", *wording.progress(teaching)]
        self.say("\n" + "  |  ".join(heading), "bold")
        if reason := wording.reason(teaching):
            self.say(reason)
        if isinstance(question, dict):
            self._screen(question)
            return tuple(question)

        def leaf(item: str) -> str:
            group = teaching.group_of(item)
            return printable(
                f"{question.leaves.index(item) + 1}. {item}" + f"  (in {group})" * bool(group)
            )

        self.draw(question, leaf)
        self.say(help.TREE_KEYS, "dim")
        return tuple(question.leaves)

    def _screen(self, groups: dict[str, str]) -> None:
        items = list(map(printable, groups))
        width = min(max(map(cell_len, items)), self.console.width // 2)
        for number, (item, group) in enumerate(zip(items, groups.values(), strict=True), 1):
            padded = set_cell_size(item, max(width, cell_len(item)))
            self.tell(f"{number:4}. {padded}  in {group}")
        self.say(help.SCREEN_KEYS, "dim")

    def replies(self) -> None:
        lines = (f"{r.number:3}  {wording.origin(r)}: {r}" for r in self.teaching.replies)
        self.list(lines, "No replies yet.")

    def doubts(self) -> None:
        doubts = self.teaching.doubtful_replies()
        for doubt, said in doubts[:MOST_DOUBTS]:
            self._doubt(doubt, said)
        if rest := [str(said.question) for _, said in doubts[MOST_DOUBTS:]]:
            self.say(f"Less doubtful: questions {', '.join(rest)}.")
        if not doubts:
            self.say("No reply is doubtful.")

    def _doubt(self, doubt: float, said: Said) -> None:
        self.say(
            f"\nQuestion {said.question}  |  {min(doubt, 0.99):.0%} doubtful"
            f"  |  w {said.number} withdraws it",
            "bold",
        )
        if isinstance(said, Reply) and said.stated:
            self.say("You accepted:" if said.kind == "accept" else "You said:")
            self.draw(said.stated)
        else:
            self.tell(f"You said: {said}")

    def draw(self, tree: Tree, leaf: Callable[[str], str] = printable) -> None:
        """Fold long names under themselves, carrying the tree's lines down beside them."""
        for line in outline(tree, leaf, deepest=self.console.width // 3):
            stem = line[: len(line) - len(line.lstrip("┌┬├└─│┐╷… "))]
            beneath = re.sub("[^│]", " ", re.sub("[┌┬├┐╷]", "│", stem)) + "   "
            first, *rest = chop_cells(
                line[len(stem) :], max(self.console.width - cell_len(beneath) - 2, 10)
            ) or [""]
            self.console.print(
                "\n".join([f"  {stem}{first}", *(f"  {beneath}{part}" for part in rest)]),
                soft_wrap=True,
            )
