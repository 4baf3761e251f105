"""The taxonomy learner's sampler, against the posterior of every tree on a few items."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import make, random_steps, random_tree
from scipy import stats
from test_taxonomy import universe

import pc_agents
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.constraints.feedback import Feedback
from pc_gym.domains.taxonomy.constraints.triplets import Triplets
from pc_gym.domains.taxonomy.features.costs import FeatureCosts, NoFeatures
from pc_gym.domains.taxonomy.features.embedding import Embedding
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.posterior.likelihood import ChoiceLikelihood, FlatLikelihood
from pc_gym.domains.taxonomy.posterior.prior import WIDTH, Prior
from pc_gym.domains.taxonomy.posterior.reply_costs import ReplyCosts
from pc_gym.domains.taxonomy.posterior.sampler import Sampler
from pc_gym.domains.taxonomy.query_words import QueryWords, add_reply, reply_rows
from pc_gym.experts import estimate
from pc_gym.experts.exchange import correction
from pc_gym.experts.reply_model import HABITS, ReplyModel

SHAPE = (0.8, 0.4, -0.6, 0.3, -0.2, 0.1)  # no weight is 0, so that every term is tested


def prior_weight(tree, points=None, clock=0.0):
    """By the formulas of prior.py and clock.py."""
    balance, width, crowding, binary, by_size, depth = SHAPE
    cost = 0.0
    for first, n in tree.groups():
        parts = tree.height[first : first + n - 1] == n
        k = parts.sum() + 1
        cost += (balance * (k - 1) + by_size) * math.log(n - 1) + depth * n
        cost += width * (k - 2) + crowding * math.lgamma(k - 1) + binary * (k == 2)
        if clock:
            child, own = np.append(0, parts.cumsum()), points[tree.order[first : first + n]]
            apart = ((own[:, None] - own) ** 2).sum(axis=2)[child[:, None] != child]
            cost += clock * (k - 1) * math.log(apart.mean() + tuning.NEAREST)
    return math.exp(-cost)


def answers_and_glare(tree, names):
    """A mistake's glare is the size of its clade among the query's items."""
    inside = [clade & set(names) for clade in tree.clades()]
    triplets = list(combinations(names, 3))
    glare = [min(len(clade) for clade in inside if clade >= set(three)) for three in triplets]
    return np.array([tree.answer(*three) for three in triplets], np.int32), np.array(glare)


def attentive_chance(truth, glare, shown, j, habit):
    """That an attentive expert who sometimes strays from a habit corrects component j."""
    wrong = truth != shown
    best = wrong & (habit * glare == (habit * glare)[wrong].max())
    return (1 - estimate.STRAY) * best[j] / best.sum() + estimate.STRAY / wrong.sum()


def assert_samples(sampler, expected, items, query_size, members=8000):
    names, trees, _ = universe(items)
    committee, start = Forest(items, members, query_size), trees[expected.argmax()]
    for member in range(members):
        committee.set_tree(member, start.order, start.height)
    sampler.gibbs_sweep(committee, np.arange(2, dtype=np.int16), 200)
    counts = Counter(committee.tree(member, names) for member in range(members))
    seen, expected = np.array([counts[tree] for tree in trees]), members * expected / expected.sum()
    assert not seen[expected == 0].any()
    bins = np.where(expected < 5, 0, 1 + np.arange(len(trees)))  # the rare trees share one
    seen, expected = (np.bincount(bins, values) for values in (seen, expected))
    assert (expected > 0).sum() > 15
    assert stats.chisquare(seen[expected > 0], expected[expected > 0]).pvalue > 0.001


def obeying_sampler(feedback, prior, habit):
    allowed = AllowedSpots(feedback.triplets.rows)
    estimates = estimate.ExpertEstimates(1, len(feedback.triplets.shape.triplets), 4, None)
    choices = ChoiceLikelihood(allowed.tree, feedback.corrections, estimates)
    choices.rates[:] = 0, 0, *(np.arange(-1, 2) == habit)
    return Sampler(prior, allowed, choices, allowed.triplets, np.array([1]))


@pytest.mark.parametrize("expert", HABITS)
@pytest.mark.parametrize("answer", [1, 3])
def test_an_obeying_committee_samples_the_exact_posterior(expert, answer):
    """Prior × consistency × the chance of the expert's choice. Answer 3 calls for edge moves."""
    (names, trees, _), habit, j = universe(6), HABITS[expert], 2
    query = np.array([4, 0, 2, 5, 1], np.int16)
    known = [answers_and_glare(tree, [names[i] for i in query]) for tree in trees]
    shown = next(truth for truth, _ in known[7:] if truth[j] == 0)
    expected = np.array(
        [
            prior_weight(tree) * attentive_chance(truth, glare, shown, j, habit)
            if truth[j] == answer
            else 0
            for tree, (truth, glare) in zip(trees, known, strict=True)
        ]
    )
    feedback = Feedback(6, 5)
    feedback.record(query, shown, correction(10, j, answer))
    assert_samples(obeying_sampler(feedback, Prior(6, NoFeatures(), SHAPE), habit), expected, 6, 5)


