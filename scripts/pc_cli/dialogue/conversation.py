"""The loop that shows a question, reads a line and carries it out."""

import re
from pathlib import Path

from pc_agents import Teaching
from pc_agents.teaching.replies import Said
from pc_cli import wording
from pc_cli.dialogue import help, parsing
from pc_cli.dialogue.display import MOST_LINES, Display
from pc_cli.dialogue.editing import EDITS, Editing
from pc_cli.dialogue.last_pass import last_pass, work_left
from pc_cli.exports import Exports

STAND_ALONE = ("a", "s", "u", "h", "d", "f", "?", "changes")


class Conversation:
    def __init__(self, teaching: Teaching, exports: Exports) -> None:
        self.teaching, self.exports, self.display = teaching, exports, Display(teaching)
        self.shown: tuple[str, ...] = ()  # the items by their numbers on the screen

    def run(self) -> None:
        """Converse until the person leaves."""
        self.greet()
        try:
            while self.converse():
                pass
        except EOFError, KeyboardInterrupt:
            self.display.say()
        if self.teaching.draft and (changes := self.teaching.changes()):
            self.display.say("Changes from the draft:")
            self.display.list(changes, "", MOST_LINES)

    def greet(self) -> None:
        teaching, say = self.teaching, self.display.say
        if replies := len(teaching.history.standing):
            say(f"Resuming with {replies:,} replies on {len(teaching.items):,} items.")
            return
        say(f"{wording.expectation(teaching)} You can stop at any time.")
        if not teaching.sources.features:
            say("If the names are ordinary words, --features names will save questions.")
        say(help.SCREEN_INTRODUCTION if teaching.keeps_groups else help.TREE_INTRODUCTION)
        if not teaching.keeps_groups:
            say(f"It ends with a certificate: {wording.guarantee(teaching)}")

    def converse(self) -> bool:
        """One question, until something changes. False to leave."""
        teaching, display = self.teaching, self.display
        was_certified = teaching.status.certified
        self.shown = display.question()
        while True:
            line = display.read("> ")
            word, rest = parsing.command(line)
            if word == "q":
                return False
            try:
                if line and self.obey(word, rest, line):
                    break
            except (ValueError, PermissionError) as error:
                display.tell(f"Nothing changed: {error}.", "yellow")
        if was_certified or not teaching.status.certified:
            return True
        rounds, meaning = teaching.status.rounds, wording.guarantee(teaching)
        display.say(f"\nCertified after {rounds:,} questions: {meaning}", "bold green")
        self.offer_last_pass()
        return False

    def offer_last_pass(self) -> None:
        self.cut_depth()
        if work := work_left(self.teaching):
            self.display.say(f"Type f to {work}, or Enter to leave.")
            if parsing.command(self.display.read("finish> "))[0] == "f":
                last_pass(self.teaching, self.display)

    def cut_depth(self) -> None:
        depth = self.exports.depth
        if depth and self.exports.tree(self.teaching) != self.teaching.tree:
            self.report(self.teaching.limit_depth(depth))

    def report(self, said: Said) -> None:
        self.display.tell(wording.outcome(self.teaching, said))

    def obey(self, word: str, rest: str, line: str) -> bool:
        """Carry out a command. True if the question should be drawn anew."""
        teaching, display = self.teaching, self.display
        if word in STAND_ALONE and rest:
            raise ValueError(f"{line!r} is not a reply; {word} stands alone")
        if word in EDITS:
            self.report(getattr(Editing(teaching, self.shown), word)(rest))
        elif word in ("a", "s"):
            teaching.tell("accept" if word == "a" else "skip")
        elif word in ("u", "w"):
            if word == "w" and not rest.isdecimal():
                raise ValueError("give the number of the reply to withdraw; h lists them")
            display.tell(f"Withdrawn: {teaching.undo(int(rest) if rest else None)}.")
        elif word == "about":
            what = re.sub(r"^(me )?about ", "", rest)
            teaching.ask_about(parsing.reference(what, teaching.lookup, self.shown))
        elif word == "f":
            self.cut_depth()
            last_pass(teaching, display)
        elif word == "e":
            self.export(rest)
            return False
        elif self.look(word, rest):
            return word in ("t", "h", "d")  # these may have pushed the question off the screen
        else:
            self.report(self.correct(f"= {rest}" if word == "=" else line))
        return True

    def look(self, word: str, rest: str) -> bool:
        """Carry out a command that changes nothing. False if it is none of those."""
        teaching, display = self.teaching, self.display
        if word == "?":
            display.say(help.SCREEN_REPLIES if teaching.keeps_groups else help.TREE_REPLIES)
            display.say(help.COMMANDS)
        elif word == "t":
            lookup = teaching.lookup
            group = lookup.group(parsing.reference(rest or "top level", lookup, self.shown))
            items = [lookup.names[key] for key in group.items()]
            if not group.parent or len(items) > 1:
                display.draw(teaching.tree.restrict(items) if group.parent else teaching.tree)
            else:
                display.list(items, "That group is empty.")
        elif word == "h":
            display.replies()
        elif word == "d":
            display.doubts()
        elif word == "find":
            display.list(teaching.find(rest), "No name has that in it.", MOST_LINES)
        elif word == "changes":
            display.list(teaching.changes(), "Nothing differs from a draft.")
        else:
            return False
        return True

    def correct(self, line: str) -> Said:
        teaching = self.teaching
        if teaching.keeps_groups and line[0].isdecimal():
            return teaching.tell(parsing.fixes(line, teaching.ask()))
        if not teaching.keeps_groups and re.fullmatch(r"[\d\s,|=]+", line):
            return teaching.tell(parsing.correction(line, self.shown), equal="=" in line)
        if not teaching.keeps_groups and re.fullmatch(r"[\d\s,()\[\]]+", line):
            return teaching.tell(parsing.grouping(line, self.shown))
        raise ValueError(f"{line!r} is not a reply; ? lists them")

    def export(self, name: str) -> None:
        paths = [Path(name.strip("'\"")).expanduser()] if name else self.exports.paths
        if not paths:
            raise ValueError("say where to export, such as: e tree.svg")
        self.exports.write_all(self.teaching, paths, self.display.tell)
