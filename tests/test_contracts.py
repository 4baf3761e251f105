"""What Gymnasium and Stable-Baselines3 require, over every id."""

import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import DOMAINS, make, random_steps
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common import env_checker
from stable_baselines3.common.env_util import make_vec_env

import pc_agents
import pc_gym

every_domain = pytest.mark.parametrize("domain", DOMAINS)


@every_domain
@pytest.mark.parametrize("options", [{}, {"candidates": 0}, {"observe_committee": True}])
def test_both_checkers_pass_without_a_warning(domain, options):
    env = gym.make(pc_gym.IDS[domain], **options).unwrapped
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env, skip_render_check=bool(options))
        env_checker.check_env(env)


@every_domain
@pytest.mark.parametrize("proposals", ["random", "designed"])
def test_whole_episodes_stay_in_the_space(domain, proposals):
    env = make(domain, proposals=proposals, observe_committee=True, stop="never", max_rounds=150)
    previous = None
    for observation, reward, terminated, truncated, info in random_steps(env, 0, 200):
        assert observation in env.observation_space
        assert reward == -1 and type(reward) is float
        assert terminated is False and truncated is (info["rounds"] == 150)
        assert [type(value) for value in info.values()] == [
            float,
            float,
            bool,
            int,
            int,
            bool,
            bool,
        ]
        assert previous is None or not np.shares_memory(previous, observation["scores"])
        previous = observation["scores"]


@every_domain
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_episode(domain, clone):
    env = make(domain, stop="never", error="component")
    list(random_steps(env, 3, 7))
    twin = clone(env)
    mine = [env.step(action) for action in range(27)] + [env.reset()]
    del env
    assert data_equivalence(mine, [twin.step(a) for a in range(27)] + [twin.reset()], exact=True)


@every_domain
def test_a_seed_fixes_later_episodes_too(domain):
    def targets(seed):
        env = make(domain, **{"data": "synthetic"} if domain == "labels" else {})
        env.reset(seed=seed)
        drawn = [(env.reset(), env.unwrapped.target)[1] for _ in range(5)]
        return [tuple(np.ravel([target])) for target in drawn]

    assert targets(1) == targets(1) != targets(2)
    assert len(set(targets(1))) > 1


@every_domain
@pytest.mark.parametrize("action", [-1, 27, 1.0, "1", None, np.array([1, 2])])
def test_bad_actions_are_refused(domain, action):
    env = make(domain).unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="from 0 to 26"):
        env.step(action)
    assert env.step(np.array(1))[4]["rounds"] == 1


@every_domain
@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN])
def test_stock_algorithms_train_without_wrappers(domain, algorithm):
    small = {PPO: {"n_steps": 64}, A2C: {}, DQN: {"buffer_size": 500, "learning_starts": 32}}
    model = algorithm("MultiInputPolicy", make(domain), seed=0, **small[algorithm])
    before = model.policy.parameters_to_vector()
    assert (model.learn(128).policy.parameters_to_vector() != before).any()


def test_stock_ppo_learns():
    model = PPO("MultiInputPolicy", make_vec_env("pc_gym:PartialCorrection-v0", 2), seed=0)
    results = pc_agents.compare({"ppo": model.learn(16_000)}, episodes=500)
    assert results.agents["ppo"].mean_rounds < 50  # the consistent learner needs 105


def test_scores_only_is_one_box():
    env = pc_gym.wrappers.ScoresOnly(make())
    full, _ = make().reset(seed=0)
    flat, _ = env.reset(seed=0)
    assert flat in env.observation_space
    assert flat.tolist() == [*full["scores"], *full["progress"]]
    assert pc_gym.wrappers.ScoresOnly(make(candidates=0)).observation_space.shape == (5,)


def loaded_by(code):
    listing = "import sys; print(*{name.split('.')[0] for name in sys.modules})"
    output = subprocess.check_output([sys.executable, "-c", f"{code}\n{listing}"], text=True)
    return set(output.split()) & {"numba", "torch", "matplotlib", "sklearn"}


def test_imports_stay_light():
    assert loaded_by("import pc_gym, pc_agents") == set()
    assert (
        loaded_by("from pc_cli.main import main; main(['compare', '-h'], standalone_mode=False)")
        == set()
    )
    making = "gymnasium.make('pc_gym:PartialCorrection-v0', render_mode='rgb_array')"
    assert loaded_by(f"import gymnasium; {making}.reset()") == {"numba"}


def test_without_the_extra_a_trained_agent_gets_one_line():
    code = (
        "import sys; sys.modules['stable_baselines3'] = None; from pc_cli.main import main; main()"
    )
    for arguments in (["train"], ["compare", "--agents", "ppo", "--json"]):
        done = subprocess.run(
            [sys.executable, "-c", code, *arguments], capture_output=True, text=True
        )
        assert done.returncode == 1
        assert done.stderr.count("\n") == 1 and "pip install '.[train]'" in done.stderr