def test_a_group_that_unresolved_triplets_tie_together_can_be_undone():
    """Without edge moves, a, b, c and d would never leave or enter a node of their own."""
    (_, trees, table), feedback = universe(6), Feedback(6, 5)
    expected = np.array([prior_weight(tree) for tree in trees])
    for j, three in enumerate(combinations(range(6), 3)):
        if three in [(0, 1, 2), (0, 1, 3), (1, 2, 3)]:
            feedback.triplets.add(*three, 3)
            expected *= table[:, j] == 3
    assert_samples(obeying_sampler(feedback, Prior(6, NoFeatures(), SHAPE), 0), expected, 6, 5)


def test_the_clock_is_sampled_exactly():
    points, feedback = np.random.default_rng(0).normal(size=(6, 3)), Feedback(6, 5)
    _, trees, table = universe(6)
    expected = np.array([prior_weight(tree, points, 1.5) for tree in trees]) * (table[:, 0] == 3)
    feedback.triplets.add(0, 1, 2, 3)
    prior = Prior(6, FeatureCosts(Embedding(points, points)), (*SHAPE, 1.5, 0, 0))
    assert_samples(obeying_sampler(feedback, prior, 0), expected, 6, 5)


@pytest.mark.parametrize(
    ("expert", "items", "query_size"), [("glaring", 5, 5), ("subtle", 6, 4), ("random", 6, 5)]
)
def test_a_tolerant_committee_samples_the_exact_posterior(expert, items, query_size):
    """Prior × the chance of each of some replies that contradict each other, for every tree."""
    (names, trees, _), slip, miss, habit = universe(items), 0.3, 0.25, HABITS[expert]
    components, rng = math.comb(query_size, 3), np.random.default_rng(items)
    expected = np.array([prior_weight(tree) for tree in trees])
    rows, triplets = reply_rows(items, query_size), Triplets(items, query_size)
    for change in [1, 0, 2, 1, 0]:  # 0 is an acceptance
        query = rng.permutation(items)[:query_size].astype(np.int16)
        known = [answers_and_glare(tree, [names[i] for i in query]) for tree in trees]
        shown, j = known[rng.integers(len(trees))][0], rng.integers(components)
        answer = 3 if change == 2 and shown[j] != 3 else (shown[j] + 1) % 3
        revealed = correction(components, j, answer) if change else shown
        add_reply(rows, query, shown, revealed)
        triplets.add_reply(query, shown, revealed)
        for t, (truth, glare) in enumerate(known):
            chance = slip / (3 * components)
            if not change:
                chance = (1 - slip) * (1 if (truth == shown).all() else miss)
            elif truth[j] == answer:
                chance += (1 - slip) * (1 - miss) * attentive_chance(truth, glare, shown, j, habit)
            expected[t] *= chance

    costs = ReplyCosts(rows, estimate.ExpertEstimates(1, components, 4, None))
    costs.prepare(estimate.Rates(slip, miss, *(np.arange(-1, 2) == habit)))
    prior = Prior(items, NoFeatures(), SHAPE)
    sampler = Sampler(prior, costs, FlatLikelihood(), triplets.rows, np.array([1]))
    assert_samples(sampler, expected, items, query_size)


@pytest.mark.parametrize("size", [3, 6, 10])
def test_words_weigh_a_reply_as_the_reply_model_does(size):
    rng, words, model = (
        np.random.default_rng(size),
        QueryWords(size),
        ReplyModel(math.comb(size, 3), 1),
    )
    possible = 0
    for _ in range(150):
        target, guess = (random_tree(size, rng, 3) for _ in range(2))
        truth, glare = answers_and_glare(target, target.items)
        shown, habit = answers_and_glare(guess, target.items)[0], rng.integers(-1, 2)
        wrong = np.flatnonzero(truth != shown)
        chosen = wrong[np.argsort(-habit * glare[wrong] + rng.random(len(wrong)))][
            : rng.integers(4)
        ]
        revealed = np.full_like(shown, -1) if len(chosen) else shown.copy()
        revealed[chosen] = truth[chosen]
        rows = reply_rows(size, size)
        add_reply(rows, np.arange(size, dtype=np.int16), shown, revealed)
        clades = [sum(1 << target.items.index(name) for name in c) for c in target.clades()]
        model.answers[:, 0], model.glare[:, 0] = truth, glare
        fit = words.fit(rows.answers[0], np.array(clades, np.uint32))
        assert fit == pytest.approx(model.fit(0, shown, revealed))
        possible += fit.if_glaring > 0
    assert possible > 20


