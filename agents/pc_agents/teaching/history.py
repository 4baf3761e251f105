"""All that has been said in a session, and the taxonomy that follows from it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from pc_agents.teaching import events
from pc_agents.teaching.events import IDS_AN_EDIT, Event, Setting, Snapshot
from pc_agents.teaching.firm import Firm
from pc_agents.teaching.migration import restore_draft_names
from pc_agents.teaching.outline import ROOT, Nodes, Outline
from pc_agents.teaching.replies import Edit, Reply, Said
from pc_agents.teaching.session_file import SessionFile
from pc_agents.teaching.steps import Add
from pc_gym.domains.interface import Told
from pc_gym.experts.person import MISS_BOUND
from pc_gym.round import replies as core
from pc_gym.trees.tree import Tree


class History:
    """Everything is in the file before it takes effect."""

    def __init__(self, file: SessionFile) -> None:
        self.file, self.log = file, core.ReplyLog()
        self.setting = Setting(0.1, 0.05, (), None, False)
        self.given: Tree | None = None  # the hierarchy that was last given, under its own names
        self.known: set[str] = set()  # every key that an item has had
        self.questions = 0  # that were answered or skipped
        self.drafts: dict[int, Outline] = {}  # by the place in the log where each was given
        self.is_saved = True  # whether the log leads to the present outline
        file.replay(self._apply)
        self.replay()

    def _apply(self, event: Event) -> None:
        kind, log = event["event"], self.log
        if kind in ("reply", "screen", "edit"):
            self._append(events.decode_said(event, self.known, self.questions + 1))
        elif kind == "settings":
            self._apply_setting(events.decode_setting(event))
        elif kind == "tree":
            log.append(core.Change(said=events.decode_snapshot(event, self.known)))
        elif kind == "given":
            self.given = events.decode_tree(event["tree"])
        elif kind == "withdraw":
            if event["number"] not in log.numbered:
                raise ValueError(f"there is no reply {event['number']!r} to withdraw")
            log.append(core.Withdrawal(event["number"]))
        else:
            raise ValueError(f"there is no event {kind!r}")

    def _append(self, said: Said) -> None:
        if said.number in self.log.numbered:
            raise ValueError("it repeats a number")
        self.questions += said.question is not None
        self.known.update(step.item for step in said.steps if isinstance(step, Add))
        if isinstance(said, Reply):
            bound = MISS_BOUND if said.time else 0.0  # format 1 took every reply to be right
            self.log.append(core.Reply(said.number, *said.told(), said.blind, said, bound))
        else:
            changes = said.regroups if isinstance(said, Edit) else bool(said.steps)
            self.log.append(core.Note(said.number, said, changes))

    def _apply_setting(self, setting: Setting) -> None:
        self.known.update(setting.items)
        if setting.draft and not self.known.issuperset(setting.draft.items):
            raise ValueError("its draft has unknown items")
        if setting.draft and not same_trees(setting.draft, self.setting.draft):
            first_id = -(1 + len(self.drafts)) * IDS_AN_EDIT
            self.drafts[len(self.log.entries)] = Outline.of(setting.draft, first_id)
            self.given = setting.draft
        self.setting = setting
        self.log.append(core.Change((setting.epsilon, setting.delta), setting))

    def add(self, said: Said) -> None:
        self._apply(self.file.add(events.encode_said(said)))
        for step in said.steps:
            step.record(self.firm, said.number)
            step.perform(self.outline)
        if said.steps:
            self.outline.tidy()
            self._forget_trees()

    def add_event(self, event: Event) -> None:
        """One that is neither a reply nor an edit."""
        self._apply(self.file.add(event))

    def take(self, outline: Outline) -> None:
        """The learner's latest tree. It is saved only now and then."""
        self.outline, self.is_saved = outline, False
        self._forget_trees()

    def save_tree(self, settled: float | None, weights: list[float]) -> None:
        if not self.is_saved:
            snapshot = Snapshot(self.outline.as_nodes(), settled, tuple(weights))
            self.add_event(events.encode_snapshot(snapshot))
            self.is_saved = True

    def replay(self) -> None:
        """Work out what is firm, and the outline, from the log alone."""
        self.firm, entries, start = self.firm_without(), self.log.entries, self._latest_tree()
        self.snapshot: Snapshot | None = None
        if start is None:
            outline = Outline(Nodes([-1], [ROOT], [""]))
        elif start in self.drafts:
            outline = self.drafts[start].copy()
        else:
            self.snapshot = entries[start].said  # type: ignore[union-attr]
            outline = Outline(self.snapshot.nodes)
        if self.snapshot and not self.snapshot.has_ids:
            start = None  # the names that were given as replies are not on it either
            if self.draft:
                restore_draft_names(outline, self.draft)
        for key in self.firm.listed:
            Add(key, key).perform(outline)
        for entry in entries[start:]:
            if isinstance(entry, core.Note) and entry.number in self.log.standing:
                for step in entry.said.steps:
                    step.perform(outline)
        self.firm.reconcile(outline)
        self.outline, self.is_saved = outline, True
        self._forget_trees()

    def _latest_tree(self) -> int | None:
        """The place in the log of the tree to go on from.

        A tree that was saved after an edit still shows it when it is undone. So an earlier tree
        is taken, unless the learner has learned from replies since.
        """
        entries, latest, undone = self.log.entries, None, set[int]()
        for place in range(len(entries) - 1, -1, -1):
            entry = entries[place]
            if isinstance(entry, core.Withdrawal):
                if isinstance(self.log.numbered[entry.number], core.Note):
                    undone.add(entry.number)
            elif isinstance(entry, core.Note):
                undone.discard(entry.number)
            elif isinstance(entry, core.Reply):
                if undone and latest is not None and entry.number in self.log.standing:
                    return latest
            elif place in self.drafts:
                return place
            elif isinstance(entry.said, Snapshot):
                if not undone:
                    return place
                latest = place if latest is None else latest
        return latest

    def firm_without(self, number: int | None = None) -> Firm:
        """What would be firm if one more edit were undone."""
        firm, named = Firm(), dict[frozenset[str], int]()
        for place, entry in enumerate(self.log.entries):
            if isinstance(entry, core.Change) and isinstance(entry.said, Setting):
                firm.list_items(entry.said.items)
                if place in self.drafts:
                    firm.take_draft(self.drafts[place])
            elif isinstance(entry, core.Note) and entry.number != number:
                if entry.number not in self.log.standing:
                    continue
                if not entry.said.time:  # in format 1, naming the same items again renamed them
                    firm.groups.pop(named.get(items := frozenset(entry.said.items), -1), None)
                    named[items] = entry.number * IDS_AN_EDIT
                for step in entry.said.steps:
                    step.record(firm, entry.number)
        return firm

    @property
    def draft(self) -> Outline | None:
        return self.drafts[max(self.drafts)] if self.drafts else None

    @cached_property
    def keyed_tree(self) -> Tree:
        return self.outline.tree()

    @cached_property
    def tree(self) -> Tree:
        is_renamed = any(key != name for key, name in self.firm.names.items())
        return self.outline.tree(self.firm.names) if is_renamed else self.keyed_tree

    def _forget_trees(self) -> None:
        for name in ("keyed_tree", "tree"):
            vars(self).pop(name, None)

    @property
    def standing(self) -> list[Said]:
        return [entry.said for entry in self.log.standing.values()]

    @property
    def believed(self) -> list[core.Reply]:
        """The standing replies to trees that say something, and that no edit has overruled."""
        overruled = {n for said in self.standing if isinstance(said, Edit) for n in said.overrules}
        return [reply for reply in self.log.feedback if reply.number not in overruled]

    def evidence(self) -> Iterator[Told]:
        """All that the learner of trees should know, in order."""
        believed = {reply.number for reply in self.believed}
        for number, entry in self.log.standing.items():
            if isinstance(entry, core.Reply) and number in believed:
                yield Told(entry.query, entry.shown, entry.revealed)
            elif isinstance(entry.said, Edit):
                yield from implied_by(entry.said)


def implied_by(edit: Edit) -> Iterator[Told]:
    for *items, answer in edit.implies:
        stated = np.array([answer], np.int32)
        yield Told(items, stated, stated)


def same_trees(a: Tree | None, b: Tree | None) -> bool:
    """In their groups' names too."""
    return events.encode_tree(a) == events.encode_tree(b)
