"""The loop of `pc-gym teach`, for any front end."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from pc_agents.evaluation.task import MAX_SEED
from pc_agents.teaching.asking import Asker
from pc_agents.teaching.naming import name_groups
from pc_agents.teaching.replies import Conflict, Reply, minimal_conflict
from pc_agents.teaching.session_file import SessionFile, encode_tree
from pc_gym.checks import whole
from pc_gym.domains.taxonomy.taught import TaughtTaxonomy
from pc_gym.files.choices import Choices
from pc_gym.files.contents import read_contents
from pc_gym.files.drafts import read_draft
from pc_gym.files.features import Features
from pc_gym.files.writing import claim
from pc_gym.round.certificate import trial_length
from pc_gym.round.interactive import InteractiveLearner, Status
from pc_gym.trees.names import listed
from pc_gym.trees.tree import AB, UNRESOLVED, Tree
from pc_gym.trees.triplets import statement

SAVE_EVERY = 25  # replies between copies of the tree, which speed up resuming after a kill


class Teaching:
    """`ask` for a small tree, `tell` what the person says of it, `undo` mistakes, read `tree`.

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
        epsilon: float | None = None,
        delta: float | None = None,
        agent: Any = "designer",
        seed: int | None = None,
        name: str | int | None = None,
        levels: Any = None,
        parent: str | int | None = None,
        header: bool | None = None,
    ) -> None:
        _, self.items, given, table = read_contents(
            items, Choices(name, levels, parent, header), ".csv"
        )
        table = table if features is None else Features(features)
        with ExitStack() as stack:
            if session is not None:
                if not Path(session).parent.is_dir() or Path(session).is_dir():
                    raise ValueError(f"{session} must be a file in a folder that exists")
                stack.enter_context(claim(Path(session)))
            seed = seed if seed is None else whole("seed", seed, 0, MAX_SEED)
            self._file = file = SessionFile(None if session is None else Path(session), seed)
            if lost := sorted(set(file.items) - set(self.items)):
                raise ValueError(
                    f"{session} has items that are not in the list: {listed(lost)}."
                    " Items can be added but not removed"
                )
            self.epsilon = file.epsilon if epsilon is None else epsilon
            self.delta = file.delta if delta is None else delta
            draft = file.draft if start is None else read_draft(start, self.items)
            # A session that began with no draft has a better tree than the hierarchy by now.
            if start is None and given and (file.draft or not file.items):
                draft = given if not file.draft or file.items != self.items else file.draft
            self._begin(table, draft, agent)
            self._lock = stack.pop_all()

    def _begin(self, features: Features | None, draft: Tree | None, agent: Any) -> None:
        """Record any new settings, and replay the file."""
        file, is_new_draft = self._file, encode_tree(draft) != encode_tree(self._file.draft)
        domain = TaughtTaxonomy(self.items, features, draft, None if is_new_draft else file.tree)
        self._asker = Asker(agent, domain, self.epsilon, self.delta)
        settings = {"epsilon": self.epsilon, "delta": self.delta, "items": self.items}
        if is_new_draft or any(getattr(file, name) != now for name, now in settings.items()):
            file.apply(file.add("settings", **settings, draft=encode_tree(draft)))

        self._learner = InteractiveLearner(self._asker.settings, file.seed, domain.pool)
        self._learner.replay(file.log)
        self._changes_saved = self._learner.changes
        if self._learner.hypothesis != file.tree:
            self._learner.note_change()
        self._query: Sequence[str] | None = None  # the items of the open question, as asked
        self._again: Tree | None = None  # a question to ask next
        self._is_open = True
        self._find_conflict()

    def _find_conflict(self) -> None:
        self._conflict: Conflict | None = None
        if self._learner.is_stuck:
            feedback = {entry.said: entry for entry in self._learner.log.feedback}

            def are_possible(some: list[Reply]) -> bool:
                return self._learner.allows([feedback[reply] for reply in some])

            self._conflict = Conflict(minimal_conflict(list(feedback), are_possible))

    def ask(self) -> Tree:
        """The tree on a few items, the same until it is answered. May raise `Conflict`."""
        if self._conflict:
            raise self._conflict
        if self._query is None:
            again, self._again = self._again, None
            if again and len(again) == self._learner.settings.domain.query_size:
                self._query = self._learner.ask_again(again.items)
            else:
                self._query = self._learner.ask(self._asker.choose(self._learner))
        return self.tree.restrict(self._query)

    def tell(self, reply: str | Sequence[str], equal: bool = False) -> None:
        """Answer with "accept", "skip", or three names: two that belong together, then the odd one.

        With `equal`, the three are equally related. If the reply contradicts earlier ones it is
        kept all the same, and `Conflict` is raised.
        """
        if self._query is None:
            raise self._conflict or ValueError("there is no question to answer; call ask first")
        if isinstance(reply, str) and reply in ("accept", "skip"):
            kind, items = reply, tuple[str, ...]()
        else:
            kind, items = "equal" if equal else "together", self._correction(reply, equal)
        if self._learner.is_blind or self.status.rounds % SAVE_EVERY == 0:
            self._save_tree()
        said = self._save_reply(kind, items, self._learner.is_blind)
        query, self._query = self._query, None
        self._learner.tell(said.revealed(query), said)
        self._find_conflict()
        if self._conflict:
            raise self._conflict

    def _correction(self, reply: Any, equal: bool) -> tuple[str, ...]:
        shown, items = self.ask(), () if isinstance(reply, str) else tuple(reply)
        if not len(items) == len(set(items) & set(shown.items)) == 3:
            raise ValueError(
                f"a reply is 'accept', 'skip' or three of the question's items, not {reply!r}"
            )
        if shown.answer(*items) == (answer := UNRESOLVED if equal else AB):
            raise ValueError(f"the tree already shows that {statement(items, answer)}")
        return items

    def name(self, items: Sequence[str], name: str) -> None:
        """Name the smallest group of the question's tree that holds these items."""
        shown = self.ask()
        if len(set(items)) < 2 or not name.strip():
            raise ValueError("naming a group takes at least two of its items, and a name")
        first, size = shown.group(items)
        group = tuple(shown.leaves[first : first + size])
        self._learner.note(self._save_reply("name", group, False, name.strip()))

    def undo(self, number: int | None = None) -> Reply:
        """Withdraw the reply with that number, or else the latest, whose question comes again."""
        standing = {reply.number: reply for reply in self.replies}
        if number is None and not standing:
            raise ValueError("there is nothing to undo")
        reply = standing.get(max(standing) if number is None else number)
        if reply is None:
            raise ValueError(f"there is no reply {number} to withdraw")
        self._save("withdraw", number=reply.number)
        self._learner.withdraw(reply.number)
        if reply.kind != "name":
            self._query, self._again = None, reply.shown if reply.number == max(standing) else None
            self._asker.forget()
            self._find_conflict()
        return reply

    def _save(self, event: str, **fields: Any) -> None:
        if not self._is_open:
            raise ValueError("this session is closed")
        self._file.add(event, **fields)

    def _save_reply(self, kind: str, items: tuple[str, ...], blind: bool, name: str = "") -> Reply:
        number, shown = self._learner.log.next_number, self.ask().with_labels({})
        extra = {key: value for key, value in [("items", items), ("name", name)] if value}
        self._save(
            "reply", number=number, reply=kind, **extra, shown=shown.to_nested(), blind=blind
        )
        return Reply(number, kind, shown, blind, items, name)

    def _save_tree(self) -> None:
        if self._changes_saved != self._learner.changes:
            self._save("tree", tree=encode_tree(self._learner.hypothesis))
            self._changes_saved = self._learner.changes

    @property
    def tree(self) -> Tree:
        """The best tree so far, with its groups' names."""
        namings = [reply for reply in self.replies if reply.kind == "name"]
        return name_groups(self._learner.hypothesis, self.draft, namings)

    @property
    def draft(self) -> Tree | None:
        """The tree that the session started from, if it was given one."""
        return self._file.draft

    @property
    def replies(self) -> list[Reply]:
        """Those that have not been withdrawn."""
        return [entry.said for entry in self._learner.log.standing.values()]

    @property
    def status(self) -> Status:
        return self._learner.status

    @property
    def expected_questions(self) -> int:
        """Roughly, from nothing to the certificate. Good features or a good draft need fewer."""
        items = len(self.items)
        return round(items * math.log2(items) / 3 + trial_length(2, self.epsilon, self.delta))

    def close(self) -> None:
        """Save the tree as it is, and let another process open the file."""
        with self._lock:
            if self._is_open:
                self._save_tree()
            self._is_open = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
