"""The conversation of `pc-gym teach`: plain lines that scroll, so any terminal will do."""

import contextlib
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from rich.cells import cell_len, chop_cells
from rich.console import Console

from pc_agents import Conflict, Teaching
from pc_cli.exports import Exports
from pc_gym.trees.drawing import outline
from pc_gym.trees.names import printable
from pc_gym.trees.tree import Tree

KEYS = """\
  a  all correct    1 2 3  1 and 2 belong together, apart from 3
  s  skip           = 1 2 3  the three are equally related
  u  undo    n 1 2 NAME  name a group    t  whole tree    ?  more    q  quit"""

HELP = """\
Items that branch off together belong together. Accept the tree if all of it is
right. If not, correct any one thing; the most glaring mistake helps most.
  a            accept: every grouping shown is right
  2 5 1        items 2 and 5 belong together, apart from item 1
  = 2 5 1      no two of these three are closer than the others
  n 2 5 Birds  name the smallest group shown that holds items 2 and 5
  s            skip this question
  u            undo your latest reply
  h            list your replies;  w 12  withdraws reply 12
  t            show the whole tree
  e [FILE]     export the tree: .nwk, .txt (paths), .csv, .svg or .png
  q            quit; run the same command to go on"""

WORDS = {
    "accept": "a",
    "y": "a",
    "yes": "a",
    "ok": "a",
    "skip": "s",
    "undo": "u",
    "name": "n",
    "tree": "t",
    "v": "t",
    "view": "t",
    "history": "h",
    "withdraw": "w",
    "export": "e",
    "quit": "q",
    "exit": "q",
    "help": "?",
    "equal": "=",
}


