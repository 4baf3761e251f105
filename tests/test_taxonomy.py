"""Taxonomies against brute force over all rooted trees."""

import pickle
from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import (
    all_nested,
    answer_from_clades,
    answers_of,
    clades_of,
    make,
    random_steps,
    random_tree,
    shared,
)
from scipy import stats
from scipy.cluster import hierarchy

import pc_agents
import pc_gym
from pc_gym import Tree
from pc_gym.domains.taxonomy.constraints.compaction import drop_implied
from pc_gym.domains.taxonomy.constraints.repair import Manner, Repairer
from pc_gym.domains.taxonomy.constraints.triplets import Triplets
from pc_gym.domains.taxonomy.features.linkage import average_linkage
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.trees.triplets import tree_from_answers


@cache
def universe(items):
    """Names, every tree on them, and each tree's answers."""
    names = tuple("abcdef"[:items])
    nested = all_nested(names)
    table = [[answer_from_clades(clades_of(n), t) for t in combinations(names, 3)] for n in nested]
    return names, [Tree.from_nested(n) for n in nested], np.array(table)


def planted(tree):
    return Forest.of(tree.order, tree.height, len(tree))


def test_trees_answer_as_their_clades_do():
    names, trees, table = universe(5)
    assert len(set(trees)) == 236
    assert len({planted(tree).fingerprint(0) for tree in trees}) == 236
    for tree, answers in zip(trees, table, strict=True):
        assert (tree.answers(names) == answers).all()
        assert tree_from_answers(names, answers) == tree
        assert tree.restrict("ace").answer(*"ace") == tree.answer(*"ace")


@pytest.mark.parametrize("items", [4, 5, 6])
def test_consistency_matches_brute_force(items):
    """Any triplets at all, true of one tree or not."""
    names, trees, table = universe(items)
    triplets, rng, verdicts = (
        list(combinations(range(items), 3)),
        np.random.default_rng(items),
        Counter(),
    )
    for _ in range(1500):
        feedback, forest = Triplets(items, items), planted(trees[rng.integers(len(trees))])
        truth, alive = table[rng.integers(len(table))], np.ones(len(table), bool)
        for j in rng.choice(len(triplets), rng.integers(1, 2 * items)):
            answer = int(truth[j] if rng.random() < 0.75 else rng.integers(4))
            feedback.add(*triplets[j], answer)
            alive &= table[:, j] == answer
        possible = Repairer(feedback).repair(
            forest, 0, rng.integers(2**62, size=1), Manner(0.5, bool(rng.integers(2)))
        )
        assert possible == alive.any()
        assert (
            not possible or (table[alive] == forest.tree(0, names).answers(names)).all(axis=1).any()
        )
        verdicts[possible] += 1
    assert min(verdicts.values()) > 300


def test_the_triplets_kept_from_an_acceptance_define_the_tree():
    _, trees, table = universe(6)
    column = {triplet: j for j, triplet in enumerate(combinations(range(6), 3))}
    for t in range(len(trees)):
        feedback, alive = Triplets(6, 6), np.ones(len(trees), bool)
        feedback.add_tree(np.arange(6, dtype=np.int16), table[t].astype(np.int32))
        rows = feedback.rows
        for (a, b, c), (note,) in zip(rows.items[: len(rows)].tolist(), rows.answers, strict=False):
            ordered = tuple(sorted([a, b, c]))
            answer = 3 if note else list(combinations(ordered, 2)).index((a, b))
            alive &= table[:, column[ordered]] == answer
        assert np.flatnonzero(alive).tolist() == [t]


def test_exact_recovery_ends_only_at_the_target():
    env = make("taxonomy", items=60, epsilon=0, candidates=0, max_rounds=10**6).unwrapped
    env.reset(seed=0)
    while not env.step(1)[2]:
        pass
    assert env.hypothesis == env.target


@pytest.mark.parametrize(("expert", "pick"), [("glaring", min), ("subtle", max)])
def test_experts_go_by_depth_in_the_target(expert, pick):
    env = make("taxonomy", tree=lambda rng: random_tree(16, rng, 3), expert=expert).unwrapped
    for _ in random_steps(env, 0, 120, [0, 1]):
        query, shown, component, _ = env.last_round
        truth, clades = (
            answers_of(env.settings.domain, env.target, query),
            list(env.target.clades()),
        )
        depth = {
            t: sum(c >= set(t) for c in clades)
            for t, wrong in zip(combinations(query, 3), truth != shown, strict=True)
            if wrong
        }
        assert depth.get(component) == pick(depth.values(), default=None)


