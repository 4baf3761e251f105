"""The taxonomy learner with a person as the expert: no target, perhaps a draft, and regrets."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import combinations

import numpy as np

from pc_gym.domains.interface import Settings, Told
from pc_gym.domains.looped import LoopedBeliefs
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.belief import Items, TreeBelief
from pc_gym.domains.taxonomy.constraints.consistent import Constraints
from pc_gym.domains.taxonomy.domain import DEFAULT_QUERY_SIZE, Taxonomies
from pc_gym.domains.taxonomy.errors.sample import ErrorSample
from pc_gym.domains.taxonomy.features.embedding import embed
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.posterior.committee import Committee
from pc_gym.files.columns import Column
from pc_gym.files.features import Features
from pc_gym.protocol import UNSAID, Array
from pc_gym.trees.tree import Tree


class TaughtTaxonomy(Taxonomies):
    """`saved` is the tree that an earlier sitting left. A draft takes the place of features."""

    def __init__(
        self,
        names: tuple[str, ...],
        features: Features | None,
        draft: Tree | None,
        saved: Tree | None,
    ) -> None:
        if len(names) < 3:
            raise ValueError(f"a taxonomy needs at least 3 items; there are {len(names)}")
        columns = features.columns(names) if features else []
        if draft:
            columns = _as_columns(draft, names) or columns
        super().__init__(len(names), min(DEFAULT_QUERY_SIZE, len(names)), bool(columns))
        self.pool = Items(names, embed(columns, len(names)))
        self.draft, self.start = draft, saved or draft

    def beliefs(self, settings: Settings, episodes: int) -> LoopedBeliefs:
        return LoopedBeliefs(settings, episodes, partial(TaughtBelief, self.draft, self.start))


def _as_columns(draft: Tree, items: Sequence[str]) -> list[Column]:
    """Each group of the draft as a yes-or-no feature, unknown for items that it lacks."""
    place = dict(zip(draft.leaves, range(len(draft)), strict=True))
    leaves = np.array([place.get(item, np.nan) for item in items])
    groups = sorted(draft.groups()[1:], key=lambda group: -group[1])[: tuning.DRAFT_GROUPS]
    unknown = leaves * 0
    return [
        Column("", "numeric", unknown + ((first <= leaves) & (leaves < first + size)), "")
        for first, size in groups
    ]


def _widen(tree: Tree, items: Sequence[str]) -> Tree:
    """The tree with any further items at its root."""
    parents, names = tree.nodes()
    new = sorted(set(items) - set(tree.items))
    return Tree([*parents, *[0] * len(new)], [*names, *new])


class TaughtBelief(TreeBelief):
    def __init__(
        self, draft: Tree | None, start: Tree | None, settings: Settings, key: int, pool: Items
    ) -> None:
        self.draft = draft and _widen(draft, pool.names)
        self.start_tree = start and _widen(start, pool.names)
        super().__init__(settings, key, pool, self.start_tree)
        drafted = set(draft.items if draft else self.names)
        undrafted = [item for item, name in enumerate(self.names) if name not in drafted]
        self.undrafted = np.array(undrafted, np.int16)
        self.skips, self.resting = np.zeros((2, len(self.names)), np.int64)

    def new_committee(self) -> Committee:
        committee = super().new_committee()
        if tree := self.start_tree:
            # Members that were all copies of one tree would claim a certainty they do not have.
            each, most = tuning.START_MOVES
            committee.burn_in_left = committee.burn_in_a_round = min(each * len(tree), most)
            binary_share, (scale, least, greatest) = (
                len(tree.groups()) / (len(tree) - 1),
                tuning.FAN_OF_A_START,
            )
            committee.prior.log_fan[0] = np.log(
                np.clip(scale * (1 / binary_share - 1), least, greatest)
            )
        if self.draft:
            committee.prior.log_trust[0] = np.log(tuning.MOST_TRUST)
        return committee

    def allows(self, replies: Sequence[Told]) -> bool:
        constraints = Constraints(len(self.names), self.query_size)
        self._fill(constraints, replies)
        tree = Forest.of(*self.tree.flat(0), self.query_size)
        return constraints.repairer.repair(tree, 0, self.stream)

    def relearn(self, replies: Sequence[Told], withdrawn: Told | None) -> bool:
        self.constraints.clear()
        self._fill(self.constraints, replies)
        self.committee_is_current, self.new_replies = False, tuning.MOST_REPLIES_A_SWEEP
        # The tree may owe its shape to a withdrawn reply, even if it agrees with the others.
        self.contradicted = not self.constraints.allows(self.tree)
        if withdrawn:
            self.latest_query = self._numbers_of(withdrawn.query)
            self.contradicted |= bool((withdrawn.revealed != UNSAID).any())
        changed = False
        if self.contradicted:
            self.refresh_committee()
            changed = self.central()
        self.adopt(self.hypothesis)  # with its leaves in the order that a saved tree has
        return changed

    def _numbers_of(self, names: Sequence[str]) -> Array:
        return np.array([self.numbers[name] for name in names], np.int16)

    def _fill(self, constraints: Constraints, replies: Sequence[Told]) -> None:
        for names, shown, revealed in replies:
            query = self._numbers_of(names)
            if len(query) == self.query_size:
                constraints.record(query, shown, revealed, None)
                continue
            # It was asked when there were too few items for a whole query.
            constraints.feedback.grow()
            for triplet, answer in zip(
                combinations(query.tolist(), 3), revealed.tolist(), strict=True
            ):
                if answer != UNSAID:
                    constraints.triplets.add(*triplet, answer)

    @cached_property
    def _against_draft(self) -> ErrorSample:
        assert self.draft
        draft = Forest.of(self.draft.order, self.draft.height, self.query_size)
        return ErrorSample(draft, max(2000, 4 * len(self.names)), self.stream)

    def repair(self) -> bool:
        """With a draft, take whichever of several repairs is nearest to it."""
        if not self.draft:
            return super().repair()
        starts = [(self.draft.order, self.draft.height), self.tree.flat(0)]
        tries = [Forest.of(*starts[i % 2], self.query_size) for i in range(tuning.DRAFT_REPAIRS)]
        for tree in tries:
            self.constraints.repair(tree, self.stream)
        best = min(tries, key=lambda tree: self._against_draft.errors(tree)[1])
        self.tree.set_tree(0, *best.flat(0))
        return self.has_changed()

    def central(self) -> bool:
        """The committee may place only the items of which a draft says nothing."""
        if not self.draft:
            return super().central()
        changed = self.contradicted and self.repair()
        each, most = tuning.PLACING_MOVES
        moves = min(each * len(self.undrafted), most)
        self.committee.consensus.improve(self.tree, self.undrafted, 0.0, moves)
        return self.has_changed() or changed

    def skip(self, query: Array) -> None:
        """Leave a skipped query's items out of designs, for longer each time.

        An item that the person does not know would otherwise stay the most informative.
        """
        self.skips[query] += 1
        skips = np.minimum(self.skips[query], tuning.MOST_SKIPS_COUNTED)
        self.resting[query] = tuning.REST_GROWTH**skips

    def items_to_ask(self) -> Array:
        awake = np.flatnonzero(self.resting <= 0).astype(np.int16)
        self.resting -= 1
        return awake if len(awake) > self.query_size else super().items_to_ask()
