"""The taxonomy learner with a person as the expert: no target, perhaps a draft, and regrets."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from pc_gym.domains.taxonomy.committee import Committee
from pc_gym.domains.taxonomy.domain import Taxonomies
from pc_gym.domains.taxonomy.embedding import embed
from pc_gym.domains.taxonomy.feedback import Feedback
from pc_gym.domains.taxonomy.forest import Forest, draw_queries
from pc_gym.domains.taxonomy.prior import MOST_TRUST
from pc_gym.domains.taxonomy.space import TreeSpace
from pc_gym.domains.taxonomy.target import ErrorSample
from pc_gym.domains.taxonomy.tree import Tree
from pc_gym.files.columns import Column
from pc_gym.files.features import Features
from pc_gym.protocol import ACCEPT, Array
from pc_gym.settings import Settings

Told = tuple[Array, Array, int, int]  # the arguments of `record`

TRIES = 8  # repairs of a draft to choose among
DRAFT_GROUPS = 1000  # the largest ones, which shape the committee


def widen(tree: Tree, items: Sequence[str]) -> Tree:
    """The tree with any further items at its root."""
    parents, names = tree.nodes()
    new = sorted(set(items) - set(tree.items))
    return Tree([*parents, *[0] * len(new)], [*names, *new])


class Taught(Taxonomies):
    def __init__(
        self,
        items: Sequence[str],
        features: Features | None,
        draft: Tree | None,
        start: Tree | None,
    ) -> None:
        super().__init__(tree=Tree.from_nested(list(items)))
        self.names, self.draft, self.start = self.trees[0].items, draft, start or draft
        self.columns = features.columns(self.names) if features else []
        if draft:
            self.columns = _as_columns(draft, self.names) or self.columns

    def version_space(self, settings: Settings, key: int) -> "TaughtSpace":
        return TaughtSpace(self, settings, key)


def _as_columns(draft: Tree, items: Sequence[str]) -> list[Column]:
    """Each group of the draft as a yes-or-no feature, unknown for items that it lacks."""
    place = dict(zip(draft.leaves, range(len(draft)), strict=True))
    leaves = np.array([place.get(item, np.nan) for item in items])
    groups = sorted(draft.groups()[1:], key=lambda group: -group[1])[:DRAFT_GROUPS]
    unknown = leaves * 0
    return [
        Column("", "numeric", unknown + ((first <= leaves) & (leaves < first + size)), "")
        for first, size in groups
    ]


class TaughtSpace(TreeSpace):
    def __init__(self, domain: Taught, settings: Settings, key: int) -> None:
        self.draft = domain.draft and widen(domain.draft, domain.names)
        self.begun_from = domain.start and widen(domain.start, domain.names)
        super().__init__(
            settings, key, domain.names, embed(domain.columns, len(domain.names)), self.begun_from
        )
        drafted = set(domain.draft.items if domain.draft else self.names)
        self.undrafted = np.flatnonzero([name not in drafted for name in self.names]).astype(
            np.int16
        )
        self.skips, self.resting = np.zeros((2, len(self.names)), np.int64)

    @cached_property
    def committee(self) -> Committee:
        committee = Committee(self)
        if tree := self.begun_from:
            # Members that were all copies of one tree would claim a certainty they do not have.
            committee.owed = committee.instalment = min(6 * len(tree), 3000)
            binary_share = len(tree.groups()) / (len(tree) - 1)
            committee.prior.log_fan[0] = np.log(np.clip(3 * (1 / binary_share - 1), 0.05, 20))
        if self.draft:
            committee.prior.log_trust[0] = np.log(MOST_TRUST)
        return committee

    def relearn(self, replies: Iterable[Told]) -> None:
        """Hold just these replies, after one is withdrawn. The committee still agrees with them."""
        for records in (self.feedback.triplets, self.feedback.corrections):
            records.keep(np.zeros(0, np.int64))
        _fill(self.feedback, replies)
        self.recheck()
        self.committee_is_current, self.unheard = False, 4

    def allows(self, replies: Iterable[Told]) -> bool:
        """Whether any tree agrees with these replies."""
        feedback = Feedback(len(self.names), self.query_size, self.settings.domain.components)
        _fill(feedback, replies)
        tree = Forest.of(*self.tree.flat(0), self.query_size)
        return self.repairer.repair(tree, feedback, 0, self.stream)

    @cached_property
    def _against_draft(self) -> ErrorSample:
        assert self.draft
        queries = np.empty((max(2000, 4 * len(self.names)), self.query_size), np.int16)
        draw_queries(self.stream, len(self.names), queries)
        return ErrorSample(Forest.of(self.draft.order, self.draft.height, self.query_size), queries)

    def repair(self) -> bool:
        """With a draft, take whichever of several repairs is nearest to it."""
        if not self.draft:
            return super().repair()
        starts = [(self.draft.order, self.draft.height), self.tree.flat(0)]
        tries = [Forest.of(*starts[i % 2], self.query_size) for i in range(TRIES)]
        for tree in tries:
            self.checked = self.satisfy(tree, 0, self.stream)
        best = min(tries, key=lambda tree: self._against_draft.errors(tree, False)[1])
        self.tree.plant(0, *best.flat(0))
        return self._changed()

    def central(self) -> bool:
        """The committee may place only the items of which a draft says nothing."""
        if not self.draft:
            return super().central()
        changed = self.contradicted and self.repair()
        moves = min(4 * len(self.undrafted), 2000)
        self.committee.consensus.centre(
            self.tree, self.feedback.triplets, self.undrafted, 0.0, moves
        )
        return self._changed() or changed

    def rest(self, query: Array) -> None:
        """Leave a skipped query's items out of designs, for longer each time.

        An item that the person does not know would otherwise stay the most informative.
        """
        self.skips[query] += 1
        self.resting[query] = 3 ** np.minimum(self.skips[query], 10)

    def design(self, seed: int, count: int) -> Array:
        awake = np.flatnonzero(self.resting <= 0)
        awake = awake if len(awake) > self.query_size else np.arange(len(self.names))
        self.resting -= 1
        return self.design_among(awake.astype(np.int16), seed, count)


def _fill(feedback: Feedback, replies: Iterable[Told]) -> None:
    for query, shown, component, answer in replies:
        if feedback.is_full():
            feedback.grow()
        if len(query) == len(feedback.size):
            feedback.record(query, shown, component, answer)
            continue
        # It was asked when there were too few items for a whole query.
        for j, triplet in enumerate(combinations(query.tolist(), 3)):
            if component in (ACCEPT, j):
                feedback.add(*triplet, answer if component == j else int(shown[j]))