def test_random_targets_follow_the_yule_process():
    env = make("taxonomy", items=4, candidates=0).unwrapped
    counts = Counter((env.reset(seed=seed), env.target)[1] for seed in range(900))
    expected = [100 if tree.height.tolist().count(2) == 2 else 50 for tree in counts]
    assert len(counts) == 15 and stats.chisquare(list(counts.values()), expected).pvalue > 0.001


def test_the_order_of_a_file_tells_nothing(tmp_path):
    def observations(text):
        (tmp_path / "tree.nwk").write_text(text)
        env = make("taxonomy", tree=tmp_path / "tree.nwk")
        return [np.concatenate(list(step[0].values())).tolist() for step in random_steps(env, 0, 9)]

    assert observations("((a,(b,g)),(c,d,(e,f)));") == observations("(((f,e),d,c),((g,b),a));")


def test_a_list_of_trees_may_differ_in_size():
    rng = np.random.default_rng(0)
    trees = [random_tree(8, rng), random_tree(13, rng)]
    env, met = make("taxonomy", tree=trees), set()
    for observation, *_ in random_steps(env, 0, 400):
        assert observation in env.observation_space
        met.add(env.unwrapped.target)
    assert met == set(trees)


@pytest.mark.parametrize("name", ["zoo", "cifar100"])
def test_real_trees_are_solved(name):
    results = pc_agents.compare(
        "consistent,consistent-central", tree=shared(f"data/{name}.nwk"), episodes=2
    )
    assert all(result.mean_rounds for result in results.agents.values())


def test_dropping_implied_triplets_leaves_the_version_space_as_it_was():
    _, trees, table = universe(6)
    triplets, rng, dropped = list(combinations(range(6), 3)), np.random.default_rng(0), 0
    for t in rng.integers(len(trees), size=1500):
        feedback, told = Triplets(6, 6), rng.permutation(20)[: rng.integers(1, 21)]
        for j in told:
            feedback.add(*triplets[j], int(table[t, j]))
        drop_implied(feedback.rows, planted(trees[t]))
        rows = feedback.rows.items[: len(feedback.rows)].tolist()
        kept, agree = [triplets.index(tuple(sorted(row))) for row in rows], table == table[t]
        assert (agree[:, kept].all(axis=1) == agree[:, told].all(axis=1)).all()
        dropped += len(told) - len(kept)
    assert dropped > 3000


def test_rounds_that_teach_nothing_cost_no_memory():
    tree = random_tree(60, np.random.default_rng(0))
    env = make("taxonomy", tree=tree, candidates=0, stop="never", max_rounds=10**6).unwrapped
    env.reset(seed=0)
    sizes = []
    for _ in range(3):
        for _ in range(10_000):
            env.step(1)
        sizes.append(len(pickle.dumps(env)))
    assert env.hypothesis == tree and sizes[2] < 1.01 * sizes[1]


def test_average_linkage_matches_scipy():
    rng = np.random.default_rng(0)
    points, names = rng.normal(size=(60, 5)), [f"n{i:02}" for i in range(60)]
    order, heights = average_linkage(points, rng)
    merges = hierarchy.linkage(points, "average", "sqeuclidean")
    theirs = {
        frozenset(node.pre_order(lambda leaf: names[leaf.id]))
        for node in hierarchy.to_tree(merges, True)[1][60:]
    }
    assert set(Tree.from_heights([names[i] for i in order], heights).clades()) == theirs


def test_features_help_and_shuffled_ones_cost_little():
    rng = np.random.default_rng(0)
    tree = random_tree(30, rng, 2)
    points = sum(
        np.outer([name in clade for name in tree.items], rng.normal(size=20))
        for clade in tree.clades()
    )
    table = pd.DataFrame(points + rng.normal(size=points.shape), index=tree.items)

    def rounds(features):
        results = pc_agents.compare(
            "consistent,info-gain", tree=tree, features=features, episodes=8, committee_size=32
        )
        return np.array([result.mean_rounds for result in results.agents.values()])

    plain = rounds(None)
    assert (rounds(table) < 0.6 * plain).all()
    assert rounds(table.set_axis(rng.permutation(tree.items)))[1] < 1.15 * plain[1]


def test_a_caterpillar_of_ten_thousand_items():
    text = "(" * 9_999 + "a0," + ",".join(f"a{i})" for i in range(1, 10_000)) + ";"
    env = make("taxonomy", tree=text, candidates=0).unwrapped
    assert len(list(random_steps(env, 0, 50, [1]))) == 50
    assert pc_gym.read_tree(env.target.to_newick()) == env.target
    assert len(env.hypothesis) == 10_000
