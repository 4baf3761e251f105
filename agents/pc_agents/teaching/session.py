"""The loop of `pc-gym teach`, for any front end."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import numpy as np

from pc_agents import roster
from pc_agents.agent import scores
from pc_agents.task import MAX_SEED
from pc_agents.teaching.log import Log, encode_tree
from pc_agents.teaching.naming import name_groups
from pc_agents.teaching.replies import Conflict, Reply, minimal_conflict
from pc_gym.certificate import trial_length
from pc_gym.domains import base
from pc_gym.domains.episodewise import EpisodeSpaces
from pc_gym.domains.taxonomy.pictures import statement
from pc_gym.domains.taxonomy.space import Contradiction
from pc_gym.domains.taxonomy.taught import Taught, TaughtSpace, Told
from pc_gym.domains.taxonomy.tree import UNRESOLVED, Tree, listed
from pc_gym.env import PartialCorrectionEnv
from pc_gym.files.features import Features
from pc_gym.files.items import read_draft, read_items
from pc_gym.files.writing import claim
from pc_gym.protocol import ACCEPT, BLIND, CENTRAL, HOLD, REPAIR, SKIP, UPDATES, action
from pc_gym.settings import MAX_ROUNDS, whole

SAVE_EVERY = 25  # replies between copies of the tree, which speed up resuming after a kill


class Status(NamedTuple):
    rounds: int  # questions answered or skipped
    settled: float  # the learner's estimate of the share of random questions it would get right
    passed: int  # random questions accepted in a row
    needed: int  # of those, for the certificate
    certified: bool


class Teaching:
    """`ask` for a small tree, `tell` what the person says of it, `undo` mistakes, read `tree`.

    `items` is a list of names, a file of them, or a table of their features. Each reply is in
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
    ) -> None:
        self.items, table = read_items(items)
        table = table if features is None else Features(features)
        with ExitStack() as stack:
            if session is not None:
                if not Path(session).parent.is_dir() or Path(session).is_dir():
                    raise ValueError(f"{session} must be a file in a folder that exists")
                stack.enter_context(claim(Path(session)))
            seed = seed if seed is None else whole("seed", seed, 0, MAX_SEED)
            self._log = log = Log(None if session is None else Path(session), seed)
            if lost := sorted(set(log.items) - set(self.items)):
                raise ValueError(
                    f"{session} has items that are not in the list: {listed(lost)}."
                    " Items can be added but not removed"
                )
            draft = log.draft if start is None else read_draft(start, self.items)
            new_draft = encode_tree(draft) != encode_tree(log.draft)
            self.epsilon, self.delta = (
                log.epsilon if epsilon is None else epsilon,
                log.delta if delta is None else delta,
            )
            self._build(Taught(self.items, table, draft, None if new_draft else log.tree), agent)
            if new_draft or (self.items, self.epsilon, self.delta) != (
                log.items,
                log.epsilon,
                log.delta,
            ):
                log.add(
                    "settings",
                    epsilon=self.epsilon,
                    delta=self.delta,
                    items=self.items,
                    draft=encode_tree(draft),
                )
            self._resume()
            self._lock = stack.pop_all()

    def _build(self, domain: Taught, agent: Any) -> None:
        """The environment's own learner and agents. Its expert is never consulted."""
        task: dict[str, Any] = {
            "domain": domain,
            "epsilon": self.epsilon,
            "delta": self.delta,
            "stop": "certified",
        }
        entrant = roster.with_shipped_policy(roster.entrant_for("agent", agent), domain.name)
        needs = {**roster.needs_of(entrant), "max_rounds": MAX_ROUNDS}
        needs["candidates"] = needs.get("candidates") or 8  # asking again after an undo takes one
        env = PartialCorrectionEnv(**task, **needs)
        self._agent, self._state, self._game = entrant.factories[0](env), None, env.game
        self._learner, self._everyone = env.game.learner, np.ones(1, bool)
        self._learner.begin(0, self._log.seed)
        self._spaces = cast(EpisodeSpaces, self._learner.spaces)
        self._space: TaughtSpace = self._spaces.spaces[0]
        self._question: Tree | None = None
        self._again: Tree | None = None
        self._conflict: Conflict | None = None
        self._is_open = True
        self._asked: dict[int, tuple[str, ...]] = {}  # each reply's items, in the order asked

    def _resume(self) -> None:
        questions = [reply for reply in self._log.replies.values() if reply.kind != "name"]
        tally, certificate = self._learner.tally, self._learner.certificate
        tally.rounds[0] = len(questions)
        tally.candidate_seed[0] += len(questions)
        # A blind question that was seen and not answered comes again, so quitting cannot dodge it.
        tally.blind_seed[0] += sum(reply.blind for reply in questions)
        for name in ("trial", "needed", "passed", "certified"):
            getattr(certificate, name)[:] = getattr(self._log.certificate, name)
        self._relearn(regret=False)
        self._saved_at = tally.changes[0] if self._space.hypothesis == self._log.tree else -1
        if self._saved_at < 0:
            certificate.revoke(self._everyone)

    def _told(self, reply: Reply) -> Told:
        query = self._asked.get(reply.number, reply.shown.items)
        numbers = np.array([self._space.numbers[name] for name in query], np.int16)
        return numbers, reply.shown.answers(query).astype(np.int32), *_component(query, reply)

    def _relearn(self, regret: bool) -> None:
        """Rebuild the version space from the standing replies, or find why they conflict."""
        space, replies = self._space, [reply for reply in self._log.standing if reply.constrains]
        told = {reply.number: self._told(reply) for reply in replies}
        self._question = self._conflict = None
        if not space.allows(told.values()):
            found = minimal_conflict(
                replies, lambda some: space.allows(told[r.number] for r in some)
            )
            self._conflict = Conflict(found)
            return
        space.relearn(told.values())
        space.contradicted = regret or space.hypothesis not in space.view()
        if space.contradicted:
            self._learner.tally.changes[0] += space.update(CENTRAL)
        self._spaces.adopt(0, space.hypothesis)

    def ask(self) -> Tree:
        """The tree on a few items, the same until it is answered. May raise `Conflict`."""
        if self._conflict:
            raise self._conflict
        if self._question is None:
            self._learner.ask(np.array([self._choose()]), self._everyone)
            self._question = self.tree.restrict(self._spaces.question(0)[0])
        return self._question

    def _choose(self) -> int:
        certificate, again, self._again = self._learner.certificate, self._again, None
        if again and len(again) == self._space.query_size:
            # It has been seen, so it is no blind draw this time.
            self._spaces.offer(0, [again.items] * self._game.settings.candidates)
            return action(1, CENTRAL)
        columns = self._game.layout.columns(1)
        self._learner.observe(self._everyone, columns)
        seen = self._game.layout.split(columns)
        if certificate.certified[0]:
            # Go on looking for mistakes, and change nothing until one shows.
            return action(1 + int(scores(seen, "information").argmax()), REPAIR)
        starts = np.array([self._state is None])
        actions, self._state = self._agent.predict(seen, self._state, starts, True)
        slot, update = divmod(int(self._game.checked(actions)[0]), UPDATES)
        # A contradicted hypothesis is never held: a person should not correct it twice.
        return action(BLIND, REPAIR) if certificate.passed[0] else action(slot, max(update, REPAIR))

    def tell(self, reply: str | Sequence[str], equal: bool = False) -> None:
        """Answer with "accept", "skip", or three names: two that belong together, then the odd one.

        With `equal`, the three are equally related. If the reply contradicts earlier ones it is
        kept all the same, and `Conflict` is raised.
        """
        if self._question is None:
            raise self._conflict or ValueError("there is no question to answer; call ask first")
        if isinstance(reply, str) and reply in ("accept", "skip"):
            kind, items = reply, tuple[str, ...]()
        else:
            kind, items = "equal" if equal else "together", self._correction(reply, equal)
        tally, space = self._learner.tally, self._space
        blind = bool(tally.slot[0] == BLIND)
        if blind or tally.rounds[0] % SAVE_EVERY == 0:
            self._save_tree()
        entry = self._record(kind, items, blind)
        self._asked[entry.number] = self._spaces.question(0)[0]
        verdict, self._question = base.Reply(1), None
        verdict.component[0], verdict.answer[0] = _component(self._spaces.question(0)[0], entry)
        if kind == "skip":
            tally.update[0] = HOLD
            space.rest(self._spaces.query[0])
        try:
            self._learner.tell(verdict, self._everyone)
            if space.contradicted:
                # `tell` holds a certified hypothesis; here the person's word wins.
                self._spaces.update(np.array([REPAIR], np.int32), tally.changed)
                self._changed()
        except Contradiction:
            self._changed()
            self._relearn(regret=True)
        if self._conflict:
            raise self._conflict

    def _changed(self) -> None:
        self._learner.tally.changes[0] += 1
        self._learner.certificate.revoke(self._everyone)

    def _correction(self, reply: Any, equal: bool) -> tuple[str, ...]:
        shown, items = self.ask(), () if isinstance(reply, str) else tuple(reply)
        if not len(items) == len(set(items) & set(shown.items)) == 3:
            raise ValueError(
                f"a reply is 'accept', 'skip' or three of the question's items, not {reply!r}"
            )
        if shown.answer(*items) == (answer := UNRESOLVED if equal else 0):
            raise ValueError(f"the tree already shows that {statement(items, answer)}")
        return items

    def _record(self, kind: str, items: tuple[str, ...], blind: bool, name: str = "") -> Reply:
        number = max(self._log.replies, default=0) + 1
        extra = {key: value for key, value in [("items", items), ("name", name)] if value}
        self._add(
            "reply", number=number, reply=kind, **extra, shown=self.ask().to_nested(), blind=blind
        )
        return self._log.replies[number]

    def _add(self, event: str, **fields: Any) -> None:
        if not self._is_open:
            raise ValueError("this session is closed")
        self._log.add(event, **fields)

    def _save_tree(self) -> None:
        if self._saved_at != self._learner.tally.changes[0]:
            self._add("tree", tree=encode_tree(self._space.hypothesis))
            self._saved_at = self._learner.tally.changes[0]

    def name(self, items: Sequence[str], name: str) -> None:
        """Name the smallest group of the question's tree that holds these items."""
        shown = self.ask()
        if len(set(items)) < 2 or not name.strip():
            raise ValueError("naming a group takes at least two of its items, and a name")
        first, size = shown.group(items)
        self._record("name", tuple(shown.leaves[first : first + size]), False, name.strip())
        self._question = self.tree.restrict(shown.items)

    def undo(self, number: int | None = None) -> Reply:
        """Withdraw the reply with that number, or else the latest, whose question comes again."""
        standing = {reply.number: reply for reply in self._log.standing}
        reply = standing.get(max(standing, default=0) if number is None else number)
        if reply is None:
            raise ValueError(
                "there is nothing to undo"
                if number is None
                else f"there is no reply {number} to withdraw"
            )
        self._add("withdraw", number=reply.number)
        if reply.kind == "name":
            self._question = self._question and self.tree.restrict(self._question.items)
            return reply
        self._changed()
        self._space.focus, self._state = self._told(reply)[0], None
        self._relearn(regret=reply.constrains)
        self._again = reply.shown if reply.number == max(standing) else None
        return reply

    @property
    def tree(self) -> Tree:
        """The best tree so far, with its groups' names."""
        namings = [reply for reply in self._log.standing if reply.kind == "name"]
        return name_groups(self._space.hypothesis, self._log.draft, namings)

    @property
    def draft(self) -> Tree | None:
        """The tree that the session started from, if it was given one."""
        return self._log.draft

    @property
    def replies(self) -> list[Reply]:
        """Those that have not been withdrawn."""
        return self._log.standing

    @property
    def status(self) -> Status:
        certificate = self._learner.certificate
        needed = certificate.needed[0] or trial_length(
            int(certificate.trial[0]) + 1, self.epsilon, self.delta
        )
        rounds, settled = int(self._learner.tally.rounds[0]), 1 - float(self._spaces.doubt[0])
        return Status(
            rounds, settled, int(certificate.passed[0]), int(needed), bool(certificate.certified[0])
        )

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


def _component(query: Sequence[str], reply: Reply) -> tuple[int, int]:
    """A reply as the learner's component and answer, for the query's items in this order."""
    if not reply.items:
        return ACCEPT if reply.constrains else SKIP, 0
    triplet = tuple(name for name in query if name in reply.items)
    answer = UNRESOLVED if reply.kind == "equal" else 2 - triplet.index(reply.items[2])
    return list(combinations(query, 3)).index(triplet), answer  # type: ignore[arg-type]