def path_features(tree, rng):
    """Points whose squared distances are the tree's own, with branches of very uneven lengths."""
    branches = [*tree.clades(), *({name} for name in tree.items)]
    lengths = rng.uniform(0.1, 1, len(branches)) * np.array(
        [1 + 20 * (len(b) == 1) * rng.random() for b in branches]
    )
    return np.array([[name in branch for branch in branches] for name in tree.items]) * lengths**0.5


def test_the_shortest_branch_finds_a_leafs_place_without_a_clock():
    rng = np.random.default_rng(0)
    tree = random_tree(12, rng, 2)
    points, forest = path_features(tree, rng), Forest.of(tree.order, tree.height, 3)
    prior = Prior(12, FeatureCosts(Embedding(points, points)), (0,) * 7 + (1, 0))
    spots = obeying_sampler(Feedback(12, 3), prior, 0).spots
    for leaf in range(12):
        prior.load(spots.tree, forest, 0)
        old, _ = prior.prune(spots.tree, leaf)
        nodes = spots.list_allowed(leaf)
        prior.add_costs(spots.tree, leaf, nodes, prior.weights, spots.cost)
        if old != spots.tree.root():  # features without a clock cannot tell where the root is
            assert spots.cost[old, 0] == pytest.approx(spots.cost[nodes, 0].min(), abs=1e-4)


def test_the_prior_tells_flat_trees_from_binary_ones():
    def width(most_children):
        tree = random_tree(40, np.random.default_rng(0), most_children)
        env = make("taxonomy", tree=tree, stop="never").unwrapped
        list(random_steps(env, 0, 60, [5]))
        return env.game.learner.beliefs.each[0].committee.sampler.prior.weights[WIDTH]

    assert width(9) < 0 < tuning.START_WEIGHTS[WIDTH] - 1 < width(2)


def play(seed, **options):
    """An episode of info-gain: its belief at the end, and its true and estimated errors."""
    env = make("taxonomy", committee_size=48, **options).unwrapped
    (observation, info), agent, errors = env.reset(seed=seed), pc_agents.InfoGain(env), []
    while not info["is_success"]:
        observation, *_, info = env.step(agent.predict(observation)[0])
        errors.append((info["error"], observation["progress"][-1]))
    return env.game.learner.beliefs.each[0], np.array(errors)


@pytest.mark.parametrize("expert", ["subtle", "glaring"])
def test_the_habit_is_recognised(expert):
    habits = [play(seed, items=32, expert=expert)[0].votes.habit.likeliest() for seed in range(8)]
    assert habits.count(HABITS[expert]) >= 7


def tree_and_table(rng):
    tree = random_tree(30, rng, 2)
    clades = np.array([[name in clade for clade in tree.clades()] for name in tree.items])
    return tree, pd.DataFrame(clades @ rng.normal(size=(clades.shape[1], 8)), tree.items)


def test_columns_of_noise_lose_their_weight():
    rng = np.random.default_rng(0)
    tree, table = tree_and_table(rng)
    table[list(range(8, 16))] = rng.normal(size=(30, 8))
    weights = play(0, tree=tree, features=table)[0].committee.sampler.prior.features.columns.weights
    assert weights[:8].mean() > 1.5 * weights[8:].mean()


@pytest.mark.parametrize("features", ["good", "shuffled", "none"])
def test_the_estimated_error_is_honest(features):
    rng, errors = np.random.default_rng(1), []
    for seed in range(10):
        tree, table = tree_and_table(rng)
        tables = {"good": table, "shuffled": table.set_axis(rng.permutation(tree.items))}
        errors.append(play(seed, tree=tree, features=tables.get(features))[1])
    for share in (0, 0.25, 0.5, 0.75):
        true, estimated = np.mean(
            [one[int(share * len(one)) :][:3].mean(axis=0) for one in errors], axis=0
        )
        assert estimated == pytest.approx(true, abs=0.15)
