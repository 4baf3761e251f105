"""The native vector environments against the libraries' own, step for step."""

import os
import re
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from helpers import DOMAINS, SMALL
from stable_baselines3.common.vec_env import DummyVecEnv
from test_extension import Ranking

import pc_agents
import pc_gym

TASKS = [
    *[(pc_gym.IDS[domain], SMALL[domain]) for domain in DOMAINS],
    ("PartialCorrection-v0", {"proposals": "designed", "expert": "random"}),
    ("PartialCorrection-v0", {"mu": "two-point", "stop": "certified", "candidates": 0}),
    ("PartialCorrection-v0", {"central": lambda learner, rng: rng.uniform(*learner.version_space)}),
    ("PartialCorrection-v0", {"domain": Ranking(5, 3), "candidates": 2}),
]


def same(mine, theirs):
    """Like `data_equivalence`, but for object arrays of dicts too."""
    if isinstance(mine, dict):
        return mine.keys() == theirs.keys() and all(same(mine[k], theirs[k]) for k in mine)
    if isinstance(mine, tuple | list) or getattr(mine, "dtype", None) == np.dtype(object):
        return len(mine) == len(theirs) and all(map(same, mine, theirs, strict=True))
    return data_equivalence(mine, theirs, exact=True)


@pytest.mark.parametrize(("env_id", "options"), TASKS)
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_make_vec_matches_sync(env_id, options, mode):
    options = {"epsilon": 0.4, "max_rounds": 30, "max_episode_steps": 17, **options}
    count = 70 if options == {"epsilon": 0.4, "max_rounds": 30, "max_episode_steps": 17} else 3
    native = gym.make_vec(env_id, count, autoreset_mode=mode, **options)
    sync = gym.make_vec(env_id, count, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(native, pc_gym.vector.PartialCorrectionVectorEnv)
    assert (
        native.metadata["autoreset_mode"] is mode
        and native.observation_space == sync.observation_space
    )
    rng, ends = np.random.default_rng(0), 0
    for seed in [5, [None, *range(count - 1)], None]:
        assert same(native.reset(seed=seed), sync.reset(seed=seed))
        for t in range(25):
            actions = rng.integers(native.single_action_space.n, size=count)
            outcome = native.step(actions)
            assert same(outcome, sync.step(actions))
            mask = outcome[2] | outcome[3]
            ends += mask.sum()
            mask = mask if mode is AutoresetMode.DISABLED else np.arange(count) == t
            if mask.any():
                assert same(*(env.reset(options={"reset_mask": mask}) for env in (native, sync)))
    assert ends >= 3


@pytest.mark.parametrize(("env_id", "options"), TASKS)
@pytest.mark.parametrize("wrapped", [False, True])
def test_the_sb3_env_matches_dummy(env_id, options, wrapped):
    options = {**gym.spec(env_id).kwargs, "epsilon": 0.4, "max_rounds": 9, **options}

    def single():
        env = gym.make(env_id, **options)
        return (
            pc_gym.wrappers.ScoresOnly(pc_gym.wrappers.PotentialShaping(env, 0.9, 2))
            if wrapped
            else env
        )

    envs = (
        pc_agents.NativeVecEnv(3, wrapped, (0.9, 2) if wrapped else None, **options),
        DummyVecEnv([single] * 3),
    )
    rng = np.random.default_rng(0)
    assert same(*((env.seed(4), env.reset())[1] for env in envs))
    for _ in range(30):
        actions = rng.integers(envs[0].action_space.n, size=3)
        mine, theirs = (env.step(actions) for env in envs)
        assert same(mine, theirs) and same(*(env.reset_infos for env in envs))


def test_the_sb3_envs_attributes_and_options():
    env = pc_agents.make_vec_env(n_envs=3, seed=0)
    env.set_options([{"target": 0.25}, {}, {"target": 0.5}])
    env.reset()
    assert env.get_attr("target", [0, 2]) == [0.25, 0.5] and env.get_attr("target", 1) != [0.25]
    assert env.get_attr("render_mode") == ["rgb_array"] * 3 and env.render().ndim == 3
    with pytest.raises(AttributeError):
        env.get_attr("no_such_thing")


def test_bad_batches_are_refused():
    env = gym.make_vec("PartialCorrection-v0", 2, autoreset_mode="Disabled", target=1.0)
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0, 0])
    env.reset(seed=0)
    for actions, message in [
        ([0], "2 whole numbers"),
        ([0.0, 1.0], "2 whole numbers"),
        ([0, -1], "action -1"),
    ]:
        with pytest.raises(ValueError, match=message):
            env.step(actions)
    env.step([0, 0])
    with pytest.raises(gym.error.ResetNeeded, match=r"\[0, 1\] have ended"):
        env.step([0, 0])
    with pytest.raises(ValueError, match="over the limit"):
        gym.make_vec("PartialCorrection-v0", 2**20, candidates=1024)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("context", ["fork", "spawn"] if hasattr(os, "fork") else ["spawn"])
