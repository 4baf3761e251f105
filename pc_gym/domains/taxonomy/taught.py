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
from pc_gym.domains.taxonomy.posterior.prior import SHAPE_TERMS, WIDTH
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
        self.pool = Items(names, embed(columns, len(names), bool(columns)))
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
    is_compilable = False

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
        self._adjust_committee()

    def _adjust_committee(self) -> None:
        committee, calibration = self.committee, self.committee.calibration
        if tree := self.start_tree:
            # Members that were all copies of one tree would claim a certainty they do not have.
            each, most = tuning.START_MOVES
            committee.burn_in_left[0] = committee.burn_in_a_round = min(each * len(tree), most)
            binary_share, (scale, least, greatest) = (
                len(tree.groups()) / (len(tree) - 1),
                tuning.FAN_OF_A_START,
            )
            calibration.fit.fitted[WIDTH] = -np.log(
                np.clip(scale * (1 / binary_share - 1), least, greatest)
            )
        if self.draft:
            trust = calibration.fit.fitted[SHAPE_TERMS:]  # empty if the draft has no groups
            trust[:], calibration.doubt[0] = (
                tuning.TRUST_IN_A_DRAFT[: len(trust)],
                tuning.DOUBT_OF_A_DRAFT,
            )
        calibration.set_weights()

    def allows(self, replies: Sequence[Told]) -> bool:
        constraints = Constraints(len(self.names), self.query_size)
        self._fill(constraints, replies)
        tree = Forest.of(*self.tree.flat(0), self.query_size)
        return constraints.repairer.repair(tree, 0, self.stream)

    def relearn(self, replies: Sequence[Told], withdrawn: Told | None) -> bool:
        self.constraints.clear()
        self._fill(self.constraints, replies)
        self.committee_is_current[0], self.new_replies[0] = False, tuning.MOST_REPLIES_A_SWEEP
        # The tree may owe its shape to a withdrawn reply, even if it agrees with the others.
        self.contradicted[0] = not self.constraints.allows(self.tree)
        if withdrawn:
            self.focus_on(self._numbers_of(withdrawn.query))
            self.contradicted[0] |= bool((withdrawn.revealed != UNSAID).any())
        changed = False
        if self.contradicted[0]:
            self.refresh_committee()
            changed = self.central()
        self.adopt(self.hypothesis)  # with its leaves in the order that a saved tree has
        return changed

    def _numbers_of(self, names: Sequence[str]) -> Array:
        return np.array([self.numbers[name] for name in names], np.int16)

    def _fill(self, constraints: Constraints, replies: Sequence[Told]) -> None:
        for names, shown, revealed in replies:
            query = self._numbers_of(names)
            constraints.make_room(None)
            if len(query) == self.query_size:
                constraints.feedback.record(query, shown, revealed)
                continue
            # It was asked when there were too few items for a whole query.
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
            self.constraints.repair(tree, self.stream, 0.0)
        best = min(tries, key=lambda tree: self._against_draft.errors(tree)[1])
        self.tree.set_tree(0, *best.flat(0))
        return self.has_changed()

    def central(self) -> bool:
        """The committee may place only the items of which a draft says nothing."""
        if not self.draft:
            return super().central()
        changed = bool(self.contradicted[0]) and self.repair()
        each, most = tuning.PLACING_MOVES
        moves = min(each * len(self.undrafted), most)
        self.committee.consensus.place(self.tree, self.undrafted, moves)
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
