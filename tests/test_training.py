import json
import signal
import subprocess
import time

import numpy as np
import pytest
from helpers import COMMAND, RELEASED, make, random_steps, run
from stable_baselines3 import A2C, DQN, PPO
from test_extension import Ranking

import pc_agents
import pc_gym
from pc_agents.evaluation.task import Task
from pc_agents.policy_files import SHIPPED, SavedPolicy, find_shipped
from pc_agents.rl.checkpoints import WEIGHTS, weights_of
from pc_agents.rl.trainer import Trainer
from pc_agents.rl.validation import Selection
from pc_gym.round.options import SHARED, make_setup

MIXED = {"expert": ["glaring", "subtle", "random"], "miss": (0, 0.2), "slip": (0, 0.1)}


def test_training_from_cold_learns_the_best_rule(tmp_path):
    pc_agents.train(out=tmp_path, warm_start=False, evaluate=False)
    results = pc_agents.compare({"mine": tmp_path}, episodes=2000)
    assert results.agents["mine"].mean_rounds <= 8.3
    assert list(tmp_path.glob("tensorboard/events.*"))


@pytest.mark.parametrize(
    ("algo", "options"),
    [
        ("ppo", {"stop": "certified"}),
        ("a2c", {"stop": "certified"}),
        ("dqn", {"stop": "certified"}),
        ("ppo", {"stop": "certified", "epsilon": 0.1, "miss": 0.1, "slip": 0.05}),
        ("ppo", {"stop": "certified", "epsilon": 0.1, "candidates": 0}),
        ("ppo", {"stop": "never", "max_rounds": 5}),
        ("dqn", {"stop": "declared"}),
        ("recurrent-ppo", {"stop": "declared", **MIXED}),
        ("ppo", {"stop": "certified", "items": 6, "epsilon": 0.2, "committee_size": 16}),
        ("ppo", {"stop": "declared", "domain": "finite"}),
        ("ppo", {"data": "iris", "proposals": "designed"}),
        ("ppo", {"domain": Ranking(4, 3), "epsilon": 0.3, "candidates": 2}),
    ],
)
def test_even_brief_training_ends_every_episode_about_as_well_as_the_rule(algo, options, tmp_path):
    policy = pc_agents.train(algo, steps=2048, out=tmp_path, evaluate=False, **options)
    agent = pc_agents.TrainedAgent(Task(**options).env(policy.options), policy)
    rival, episodes = (
        policy.description["validation"]["rival"],
        300 if "items" not in options else 20,
    )
    episodes = 20 if options.keys() & {"domain", "data"} else episodes
    results = pc_agents.compare({"mine": tmp_path, rival: rival}, episodes=episodes, **options)
    assert not agent.needs_rule and results.ratio_interval("mine", rival)[1] > 0.9


def test_composed_points_beat_the_designer():
    evaluation = pc_agents.train("ppo", proposals="agent").description["evaluation"]
    assert evaluation["rival"] == "designer" and evaluation["ratio_ci95"][0] > 1


@pytest.mark.parametrize(
    ("algo", "options"),
    [
        ("sac", {}),
        ("recurrent-ppo", {}),
        ("a2c", {"items": 6, "proposals": "agent", "max_rounds": 30}),
    ],
)
def test_a_saved_policy_acts_as_its_model_did_and_trains_on(algo, options, tmp_path, monkeypatch):
    models, build = [], Trainer.build_model
    monkeypatch.setattr(
        Trainer, "build_model", lambda self: (build(self), models.append(self.model))
    )
    brief = {"out": tmp_path, "evaluate": False, "warm_start": False, **options}
    before = pc_agents.train(algo, steps=2560, **brief)
    policy = pc_agents.train(algo, steps=6400, resume=True, **brief)
    steps = [key for key in policy.arrays if key.endswith("optimiser/0/step")]
    assert steps and all(policy.arrays[key] > before.arrays[key] for key in steps)

    policy.arrays |= weights_of(models[-1], WEIGHTS)
    env = Task(**options).env(policy.options)
    agent, states = pc_agents.TrainedAgent(env, policy), [None, None]
    observation, keys = env.reset(seed=0)[0], models[-1].observation_space.spaces
    for _ in range(6):
        ours, states[0] = agent.predict(observation, states[0])
        seen = {key: observation[key] for key in keys}
        theirs, states[1] = models[-1].predict(seen, states[1], deterministic=True)
        assert ours == pytest.approx(theirs, abs=1e-5)
        observation = env.step(ours)[0]


def test_train_says_so_when_the_policy_is_poor(tmp_path):
    done = run("train", "--stop", "certified", "--cold-start", "--steps", 4096, "--out", tmp_path)
    assert "This policy is poor" in done.stdout and "Try it" not in done.stdout
    assert (tmp_path / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    assert SavedPolicy.load(tmp_path).description["evaluation"]["is_poor"]


def test_train_states_its_warm_start_and_its_standing(tmp_path):
    done = run("train", "--steps", 4096, "--out", tmp_path)
    assert "began by imitating info-gain" in done.stdout and "95% interval" in done.stdout
    assert "Try it" in done.stdout and "poor" not in done.stdout


def test_a_checkpoint_must_clearly_beat_the_warm_start():
    selection, start = Selection(0), np.arange(100.0)
    selection.consider(0, {"w": 0}, start)
    selection.start = start
    for steps, costs, kept in [(1, start[::-1] - 1, 0), (2, start - 2, 2), (3, start - 1, 2)]:
        selection.consider(steps, {"w": steps}, costs)
        assert selection.weights == {"w": kept}


@pytest.mark.parametrize(
    ("algo", "options"), [("sac", {"items": 8}), ("dqn", {"proposals": "agent"}), ("td3", {})]
)
def test_an_algorithm_that_does_not_suit_the_task_is_refused(algo, options, tmp_path):
    with pytest.raises(ValueError, match=algo):
        pc_agents.train(algo, out=tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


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
    assert len(folders) >= 6
    for folder in folders:
        description = SavedPolicy.load(folder).description
        task = {k: v for k, v in description["task"].items() if k in SHARED}
        settings = make_setup(
            **task, **{"items": 16} if task["domain"] == "taxonomy" else {}
        ).settings
        assert find_shipped(description["algorithm"], settings) == folder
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
        pc_agents.train(
            out=tmp_path / f"seed{seed}", seed=seed, steps=16_384, warm_start=False, evaluate=False
        )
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
        (lambda: (tmp_path / "policy.json").write_text('{"format": 3}'), "has format 3"),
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


def test_a_policy_for_another_stop_rule_is_helped_and_says_so():
    results = pc_agents.compare({"old": RELEASED / "policy"}, stop="declared", episodes=50)
    assert results.agents["old"].mean_cost and "by the hand-written agents' switches" in str(
        results
    )
