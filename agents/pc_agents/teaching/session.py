"""The loop of `pc-gym teach`, for any front end."""

import dataclasses
import getpass
import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from pc_agents.evaluation.task import MAX_SEED
from pc_agents.teaching import events, opening, screens, statements
from pc_agents.teaching.differences import Differences
from pc_agents.teaching.editor import FEWEST_ITEMS, Editor, clean_name
from pc_agents.teaching.edits import Edits
from pc_agents.teaching.history import History, same_trees
from pc_agents.teaching.lookup import Reference
from pc_agents.teaching.questions import Question, TreeQuestions
from pc_agents.teaching.redraft import apply_changes
from pc_agents.teaching.replies import Conflict, Edit, Reply, Said, ScreenReply
from pc_agents.teaching.session_file import SessionFile
from pc_agents.teaching.sources import Sources
from pc_gym.checks import whole
from pc_gym.files.choices import Choices
from pc_gym.files.text import note
from pc_gym.files.writing import claim
from pc_gym.protocol import UNSAID
from pc_gym.round.interactive import Status
from pc_gym.trees.tree import Tree

CHANGES_TOLD = 10  # of an edited hierarchy


class Teaching(Edits):
    """`ask` a question, `tell` what the person says of it, edit or `undo`, and read `tree`.

    `items` is a list of names, a file of them, a table of their features, or a hierarchy, which is
    then the draft. The last four options are those of `read_tree`. Each reply is in
    the file `session` before `tell` returns, and opening that file again resumes.
    """

    def __init__(
        self,
        items: Any,
        session: str | Path | None = None,
        *,
        start: Any = None,
        features: Any = None,
        keep_groups: bool | None = None,
        epsilon: float | None = None,
        delta: float | None = None,
        agent: Any = "designer",
        seed: int | None = None,
        by: str | None = None,
        name: str | int | None = None,
        levels: Any = None,
        parent: str | int | None = None,
        header: bool | None = None,
    ) -> None:
        self.sources = sources = Sources(
            items, start, features, Choices(name, levels, parent, header)
        )
        self.by = clean_name(_login_name() if by is None else by)
        self._question: Question | None = None
        self._asked_at = 0.0
        self._agent_name = (
            str(agent)
            if isinstance(agent, str | Path)
            else getattr(agent, "__name__", type(agent).__name__)
        )
        with ExitStack() as stack:
            if session is not None:
                if not Path(session).parent.is_dir() or Path(session).is_dir():
                    raise ValueError(f"{session} must be a file in a folder that exists")
                stack.enter_context(claim(Path(session)))
            seed = seed if seed is None else whole("seed", seed, 0, MAX_SEED)
            self.history = History(SessionFile(None if session is None else Path(session), seed))
            if agent != "designer":  # it is refused before anything is written
                opening.check_agent(agent, self.history, keep_groups)
            changes = opening.settle(self.history, sources, epsilon, delta, keep_groups)
            sources.names = self.history.firm.names
            self._learner = (
                screens.Screens(self.history, sources.points)
                if self.keeps_groups
                else TreeQuestions(self.history, sources.columns, agent)
            )
            self._take_hierarchy(changes)
            self._lock = stack.pop_all()

    def _take_hierarchy(self, changes: Differences | None) -> None:
        history, hierarchy = self.history, self.sources.keyed_hierarchy
        if changes and changes.size:
            editor, words = Editor(history), list(changes.in_words(history.firm.names))
            apply_changes(editor, changes)
            text = "; ".join(words[:CHANGES_TOLD])
            text += f"; and {len(words) - CHANGES_TOLD:,} more" * (len(words) > CHANGES_TOLD)
            if editor.steps:
                edit = self._commit(editor, "draft", f"edited the hierarchy: {text}")
                numbers = ", ".join(map(str, edit.overrules))
                against = f". That overrules replies {numbers}" * bool(numbers)
                note(f"as edit {edit.number}, which can be undone, you {edit}{against}")
        if hierarchy and not same_trees(hierarchy, history.given):
            history.add_event({"event": "given", "tree": events.encode_tree(hierarchy)})

    @property
    def question(self) -> Question:
        """The open question's keys, and the reason for it."""
        if self._question is None:
            self._question, self._asked_at = self._learner.choose(), time.monotonic()
        return self._question

    def ask(self) -> Any:
        """The tree on a few items, the same until it is answered.

        With `keep_groups`, a dict from some items to their groups, most doubtful first.
        """
        keys, names = self.question.items, self.history.firm.names
        if isinstance(self._learner, TreeQuestions):
            return self.tree.restrict(names[key] for key in keys)
        lookup, groups = self.lookup, self.screen()
        return {names[key]: lookup.describe(lookup.find(groups[key])) for key in keys}

    def screen(self) -> dict[str, int]:
        """With `keep_groups`, the open question as keys and ids."""
        assert isinstance(self._learner, screens.Screens)
        return {key: self._learner.group_shown(key) for key in self.question.items}

    def ask_about(self, what: Reference) -> None:
        """Make the next question one about an item or a group."""
        if not (items := self.lookup.find(what).items()):
            raise ValueError("that group is empty")
        self._learner.ask_about(items)
        self._question = None

    def tell(self, reply: Any, equal: bool = False) -> Said:
        """Answer with "accept", "skip", or three names: two that belong together, then the odd one.

        With `equal`, the three are equally related. A `Tree` or nested lists give the right
        grouping of more items at once. With `keep_groups`, a dict gives items' right groups.
        """
        if self._question is None:
            raise ValueError("there is no question to answer; call ask first")
        history, learner, question = self.history, self._learner, self._question
        stamp: dict[str, Any] = self._stamp() | {"question": history.questions + 1}
        stamp["seconds"] = round(time.monotonic() - self._asked_at, 2)
        said: Said
        if isinstance(learner, TreeQuestions):
            shown = history.keyed_tree.restrict(question.items).with_labels({}, {})
            keys = {history.firm.names[key]: key for key in question.items}
            said = Reply(**stamp, **statements.about_a_tree(reply, equal, shown, keys), shown=shown)
            said = _with_reason(said, question, self._agent_name)
            learner.save_tree(said.blind and said.kind == "accept")  # as a trial may begin
        else:
            fields = statements.about_a_screen(reply, self.screen(), Editor(history))
            said = ScreenReply(**stamp, **fields)
        history.add(said)
        self._question = None
        learner.after_reply(said)
        return said.renamed(history.firm.names)

    def name(self, items: Sequence[str], name: str) -> Edit:
        """Name the smallest group of the question's tree that holds these items."""
        if self.keeps_groups:
            return self.rename(list(items), name)
        shown, editor = self.ask(), Editor(self.history)
        if len(set(items)) < 2 or not name.strip():
            raise ValueError("naming a group takes at least two of its items, and a name")
        (first, size), name, keys = shown.group(items), clean_name(name), editor.lookup.keys
        group = shown.leaves[first : first + size]
        apart = [keys[item] for item in shown.items if item not in group]
        editor.name_examples([keys[item] for item in group], apart, name)
        text = f"the group of {', '.join(group)} is called {name}"
        return self._commit(editor, "name", text, items=tuple(group), name=name)

    def _apply(self, edit: Edit) -> None:
        self._learner.save_tree()
        self.history.add(edit)
        self._learner.after_edit(edit)
        if edit.regroups and (edit.kind != "name" or (self._question and self._question.blind)):
            self._question = None

    def undo(self, number: int | None = None) -> Said:
        """Withdraw the reply or edit with that number, or else the latest.

        The latest reply's question comes again.
        """
        history, standing = self.history, self.history.log.standing
        if number is None and not standing:
            raise ValueError("there is nothing to undo")
        entry = standing.get(max(standing) if number is None else number)
        if entry is None:
            raise ValueError(f"there is no reply {number} to withdraw")
        said: Said = entry.said
        was_latest = said.number == max(standing)
        if said.steps:
            self._check_undoing(said)
            self._learner.save_tree()
        history.add_event({"event": "withdraw", "number": said.number})
        if said.steps:
            history.replay()
            self.sources.names = history.firm.names
        self._learner.after_undo(said, was_latest)
        if not isinstance(said, Edit) or said.regroups:
            self._question = None
        return said.renamed(history.firm.names)

    def _check_undoing(self, said: Said) -> None:
        names = self.history.firm_without(said.number).names
        if len(names) < FEWEST_ITEMS:
            raise ValueError(f"a taxonomy needs at least {FEWEST_ITEMS} items")
        name, count = Counter(names.values()).most_common(1)[0]
        if count > 1:
            later = [other for other in self.history.standing if other.number > said.number]
            rivals = [o for o in later if any(getattr(s, "name", "") == name for s in o.steps)]
            raise Conflict(f"two items would be called {name!r}", rivals or [said])

    def doubtful_replies(self) -> list[tuple[float, Said]]:
        """The replies that were probably mistakes, each after its chance of that, highest first."""
        names = self.history.firm.names
        return [(doubt, said.renamed(names)) for doubt, said in self._learner.doubtful_replies()]

    def doubts_of_items(self) -> dict[str, float]:
        """For each item, from 0 to 1, how unsure the learner is of its place."""
        names = self.history.firm.names
        return {names[key]: doubt for key, doubt in self._learner.doubts_of_items().items()}

    def edits_against(self, reply: Said) -> list[Said]:
        """The edits that keep the tree from agreeing with a reply."""
        said, learner = self.history.log.numbered[reply.number].said, self._learner
        if isinstance(said, Reply) and isinstance(learner, TreeQuestions):
            return learner.edits_against(said)
        return []

    @property
    def items(self) -> tuple[str, ...]:
        return self.tree.items

    @property
    def tree(self) -> Tree:
        """The best tree so far, with its groups' names."""
        return self.history.tree

    @property
    def draft(self) -> Tree | None:
        """The tree that the session started from, if it was given one."""
        return self.history.setting.draft

    @property
    def replies(self) -> list[Said]:
        """Those that have not been withdrawn, with the edits among them."""
        return [said.renamed(self.history.firm.names) for said in self.history.standing]

    @property
    def epsilon(self) -> float:
        return self.history.setting.epsilon

    @property
    def delta(self) -> float:
        return self.history.setting.delta

    @property
    def keeps_groups(self) -> bool:
        return self.history.setting.keep_groups

    @property
    def status(self) -> Status:
        return self._learner.status._replace(rounds=self.history.questions)

    @property
    def expected_questions(self) -> int:
        """Roughly, from nothing to the certificate. Good features or a good draft need fewer."""
        items = len(self.items)
        if self.keeps_groups:
            return math.ceil(screens.LOOKS * items / screens.ROWS)
        return round(items * math.log2(items) / 3) + self.status.needed

    def close(self) -> None:
        """Save the tree as it is, and let another process open the file."""
        with self._lock:
            if self.history.file.is_open:
                self._learner.save_tree()
            self.history.file.is_open = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _with_reason(reply: Reply, question: Question, agent: str) -> Reply:
    """A reply that confirms only a part neither passes a random question nor fails it."""
    _, shown, revealed = reply.told()
    is_stated = revealed != UNSAID
    confirms_a_part = 0 < is_stated.sum() < len(shown) and (revealed == shown)[is_stated].all()
    return dataclasses.replace(
        reply,
        blind=question.blind and not confirms_a_part,
        again=question.again,
        reason=question.reason,
        agent=agent,
    )


def _login_name() -> str:
    with suppress(OSError, KeyError):  # a container may have no name for its user
        return getpass.getuser()
    return "unknown"
