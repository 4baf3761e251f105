"""The questions of a session that may change the groups: small trees, to accept or correct."""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from pc_agents.teaching import doubts
from pc_agents.teaching.asking import Asker
from pc_agents.teaching.history import History, implied_by
from pc_agents.teaching.keeping import keep_firm
from pc_agents.teaching.replies import Edit, Reply, Said
from pc_gym.domains.interface import Told
from pc_gym.domains.taxonomy import polls
from pc_gym.domains.taxonomy.taught import Start, TaughtBelief, TaughtTaxonomy
from pc_gym.experts.exchange import first_corrected
from pc_gym.files.columns import Column
from pc_gym.protocol import BLIND
from pc_gym.round import replies as core
from pc_gym.round.interactive import InteractiveLearner, Status
from pc_gym.trees.tree import Tree

ITEMS_A_SAVE = 50  # a tree is saved once in (items / this) replies, so the file grows evenly
ACCEPTED_RUN, ITEMS_A_FURTHER_ACCEPTANCE = 12, 8  # fewer starts a trial sooner, and fails more
RECHECK_INTERVAL = 4  # questions; fewer mends a slip sooner, and asks more that was right


class Question(NamedTuple):
    items: tuple[str, ...]  # keys
    reason: str = "chosen"  # or "random", "confirming", "doubted" or "wanted"
    again: int | None = None  # the reply that it goes back to
    blind: bool = False


