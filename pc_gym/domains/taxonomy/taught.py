"""The taxonomy learner with a person as the expert: no target, perhaps a draft, and regrets."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from pc_gym.domains.interface import Settings, Told
from pc_gym.domains.looped import LoopedBeliefs
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.belief import Items
from pc_gym.domains.taxonomy.constraints.repair import PLAINLY
from pc_gym.domains.taxonomy.domain import DEFAULT_QUERY_SIZE, Taxonomies
from pc_gym.domains.taxonomy.errors.sample import ErrorSample
from pc_gym.domains.taxonomy.features.embedding import as_points, embed
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.posterior.prior import SHAPE_TERMS, WIDTH
from pc_gym.domains.taxonomy.tolerant import TolerantTrees
from pc_gym.domains.tolerant import Heard
from pc_gym.experts.estimate import Rates
from pc_gym.experts.person import PersonEstimates
from pc_gym.files.columns import Column, coordinate_columns
from pc_gym.protocol import UNSAID, Array
from pc_gym.trees.tree import Tree


class Start(NamedTuple):
    """What is known before the replies are replayed."""

    tree: Tree | None  # on all the items
    draft: Tree | None  # on some of them
    settled: float | None  # as it was when the tree was saved
    weights: Sequence[float]  # likewise the prior's, if they were saved


class TaughtTaxonomy(Taxonomies):
    def __init__(self, names: tuple[str, ...], columns: list[Column], start: Start) -> None:
        if start.draft:
            columns = _with_draft(columns, start.draft, names)
        super().__init__(len(names), min(DEFAULT_QUERY_SIZE, len(names)), bool(columns))
        self.pool, self.start = Items(names, embed(columns, len(names), bool(columns))), start

    def beliefs(self, settings: Settings, episodes: int) -> LoopedBeliefs:
        return LoopedBeliefs(settings, episodes, partial(TaughtBelief, self.start))


def _with_draft(features: list[Column], draft: Tree, items: Sequence[str]) -> list[Column]:
    """Each group of the draft is a yes-or-no feature, unknown for items that it lacks."""
    place = dict(zip(draft.leaves, range(len(draft)), strict=True))
    leaves = np.array([place.get(item, np.nan) for item in items])
    groups = sorted(draft.groups()[1:], key=lambda group: -group[1])[: tuning.DRAFT_GROUPS]
    unknown = leaves * 0
    drafted = [
        Column("", "numeric", unknown + ((first <= leaves) & (leaves < first + size)), "")
        for first, size in groups
    ]
    if not (drafted and features):
        return drafted or features
    beside = tuning.FEATURES_BESIDE_A_DRAFT * as_points(features, len(items))
    return coordinate_columns(np.hstack([as_points(drafted, len(items)), beside]))


class TaughtBelief(TolerantTrees):
    def __init__(self, start: Start, settings: Settings, key: int, pool: Items) -> None:
        domain = settings.domain
        person = PersonEstimates(
            settings.committee_size, domain.components, domain.answer_count, settings.beta
        )
        super().__init__(settings, key, pool, start.tree, person)
        self.skips, self.resting = np.zeros((2, len(self.names)), np.int64)
        self.draft: Tree | None = None
        self.whole_share = 0.5  # of the latest corrections
        self.undrafted = np.zeros(0, np.int16)
        self._adjust_committee(start)

    def _adjust_committee(self, start: Start) -> None:
        committee, calibration = self.committee, self.committee.calibration
        fitted = calibration.fit.fitted
        self.usual_moves = committee.moves_a_reply
        if tree := start.tree:
            missing_nodes = (len(tree) - 1) / len(tree.groups()) - 1
            scale, least, greatest = tuning.FAN_OF_A_START
            fitted[WIDTH] = -np.log(np.clip(scale * missing_nodes, least, greatest))
        if start.draft:
            trust = fitted[SHAPE_TERMS:]  # empty if the draft has no groups
            trust[:] = tuning.TRUST_IN_A_DRAFT[: len(trust)]
            calibration.doubt[0] = tuning.DOUBT_OF_A_DRAFT
            self.working_set.size = len(self.names)
        if start.settled is not None:
            calibration.doubt[0] = 1 - start.settled
        if len(start.weights) == len(self.weights):
            fitted[:] = np.clip(start.weights[:-1], calibration.fit.least, calibration.fit.most)
            calibration.boost[0] = np.clip(start.weights[-1], 0.1, tuning.MOST_BOOST)
        calibration.set_weights()

    @property
    def weights(self) -> list[float]:
        """Of the prior, and their boost. They are slow to learn again."""
        calibration = self.committee.calibration
        return list(np.append(calibration.fit.fitted, calibration.boost).round(2).tolist())

    def resample(self) -> None:
        """With as many moves as fit in a short wait. A move's time grows with items and replies."""
        committee, usual = self.committee, self.usual_moves
        affordable = tuning.WORK_A_QUESTION // (len(self.names) + len(self.replies))
        each = affordable // np.clip(self.new_replies[0], 1, tuning.MOST_REPLIES_A_SWEEP)
        committee.burn_in_a_round = affordable
        committee.moves_a_reply = int(np.clip(each, usual // 2, tuning.MOST_EFFORT * usual))
        super().resample()

    def set_rates(self, rates: Rates) -> None:
        super().set_rates(rates._replace(miss=min(rates.miss, tuning.MOST_MISSES)))

    def numbers_of(self, names: Iterable[str]) -> Array:
        return np.array([self.numbers[name] for name in names], np.int16)

    def as_heard(self, told: Told) -> Heard | None:
        """A reply as one to a whole query. None if it says nothing of the present items.

        A question may have been smaller, or have lost items since. Others then fill their places.
        """
        known = [place for place, name in enumerate(told.query) if name in self.numbers]
        if len(known) == len(told.query) == self.query_size:
            heard = Heard(self.numbers_of(told.query), told.shown, told.revealed)
        else:
            query = [self.numbers[told.query[place]] for place in known]
            fillers = (item for item in range(len(self.names)) if item not in query)
            query += list(islice(fillers, self.query_size - len(query)))
            number = {t: j for j, t in enumerate(combinations(range(len(told.query)), 3))}
            places = [*known, *[-1] * self.query_size][: self.query_size]
            source = [number.get(triplet, -1) for triplet in combinations(places, 3)]
            shown, revealed = (np.append(part, np.int32(UNSAID))[source] for part in told[1:])
            heard = Heard(np.array(query, np.int16), shown, revealed)
        return None if (heard.revealed == UNSAID).all() else heard

    def hear(self, told: Told) -> None:
        if not (heard := self.as_heard(told)):
            return
        query, shown, revealed = heard
        is_stated = revealed != UNSAID
        corrects = bool((is_stated & (revealed != shown)).any())
        is_whole_query = (shown != UNSAID).all()
        if is_whole_query and (is_stated.all() or (corrects and is_stated.sum() == 1)):
            if self.committee_is_current[0]:
                self.calibrate(query, shown, revealed)
            self.record(query, shown, revealed)
            if corrects:
                self._note_manner(bool(is_stated.all()))
        else:
            # It tells nothing of the rest, so it weighs as an acceptance of what it states. A
            # correction is less often wrong than that, and counts twice.
            for _ in range(1 + corrects):
                self.record(query, np.maximum(revealed, 0), revealed)
        self.committee_is_current[0] = False
        self.contradicted[0] |= corrects

    def _note_manner(self, is_whole: bool) -> None:
        """Design for whole replies if the person has lately given those. Each tells more, too."""
        self.whole_share += tuning.MANNER_GAIN * (is_whole - self.whole_share)
        self.votes.most_corrections = len(self.votes.forecast) if self.whole_share > 0.5 else 1
        self.new_replies[0] += is_whole * tuning.REPLIES_IN_A_WHOLE

    def relearn(self, replies: Iterable[Told], about: Sequence[str] = ()) -> None:
        """Hold just these replies. The members then move mostly around the items `about`."""
        self.forget_replies()
        self.committee_is_current[0] = False
        for told in replies:
            self.hear(told)
        self.resampled_at, self.contradicted[0] = len(self.replies), False
        # The working set was not saved, and an item takes about two replies.
        self.working_set.size = max(self.working_set.size, len(self.replies) // 2)
        self.new_replies[0] = tuning.REPLIES_FOR_AN_UNDO if about else 0
        self.focus_on(self.numbers_of(n for n in about if n in self.numbers)[: self.query_size])

    def take(self, tree: Tree) -> None:
        """Hold a hypothesis, whatever the replies say."""
        self.tree.set_tree(0, tree.order, tree.height)
        self.constraints.forget(self.tree)
        self.has_changed()

    def follow_draft(self, draft: Tree, undrafted: Iterable[str]) -> None:
        """Change the hypothesis only to repair it, and then stay near this tree on all items."""
        self.draft, self.undrafted = draft, self.numbers_of(undrafted)
        vars(self).pop("_against_draft", None)

    @cached_property
    def _against_draft(self) -> ErrorSample:
        assert self.draft
        draft = Forest.of(self.draft.order, self.draft.height, self.query_size)
        return ErrorSample(draft, max(2000, 4 * len(self.names)), self.stream)

    def repair(self) -> bool:
        """With a draft, take whichever of several repairs is nearest to it."""
        if not self.draft:
            return super().repair()
        self.update_constraints(self.witness)
        starts = [(self.draft.order, self.draft.height), self.tree.flat(0)]
        tries = [Forest.of(*starts[i % 2], self.query_size) for i in range(tuning.DRAFT_REPAIRS)]
        for tree in tries:
            self.constraints.repair(tree, self.stream, PLAINLY)
        best = min(tries, key=lambda tree: self._against_draft.errors(tree)[1])
        self.tree.set_tree(0, *best.flat(0))
        return self.has_changed()

    def update(self, is_central: bool) -> bool:
        """Bring the hypothesis up to date. True if it changed."""
        before, is_contradicted = self.fingerprint[0], self.contradicted[0]
        if is_contradicted and (self.draft or not is_central):
            self.repair()
        if is_central:
            self.refresh_committee()
        if is_central and self.draft:  # the committee may place only what the draft lacks
            each, most = tuning.PLACING_MOVES
            moves = min(each * len(self.undrafted), most)
            self.committee.consensus.place(self.tree, self.undrafted, moves)
            self.has_changed()
        elif is_central:
            for _ in range(tuning.CONSENSUS_PASSES):
                self.central()
        self.contradicted[0] = False
        return bool(before != self.fingerprint[0])

    def skip(self, query: Array) -> None:
        """Leave a skipped query's items out of designs, for longer each time.

        An item that the person does not know would otherwise stay the most informative.
        """
        self.skips[query] += 1
        skips = np.minimum(self.skips[query], tuning.MOST_SKIPS_COUNTED)
        self.resting[query] = tuning.REST_GROWTH**skips

    def items_to_ask(self) -> Array:
        items = super().items_to_ask()
        awake = items[self.resting[items] <= 0]
        self.resting -= 1
        return awake if len(awake) > self.query_size else items
