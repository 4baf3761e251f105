import math
from itertools import combinations

import dendropy
import gymnasium as gym
import numpy as np
import pytest
from helpers import DOMAINS, SMALL, make, random_tree
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

import pc_agents
import pc_gym
from pc_gym.trees.triplets import edge_counts


def test_threshold_rounds_match_the_reference_figures():
    expected = {
        "consistent": 104.7,
        "consistent-central": 33.7,
        "stick-with-it": 1154,
        "sqbc": 8.6,
        "info-gain": 7.75,
    }
    results = pc_agents.compare(expected.keys(), episodes=3000)
    for name, rounds in expected.items():
        assert results.agents[name].mean_rounds == pytest.approx(rounds, rel=0.06)


def play(agent, env, seed):
    observation, _ = env.reset(seed=seed)
    state, done = None, False
    while not done:
        action, state = agent.predict(observation, state)
        observation, _, terminated, truncated, info = env.step(action)
        done = terminated or truncated
        yield int(action), state, info


def test_stick_with_it_repairs_every_kth_round_and_verifies_whole_blocks():
    env = make(candidates=0, stop="never", max_rounds=400)
    actions, states, infos = zip(*play(pc_agents.StickWithIt(env, k=10), env, 0), strict=True)
    assert actions == ((0,) * 9 + (1,)) * 40
    clean = np.reshape([info["accepted"] for info in infos], (40, 10)).all(axis=1)
    assert 0 < clean.argmax() < 39
    assert pc_agents.StickWithIt.verified(states[-1]) == [10 * (clean.argmax() + 1)]


def test_stick_with_its_k():
    assert pc_agents.StickWithIt(make()).k == math.ceil((1 + math.log(20)) / 0.005)
    assert pc_agents.StickWithIt(make("taxonomy", items=32)).k == 4323
    with pytest.raises(ValueError, match="max_rounds=799 is below stick-with-it's k=800"):
        pc_agents.StickWithIt(make(max_rounds=799))
    with pytest.raises(ValueError, match="no default k"):
        pc_agents.StickWithIt(make("taxonomy", epsilon=0))


@pytest.mark.parametrize(
    "agent", ["ConsistentLearner", "StickWithIt", "SQBC", "TreeVariance", "Designer"]
)
def test_evaluate_policy_takes_every_agent(agent):
    cls = getattr(pc_agents, agent)
    env = make_vec_env(
        "PartialCorrection-v0", 3, seed=0, env_kwargs={"epsilon": 0.1, **cls.options}
    )
    rewards, lengths = evaluate_policy(cls(env), env, 9, return_episode_rewards=True)
    assert rewards == [-length for length in lengths] and max(lengths) < 1000


def test_sqbc_picks_in_proportion_to_disagreement():
    env = gym.make_vec("PartialCorrection-v0", 20_000, candidates=3)
    observation, _ = env.reset(seed=0)
    observation["scores"][:, ::4], observation["scores"][:, 2] = (0.1, 0.0, 0.3), 1
    slots = pc_agents.SQBC(env).predict(observation)[0] // 3
    assert np.bincount(slots) / 20_000 == pytest.approx([0, 0.25, 0, 0.75], abs=0.012)


def test_edge_counts_match_dendropy():
    rng = np.random.default_rng(0)
    for items in [3, 6, 6, 6, 10, 10]:
        tree = random_tree(items, rng)
        theirs = dendropy.Tree.get(data=tree.to_newick(), schema="newick", rooting="force-rooted")
        distances, taxon = theirs.phylogenetic_distance_matrix(), theirs.taxon_namespace.get_taxon
        expected = [
            distances.path_edge_count(taxon(a), taxon(b)) for a, b in combinations(tree.items, 2)
        ]
        assert edge_counts(tree.answers(tree.items)[:, None], items)[:, 0].tolist() == expected


@pytest.mark.parametrize("domain", DOMAINS)
def test_choosing_queries_beats_blind_draws(domain):
    options = {"taxonomy": {"items": 20, "episodes": 6}, "labels": {"episodes": 3}}
    options = options.get(domain, {"episodes": 100})
    results = pc_agents.compare("consistent,info-gain,designer", domain=domain, **options).agents
    assert results["designer"].mean_rounds < results["info-gain"].mean_rounds
    assert results["info-gain"].mean_rounds < results["consistent"].mean_rounds / 1.5


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_chooser_draws_blind_when_sure_and_finishes_its_trial(domain):
    env = make(domain, stop="certified", proposals="designed", **SMALL[domain])
    for seed in range(3):
        actions, _, infos = zip(*play(pc_agents.Designer(env), env, seed), strict=True)
        assert infos[-1]["certified"] and actions[0] > 2 and set(actions[-72:]) == {1}
        for action, info, following in zip(actions, infos, actions[1:], strict=False):
            assert action > 2 or following == 1 or not info["accepted"]


def test_sqbc_ignores_the_last_bits_of_scores():
    env = gym.make_vec("PartialCorrection-v0", 250)
    observation, _ = env.reset(seed=0)
    nudged = {**observation, "scores": np.nextafter(observation["scores"], np.float32(0))}
    agent = pc_agents.SQBC(env)
    assert agent.predict(observation)[0].tolist() == agent.predict(nudged)[0].tolist()


def test_predict_explains_what_reset_returns():
    env = make()
    with pytest.raises(ValueError, match="observation, info = env.reset"):
        pc_agents.InfoGain(env).predict(env.reset(seed=0))


def test_dir_lists_the_public_names():
    assert set(pc_agents.__all__) <= set(dir(pc_agents))
    assert set(pc_gym.__all__) <= set(dir(pc_gym))


def test_interleaved_takes_a_random_query_and_one_by_variance_in_turn():
    env = make("taxonomy", observe_committee=True, stop="never")
    both, observation, differences = pc_agents.Interleaved(env), env.reset(seed=0)[0], 0
    for t in range(12):
        action, by_variance = (
            a.predict(observation)[0] for a in (both, pc_agents.TreeVariance(env))
        )
        assert action == (by_variance if t % 2 else 5)
        differences += by_variance != 5
        observation = env.step(action)[0]
    assert differences > 6
