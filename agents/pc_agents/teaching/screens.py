"""The questions of a session that keeps its groups: screens of items, to accept or to fix."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from pc_agents.teaching.doubts import DOUBTFUL
from pc_agents.teaching.history import History
from pc_agents.teaching.questions import Question
from pc_agents.teaching.replies import Edit, Said, ScreenReply
from pc_agents.teaching.steps import Put
from pc_gym.domains.labels import drafted
from pc_gym.domains.labels.domain import Labels
from pc_gym.protocol import UNSAID, Array
from pc_gym.round.interactive import Status
from pc_gym.round.options import make_settings

ROWS = 15  # with the keys, that fills a terminal of 24 lines
LOOKS = 2  # times that each item is confirmed before the check is complete

# From items' keys and groups' names, the points of each. Groups may have none.
Points = Callable[[Sequence[str], Sequence[str]], tuple[Array, Array | None]]


class Screens:
    """A row is an item, and its class is the group that it is directly in."""

    def __init__(self, history: History, points: Points) -> None:
        self.history, self.points = history, points
        self.wanted: Sequence[str] = ()
        self._prior_for: object = None
        self._weigh()

    def _weigh(self) -> None:
        history = self.history
        self.keys = sorted(history.firm.names)
        self.groups = [unit for unit in history.outline.node if isinstance(unit, int)]
        self.row = {key: row for row, key in enumerate(self.keys)}
        self.label = {group: label for label, group in enumerate(self.groups)}
        self.replies = [said for said in history.standing if isinstance(said, ScreenReply)]
        self._moved_by_hand = self._find_moved_by_hand()
        domain = Labels(len(self.keys), len(self.groups), ROWS, None, True, False)
        self.chances = drafted.weigh_replies(
            make_settings(domain, tolerant=True), self._prior(), list(map(self._rows, self.replies))
        )
        self.shown = self._shown()
        self.looks = self._count_looks()
        self.doubt = 1 - self.chances[self.shown, np.arange(len(self.keys))]
        self.doubt[[self.row[key] for key in self._moved_by_hand]] = 0

    def _prior(self) -> Array:
        """It is found anew only when the items, the groups or the edits have changed."""
        history, outline = self.history, self.history.outline
        edits = [said for said in history.standing if isinstance(said, Edit)]
        state = self.keys, self.groups, [edit.number for edit in edits]
        if self._prior_for != state:
            # The class that each row had when it was first shown, since replies count apart.
            first: dict[str, int] = {}
            for reply in reversed(self.replies):
                first |= dict(zip(reply.items, reply.shown, strict=True))
            labels = np.full(len(self.keys), drafted.NO_CLASS)
            for key in history.firm.drafted.union(self._moved_by_hand).intersection(self.keys):
                now = outline.node[key].group_id()
                was = now if key in self._moved_by_hand else first.get(key, now)
                labels[self.row[key]] = self.label.get(was, self.label[now])
            names = [outline.node[group].name for group in self.groups]
            points = self.points(self.keys, names)
            self._opinions = drafted.opinions(labels, len(self.groups), *points)
            self._prior_for = state
        return self._opinions

    def _find_moved_by_hand(self) -> set[str]:
        """The items that an edit, and no later reply, has put in their groups."""
        latest = {
            step.unit: isinstance(said, Edit)
            for said in self.history.standing
            for step in said.steps
            if isinstance(step, Put)
        }
        return {key for key in self.keys if latest.get(key)}

    def _rows(self, reply: ScreenReply) -> Array:
        rows = np.full((3, len(reply.items)), drafted.NO_ROW)
        for j, (key, shown, stated) in enumerate(
            zip(reply.items, reply.shown, reply.stated, strict=True)
        ):
            is_known = (
                key in self.row and shown in self.label and (stated is None or stated in self.label)
            )
            if is_known and reply.kind != "skip":
                revealed = UNSAID if stated is None else self.label[stated]
                rows[:, j] = self.row[key], self.label[shown], revealed
        return rows[:, :ROWS]

    def _shown(self) -> Array:
        """An item is shown where it is. Only one that nobody has placed is shown by a guess."""
        firm, outline, labels = self.history.firm, self.history.outline, self.chances.argmax(axis=0)
        for key, row in self.row.items():
            if firm.is_placed(outline.node[key]):
                labels[row] = self.label[outline.node[key].group_id()]
        return np.asarray(labels)

    def _count_looks(self) -> Array:
        """How often each row's present class has been stated since another was."""
        looks = np.zeros(len(self.keys), int)
        for reply in self.replies:
            for key, stated in zip(reply.items, reply.stated, strict=True):
                if key in self.row and stated is not None:
                    row = self.row[key]
                    looks[row] = (looks[row] + 1) * (stated == self.group_shown(key))
        looks[[self.row[key] for key in self._moved_by_hand]] = LOOKS
        return np.minimum(looks, LOOKS)

    def group_shown(self, key: str) -> int:
        return self.groups[int(self.shown[self.row[key]])]

    @property
    def status(self) -> Status:
        passed, needed = int(self.looks.sum()), LOOKS * len(self.keys)
        settled = 1 - float(self.doubt.mean())
        return Status(self.history.questions, settled, passed, needed, passed == needed)

    def choose(self) -> Question:
        """The most doubtful rows, but not those that were just accepted or skipped."""
        skips = Counter(key for r in self.replies if r.kind == "skip" for key in r.items)
        latest = self.replies[-1] if self.replies and self.replies[-1].kind == "accept" else None
        resting, wanted = set(latest.items if latest else ()), set(self.wanted)
        self.wanted = ()

        def urgency(key: str) -> tuple[object, ...]:
            row = self.row[key]
            is_done = self.looks[row] == LOOKS
            doubt = float(f"{self.doubt[row]:.1g}")  # rows that are about as doubtful go by group
            return key not in wanted, is_done, skips[key], key in resting, -doubt, self.shown[row]

        return Question(tuple(sorted(self.keys, key=urgency)[:ROWS]))

    def ask_about(self, items: Sequence[str]) -> None:
        self.wanted = items

    def doubtful_replies(self) -> list[tuple[float, Said]]:
        doubts: list[tuple[float, Said]] = []
        for reply in self.replies:
            rows, _, revealed = self._rows(reply)
            is_stated = (rows != drafted.NO_ROW) & (revealed != UNSAID)
            doubt = 1 - float(self.chances[revealed[is_stated], rows[is_stated]].prod())
            doubts += [(doubt, reply)] * (doubt >= DOUBTFUL)
        return sorted(doubts, key=lambda doubt: -doubt[0])

    def doubts_of_items(self) -> dict[str, float]:
        return dict(zip(self.keys, self.doubt.tolist(), strict=True))

    def save_tree(self, is_due: bool = True) -> None:
        """The log's steps lead to the tree, so there is nothing to save."""

    def after_reply(self, reply: Said) -> None:
        self._weigh()

    def after_edit(self, edit: Edit) -> None:
        self._weigh()

    def after_undo(self, said: Said, was_latest: bool) -> None:
        self._prior_for = None
        self._weigh()
        if isinstance(said, ScreenReply) and was_latest:
            self.wanted = said.items