class Dialogue:
    def __init__(self, teaching: Teaching, session: Path, exports: Exports) -> None:
        self.teaching, self.session, self.exports = teaching, session, exports
        self.console = Console(markup=False, highlight=False, emoji=False)
        self.shown: list[str] = []  # the items by their numbers on the screen
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401  (arrow keys, where the platform has it)

    def say(self, text: str = "", style: str | None = None) -> None:
        self.console.print(text, style=style)

    def run(self) -> bool:
        """Converse until the person leaves. False if an export then fails."""
        self.greet()
        try:
            while self.converse():
                pass
        except (EOFError, KeyboardInterrupt):
            self.say()
        self.say(f"Your replies are in {printable(self.session)}. Run the same command to go on.")
        if not self.exports.paths:
            self.say("Add --export tree.svg (or .nwk, .txt, .csv, .png) to write the tree.")
        return self.export(self.exports.paths)

    def greet(self) -> None:
        teaching = self.teaching
        if teaching.replies:
            self.say(
                f"Resuming with {len(teaching.replies):,} replies on {len(teaching.items):,} items."
            )
            return
        self.say(
            f"{len(teaching.items):,} items."
            f" Expect roughly {round(teaching.expected_questions, -1):,}"
            " questions, or fewer with good features or a draft. You can stop at any time."
        )
        self.say(
            "".join(HELP.splitlines(keepends=True)[:2])
            + self.meaning("It ends with a certificate:")
        )

    def meaning(self, opening: str) -> str:
        return (
            f"{opening} with {100 * (1 - self.teaching.delta):.6g}% confidence, you would"
            f" correct at most {100 * self.teaching.epsilon:.6g}% of random questions like these."
            " A single item can still be misplaced."
        )

    def converse(self) -> bool:
        """One question or conflict, until something changes. False to leave."""
        certified = self.teaching.status.certified
        try:
            self.show_question(self.teaching.ask())
            prompt = "> "
        except Conflict as conflict:
            self.show_conflict(conflict)
            prompt = "withdraw> "
        while True:
            line = input(prompt).strip()
            if not sys.stdin.isatty():
                self.say(printable(line))
            word, rest = _split(line)
            if word == "q":
                return False
            try:
                if line and self.obey(word, rest, line):
                    break
            except Conflict:
                break
            except (ValueError, PermissionError) as error:
                self.say(f"Nothing changed: {printable(error)}.", "yellow")
        if self.teaching.status.certified and not certified:
            self.say(
                self.meaning(f"\nCertified after {self.teaching.status.rounds:,} questions:"),
                "bold green",
            )
            return False
        return True

    def obey(self, word: str, rest: str, line: str) -> bool:
        """Carry out a command. True if the question should be drawn anew."""
        teaching = self.teaching
        if word in ("a", "s", "u", "t", "h", "?") and rest:
            raise ValueError(f"{line!r} is not a reply; {word} stands alone")
        if word == "?":
            self.say(HELP)
        elif word == "t":
            self.draw(outline(teaching.tree, deepest=self.console.width // 3))
        elif word == "h":
            self.say("\n".join(f"{r.number:4}  {r}" for r in teaching.replies) or "No replies yet.")
        elif word == "e":
            self.export_now(rest)
            return False
        elif word == "u":
            self.say(f"Withdrawn: {teaching.undo()}.")
        elif word == "w" or not self.shown:
            if not (number := rest if word == "w" else line).isdecimal():
                raise ValueError("give the number of the reply to withdraw")
            self.say(f"Withdrawn: {teaching.undo(int(number))}.")
        elif word == "n":
            parts = re.fullmatch(r"((?:\d{1,2}\b[\s,]*){2,}):?\s*(.+)", rest)
            if not parts or re.fullmatch(r"[\d\s,]+", rest):
                raise ValueError("to name a group, give two of its numbers and a name: n 1 2 Birds")
            teaching.name(self.items(parts[1]), parts[2])
        elif word in ("a", "s"):
            teaching.tell("accept" if word == "a" else "skip")
        elif re.fullmatch(r"[\d\s,|=]+", numbers := rest if word == "=" else line):
            teaching.tell(self.triplet(numbers), equal=word == "=" or "=" in line)
            self.say(f"Noted: {teaching.replies[-1]}.")
        else:
            raise ValueError(f"{line!r} is not a reply; ? lists them")
        return True

    def items(self, text: str) -> list[str]:
        numbers = [int(digit) for digit in re.findall(r"\d+", text)]
        if wrong := [n for n in numbers if not 1 <= n <= len(self.shown)]:
            raise ValueError(
                f"there is no item {wrong[0]}; they are numbered 1 to {len(self.shown)}"
            )
        return [self.shown[n - 1] for n in numbers]

    def triplet(self, text: str) -> list[str]:
        # With at most six items, 251 can only mean 2 5 1.
        sides = [self.items(" ".join(side)) for side in text.split("|")]
        items = [item for side in sorted(sides, key=len, reverse=True) for item in side]
        if (
            not len(items) == len(set(items)) == 3
            or (len(sides) > 2)
            or (len(sides) == 2 and "=" in text)
        ):
            raise ValueError("a correction takes three different numbers, such as 1 2 3")
        return items

    def export_now(self, name: str) -> None:
        paths = [Path(name.strip("'\"")).expanduser()] if name else self.exports.paths
        if not paths:
            raise ValueError("say where to export, such as: e tree.svg")
        self.export(paths)

    def export(self, paths: Sequence[Path]) -> bool:
        """Write every file that can be written. False if any cannot."""
        all_written = True
        for path in paths:
            try:
                self.exports.write(self.teaching.tree, path)
                self.say(f"Wrote {printable(path)}.")
            except (ValueError, OSError) as error:
                self.say(f"Did not write {printable(path)}: {printable(error)}.", "yellow")
                all_written = False
        return all_written

    def show_question(self, question: Tree) -> None:
        status, self.shown = self.teaching.status, question.leaves
        check = "certified" if status.certified else f"certificate {status.passed}/{status.needed}"
        self.say(
            f"\nQuestion {status.rounds + 1}  |  "
            f"settled: about {int(status.settled * 20) * 5}%  |  {check}",
            "bold",
        )
        self.draw(
            outline(question, lambda name: f"{self.shown.index(name) + 1}. {printable(name)}")
        )
        self.say(KEYS, "dim")

    def show_conflict(self, conflict: Conflict) -> None:
        self.shown = []
        self.say("\nThese replies cannot all be true:", "bold yellow")
        for reply in conflict.replies:
            self.say(f"{reply.number:4}  {reply}")
        self.say("Type the number of the one to withdraw, or u for the latest.")

    def draw(self, lines: list[str]) -> None:
        """Fold long names under themselves, carrying the tree's lines down beside them."""
        for line in lines:
            stem = line[: len(line) - len(line.lstrip("┌┬├└─│┐╷… "))]
            beneath = re.sub("[^│]", " ", re.sub("[┌┬├┐╷]", "│", stem)) + "   "
            first, *rest = chop_cells(
                line[len(stem) :], max(self.console.width - cell_len(beneath) - 2, 10)
            ) or [""]
            self.console.print(
                "\n".join([f"  {stem}{first}", *(f"  {beneath}{part}" for part in rest)]),
                soft_wrap=True,
            )


def _split(line: str) -> tuple[str, str]:
    """The command's letter, and what follows it."""
    word, rest = (f"= {line[1:]}" if line.startswith("=") else f"{line} ").split(" ", 1)
    return WORDS.get(word.lower(), word.lower()), rest.strip()
