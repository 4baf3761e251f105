"""A model is compared under the conditions that it was trained for."""

import numpy as np
import pytest
from helpers import make
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

import pc_agents
from pc_agents.evaluation.task import evaluation_seed


def rounds_by_hand(model, env, episodes, normalise=lambda observation: observation):
    rounds = []
    for episode in range(episodes):
        observation, done = env.reset(seed=evaluation_seed(0, episode))[0], False
        while not done:
            action = model.predict(normalise(observation), deterministic=True)[0]
            observation, _, terminated, truncated, info = env.step(action)
            done = terminated or truncated
        rounds.append(info["rounds"])
    return rounds


def compared(model, **options):
    results = pc_agents.compare({"mine": model}, episodes=20, max_rounds=40, **options)
    return results, results.to_json()["agents"]["mine"]


def test_its_normaliser_is_used():
    env = VecNormalize(pc_agents.make_vec_env(n_envs=16, seed=0))
    model = PPO("MultiInputPolicy", env, n_steps=32, seed=0).learn(1024)
    expected = rounds_by_hand(model, make(max_rounds=40), 20, env.normalize_obs)
    assert (
        compared(model)[1]["rounds"] == expected != rounds_by_hand(model, make(max_rounds=40), 20)
    )


def test_its_options_are_used_or_else_assumed_aloud(tmp_path):
    env = make(proposals="designed", candidates=3, max_rounds=40)
    model = PPO("MultiInputPolicy", env, seed=0)
    results, mine = compared(model)
    assert mine["access"] == "designed" and not results.notes
    assert mine["rounds"] == rounds_by_hand(model, env, 20)
    assert "expert='subtle' in place of 'glaring'" in str(compared(model, expert="subtle")[0])
    model.save(tmp_path / "model")
    results, mine = compared(PPO.load(tmp_path / "model"))
    assert mine["access"] == "one of 3"
    assert "assumed to need no normaliser and proposals='random'" in str(results)


def test_a_saved_policy_keeps_its_number_of_candidates(tmp_path):
    pc_agents.train(out=tmp_path, steps=1, candidates=3)
    assert compared(tmp_path)[1]["access"] == "one of 3"
    results, mine = compared(tmp_path, candidates=5)
    assert mine["access"] == "one of 5" and "candidates=5 in place of 3" in str(results)


@pytest.mark.parametrize(("algorithm", "small"), [(PPO, {}), (DQN, {"buffer_size": 100})])
def test_a_candidate_policy_loads_and_plays_at_another_k(algorithm, small, tmp_path):
    model = algorithm(pc_agents.CandidatePolicy, make(), seed=0, **small)
    vector = model.policy.parameters_to_vector()
    model.policy.load_from_vector(np.random.default_rng(0).normal(size=vector.shape))
    model.policy.save(tmp_path / "policy")
    policy, env = (
        pc_agents.CandidatePolicy.load(tmp_path / "policy"),
        make(candidates=20, max_rounds=40),
    )
    mine = compared(model, candidates=20)[1]
    assert mine["access"] == "one of 20" and mine["rounds"] == rounds_by_hand(policy, env, 20)


def test_an_agents_own_committee_is_noted():
    class Lavish(pc_agents.InfoGain):
        options = {"committee_size": 60}  # noqa: RUF012

    results = pc_agents.compare({"mine": Lavish, "plain": "info-gain"}, items=6, episodes=1)
    (note,) = results.notes
    assert "mine has its own committee_size=60, where agents with its access have 48" in note


def test_a_resumed_dqn_refills_its_buffer_before_it_learns(tmp_path):
    before = pc_agents.train("dqn", out=tmp_path, steps=4096)
    after = pc_agents.train("dqn", out=tmp_path, steps=4096 + 1024, resume=True)
    assert after.arrays["steps"] == 5120
    assert after.arrays["optimiser/0/step"] == before.arrays["optimiser/0/step"]
