"""Neither a learner nor an agent can get at the target."""

import gc
import types

import gymnasium as gym
import numpy as np
import pytest
from helpers import random_tree
from test_extension import Ranking

import pc_agents
import pc_gym
from pc_gym.domains.interface import TargetSource
from pc_gym.domains.looped_targets import Target
from pc_gym.domains.taxonomy.belief import TreeBelief
from pc_gym.round.referee import Referee

TREES = [random_tree(12, np.random.default_rng(seed)) for seed in range(2)]
FIXED = [
    ("threshold", "target", [0.123, 0.789]),
    ("finite", "target", [123, 789]),
    ("taxonomy", "tree", TREES),
    ("taxonomy", "tree", [lambda rng: TREES[0], lambda rng: TREES[1]]),
]


def reachable(root):
    """Every object that attributes and containers lead to."""
    found, pending = {}, [root]
    while pending:
        value = pending.pop()
        is_code = isinstance(value, type | types.ModuleType | types.FunctionType)
        if id(value) not in found and not type(value).__module__.startswith("numba"):
            found[id(value)] = value
            pending += [] if is_code else gc.get_referents(value)
    return list(found.values())


def seen_by_learner_and_agent(**options):
    views = []

    def propose(learner, rng):
        views.append(learner)
        return [queries]

    plain = gym.make("PartialCorrection-v0", **options).unwrapped
    plain.reset(seed=0), plain.step(0)
    queries = plain.last_round.query
    env = gym.make("PartialCorrection-v0", proposals=propose, candidates=1, **options).unwrapped
    env.reset(seed=0), env.step(5)
    return env, reachable([views[-1], pc_agents.InfoGain(env), env.settings])


@pytest.mark.parametrize(("domain", "option", "values"), FIXED)
def test_nothing_that_they_hold_leads_to_a_given_target(domain, option, values):
    env, held = seen_by_learner_and_agent(domain=domain, **{option: values[0]})
    assert len(held) > 50 and not any(isinstance(x, TargetSource | Target | Referee) for x in held)
    assert not any(type(x) is type(values[0]) and x == values[0] for x in held)
    assert any(x is env.setup.source for x in reachable(env))  # so the search would find one


@pytest.mark.parametrize("domain", ["threshold", "finite", "taxonomy", Ranking()])
@pytest.mark.parametrize("tolerant", [False, True])
def test_no_number_that_they_hold_rebuilds_a_random_target(domain, tolerant):
    options = {}
    if domain == "finite":  # so many rows that no key hits the target by luck
        options["answers"] = np.random.default_rng(0).integers(2, size=(200_000, 4, 2))
    env, held = seen_by_learner_and_agent(domain=domain, tolerant=tolerant, **options)
    numbers = {x for x in held if type(x) is int}
    for array in (x for x in held if isinstance(x, np.ndarray) and x.dtype == np.int64):
        numbers |= set(array.ravel().tolist())
    # Addresses differ between runs, so one of them could pick the right row by luck.
    keys = {x for x in numbers if domain != "finite" or x > 2**50}
    keys = {x for x in keys if 0 <= x < 2**63}
    target, referee = env.target, env.game.referee

    def rebuilds(key):
        env.game.targets.begin(0, key)
        return np.all(env.target == target) if domain != "taxonomy" else env.target == target

    assert keys and not any(map(rebuilds, keys))
    assert rebuilds(pc_gym.streams.derive(referee.expert_key[0], 1))


def first_moves(domain, option, value):
    env = gym.make("PartialCorrection-v0", domain=domain, observe_committee=True, **{option: value})
    observation, _ = env.reset(seed=0)
    return env.unwrapped.hypothesis, np.concatenate(list(observation.values())).tolist()


@pytest.mark.parametrize(("domain", "option", "values"), FIXED)
def test_the_learner_starts_the_same_whatever_the_target(domain, option, values):
    assert first_moves(domain, option, values[0]) == first_moves(domain, option, values[1])


@pytest.mark.parametrize("domain", ["threshold", "finite", "taxonomy", Ranking()])
def test_the_learner_does_not_start_near_a_random_target(domain):
    env = gym.make("PartialCorrection-v0", domain=domain, candidates=0)
    assert np.mean([env.reset(seed=seed)[1]["error"] for seed in range(20)]) > 0.5


def test_a_learner_that_starts_at_the_target_is_caught(monkeypatch):
    begin, leaked = TreeBelief.__init__, iter(TREES)
    monkeypatch.setattr(TreeBelief, "__init__", lambda *given: begin(*given, next(leaked)))
    with pytest.raises(AssertionError):
        test_the_learner_starts_the_same_whatever_the_target(*FIXED[2])


@pytest.mark.parametrize("domain", ["threshold", "finite", "taxonomy"])
def test_they_are_not_told_the_experts_rates(domain):
    _, held = seen_by_learner_and_agent(domain=domain, slip=0.0123, miss=0.0456)
    numbers = [np.ravel(x) for x in held if isinstance(x, float | np.ndarray)]
    assert not any(np.isin([0.0123, 0.0456], x).any() for x in numbers if x.dtype.kind == "f")
