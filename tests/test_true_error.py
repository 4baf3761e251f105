"""The true error against brute force, and the verdicts that rest on it."""

import math
from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest
from helpers import make, random_steps, random_tree

import pc_gym
from pc_gym import Tree


def meeting_sizes(tree):
    """[a, b] the size of the smallest clade that holds both items."""
    sizes = np.zeros((len(tree), len(tree)), np.int16)
    for first, size in tree.groups():
        items = tree.order[first : first + size]
        sizes[np.ix_(items, items)] = size
    return sizes


def errors_on(queries, *trees):
    answers = []
    for sizes in map(meeting_sizes, trees):
        met = {(a, b): sizes[queries[:, a], queries[:, b]] for a, b in pairs(queries.shape[1])}
        answers.append(
            [
                np.sign(met[a, b] - met[a, c]) + 3 * np.sign(met[a, b] - met[b, c])
                for a, b, c in combinations(range(queries.shape[1]), 3)
            ]
        )
    wrong = np.not_equal(*answers)
    return wrong.any(axis=0).mean(), wrong.mean()


def pairs(count):
    return combinations(range(count), 2)


def all_queries(items, size):
    return np.array(list(combinations(range(items), size)))


@pytest.mark.parametrize(
    ("items", "size", "most_children"),
    [(20, 6, 2), (19, 6, 4), (18, 7, 9), (40, 3, 5), (12, 10, 3)],
)
def test_errors_are_exact(items, size, most_children):
    def tree(rng):
        return random_tree(items, rng, most_children)

    env = make("taxonomy", tree=tree, items=items, query_size=size, committee_size=4).unwrapped
    queries = all_queries(items, size)
    for t, (*_, info) in enumerate(random_steps(env, 0, 150, [1, 2])):
        if t % 6 == 0:
            expected = errors_on(queries, env.hypothesis, env.target)
            assert (info["error"], info["component_error"]) == pytest.approx(expected, abs=1e-12)


def info_for(hypothesis, target, seed=0, **options):
    env = make("taxonomy", tree=target, candidates=0, central=lambda *_: hypothesis, **options)
    env.reset(seed=seed)
    return env.step(2)[4]


@pytest.mark.parametrize(("side", "tolerance"), [(5, 1e-12), (10, 0.03)])
def test_wide_nodes_that_cross(side, tolerance):
    """Rows against columns of a grid. The larger is too hard to count, and is sampled."""
    grid = np.array([f"n{i:03}" for i in range(side**2)]).reshape(side, side)
    rows, columns = Tree.from_nested(grid.tolist()), Tree.from_nested(grid.T.tolist())
    apart = math.comb(side, 3) ** 2 * 6  # triplets with no two in one row or column
    in_line = 2 * side * math.comb(side, 3)
    expected = 1 - (apart + in_line) / math.comb(side**2, 3)
    assert info_for(rows, columns, query_size=3)["error"] == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("margin", [0.975, 1.025])
def test_close_verdicts_on_a_large_tree(margin):
    """Moving one of 300 items spoils just the queries that hold it, if it is alone in both."""
    names = [f"n{i:03}" for i in range(300)]
    target, hypothesis = Tree.from_nested(names), Tree.from_nested([names[0], names[1:]])
    error = 6 / 300
    verdicts = [
        info_for(hypothesis, target, seed, epsilon=error * margin)["is_success"]
        for seed in range(8)
    ]
    assert verdicts == [margin > 1] * 8


class Cut(pc_gym.Domain):
    """One point, and a threshold: the error is the distance to the target."""

    components, log_size = 1, 1.0

    def draw_hypothesis(self, rng):
        return 0.0

    def draw_query(self, rng):
        return rng.random()

    def answer(self, hypothesis, query):
        return [query > hypothesis]

    def sample(self, facts, rng):
        return 0.0


@pytest.mark.parametrize("margin", [0.975, 1.025])
def test_close_verdicts_in_a_users_domain(margin):
    env = gym.make("PartialCorrection-v0", domain=Cut(), epsilon=0.3, candidates=0)
    infos = [env.reset(seed=seed, options={"target": 0.3 * margin})[1] for seed in range(8)]
    assert [info["is_success"] for info in infos] == [margin < 1] * 8
