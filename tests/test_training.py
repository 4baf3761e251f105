import json
import signal
import subprocess
import time

import numpy as np
import pytest
from helpers import COMMAND, make, random_steps, run
from stable_baselines3 import A2C, DQN, PPO

import pc_agents
import pc_gym
from pc_agents.policy_files import SHIPPED, SavedPolicy


@pytest.mark.parametrize(("algo", "mark"), [("ppo", 8.5), ("a2c", 11), ("dqn", 11)])
def test_training_reaches_the_mark(algo, mark, tmp_path):
    pc_agents.train(algo, out=tmp_path)
    results = pc_agents.compare({"mine": tmp_path}, episodes=2000)
    assert results.agents["mine"].mean_rounds <= mark
    assert list(tmp_path.glob("tensorboard/events.*"))


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN])
@pytest.mark.parametrize("candidates", [0, 3])
def test_the_policy_class_serves_every_algorithm(algorithm, candidates, tmp_path):
    env, small = (
        make(candidates=candidates),
        {"buffer_size": 300} if algorithm is DQN else {"n_steps": 64},
    )
    model = algorithm(pc_agents.CandidatePolicy, env, seed=0, **small).learn(192)
    observation, _ = env.reset(seed=0)
    action = model.predict(observation, deterministic=True)[0]
    observation["hypothesis"] += 0.5  # it reads only scores and progress
    model.save(tmp_path / "model")
    assert algorithm.load(tmp_path / "model").predict(observation, deterministic=True)[0] == action


def test_a_policy_follows_its_candidate_at_any_k_and_size():
    env = make("taxonomy", items=50, candidates=20)
    agent = pc_agents.TrainedAgent(env)
    for observation, *_ in random_steps(env, 0, 40, [2]):
        slot, update = divmod(int(agent.predict(observation)[0]), 3)
        observation["scores"] = observation["scores"].reshape(20, 4)[::-1].ravel()
        other = int(agent.predict(observation)[0]) // 3
        scores = observation["scores"].reshape(20, 4)
        assert update and slot and (scores[other - 1] == scores[20 - slot]).all()


def test_every_shipped_policy_loads_and_says_how_it_was_made():
    folders = sorted(path.parent for path in SHIPPED.glob("*/policy.json"))
    assert len(folders) == 6
    for folder in folders:
        description = SavedPolicy.load(folder).description
        assert folder.name == f"{description['task']['domain']}-{description['algorithm']}"
    results = pc_agents.compare("ppo,dqn,a2c,consistent", items=16, episodes=8, committee_size=32)
    assert "ppo used the shipped policy." in results.notes
    assert all(results.ratio(name) > 1.6 for name in ("ppo", "dqn", "a2c"))


def test_ctrl_c_keeps_the_work_and_resume_continues(tmp_path):
    arguments = [COMMAND, "train", "--out", tmp_path, "--steps", "1000000000"]
    process = subprocess.Popen(
        arguments,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not any(path.stat().st_size > 2000 for path in tmp_path.glob("tensorboard/*")):
        assert process.poll() is None
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert "--resume" in process.communicate()[1] and process.returncode == 130
    before = SavedPolicy.load(tmp_path)
    steps = before.description["steps"]
    for options, message in [
        ({}, "already holds a policy"),
        ({"resume": True, "epsilon": 0.1}, "task.epsilon"),
    ]:
        with pytest.raises(ValueError, match=message):
            pc_agents.train(out=tmp_path, **options)
    after = pc_agents.train(out=tmp_path, resume=True, steps=steps + 4096)
    assert after.description["steps"] == steps + 4096
    assert after.arrays["optimiser/0/step"] == before.arrays["optimiser/0/step"] + 16


def test_training_seeds_count_as_one_agent_and_resume_watches_them(tmp_path):
    for seed in range(3):
        pc_agents.train(out=tmp_path / f"seed{seed}", seed=seed, steps=16_384)
    arguments = [
        "compare",
        "--agents",
        f"mine={tmp_path}/seed*",
        "--episodes",
        40,
        "--json",
        "--out",
        tmp_path / "out",
    ]
    agent = json.loads(run(*arguments).stdout)["agents"]["mine"]
    means = np.reshape(agent["rounds"], (3, 40)).mean(axis=1)
    assert agent["ci95"][1] - agent["mean_rounds"] > 4.3027 * means.std(ddof=1) / 3**0.5
    pc_agents.train(out=tmp_path / "seed1", seed=1, steps=20_480, resume=True)
    assert "agents.mine changed" in run(*arguments, "--resume").stderr


def test_damaged_policies_and_pickles_are_refused(tmp_path):
    policy = SavedPolicy.load(SHIPPED / "threshold-ppo")
    for damage, message in [
        (lambda: np.savez(tmp_path / "policy.npz", x=np.array([print])), "allow_pickle=False"),
        (lambda: np.savez(tmp_path / "policy.npz", x=np.zeros(3)), "do not fit the network"),
        (lambda: (tmp_path / "policy.npz").write_bytes(b"PK\x03\x04"), "cannot read the policy"),
        (lambda: (tmp_path / "policy.json").write_text('{"format": 2}'), "has format 2"),
        (lambda: (tmp_path / "policy.json").unlink(), "are never opened"),
    ]:
        policy.save(tmp_path)
        damage()
        with pytest.raises(ValueError, match=message):
            pc_agents.compare([str(tmp_path)])


def test_shaping_telescopes():
    env = pc_gym.wrappers.PotentialShaping(make(), gamma=0.9, scale=2)
    start = env.reset(seed=0)[1]["component_error"]
    bonuses, done = [], False
    while not done:
        _, reward, done, _, _ = env.step(2)
        bonuses.append(reward + 1)
    assert np.polyval(bonuses[::-1], 0.9) == pytest.approx(2 * np.log2(start / 0.0025))


def test_a_shipped_policy_certifies_as_soon_as_info_gain():
    results = pc_agents.compare("info-gain,ppo", stop="certified", episodes=250)
    assert results.ratio("ppo", "info-gain") > 0.9
