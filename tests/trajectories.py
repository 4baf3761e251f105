"""Seeded episodes in every domain, reduced to digests.

A change that should not alter behaviour must leave them equal. After one that should, run
`PYTHONPATH=scripts python tests/trajectories.py > tests/fixtures/trajectories.json`.
"""

import hashlib
import json
import runpy
import tempfile
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
from helpers import ROOT, random_tree
from test_teach import reply

import pc_agents

Ranking = runpy.run_path(ROOT / "docs" / "ranking.py")["Ranking"]


def episodes(domain, steps=120, **options):
    """Random actions. Numbers are rounded, so that their last bits do not count."""
    env = gym.make("PartialCorrection-v0", domain=domain, **options).unwrapped
    rng, (observation, info) = np.random.default_rng(1), env.reset(seed=2)
    for _ in range(steps):
        yield {name: values.round(3).tolist() for name, values in observation.items()}
        yield [round(value, 7) for value in info.values()]
        observation, _, terminated, truncated, info = env.step(rng.integers(env.action_space.n))
        query, shown, component, answer = env.last_round
        yield np.asarray(query).tolist(), shown.tolist(), component, answer
        if terminated or truncated:
            observation, info = env.reset()


def long_repairs(tree, rounds):
    env = gym.make("PartialCorrectionTaxonomy-v0", tree=tree, candidates=0, stop="never")
    env.reset(seed=3)
    yield [round(env.step(1)[4]["error"], 7) for _ in range(rounds)]
    yield env.unwrapped.hypothesis.to_newick()


def session(drafted):
    """With a skip, an undo, a withdrawal and a resumption."""
    rng = np.random.default_rng(4)
    truth, draft = random_tree(14, rng, 3), random_tree(12, rng, 3) if drafted else None
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(3):
            with pc_agents.Teaching(
                truth.items, Path(folder, "log"), start=draft, seed=0
            ) as teaching:
                for t in range(28):
                    yield teaching.ask().to_newick(), teaching.status
                    if t == 3:
                        teaching.tell("skip")
                    elif t in (5, 7):
                        teaching.undo(teaching.replies[4 - t].number)
                    else:
                        reply(teaching, truth)


def any_consistent(learner, rng):
    space = learner.version_space
    return rng.uniform(*space) if isinstance(learner.hypothesis, float) else space.sample(rng)


def any_mistake(view, rng):
    return np.full(len(view.wrong), 1 / len(view.wrong))


def unresolved(rng):
    return random_tree(rng.integers(10, 25), rng, 5)


CATERPILLAR = "(" * 299 + "a0," + ",".join(f"a{i})" for i in range(1, 300)) + ";"
HOOKS = {"repair": any_consistent, "central": any_consistent, "expert": any_mistake}
CASES = {
    **{
        f"threshold, {expert}": partial(episodes, "threshold", expert=expert)
        for expert in ("glaring", "subtle", "random", "largest", "smallest")
    },
    "threshold, designed": partial(episodes, "threshold", proposals="designed", components=5),
    "threshold, one point": partial(episodes, "threshold", proposals="designed", components=1),
    "threshold, committee": partial(episodes, "threshold", observe_committee=True),
    "threshold, two-point": partial(episodes, "threshold", mu="two-point", error="component"),
    "threshold, certified": partial(
        episodes, "threshold", 400, stop="certified", epsilon=0.4, candidates=0
    ),
    "threshold, hooks": partial(episodes, "threshold", **HOOKS),
    **{
        f"finite, {expert}": partial(episodes, "finite", expert=expert)
        for expert in ("glaring", "subtle", "random", "adversarial")
    },
    "finite, designed": partial(episodes, "finite", proposals="designed", observe_committee=True),
    **{
        f"taxonomy, {expert}": partial(episodes, "taxonomy", expert=expert, committee_size=36)
        for expert in ("glaring", "subtle", "random")
    },
    "taxonomy, quick": partial(episodes, "taxonomy", items=12, observe_committee=True),
    "taxonomy, unresolved": partial(episodes, "taxonomy", 300, tree=unresolved, query_size=8),
    "taxonomy, designed": partial(episodes, "taxonomy", 40, items=12, proposals="designed"),
    "taxonomy, features": partial(episodes, "taxonomy", tree="animals", features="animals"),
    "taxonomy, hooks": partial(episodes, "taxonomy", 40, items=10, **HOOKS),
    "taxonomy, deep": partial(long_repairs, CATERPILLAR, 1500),
    "taxonomy, flat": partial(long_repairs, random_tree(90, np.random.default_rng(0), 9), 2500),
    "ranking": partial(episodes, Ranking(6, 3), 60, epsilon=0.2),
    "ranking, designed": partial(episodes, Ranking(6, 3), 20, epsilon=0.2, proposals="designed"),
    "teaching": partial(session, False),
    "teaching, draft": partial(session, True),
}
# Sums over features are reordered for speed, so these differ between processors.
PROCESSOR_BOUND = ("taxonomy, features", "teaching, draft")


def digest(name):
    return hashlib.sha256(repr(list(CASES[name]())).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(json.dumps({name: digest(name) for name in CASES}, indent=2))
