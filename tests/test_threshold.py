"""Thresholds against closed forms and direct simulation."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import make, random_steps
from scipy import stats

import pc_agents
import pc_gym


def test_errors_are_the_closed_forms():
    env = make(components=7)
    for *_, info in random_steps(env, 0, 100):
        distance = abs(env.unwrapped.hypothesis - env.unwrapped.target)
        assert info["component_error"] == distance
        assert info["error"] == pytest.approx(1 - (1 - distance) ** 7)


def test_repair_stops_just_below_a_corrected_point():
    env = make(mu="grid", target=0.0).unwrapped
    env.reset(seed=0)
    for t in range(1, 5):
        info = env.step(1)[4]
        assert env.hypothesis == np.nextafter(1 - (t - 1) / 4, 0)
        assert info["component_error"] == 1 - t / 4


def test_a_users_points_compare_exactly():
    env = make(mu=([[0.1, 0.3], [0.7, 0.9]], [3, 1]), target=0.3, expert="smallest").unwrapped
    info = env.reset(seed=0)[1]
    assert (info["error"], info["component_error"]) == (0.25, 0.25)


@pytest.mark.parametrize(
    ("expert", "merit"),
    [
        ("glaring", lambda x, v: abs(x - v)),
        ("subtle", lambda x, v: -abs(x - v)),
        ("largest", lambda x, v: x),
        ("smallest", lambda x, v: -x),
    ],
)
def test_experts_follow_their_habit(expert, merit):
    env = make(expert=expert, components=9, epsilon=0.3)
    for _ in random_steps(env, 0, 200):
        (query, shown, component, _), target = env.unwrapped.last_round, env.unwrapped.target
        wrong = np.flatnonzero(shown != (query > target))
        assert component == max(wrong, key=lambda j: merit(query[j], target), default=None)


def test_the_random_expert_is_uniform():
    env = make(expert="random", target=0.0, stop="never")
    picks = [env.unwrapped.last_round.component for _ in random_steps(env, 0, 2000, [0])]
    assert stats.chisquare(np.bincount(picks)).pvalue > 0.001


def test_draws_are_uniform_and_unrelated():
    env = gym.make_vec("PartialCorrection-v0", 5000)
    first = env.reset(seed=0)[0]["queries"]
    second = env.step(np.zeros(5000, int))[0]["queries"]
    assert stats.kstest(first.ravel(), "uniform").pvalue > 0.001
    both = np.hstack([first, second, np.roll(first, 1, axis=0)])
    assert np.abs(np.corrcoef(both.T) - np.eye(96)).max() < 0.065  # 4.6 standard errors


@pytest.mark.parametrize(
    "options", [{}, {"error": "component"}, {"mu": "two-point", "epsilon": 0.2}]
)
def test_scores_match_a_fine_grid_of_targets(options):
    intervals = []

    def watch(view, rng):
        intervals.append(view.learner)
        return view.wrong[0]

    env = make(expert=watch, target=0.37, stop="never", **options)
    for observation, *_ in random_steps(env, 4, 12, [0, 1, 2, 5]):
        v, (low, high) = env.unwrapped.hypothesis, intervals[0].version_space
        targets = np.linspace(low, high, 20_001)
        for points, scores in zip(
            observation["queries"].reshape(8, 4), observation["scores"].reshape(8, 4), strict=True
        ):
            truth = points > targets[:, None]
            wrong, positive = truth != (points.astype(float) > v), truth.mean(axis=0)
            nearest = np.where(wrong, abs(points - v), 9).argmin(axis=1)
            replies = np.bincount(np.where(wrong.any(axis=1), nearest, 4))
            disagreement = 2 * positive * (1 - positive)
            expected = (
                disagreement.mean(),
                disagreement.max(),
                stats.entropy(replies, base=5),
                wrong.any(axis=1).mean(),
            )
            assert scores == pytest.approx(expected, abs=4e-4)
        if "mu" not in options:
            errors = abs(targets - v) if options else 1 - (1 - abs(targets - v)) ** 4
            doubt = observation["progress"][pc_gym.PROGRESS.index("estimated_error")]
            assert doubt == pytest.approx(errors.mean(), abs=1e-4)


def test_designed_queries_learn_that_the_expert_is_subtle():
    """The belief's median then lies between the corrected point and the next."""
    env = make(proposals="designed", expert="subtle").unwrapped
    env.reset(seed=0, options={"target": 0.2})
    env.step(5)
    below, corrected = env.last_round.query[:2]
    assert env.last_round.component == 1 and below < env.hypothesis < corrected
    assert env.game.learner.beliefs.version_space(0) == pytest.approx((0, corrected))
    results = pc_agents.compare("designer", expert="subtle", episodes=2000)
    assert results.agents["designer"].mean_rounds < 3.4


@pytest.mark.parametrize(("stop", "moves"), [("oracle", True), ("never", False)])
def test_an_accepted_design_tries_a_new_hypothesis_only_where_that_can_end_the_episode(stop, moves):
    env = make(proposals="designed", stop=stop).unwrapped
    env.reset(seed=0, options={"target": 0.85})
    env.step(5)
    before = env.hypothesis
    assert env.step(5)[4]["accepted"]
    assert abs(env.hypothesis - before) == pytest.approx(2 * 0.01 / 4 * moves, abs=1e-6)
