"""Properties of the round in every domain, checked against the definitions."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from helpers import DOMAINS, agrees, answers_of, make, random_steps, random_tree, same

import pc_gym
from pc_gym import Update

TASKS = [
    *[(domain, {}) for domain in DOMAINS],
    ("labels", {"data": "synthetic", "proposals": "designed"}),
    ("labels", {"components": 1}),
    ("labels", {"components": 64, "proposals": "designed"}),
    ("threshold", {"components": 1}),
    ("threshold", {"mu": "two-point", "components": 6}),
    ("taxonomy", {"tree": lambda rng: random_tree(rng.integers(8, 15), rng)}),
    ("taxonomy", {"tree": lambda rng: random_tree(14, rng, 8), "query_size": 8}),
    ("taxonomy", {"items": 7, "query_size": 3}),
    ("taxonomy", {"items": 3, "proposals": "designed", "committee_size": 33}),
    ("taxonomy", {"items": 10, "query_size": 10, "committee_size": 2}),
]


@pytest.mark.parametrize(("domain", "options"), TASKS)
@pytest.mark.parametrize("expert", ["glaring", "subtle", "random"])
def test_replies_are_true_and_updates_consistent(domain, options, expert):
    env = make(domain, expert=expert, stop="never", **options).unwrapped
    structure, rng = env.settings.domain, np.random.default_rng(0)
    for seed in range(3):
        env.reset(seed=seed)
        history, changes = [], 0
        for _ in range(20):
            before, action = env.hypothesis, rng.integers(27)
            observation, _, _, _, info = env.step(action)
            last = env.last_round
            history.append(last)
            assert (last.shown == answers_of(structure, before, last.query)).all()
            assert agrees(structure, env.target, last)
            assert agrees(structure, before, last) == info["accepted"] == (last.component is None)
            consistent = all(agrees(structure, env.hypothesis, earlier) for earlier in history)
            assert observation["progress"][pc_gym.PROGRESS.index("contradicted")] != consistent
            assert same(env.hypothesis, before) if action % 3 == Update.HOLD else consistent
            if action % 3 == Update.REPAIR and all(agrees(structure, before, r) for r in history):
                assert same(env.hypothesis, before)
            changes += not same(env.hypothesis, before)
            assert info["hypothesis_changes"] == changes
            low, high = info["component_error"], structure.components * info["component_error"]
            assert low - 1e-12 <= info["error"] <= high + 1e-12


def target_pairs(domain, rng):
    """Two targets that are alike, so that many replies coincide."""
    if domain == "threshold":
        return (v := rng.uniform(0, 0.9)), v + 0.02
    if domain == "finite":
        return (h := rng.integers(500)), h + 1
    if domain == "labels":
        labels = rng.integers(3, size=150)
        return labels, np.r_[labels[:-3], (labels[-3:] + 1) % 3]
    leaves, heights = [f"item{i:02}" for i in rng.permutation(12)], rng.permutation(11)
    swapped = [*leaves[:-2], leaves[-1], leaves[-2]]
    heights[-2:] = -2, -1
    return pc_gym.Tree.from_heights(leaves, heights), pc_gym.Tree.from_heights(swapped, heights)


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("proposals", ["random", "designed"])
def test_the_same_replies_give_the_same_observations(domain, proposals):
    rng, shared_rounds = np.random.default_rng(0), 0
    envs = [make(domain, proposals=proposals, observe_committee=True).unwrapped for _ in range(2)]
    for seed in range(8):
        targets = target_pairs(domain, rng)
        assert not same(*targets)
        seen = [
            e.reset(seed=seed, options={"target": t})[0] for e, t in zip(envs, targets, strict=True)
        ]
        for action in rng.integers(27, size=25):
            assert data_equivalence(*seen, exact=True)
            seen = [env.step(action)[0] for env in envs]
            if envs[0].last_round[2:] != envs[1].last_round[2:]:
                break
            shared_rounds += 1
    assert shared_rounds >= 8


@pytest.mark.parametrize("domain", DOMAINS)
def test_every_agent_meets_the_same_target_and_blind_draws(domain):
    def blind_draws(actions):
        env = make(domain, stop="never").unwrapped
        env.reset(seed=5)
        asked = [(env.step(action), env.last_round.query)[1] for action in actions]
        return np.ravel([env.target]).tolist(), [
            np.array(q).tolist() for a, q in zip(actions, asked, strict=True) if a < 3
        ]

    assert blind_draws([1, 1, 1, 1]) == blind_draws([5, 2, 26, 7, 0, 1, 9, 2])


@pytest.mark.parametrize("domain", ["threshold", "taxonomy", "finite"])  # labels refit more often
def test_candidates_leave_a_blind_agents_episode_unchanged(domain):
    def infos(candidates):
        env = make(domain, candidates=candidates, expert="random")
        return [outcome[4] for outcome in random_steps(env, 1, 150, [0, 1])]

    assert infos(0) == infos(8)


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_slot_asks_the_candidate_that_was_observed(domain):
    env = make(domain, stop="never").unwrapped
    observation, _ = env.reset(seed=2)
    top = env.settings.domain.answer_count - 1
    for slot in range(1, 9):
        expected = observation["answers"].reshape(8, -1)[slot - 1] * top
        observation = env.step(pc_gym.action(slot, Update.CENTRAL))[0]
        assert np.allclose(env.last_round.shown, expected)


@pytest.mark.parametrize("error", ["query", "component"])
def test_the_oracle_stops_at_the_first_good_hypothesis(error):
    env = make(error=error, epsilon=0.05)
    key = "error" if error == "query" else "component_error"
    outcomes = list(random_steps(env, 0, 500))
    assert all(
        done == (info[key] <= 0.05) == info["is_success"] for _, _, done, _, info in outcomes
    )
    assert sum(outcome[2] for outcome in outcomes) > 5


def test_no_episode_ends_before_one_round():
    env = make(target=1.0)
    assert env.reset(seed=0)[1]["is_success"]
    assert env.step(0)[2:4] == (True, False)
