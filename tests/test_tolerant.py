"""The tolerant learner, against brute force and against experts who say anything."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import DOMAINS, SMALL, agrees, answers_of, make, random_steps
from scipy import stats
from test_extension import Plain, Ranking
from test_taxonomy import universe

import pc_agents
from pc_gym.experts import estimate

NOISY = {"miss": 0.2, "slip": 0.1}
TABLE = np.random.default_rng(0).integers(2, size=(60, 30, 4))


def test_the_default_committee_is_not_misled_by_slips():
    """A committee that cannot shed a slip blames the true replies, and never recovers."""
    options = {"items": 32, "committee_size": 32, "miss": 0.1, "slip": 0.05, "max_rounds": 200}
    assert pc_agents.compare("info-gain", episodes=3, **options).agents["info-gain"].mean_rounds


def test_the_threshold_posterior_is_the_integral_over_unknown_rates():
    """With one point a query there is no habit, and the rates can be integrated on a grid."""
    env = make(components=1, stop="never", **NOISY).unwrapped
    thresholds = (np.arange(4000) + 0.5) / 4000
    grid = (np.arange(60) + 0.5) / 60
    slip = stats.beta.ppf(grid, estimate.PRIOR_SLIPS, estimate.PRIOR_NOT_SLIPS)[:, None, None]
    miss = stats.beta.ppf(grid, estimate.PRIOR_MISSES, estimate.PRIOR_CATCHES)[:, None]
    likelihood, mistakes = np.ones((60, 60, 4000)), 0
    for _ in random_steps(env, 0, 25, [2]):
        last = env.last_round
        is_right = (last.query[0] > thresholds) == last.shown[0]
        accepts = (1 - slip) * np.where(is_right, 1, miss)
        likelihood *= accepts if last.component is None else 1 - accepts
        mistakes += last.is_wrong
    below = np.cumsum(likelihood.sum(axis=(0, 1))) / likelihood.sum()
    ours = [env.game.learner.beliefs.chance_below(0, x) for x in thresholds[::40]]
    assert mistakes and ours == pytest.approx(below[::40], abs=0.02)


def reply_chances(points, v, targets, rates):
    """[target, reply] by the definition: a correction of each point, and then an acceptance."""
    wrong = (points > targets[:, None]) != (points > v)
    habit = max([1, 0, -1], key=[rates.random, rates.glaring, rates.subtle].__getitem__)
    priority = np.where(wrong, habit * abs(points - targets[:, None]), -np.inf)
    chosen = wrong & (priority == priority.max(axis=1, keepdims=True))
    attentive = chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1)
    corrections = rates.slip / len(points) + (1 - rates.slip) * (1 - rates.miss) * attentive
    return np.column_stack([corrections, 1 - corrections.sum(axis=1)])


@pytest.mark.parametrize("expert", ["glaring", "subtle", "random"])
@pytest.mark.parametrize(
    "options",
    [NOISY, {"proposals": "designed"}, {"mu": ([[0.2, 0.5, 0.5, 0.9]], [1]), **NOISY}],
)
def test_threshold_scores_are_their_definitions_under_the_posterior(expert, options):
    env = make(expert=expert, stop="never", **options).unwrapped
    beliefs = env.game.learner.beliefs
    for observation, *_ in random_steps(env, 2, 5 if "proposals" in options else 30, [0, 3, 3, 5]):
        for k, scores in enumerate(observation["scores"].reshape(8, 4)):
            points = beliefs.candidate(0, k)
            edges = np.array([0, *np.unique(points), 1])
            weights = np.diff([0, *(beliefs.chance_below(0, x) for x in edges[1:-1]), 1]).clip(0)
            targets = (edges[1:] + edges[:-1]) / 2
            given = reply_chances(points, env.hypothesis, targets, beliefs.expert_rates(0)).clip(0)
            positive = weights @ (points > targets[:, None])
            disagreement = 2 * positive * (1 - positive)
            noise = weights @ stats.entropy(given, base=5, axis=1)
            information = stats.entropy(weights @ given, base=5) - noise
            corrected = 1 - weights @ given[:, -1]
            expected = disagreement.mean(), disagreement.max(), information, corrected
            assert scores == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("domain", ["threshold", "finite", "taxonomy"])
def test_repair_keeps_the_newest_replies_that_can_be_kept(domain):
    options = {"taxonomy": {"items": 5, "query_size": 4}, "finite": {"answers": TABLE}}
    env = make(domain, slip=0.4, miss=0.3, stop="never", candidates=0, **options.get(domain, {}))
    env = env.unwrapped
    its, rounds, dropped = env.settings.domain, [], 0
    for _ in random_steps(env, 1, 12 if domain == "threshold" else 20, [1]):
        rounds.append(env.last_round)
        if domain == "threshold":
            everything = [0.0, *np.concatenate([last.query for last in rounds])]
        else:
            everything = universe(5)[1] if domain == "taxonomy" else range(its.size)
        if domain == "taxonomy":
            names = sorted(env.target.leaves)
            everything = [
                type(tree).from_heights([names[i] for i in tree.order], tree.height)
                for tree in everything
            ]
        left, kept = everything, []
        for last in reversed(rounds):
            if agreeing := [h for h in left if agrees(its, h, last)]:
                left, kept = agreeing, [*kept, last]
        if rounds[-1].component is not None:
            assert all(agrees(its, env.hypothesis, last) for last in kept)
        dropped += len(rounds) - len(kept)
    assert dropped


def say_anything(view, rng):
    answer_count = 4 if isinstance(view.query, tuple) else 2
    statement = int(rng.integers(len(view.shown))), int(rng.integers(answer_count))
    return None if rng.random() < 0.3 else statement


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize(
    "options",
    [
        {"expert": say_anything, "tolerant": True},
        {"slip": 1, "proposals": "designed"},
        {"miss": 1},
        {"slip": 0.5, "miss": 0.5, "corrections": 3, "noise": "close", "observe_committee": True},
    ],
)
def test_nothing_that_is_said_stops_the_learner(domain, options):
    env = make(domain, stop="never", max_rounds=10**4, committee_size=16, **options)
    for observation, *_ in random_steps(env, 0, 1200 if domain == "threshold" else 150):
        assert observation in env.observation_space
    assert all(0 <= doubt.chance <= 1 for doubt in env.unwrapped.doubtful_replies())


class Strict(Ranking):
    def sample(self, facts, rng):
        drawn = super().sample(facts, rng)
        assert not self.broken_facts(drawn, facts), "these facts contradict each other"
        return drawn


@pytest.mark.parametrize("domain", [Strict(6, 3), Plain(6, 3)])
def test_a_users_domain_needs_no_new_method(domain):
    options = {"domain": domain, "committee_size": 16, "epsilon": 0.1, **NOISY}
    check_env(gym.make("PartialCorrection-v0", noise="close", **options).unwrapped)
    results = pc_agents.compare("consistent,designer", episodes=5, **options)
    assert all(result.mean_rounds for result in results.agents.values())


@pytest.mark.parametrize("domain", DOMAINS)
def test_the_learner_finds_the_rates_the_habit_and_the_mistakes(domain):
    options = {"answers": TABLE} if domain == "finite" else {"committee_size": 16}
    options |= {"slip": 0.2, "miss": 0.3, "expert": "subtle", "stop": "never", "max_rounds": 10**4}
    env, wrong = make(domain, **options).unwrapped, []
    env.reset(seed=0)
    for t in range(400):  # holding at first gives the expert mistakes to choose from, and to miss
        env.step(3 * (t % 9) + 2 * (t > 250))
        wrong.append(env.last_round.is_wrong)
    rates = env.expert_estimate()
    assert rates.slip == pytest.approx(0.2, abs=0.07) and rates.miss == pytest.approx(0.3, abs=0.1)
    assert rates.subtle > 0.9
    doubts = env.doubtful_replies()
    assert sorted(doubt.number for doubt in doubts) == list(range(1, 401))
    assert np.mean([wrong[doubt.number - 1] for doubt in doubts[: sum(wrong)]]) > 0.9


def test_a_learner_that_obeys_has_no_doubts_to_give():
    env = make().unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="tolerant=True"):
        env.doubtful_replies()


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_copy_goes_on_alike(domain):
    env = make(domain, stop="never", **NOISY).unwrapped
    list(random_steps(env, 0, 15))
    copies = [env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    seen = [[np.concatenate([*each.step(5)[0].values()]) for _ in range(8)] for each in copies]
    assert np.array_equal(seen[0], seen[1]) and np.array_equal(seen[0], seen[2])


@pytest.mark.parametrize("domain", DOMAINS)
def test_every_agent_runs_and_the_choosers_solve(domain):
    options = {"domain": domain, "episodes": 2, "miss": 0.1, "slip": 0.05, **SMALL[domain]}
    solvers = "consistent,consistent-central,sqbc,sqbc-beta,tree-variance,info-gain,designer"
    results = pc_agents.compare(solvers, committee_size=16, **options)
    assert all(result.mean_rounds for result in results.agents.values())
    assert pc_agents.compare("stick-with-it", epsilon=0.3, **options).agents


def test_the_published_update_weighs_by_loss_alone():
    env = make("finite", answers=TABLE, beta=0.7, stop="never", candidates=0, **NOISY).unwrapped
    domain, loss = env.settings.domain, 0
    for _ in random_steps(env, 0, 12, [1]):
        last = env.last_round
        answers = np.array([answers_of(domain, h, last.query) for h in range(domain.size)])
        if last.component is None:
            loss += (answers != last.shown).sum(axis=1)
        else:
            loss += answers[:, last.component] != last.answer
    weights = np.exp(-0.7 * loss)
    ours = env.game.learner.beliefs.each[0].posterior.weights
    assert ours == pytest.approx(weights / weights.sum())