class TreeQuestions:
    def __init__(
        self, history: History, columns: Callable[[Sequence[str]], list[Column]], agent: Any
    ) -> None:
        self.history, self.columns, self.agent = history, columns, agent
        self.waiting: Question | None = None  # to be asked before any other
        self.rechecked_at = history.questions
        self.unedited: Tree | None = None  # the latest hypothesis, before it was kept to the edits
        snapshot = history.snapshot
        self._build(*((snapshot.settled, snapshot.weights) if snapshot else (None, ())))
        if self._is_blank():
            history.take(keep_firm(self.belief.hypothesis, history.outline, history.firm))
        elif self._has_unsaved_corrections():
            self.belief.contradicted[0] = True
            self._update()

    def _is_blank(self) -> bool:
        return not (self.history.draft or self.history.log.numbered)

    def _has_unsaved_corrections(self) -> bool:
        """As after a kill. Those that await confirmation are left to it."""
        for entry in reversed(self.history.log.entries):
            if isinstance(entry, core.Change) and not entry.goal:
                return False
            if isinstance(entry, core.Reply) and entry.corrects:
                return not self._is_at_stake()
        return False

    def _build(self, settled: float | None, weights: Sequence[float]) -> None:
        history, setting = self.history, self.history.setting
        keys, draft = history.keyed_tree.items, setting.draft
        if draft:
            drafted = history.firm.drafted.intersection(keys)
            draft = draft.restrict(drafted) if len(drafted) > 1 else None
        tree = None if self._is_blank() else history.keyed_tree
        start = Start(tree, draft, settled if tree else None, weights if tree else ())
        domain = TaughtTaxonomy(keys, self.columns(keys), start)
        self.asker = Asker(self.agent, domain, setting.epsilon, setting.delta)
        self.learner = InteractiveLearner(
            self.asker.settings,
            history.file.seed,
            domain.pool,
            history.log,
            math.comb(len(keys), domain.query_size),
        )
        self.learner.assume_settled(start.settled or 0.0)
        self.belief: TaughtBelief = self.learner.belief
        self.belief.relearn(history.evidence())
        self._follow_draft()

    def _follow_draft(self) -> None:
        history, firm = self.history, self.history.firm
        if history.draft:
            draft = history.draft.copy()
            firm.reconcile(draft)
            edited = keep_firm(draft.tree(), history.outline, firm).tree()
            self.belief.follow_draft(edited, sorted(firm.names.keys() - firm.drafted - firm.filed))

    @property
    def status(self) -> Status:
        return self.learner.status

    def _is_at_stake(self) -> bool:
        """Whether a change of the tree would cost a certificate, or a run towards one."""
        return self.status.passed > 0

    def choose(self) -> Question:
        waiting, self.waiting = self.waiting, None
        if waiting and self.history.firm.names.keys() >= set(waiting.items):
            return waiting
        if not self._is_at_stake() and (question := self._recheck()):
            return question
        slot = BLIND if self._finds_no_mistakes() else self.asker.choose(self.learner)
        if slot != BLIND:
            return Question(self.learner.query(slot))
        reason = "confirming" if self.learner.is_confirming else "random"
        return Question(self.learner.query(slot), reason, blind=True)

    def _finds_no_mistakes(self) -> bool:
        """Whatever the committee thinks, a long run of accepted questions is worth a trial."""
        run = ACCEPTED_RUN + len(self.history.firm.names) // ITEMS_A_FURTHER_ACCEPTANCE
        latest = self.history.standing[-run:]
        is_accepted = [said.kind == "accept" for said in latest]
        return sum(is_accepted) == run and not self.status.certified

    def _recheck(self) -> Question | None:
        """Now and then, a small question on a doubtful reply."""
        if self.history.questions - self.rechecked_at < RECHECK_INTERVAL:
            return None
        self.rechecked_at = self.history.questions
        doubt = doubts.worth_asking_again(self.history, self.belief)
        return Question(doubt.triplet, "doubted", doubt.reply.number) if doubt else None

    def doubtful_replies(self) -> list[tuple[float, Said]]:
        found = doubts.doubts_among(self.history.believed, self.belief)
        return [(doubt.chance, doubt.reply.said) for doubt in found]

    def edits_against(self, reply: Reply) -> list[Said]:
        stated, unedited = reply.stated, self.unedited
        return doubts.edits_against(stated, unedited, self.history) if stated and unedited else []

    def doubts_of_items(self) -> dict[str, float]:
        self.belief.refresh_committee()
        return dict(
            zip(self.belief.names, polls.doubts_of_items(self.belief).tolist(), strict=True)
        )

    def ask_about(self, items: Sequence[str]) -> None:
        self.belief.refresh_committee()
        rng = np.random.default_rng([self.history.file.seed, self.history.questions])
        self.waiting = Question(polls.query_about(self.belief, items, rng), "wanted")

    def save_tree(self, is_due: bool = True) -> None:
        history = self.history
        if is_due or history.questions % (len(history.firm.names) // ITEMS_A_SAVE + 1) == 0:
            history.save_tree(round(float(self.status.settled), 3), self.belief.weights)
            self.learner.follow_log()

    def after_reply(self, reply: Said) -> None:
        entry = self.history.log.numbered[reply.number]
        assert isinstance(entry, core.Reply)
        self.learner.follow_log()
        if entry.is_skip:
            self.belief.skip(self.belief.numbers_of(entry.query))
            return
        told = Told(entry.query, entry.shown, entry.revealed)
        self.belief.hear(told)
        if not self._is_at_stake() or (entry.corrects and entry.said.again):
            self._update()
        elif not entry.corrects:
            self.belief.contradicted[0] = False
        elif not self.learner.is_confirming:  # it is confirmed before it costs the certificate
            triplet = list(combinations(told.query, 3))[first_corrected(told.shown, told.revealed)]
            self.waiting = Question(triplet, "confirming", reply.number)

    def _update(self, must_show: bool = False) -> None:
        """Move the hypothesis, and show as much of that as the edits allow."""
        if self.belief.update(self.asker.is_central) or must_show:
            self._show()
        elif not self._is_at_stake():
            self.history.is_saved = False  # or resuming would take the reply to be unheeded

    def _show(self) -> None:
        history, before = self.history, self.history.keyed_tree
        self.unedited = self.belief.hypothesis
        outline = keep_firm(self.unedited, history.outline, history.firm, self._support)
        tree = outline.tree()
        self.belief.take(tree)
        if tree != before or not self._is_at_stake():
            is_at_stake = self._is_at_stake()
            history.take(outline)
            self.save_tree(is_at_stake)

    def _support(self, together: Collection[str], apart: Collection[str]) -> dict[str, float]:
        self.belief.refresh_committee()
        shares = polls.support(self.belief, together, apart)
        return dict(zip(self.belief.names, shares.tolist(), strict=True))

    def after_edit(self, edit: Edit) -> None:
        self.learner.follow_log()
        touched = [item for step in edit.steps for item in step.touched()]
        if self._fit_items():
            return
        if edit.overrules:
            self.belief.relearn(self.history.evidence(), touched)
            # The members have yet to be offered what the edit implies.
            self.belief.resampled_at = max(self.belief.resampled_at - len(edit.implies), 0)
        else:
            for told in implied_by(edit):
                self.belief.hear(told)
        self.belief.take(self.history.keyed_tree)
        self._follow_draft()
        if edit.kind == "name" and not self._is_at_stake():
            self._show()  # the smallest group around two items may still hold strangers

    def _fit_items(self) -> bool:
        """Begin anew if the items have changed. True if they had."""
        if self.belief.names == self.history.keyed_tree.items:
            return False
        self._build(self.status.settled, self.belief.weights)
        return True

    def after_undo(self, said: Said, was_latest: bool) -> None:
        self.learner.follow_log()
        self.asker.state, self.waiting = None, None
        if isinstance(said, Reply):
            about = list(said.items or said.shown.items)
            if was_latest:
                self.waiting = Question(said.shown.items, again=said.again)
        else:
            about = [item for step in said.steps for item in step.touched()]
        if not self._fit_items():
            self.belief.relearn(self.history.evidence(), about)
            self.belief.take(self.history.keyed_tree)
            self._follow_draft()
        # The tree may owe its shape to what was withdrawn, unless replaying has restored it.
        is_restored = not isinstance(said, Reply) and not any(
            isinstance(later, Reply) and later.number > said.number
            for later in self.history.standing
        )
        if not is_restored and not self._is_at_stake():
            self.belief.contradicted[0] = True
            self._update(must_show=True)
