"""Sweeps, folders that grow, agents' wrappers, a cluster and `watch`."""

import json
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from helpers import DOMAINS, ROOT, SMALL, make, run
from matplotlib.colors import rgb_to_hsv, to_rgb
from PIL import Image
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from test_models import compared, rounds_by_hand

import pc_agents
from pc_agents.evaluation import schedule
from pc_agents.evaluation.task import evaluation_seed
from pc_agents.reporting import report, scaling
from pc_agents.watching import episode, text
from pc_gym import theory
from pc_gym.wrappers import ScoresOnly


def test_a_sweep_is_a_comparison_at_each_setting(tmp_path):
    arguments = "--sweep", "epsilon=0.1,0.02", "--sweep", "expert=glaring,subtle", "--episodes", 20
    done = run(
        "compare", "--agents", "consistent,designer", *arguments, "--json", "--out", tmp_path
    )
    printed, loaded = json.loads(done.stdout), pc_agents.load(tmp_path)
    assert printed == loaded.to_json() and printed["format"] == 1 and len(printed["sweep"]) == 4
    alone = pc_agents.compare("consistent,designer", episodes=20, epsilon=0.02, expert="glaring")
    assert printed["sweep"][2] == alone.to_json()
    means = loaded.to_frame().groupby(["epsilon", "expert", "agent"])["rounds"].mean()
    assert means[0.02, "glaring", "designer"] == alone.agents["designer"].mean_rounds

    bound = scaling.scaling(loaded).axes[0].lines[0]
    assert bound.get_xdata().tolist() == [10, 50]
    assert bound.get_ydata().tolist() == [theory.for_vc_class(1, 4, e).budget for e in (0.1, 0.02)]
    assert (tmp_path / "scaling.png").exists() and "epsilon=0.02" in (
        tmp_path / "report.html"
    ).read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--sweep epsilon", "NAME=a,b,c"),
        ("--sweep colour=1,2", "NAME=a,b,c"),
        ("--sweep items=8,many", "'many' is not a valid integer"),
        ("--sweep epsilon=0.1,7", "epsilon=7.0 must be"),
        ("--sweep epsilon=0.1,0.1", "look alike"),
        ("--sweep epsilon=0.1 --epsilon 0.2", "given a value too"),
        ("--domain-arg items=3", "needs --domain"),
    ],
)
def test_a_bad_sweep_gets_one_line_before_any_work(arguments, message, tmp_path):
    done = run("compare", *arguments.split(), cwd=tmp_path)
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


@pytest.fixture
def played(monkeypatch):
    """The agent and number of each episode that is played for the results."""
    seen, play = [], schedule._play_batch

    def spy(batch, factory, options, seeds, **named):
        seen.extend((batch[0], seed - evaluation_seed(0, 0)) for seed in seeds)
        return play(batch, factory, options, seeds, **named)

    monkeypatch.setattr(schedule, "_play_batch", spy)
    return seen


def test_a_folder_grows_by_only_what_is_new(tmp_path, played):
    def extend(agents, episodes):
        played.clear()
        return pc_agents.compare(agents, episodes=episodes, out=tmp_path, resume=True)

    extend("consistent", 3)
    assert list(extend("designer", 3).agents) == ["consistent", "designer"]
    assert played == [("designer", i) for i in range(3)]
    grown = extend("consistent,designer", 300)
    assert played == [(name, i) for name in ("consistent", "designer") for i in range(3, 300)]
    assert extend("designer", 2).to_json() == grown.to_json() and not played
    assert grown.to_json() == pc_agents.compare("consistent,designer", episodes=300).to_json()
    with pytest.raises(ValueError, match="epsilon"):
        pc_agents.compare("sqbc", epsilon=0.1, out=tmp_path, resume=True)
    assert pc_agents.load(tmp_path).to_json() == grown.to_json()


def test_a_sweep_grows_too(tmp_path, played):
    pc_agents.sweep({"slip": [0.1]}, "designer", episodes=2, out=tmp_path)
    with pytest.raises(ValueError, match="already holds results"):
        pc_agents.sweep({"slip": [0.2]}, "designer", episodes=2, out=tmp_path)
    with pytest.raises(ValueError, match="already holds"):
        pc_agents.compare("designer", episodes=2, out=tmp_path)
    grown = pc_agents.sweep({"slip": [0, 0.1]}, "designer", episodes=2, out=tmp_path, resume=True)
    assert len(played) == 4 and grown.to_frame()["slip"].tolist() == [0.1, 0.1, 0, 0]


