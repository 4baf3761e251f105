"""Slow, plain versions of what the kernels compute, and a few conveniences."""

import os
import subprocess
import sys
from functools import cache
from itertools import combinations
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import pc_gym

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).with_name("pc-gym"))
RELEASED = ROOT / "tests" / "fixtures" / "release-0.1.0"
SMALL = {"threshold": {}, "taxonomy": {"items": 12}, "finite": {}, "labels": {"data": "iris"}}
DOMAINS = list(pc_gym.IDS)


def make(domain="threshold", **options):
    small = {} if "tree" in options else SMALL[domain]
    return gym.make(pc_gym.IDS[domain], **{**small, **options})


def same(one, other):
    """Whether two hypotheses of any domain are equal."""
    return bool(np.all(one == other))


def shared(name):
    """A real file that lies beside the checkout, where there is one."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"{name} is not here")
    return path


def lacks(what):
    """Skip a test that needs something which this machine may not have, except in CI."""
    (pytest.fail if os.environ.get("PC_GYM_SKIP_NOTHING") else pytest.skip)(f"{what} is not here")


def need_names_model():
    from pc_gym.files.sentences import embed_names

    try:
        embed_names(["cat"])
    except ImportError, ValueError:
        lacks("the model for names")


def run(*arguments, **keywords):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **keywords)


def random_steps(env, seed, count, actions=None):
    """Yield each step's outcome under random actions, resetting when an episode ends."""
    rng = np.random.default_rng(seed)
    env.reset(seed=seed)
    for _ in range(count):
        outcome = env.step(rng.choice(actions or env.action_space.n))
        yield outcome
        if outcome[2] or outcome[3]:
            env.reset()


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [(items[0],), *rest]
        for i, block in enumerate(rest):
            yield [*rest[:i], (items[0], *block), *rest[i + 1 :]]


@cache
def all_nested(items):
    """Every rooted tree on the items, as nested tuples."""
    if len(items) == 1:
        return [items[0]]
    trees = []
    for blocks in partitions(items):
        grown = [()] if len(blocks) > 1 else []
        for block in blocks if grown else ():
            grown = [(*tree, child) for tree in grown for child in all_nested(block)]
        trees += grown
    return trees


def clades_of(nested):
    if isinstance(nested, str):
        return [frozenset([nested])]
    below = [clade for child in nested for clade in clades_of(child)]
    return [frozenset().union(*below), *below]


def answer_from_clades(clades, triplet):
    for answer, pair in enumerate(combinations(triplet, 2)):
        if any(clade & set(triplet) == set(pair) for clade in clades):
            return answer
    return 3


def answers_of(domain, hypothesis, query):
    """h(q), by the definition."""
    if domain.name == "threshold":
        return np.array([int(x > hypothesis) for x in query])
    if domain.name == "labels":
        return hypothesis[query]
    if domain.name == "finite":
        return domain.answers[hypothesis, query]
    clades = list(hypothesis.clades())
    return np.array([answer_from_clades(clades, triplet) for triplet in combinations(query, 3)])


def agrees(domain, hypothesis, last):
    """Whether a hypothesis agrees with what a round revealed."""
    answers = answers_of(domain, hypothesis, last.query)
    if last.component is None:
        return (answers == last.shown).all()
    return answers[list(domain.components_of(last.query)).index(last.component)] == last.answer


def random_nested(names, rng, most_children=4):
    """A random tree with unresolved nodes."""
    nodes = list(names)
    while len(nodes) > 1:
        rng.shuffle(nodes)
        count = rng.integers(2, most_children + 1)
        nodes = [tuple(nodes[:count]), *nodes[count:]]
    return nodes[0]


def random_tree(items, rng, most_children=4):
    names = [f"n{i:02}" for i in range(items)]
    return pc_gym.Tree.from_nested(random_nested(names, rng, most_children))
