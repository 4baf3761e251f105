"""How the committee's members and the central hypothesis follow the replies."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from helpers import make, random_tree
from test_posterior import SHAPE, obeying_sampler
from test_taxonomy import planted, universe

from pc_gym import Tree
from pc_gym.domains.taxonomy.constraints.feedback import Feedback
from pc_gym.domains.taxonomy.constraints.repair import Manner, Repairer
from pc_gym.domains.taxonomy.constraints.triplets import Triplets
from pc_gym.domains.taxonomy.features.costs import FeatureCosts, NoFeatures
from pc_gym.domains.taxonomy.features.embedding import Embedding
from pc_gym.domains.taxonomy.posterior.prior import Prior
from pc_gym.domains.taxonomy.posterior.regrafting import Regrafting
from pc_gym.experts.reply_model import GLARING
from pc_gym.trees.tree import AB

BALANCED = Tree.from_nested([[["a", "b"], ["c", "d"]], [["e", "f"], ["g", "h"]]])


def differ_by_a_regraft(one, other):
    """Some subtree is in both, and they agree on it and without it."""
    everything = frozenset(one.items)

    def within(tree, names):
        return {clade & names for clade in tree.clades() if len(clade & names) > 1}

    shared = {frozenset(c) for c in one.clades()} & {frozenset(c) for c in other.clades()}
    return any(
        all(within(one, part) == within(other, part) for part in (moved, everything - moved))
        for moved in shared - {everything} | {frozenset([name]) for name in everything}
    )


def regrafted(tree, feedback, prior, seed):
    sampler, forest = obeying_sampler(feedback, prior, GLARING), planted(tree)
    sampler.stream[0] = 10**6 * seed
    Regrafting(sampler, feedback.triplets).repair_all(forest, 0)
    return forest.tree(0, tree.items)


def test_a_regraft_repairs_a_tree_exactly_when_brute_force_finds_one():
    (_, trees, table), rng, verdicts = universe(5), np.random.default_rng(0), Counter()
    triplets = list(combinations(range(5), 3))
    for seed in range(600):
        start, truth = rng.choice(len(trees), 2, replace=False)
        agreed = np.flatnonzero(table[start] == table[truth])
        told = [*agreed, rng.choice(np.flatnonzero(table[start] != table[truth]))]
        feedback = Feedback(5, 5)
        for j in told:
            feedback.triplets.add(*triplets[j], int(table[truth, j]))
        fitting = np.flatnonzero((table[:, told] == table[truth, told]).all(axis=1))
        near = [trees[t] for t in fitting if differ_by_a_regraft(trees[start], trees[t])]
        result = regrafted(trees[start], feedback, Prior(5, NoFeatures(), SHAPE), seed)
        assert result in (near or [trees[start]])
        verdicts[bool(near)] += 1
    assert min(verdicts[True], verdicts[False]) > 0


@pytest.mark.parametrize("follows", [True, False])
def test_features_say_whether_a_correction_moves_an_item_or_its_clade(follows):
    """c and e belong together, apart from a. Either d is like them, or it is like a and b."""
    tree = BALANCED
    points = np.array(
        [[0.0], [0.01], [0.95], [0.96 if follows else 0.03], [1], [1.01], [3], [3.01]]
    )
    prior = Prior(8, FeatureCosts(Embedding(points, points)), (*SHAPE, 30, 0, 0))
    feedback = Feedback(8, 6)
    feedback.triplets.add(2, 4, 0, AB)
    feedback.triplets.add(4, 6, 0, AB)
    for seed in range(10):
        result = regrafted(tree, feedback, prior, seed)
        assert result.answer(*"cea") == AB
        assert (result.answer(*"cda") == AB) == follows


@pytest.mark.parametrize("takes_neighbours", [True, False])
def test_a_members_repair_takes_unasked_neighbours_along(takes_neighbours):
    tree, triplets = BALANCED, Triplets(8, 6)
    for a, b, c in [(4, 6, 0), (5, 7, 0), (4, 5, 0), (2, 4, 0)]:  # only the last is violated
        triplets.add(a, b, c, AB)
    forest = planted(tree)
    assert Repairer(triplets).repair(forest, 0, np.array([1]), Manner(0.0, takes_neighbours))
    assert (forest.tree(0, tree.items).answer(*"cda") == AB) == takes_neighbours


def belief_with_members(tree, start):
    env = make("taxonomy", tree=tree)
    env.reset(seed=0)
    belief = env.unwrapped.game.learner.beliefs.each[0]
    for member in range(len(belief.committee.trees.order)):
        belief.committee.trees.set_tree(member, tree.order, tree.height)
    belief.tree.set_tree(0, start.order, start.height)
    return belief


@pytest.mark.parametrize(("items", "rounds"), [(20, 30), (300, 1)])
def test_the_hypothesis_reaches_a_unanimous_committee(items, rounds):
    rng = np.random.default_rng(items)
    tree = random_tree(items, rng)
    belief = belief_with_members(tree, random_tree(items, rng))
    for _ in range(rounds):
        belief.central()
    assert belief.hypothesis == tree


def test_a_stray_item_draws_no_others_out_of_a_wide_node():
    groups = [[f"g{g}i{i}" for i in range(4)] for g in range(10)]
    tree = Tree.from_nested(groups)
    belief = belief_with_members(tree, Tree.from_nested(["g0i0", [groups[0][1:], *groups[1:]]]))
    others = np.array([belief.numbers[name] for name in tree.items[1:]], np.int16)
    belief.committee.consensus.place(belief.tree, others, 200)
    assert belief.hypothesis.restrict(tree.items[1:]) == tree.restrict(tree.items[1:])