def test_a_domain_takes_arguments_from_the_command_line():
    task = "--domain", "ranking:Ranking", "--agents", "consistent", "--episodes", 2, "--json"
    done = run(
        "compare", *task, "--domain-arg", "items=5", "--domain-arg", "shown=3", cwd=ROOT / "docs"
    )
    assert json.loads(done.stdout)["task"]["components"] == 3
    assert (
        "unexpected keyword argument 'size'"
        in run("compare", *task, "--domain-arg", "size=5", cwd=ROOT / "docs").stderr
    )


class Reversed(gym.ObservationWrapper):
    def observation(self, observation):
        return observation[::-1]


def lively(env, policy="MlpPolicy"):
    """An untrained model whose actions depend on all that it sees."""
    model = PPO(policy, env, seed=0)
    vector = model.policy.parameters_to_vector()
    model.policy.load_from_vector(np.random.default_rng(0).normal(size=vector.shape))
    return model


@pytest.mark.parametrize(
    "wrap",
    [
        gym.wrappers.FlattenObservation,
        lambda env: gym.wrappers.FrameStackObservation(ScoresOnly(env), 3),
        lambda env: Reversed(ScoresOnly(env)),
    ],
)
def test_a_model_plays_behind_its_own_wrappers(wrap, tmp_path):
    model = lively(wrap(make()))
    expected = rounds_by_hand(model, wrap(make(max_rounds=40)), 20)
    assert compared(model)[1]["rounds"] == expected == compared(model, jobs=2)[1]["rounds"]
    model.save(tmp_path / "model")
    loaded = PPO.load(tmp_path / "model")
    assert compared(loaded, wrappers={"mine": [wrap]})[1]["rounds"] == expected
    if loaded.observation_space.shape != (37,):
        with pytest.raises(ValueError, match="give compare its wrappers"):
            compared(loaded)


def test_a_model_plays_behind_stacked_and_normalised_frames():
    def batch():
        return VecNormalize(VecFrameStack(DummyVecEnv([lambda: make(max_rounds=40)]), 2))

    model, expected = lively(batch(), "MultiInputPolicy"), []
    for i in range(20):
        env = batch()
        env.training = False
        env.seed(evaluation_seed(0, i))
        expected += evaluate_policy(model, env, 1, return_episode_rewards=True, warn=False)[1]
    assert compared(model)[1]["rounds"] == expected


def test_curves_are_coloured_unlike_and_start_where_something_happens():
    agents = {name: name for name in ("consistent", "consistent-central")}
    agents |= {f"mine{i}": "consistent" for i in range(9)}
    (axes,) = report.curves(pc_agents.compare(agents, items=40, episodes=1)).axes
    looks = {(line.get_color(), line.get_linestyle()) for line in axes.lines[:-1]}
    assert len(looks) == 11 and all(rgb_to_hsv(to_rgb(colour))[1] > 0.3 for colour, _ in looks)
    assert not axes.collections and axes.get_xlim()[0] > 10


@pytest.mark.parametrize("domain", DOMAINS)
def test_watch_shows_the_episode_that_compare_plays(domain):
    options = {"domain": domain, **SMALL[domain]}
    shown = []
    for moment in episode.moments("tree-variance", 2, 200, **options):
        shown.append(text.describe(moment))
        assert (
            moment.candidates[moment.slot - 1]
            == moment.game.settings.domain.describe_query(moment.last.query)
            or not moment.slot
        )
    (result,) = pc_agents.compare("tree-variance", episodes=1, seed=2, **options).agents.values()
    assert len(shown) == result.mean_rounds and "within ε" in shown[-1] and "\n> " in shown[0]


@pytest.mark.parametrize("task", ["--stop declared", "--items 8", "--data iris", "--domain finite"])
def test_watch_writes_a_gif_and_replaces_nothing(task, tmp_path):
    arguments = "watch", "--agent", "designer", "--rounds", 3, "--gif", "a.gif", *task.split()
    assert run(*arguments, cwd=tmp_path).returncode == 0
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 3
    assert "a.gif exists" in run(*arguments, cwd=tmp_path).stderr


@pytest.fixture
def cluster(monkeypatch):
    """A Ray head node on loopback, started by a process of its own."""
    pytest.importorskip("ray")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    code = (
        "import ray, sys; context = ray.init('local', num_cpus=2, include_dashboard=False,"
        " _node_ip_address='127.0.0.1', object_store_memory=10**8);"
        " print(context.address_info['gcs_address'], flush=True); sys.stdin.read()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as head:
        yield head.stdout.readline().strip()
        head.stdin.close()


def test_a_cluster_gives_the_same_results(cluster):
    assert cluster.startswith("127.0.0.1:")
    arguments = "compare", "--agents", "consistent,designer", "--episodes", 600, "--json"
    there = run(*arguments, "--cluster", cluster, timeout=600)
    assert there.returncode == 0, there.stderr
    assert json.loads(there.stdout) == json.loads(run(*arguments).stdout)