def test_worker_processes(context):
    env_id = "pc_gym:PartialCorrectionTaxonomy-v0"
    native, workers = (
        gym.make_vec(env_id, 2, items=8),
        gym.make_vec(env_id, 2, "async", {"context": context}, items=8),
    )
    assert same(native.reset(seed=0), workers.reset(seed=0))
    assert same(native.step([2, 5]), workers.step(np.array([2, 5])))
    workers.close()


def test_each_environment_is_reset_once_whatever_its_options():
    envs = pc_agents.NativeVecEnv(3), DummyVecEnv([lambda: gym.make("PartialCorrection-v0")] * 3)
    for env in envs:
        env.seed(0)
        env.reset()
        env.set_options([{"target": 0.25}, {}, {"target": 0.5}])
    assert same(*(env.reset() for env in envs))


def test_make_vec_env_never_swaps_in_another_environment(monkeypatch):
    monkeypatch.setattr(gym.envs.registration, "registry", dict(gym.registry))
    gym.register("Mine-v0", lambda: gym.make("PartialCorrectionFinite-v0"))
    for env_id in ("CartPole-v1", "Mine-v0"):
        with pytest.raises(ValueError, match="not a plain partial-correction environment"):
            pc_agents.make_vec_env(env_id)
    spec = gym.spec("PartialCorrectionTaxonomy-v0")
    gym.register(
        "Short-v0", spec.entry_point, max_episode_steps=2, kwargs=spec.kwargs | {"items": 9}
    )
    env = pc_agents.make_vec_env("Short-v0", 2)
    env.reset()
    assert len(env.get_attr("target")[0]) == 9
    assert [env.step(np.zeros(2, int))[2].all() for _ in range(2)] == [False, True]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_make_vec_takes_the_keywords_of_make(mode):
    options = {"render_mode": "ansi_list", "disable_env_checker": True, "max_rounds": 3}
    envs = (
        gym.make_vec("PartialCorrection-v0", 2, autoreset_mode=mode, **options),
        gym.make_vec("PartialCorrection-v0", 2, "sync", {"autoreset_mode": mode}, **options),
    )
    for env in envs:
        env.reset(seed=0)
    for steps in (2, 3, 1):
        for env in envs * steps:
            env.step(np.array([1, 5]))
        frames = [env.render() for env in envs]
        assert frames[0] == frames[1] and frames[0][0]


@pytest.mark.parametrize(
    "options",
    [
        {"domain": "threshold", "proposals": "designed", "candidates": 200},
        {"domain": "finite", "committee_size": 1024},
        {"domain": "taxonomy", "query_size": 10, "epsilon": 0.001},
        {"domain": "taxonomy", "items": 1000, "query_size": 8, "committee_size": 8},
        {"domain": "taxonomy", "tree": "animals", "features": "animals"},
        {"domain": Ranking(), "epsilon": 0.2},
        {"domain": "labels"},
        {"domain": "labels", "data": "synthetic"},
    ],
)
def test_the_largest_batch_allowed_fits_the_limit(options):
    def memory(count):
        tracemalloc.start()
        env = gym.make_vec("PartialCorrection-v0", count, **options)
        kept = env.reset(seed=0), env.step(np.full(count, 1)), env.step(np.full(count, 2))
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return held if kept else 0

    with pytest.raises(ValueError, match="over the limit of 4 GB") as refusal:
        gym.make_vec("PartialCorrection-v0", 2**20, **options)
    most = int(re.search(r"at most ([\d,]+)", str(refusal.value))[1].replace(",", ""))
    gym.make_vec("PartialCorrection-v0", 1, **options).reset()
    each = (memory(2), memory(7) - memory(2))[1] / 5
    # Synthetic pools vary in size, and the limit must allow for the largest.
    assert 2**32 / (16 if options.get("data") else 8) < most * each < 2**32
