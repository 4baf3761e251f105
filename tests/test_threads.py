"""Batches that are spread over threads."""

import copy
import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym
import joblib
import numpy as np
import pytest

import pc_agents
import pc_gym
from pc_gym.jit import threads


@pytest.fixture(autouse=True)
def always_share(monkeypatch):
    monkeypatch.setattr(threads, "SECONDS_A_THREAD", 1e-12)
    monkeypatch.setattr(threads, "SECONDS_IN_PYTHON", 0)


def trajectory(env, steps=40):
    rng = np.random.default_rng(0)
    outcomes = [env.step(rng.integers(27, size=env.num_envs)) for _ in range(steps)]
    return joblib.hash(
        [[{k: v.tolist() for k, v in o[i].items()} for i in (0, 4)] for o in outcomes]
    )


@pytest.mark.parametrize(
    "options",
    [
        {"domain": "finite"},
        {"domain": "finite", "miss": 0.1},
        {"domain": "taxonomy", "items": 9, "observe_committee": True},
        {"domain": "taxonomy", "items": 9, "proposals": "designed", "committee_size": 40},
        {"domain": "taxonomy", "items": 9, "miss": 0.1, "slip": 0.05},
        {"domain": "taxonomy", "tree": "animals", "features": "animals"},
    ],
)
def test_results_do_not_depend_on_the_threads(options):
    envs = [gym.make_vec("PartialCorrection-v0", 7, threads=n, **options) for n in (1, 2, 5)]
    for env in envs:
        env.reset(seed=3)
    assert len({trajectory(env) for env in envs}) == 1
    assert trajectory(copy.deepcopy(envs[1]), 5) == trajectory(envs[0], 5)


def test_each_episode_is_worked_on_once_and_several_threads_take_part():
    workers, both = [], threading.Barrier(2, timeout=60)

    class Loops:
        def loop(self, due, waits):
            if waits:
                both.wait()
            workers.extend(e for e in range(len(due)) if threads.claim(due, e))

    crew, due = threads.Threads(2), np.arange(1000) % 3 > 0
    crew.run(Loops().loop, due, False)
    crew.run(Loops().loop, due, True)
    assert sorted(workers) == sorted(2 * np.flatnonzero(due).tolist())


def test_a_subprocess_takes_one_core():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(threads.free_cores).result() == 1
    assert joblib.Parallel(2)([joblib.delayed(threads.free_cores)()]) == [1]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_gets_threads_of_its_own():
    env = gym.make_vec(pc_gym.IDS["finite"], 8, threads=2)
    env.reset(seed=0)
    trajectory(env)
    child = multiprocessing.get_context("fork").Process(target=trajectory, args=[env], daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_comparison_resumes_on_other_threads(tmp_path):
    run = {"agents": "info-gain", "items": 8, "episodes": 4, "out": tmp_path}
    first = pc_agents.compare(threads=1, **run)
    assert pc_agents.compare(threads=2, resume=True, **run).to_json() == first.to_json()


@pytest.mark.parametrize("count", [0, 1.5, "many", 10**6])
def test_a_bad_number_of_threads_is_refused(count):
    with pytest.raises(ValueError, match="threads"):
        gym.make_vec(pc_gym.IDS["finite"], 2, threads=count)


def test_agents_that_play_side_by_side_give_the_same_results():
    run = {"agents": "consistent,info-gain,sqbc", "items": 40, "episodes": 5, "max_rounds": 30}
    first, *others = (pc_agents.compare(threads=n, **run).to_json() for n in (1, 2, 16))
    assert others == [first, first]


def test_a_comparison_calls_users_code_from_its_own_thread():
    callers = set()

    def expert(*shown):
        callers.add(threading.get_ident())

    class Mine(pc_agents.InfoGain):
        def choose(self, observations):
            expert()
            return super().choose(observations)

    run = {"items": 40, "episodes": 5, "max_rounds": 3, "threads": 4}
    pc_agents.compare({"mine": Mine, "sqbc": "sqbc"}, **run)
    pc_agents.compare("sqbc,consistent", expert=[expert], tolerant=True, **run)
    assert callers == {threading.get_ident()}


def test_an_error_stops_the_agents_that_play_beside_it(monkeypatch):
    def interrupt(self, observations):
        if observations["progress"][0, 0] > 0.1:
            raise KeyboardInterrupt
        return np.zeros(len(observations["progress"]), int)

    monkeypatch.setattr(pc_agents.InfoGain, "choose", interrupt)
    endless = {"stop": "never", "max_rounds": 10**8, "episodes": 1, "threads": 2}
    with pytest.raises(KeyboardInterrupt):
        pc_agents.compare("sqbc,info-gain", items=40, **endless)
