"""No agent earns false certificates more often than δ."""

import math

import gymnasium as gym
import numpy as np
import pytest
from helpers import make
from scipy import stats

import pc_gym

SHARE = pc_gym.PROGRESS.index("certificate")


def length(trial, epsilon, delta=0.05):
    return math.ceil(math.log(trial * (trial + 1) / delta) / -math.log(1 - epsilon))


def test_a_right_hypothesis_is_certified_after_exactly_one_trial():
    env = make(target=1.0, stop="certified", epsilon=0.05)
    env.reset(seed=0)
    for draw in range(1, length(1, 0.05)):
        observation, _, terminated, _, _ = env.step(0)
        assert observation["progress"][SHARE] == pytest.approx(draw / 72) and not terminated
        assert env.step(3)[0]["progress"][SHARE] == pytest.approx(draw / 72)  # chosen: no credit
    _, _, terminated, _, info = env.step(2)
    assert terminated and info["certified"] and env.unwrapped.hypothesis == 1.0  # no update


@pytest.mark.parametrize("stop", ["certified", "never"])
def test_the_rule_step_by_step(stop):
    env, rng, certificates = (
        make(epsilon=0.3, stop=stop, max_rounds=10**6),
        np.random.default_rng(0),
        0,
    )
    for seed in range(30):
        env.reset(seed=seed)
        trial, passed, certified, changes = 0, None, False, 0
        for action in rng.choice([0, 1, 2, 4], 150, p=[0.45, 0.45, 0.02, 0.08]):
            _, _, terminated, _, info = env.step(action)
            if action < 3 and not certified:
                trial, passed = (trial + 1, 0) if passed is None else (trial, passed)
                passed = passed + 1 if info["accepted"] else None
                certified = passed == length(trial, 0.3)
            if info["hypothesis_changes"] > changes:
                passed, certified, changes = None, False, changes + 1
            assert info["certified"] == certified
            certificates += certified
            if terminated:
                break
    assert certificates > 20


@pytest.mark.parametrize("cheat", ["retry", "easy candidates"])
def test_cheats_stay_within_delta(cheat):
    """The hypothesis is barely too wrong, and is never changed."""
    episodes, epsilon, delta = 20_000, 0.05, 0.2
    target = (1 - epsilon * 1.0001) ** (1 / 4)
    options = {"epsilon": epsilon, "delta": delta, "target": target, "max_rounds": 10**6}
    env = gym.make_vec("PartialCorrection-v0", episodes, stop="never", candidates=1, **options)
    observation, info = env.reset(seed=0)
    for t in range(1500):
        easy = observation["queries"].max(axis=1) < target
        chosen = easy & (cheat != "retry") & (t % 4 > 0)
        observation, _, _, _, info = env.step(3 * chosen)
    assert not info["is_success"].any()
    false = int(info["certified"].sum())
    assert stats.binomtest(false, episodes, delta, alternative="greater").pvalue > 0.01
    assert false / episodes > 0.8 * delta  # the cheat is a strong one


def test_a_tiny_delta_does_not_overflow():
    env = make(delta=1e-307, epsilon=0.5, target=1.0, stop="certified")
    env.reset(seed=0)
    draws = next(t for t in range(1, 2000) if env.step(0)[2])
    assert draws == math.ceil(1 + 307 * math.log2(10))


@pytest.mark.parametrize(
    "expert",
    [
        {"miss": 0.3},
        {"miss": 0.1, "slip": 0.05},
        {"miss": 0.2, "slip": 0.02, "noise": "close"},
        {"miss": 0.25, "miss_bound": 0.25, "corrections": "all"},
    ],
)
@pytest.mark.parametrize("cheat", ["retry", "ask in between"])
def test_cheats_stay_within_delta_when_the_expert_errs(expert, cheat):
    episodes, epsilon, delta = 1500, 0.2, 0.2
    target = (1 - epsilon * 1.0001) ** (1 / 4)
    options = {"epsilon": epsilon, "delta": delta, "target": target, "max_rounds": 10**6, **expert}
    env = gym.make_vec("PartialCorrection-v0", episodes, stop="never", candidates=1, **options)
    _, info = env.reset(seed=0)
    for t in range(300):
        interrupts = ~info["accepted"] & (cheat != "retry") & (t % 2 == 0)
        _, _, _, _, info = env.step(3 * interrupts)
    assert not info["is_success"].any()
    false = int(info["certified"].sum())
    assert stats.binomtest(false, episodes, delta, alternative="greater").pvalue > 0.01
    assert false > 0


def test_a_corrected_draw_is_shown_again_and_a_right_hypothesis_outlasts_slips():
    env, repeats = make(target=1.0, slip=0.2, miss=0.1, epsilon=0.05, stop="certified"), 0
    for seed in range(10):
        env.reset(seed=seed)
        before, terminated = None, False
        while not terminated:
            observation, _, terminated, truncated, _ = env.step(0)
            last = env.unwrapped.last_round
            assert not truncated and (before is None or (last.query == before).all())
            is_running = observation["progress"][SHARE] > 0
            before = last.query if last.component is not None and is_running else None
            repeats += before is not None
    assert repeats > 100
