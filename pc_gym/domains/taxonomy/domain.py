"""The taxonomy domain's options."""

import math
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

from gymnasium import spaces

from pc_gym.checks import whole
from pc_gym.domains.interface import BaseDomain, Problem, Settings
from pc_gym.domains.looped import LoopedBeliefs, looped_bytes
from pc_gym.domains.looped_details import LoopedDetails
from pc_gym.domains.sampled_error import sample_size
from pc_gym.domains.taxonomy import pictures, tuning
from pc_gym.domains.taxonomy.belief import TreeBelief
from pc_gym.domains.taxonomy.features.embedding import DIMENSIONS
from pc_gym.domains.taxonomy.posterior.reply_costs import cache_slots
from pc_gym.domains.taxonomy.targets import TreeSource
from pc_gym.domains.taxonomy.tolerant import TolerantTrees
from pc_gym.files.choices import Choices
from pc_gym.protocol import Round
from pc_gym.theory.bounds import log_tree_count
from pc_gym.trees.tree import Tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_QUERY_SIZE = 6
MAX_QUERY_SIZE = 10
ROUNDS_AN_ITEM = 200
BATCHED_ITEMS = 120
WIDE_SEARCH = 64  # candidates from which a step is slow enough to afford a careful committee


def build(
    items: Any = None,
    tree: Any = None,
    features: Any = None,
    query_size: Any = None,
    name: Any = None,
    levels: Any = None,
    parent: Any = None,
    header: Any = None,
) -> Problem:
    source = TreeSource(items, tree, features, Choices(name, levels, parent, header))
    if query_size is None:
        query_size = min(DEFAULT_QUERY_SIZE, source.fewest_items)
    query_size = whole("query_size", query_size, 3, min(MAX_QUERY_SIZE, source.fewest_items))
    return Problem(Taxonomies(source.most_items, query_size, features is not None), source)


class Taxonomies(BaseDomain):
    name = "taxonomy"
    tuned_beta = 16.0
    answer_count = 4
    has_exact_recovery = True
    runs_in_threads = True
    components_are_triplets = True

    def __init__(self, items: int, query_size: int, has_features: bool) -> None:
        self.items, self.query_size, self.has_features = items, query_size, has_features
        self.components, self.hypothesis_size = math.comb(query_size, 3), 2 * items - 1

    @cached_property
    def log_size(self) -> float:  # type: ignore[override]
        return log_tree_count(self.items)

    def beliefs(self, settings: Settings, episodes: int) -> LoopedBeliefs:
        return LoopedBeliefs(settings, episodes, TolerantTrees if settings.tolerant else TreeBelief)

    def default_max_rounds(self, settings: Settings) -> int:
        return ROUNDS_AN_ITEM * self.items

    def query_space(self) -> spaces.MultiDiscrete:
        return spaces.MultiDiscrete([self.items] * self.query_size)

    def typical_rounds(self, settings: Settings) -> float:
        return 0.42 * self.items * math.log2(self.items) - 0.12 * self.items

    def default_committee(self, settings: Settings) -> int:
        if settings.proposals != "designed" and settings.candidates < WIDE_SEARCH:
            return tuning.QUICK_COMMITTEE
        is_small = self.items <= tuning.CAREFUL_COMMITTEE_ITEMS
        return tuning.CAREFUL_COMMITTEE if is_small else tuning.LARGE_TREE_COMMITTEE

    def details(self, settings: Settings, beliefs: LoopedBeliefs) -> LoopedDetails:
        return LoopedDetails(beliefs)

    def episode_bytes(self, settings: Settings) -> int:
        items, pairs = self.items, math.comb(self.query_size, 2)
        trees = settings.committee_size + 3  # with the hypothesis, and the target twice
        tree = 2 * items * (2 + items.bit_length()) + 8 * pairs
        error_sample = 2 * sample_size(settings) * (self.query_size + pairs + self.components + 2)
        feedback = 2 * items * items.bit_length() * (200 + 6 * self.query_size)
        samplers = 130_000 + 400 * self.components + 2_000 * items
        if self.has_features:  # sums and means of them at every node
            samplers += 56 * items * DIMENSIONS
        if settings.tolerant:  # it keeps whole replies too, and remembers their likelihoods
            feedback = 4 * feedback + 8 * cache_slots(items)
            samplers *= 2
        return looped_bytes(settings) + trees * tree + error_sample + feedback + samplers

    @property
    def episodes_a_batch(self) -> int:
        """Enough to keep a few threads busy, unless each is so long that it is worth saving."""
        return max(super().episodes_a_batch, 4 if self.items <= BATCHED_ITEMS else 1)

    def facts(self) -> dict[str, Any]:
        return {"domain": self.name, "items": self.items, "query_size": self.query_size}

    def components_of(self, query: tuple[str, ...]) -> list[tuple[str, str, str]]:
        return list(combinations(query, 3))

    def describe(self, last: Round) -> str:
        return pictures.describe(last)

    def describe_whole(self, last: Round, hypothesis: Tree, target: Tree) -> str:
        return pictures.describe_whole(hypothesis, target)

    def draw_whole(self, last: Round, hypothesis: Tree, target: Tree, figure: Figure) -> None:
        pictures.draw_whole(last, hypothesis, target, figure)

    def draw(self, last: Round, hypothesis: Tree, figure: Figure) -> None:
        pictures.draw(last, hypothesis, figure)
