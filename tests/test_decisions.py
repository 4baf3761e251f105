"""Declared stops, details and composed queries."""

import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import DOMAINS, SMALL, answers_of, make, random_steps
from test_extension import Ranking
from test_vector import same

import pc_agents
import pc_gym
from pc_gym.wrappers import PotentialShaping, ScoresOnly

DECLARE = 27
NOISY = {"miss": 0.1, "slip": 0.05}
SUCCESS = pc_gym.BELIEFS.index("success_chance")


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_declaration_ends_the_episode_without_a_round(domain):
    env = make(domain, stop="declared", penalty=50, proposals="designed", render_mode="ansi")
    assert (
        env.action_space.n == DECLARE + 1
        and env.observation_space == make(domain).observation_space
    )
    env.reset(seed=3)
    _, reward, terminated, _, before = env.step(0)
    assert (reward, terminated) == (-1, False)
    _, reward, terminated, truncated, info = env.step(DECLARE)
    assert (reward, terminated, truncated, info) == (-50, True, False, before)
    assert "declared" in env.render() and "over ε" in env.render()
    env.reset(seed=3)
    while not (outcome := env.step(5))[4]["is_success"]:
        pass
    assert not outcome[2] and env.step(DECLARE)[1:3] == (0, True)


def test_running_out_of_rounds_does_not_dodge_the_penalty():
    env = make(stop="declared", penalty=7.5, max_rounds=2, target=0.5)
    env.reset(seed=0)
    assert [env.step(0)[1:4] for _ in range(2)] == [(-1, False, False), (-8.5, False, True)]


@pytest.mark.parametrize(
    "options",
    [{}, {"epsilon": 0.002}, {"domain": "finite"}, {"items": 16}, {"data": "breast_cancer"}],
)
def test_the_default_penalty_is_about_ten_episodes(options):
    rounds = pc_agents.compare("info-gain", episodes=20, **options).agents["info-gain"].mean_rounds
    task = pc_agents.compare(
        "consistent", episodes=1, max_rounds=1, stop="declared", **options
    ).task
    assert 6 < task["penalty"] / rounds < 16


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalty": 5}, "needs stop='declared'"),
        ({"stop": "declared", "penalty": -1}, "a number from 0"),
        ({"proposals": "agent", "candidates": 3}, "has no candidates"),
        ({"proposals": "agent", "domain": Ranking()}, "not possible in the Ranking domain"),
        ({"observe_details": "yes"}, "True or False"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make("PartialCorrection-v0", **options)


VARIANTS = [
    {"stop": "declared", "observe_details": True, **NOISY},
    {"observe_details": True, "candidates": 0},
    {"proposals": "agent"},
    {"proposals": "agent", "stop": "declared", "observe_details": True},
]


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("options", VARIANTS)
def test_the_checker_passes_and_batches_match(domain, options):
    options = {**SMALL[domain], "max_rounds": 6, **options}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(pc_gym.IDS[domain], **options).unwrapped, skip_render_check=True)
    ours, theirs = (
        gym.make_vec(pc_gym.IDS[domain], 3, m, **options) for m in ("vector_entry_point", "sync")
    )
    assert same(ours.reset(seed=1), theirs.reset(seed=1))
    ours.action_space.seed(0)
    for _ in range(40):
        actions = ours.action_space.sample()
        outcome = ours.step(actions)
        assert outcome[0] in ours.observation_space and same(outcome, theirs.step(actions))


@pytest.mark.parametrize("domain", [*DOMAINS, Ranking(6, 3)])
def test_details_add_the_last_round_and_change_nothing_else(domain):
    options = {"domain": domain, "stop": "never", **SMALL.get(domain, {})}
    plain, detailed = (
        gym.make("PartialCorrection-v0", observe_details=d, **options) for d in (False, True)
    )
    structure = detailed.unwrapped.settings.domain
    assert not detailed.reset(seed=0)[0]["last_query"].any()
    for (usual, *_), (seen, *_) in zip(
        random_steps(plain, 0, 15), random_steps(detailed, 0, 15), strict=True
    ):
        assert all((seen[key] == usual[key]).all() for key in usual)
        last, corrected = detailed.unwrapped.last_round, np.flatnonzero(seen["last_correction"])
        assert seen["last_answers"] * (structure.answer_count - 1) == pytest.approx(last.shown)
        answers = (seen["last_correction"][corrected] * structure.answer_count - 1).round()
        components = [structure.components_of(last.query)[j] for j in corrected]
        assert tuple(zip(components, answers, strict=True)) == last.corrections
        assert domain != "threshold" or (seen["last_query"] == last.query).all()


@pytest.mark.parametrize(
    "options",
    [
        {},
        NOISY,
        {"mu": ([[0.1, 0.5], [0.3, 0.31], [0.7, 0.9]], [1, 1, 1])},
        {"domain": "finite"},
        {"domain": "taxonomy", "items": 8},
    ],
)
def test_the_chance_of_success_is_calibrated(options):
    count = 150 if "domain" in options else 1500
    envs = gym.make_vec(
        "PartialCorrection-v0", count, observe_details=True, stop="never", **options
    )
    envs.reset(seed=0)
    steps = [envs.step(np.full(count, 5)) for _ in range(30)]
    chances = np.array([step[0]["beliefs"][:, SUCCESS] for step in steps])
    successes = np.array([step[4]["is_success"] for step in steps])
    for group in (chances < 0.3, chances >= 0.3):
        assert group.any() and chances[group].mean() == pytest.approx(
            successes[group].mean(), abs=0.08
        )


@pytest.mark.parametrize("domain", DOMAINS)
def test_the_expected_fall_in_error_foretells_the_real_one(domain):
    options = {"data": "synthetic"} if domain == "labels" else SMALL[domain]
    envs = gym.make_vec(pc_gym.IDS[domain], 40, observe_details=True, stop="never", **options)
    envs.reset(seed=0)
    seen, expected, real = envs.step(np.full(40, 5))[0], [], []
    for _ in range(14):
        expected.append(seen["details"][:, pc_gym.DETAILS.index("error_fall")])
        before, seen = seen["progress"][:, -1], envs.step(np.full(40, 5))[0]
        real.append(np.log((before + 0.01) / (seen["progress"][:, -1] + 0.01)))
    expected, real = np.ravel(expected), np.ravel(real)
    is_high = expected > np.median(expected)
    assert real[is_high].mean() > real[~is_high].mean() + 0.01


@pytest.mark.parametrize("tolerant", [False, True])
def test_composed_points_are_quantiles_of_the_belief(tolerant):
    env = make(proposals="agent", target=0.3, tolerant=tolerant).unwrapped
    observation, _ = env.reset(seed=0)
    assert env.action_space == gym.spaces.Box(0, 1, (4,)) and set(observation) == {
        "hypothesis",
        "progress",
    }
    env.step([0.25, 0.5, 0.125, 0.0])
    assert env.last_round.query.tolist() == [0.25, 0.5, 0.125, 0.0]
    env.step([0.5, 0.5, 0.25, 0.75])
    assert env.last_round.query == pytest.approx([0.25, 0.25, 0.125, 0.375], abs=0.03)
    for bad in ([0.5] * 3, [0.5, 0.5, 0.5, 1.5], [np.nan] * 4, 2):
        with pytest.raises(ValueError, match="an action must be in Box"):
            env.step(bad)


@pytest.mark.parametrize("domain", ["taxonomy", "labels"])
def test_composed_items_are_asked_and_repeats_replaced(domain):
    env = make(domain, proposals="agent", stop="never").unwrapped
    env.reset(seed=0)
    size, replacements = len(env.action_space.nvec), set()
    names = env.target.items if domain == "taxonomy" else range(150)
    for _ in range(10):
        before = env.hypothesis
        env.step([3, 3, *range(size - 1, 1, -1)][:size])
        query = env.last_round.query
        assert query[0] == names[3] and query[2] == names[size - 1] and len(set(query)) == size
        assert (env.last_round.shown == answers_of(env.settings.domain, before, query)).all()
        replacements.add(query[1])
    assert len(replacements) > 2


def test_a_composing_agent_can_certify():
    env = make(proposals="agent", stop="certified")
    env.reset(seed=0)
    for _ in range(12):
        env.step([0.1, 1 / 3, 2 / 3, 0.9, 0])
    outcomes = [env.step([0, 0, 0, 0, 1]) for _ in range(368)]
    assert outcomes[-1][2] and outcomes[-1][4]["certified"] and not outcomes[-2][2]


@pytest.mark.parametrize("options", [{}, NOISY])
def test_every_hand_written_agent_declares(options):
    names = "consistent,consistent-central,stick-with-it,sqbc,tree-variance,info-gain,designer"
    results = pc_agents.compare(
        names if not options else "sqbc,designer", stop="declared", episodes=200, **options
    )
    for name, fields in results.to_json()["agents"].items():
        is_wrong = np.array(fields["final_error"]) > 0.01
        assert fields["cost"] == (fields["rounds"] + results.task["penalty"] * is_wrong).tolist()
        assert fields["mean_cost"] == pytest.approx(np.mean(fields["cost"])), name
    assert results.agents["designer"].mean_cost < 15 and "cost" in str(results)


@pytest.mark.parametrize("stop", ["oracle", "certified", "declared"])
def test_tuning_mends_bad_switches(stop):
    def careless(env, switches=None):
        return pc_agents.InfoGain(env, switches or pc_agents.Switches(4.0, 1.0, 20.0, 64.0))

    tuned = pc_agents.tune(careless, episodes=1000, stop=stop)
    results = pc_agents.compare(
        {"careless": careless, "tuned": tuned, "ours": "info-gain"}, stop=stop
    )
    assert results.ratio_interval("tuned", "careless")[0] > 1
    assert results.ratio("tuned", "ours") == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("stop", ["oracle", "certified", "declared"])
def test_the_wrappers_work_on_a_native_batch(mode, stop):
    options = {"stop": stop, "epsilon": 0.2}
    ours = ScoresOnly(
        PotentialShaping(
            gym.make_vec("PartialCorrection-v0", 4, autoreset_mode=mode, **options), 0.9, 2
        )
    )
    theirs = gym.vector.SyncVectorEnv(
        [lambda: ScoresOnly(PotentialShaping(make(**options), 0.9, 2))] * 4, autoreset_mode=mode
    )
    assert ours.observation_space == theirs.observation_space and same(
        ours.reset(seed=0), theirs.reset(seed=0)
    )
    ended = 0
    for actions in np.random.default_rng(0).choice(
        [1, 1, 4, ours.single_action_space.n - 1], (300, 4)
    ):
        outcome = ours.step(actions)
        assert same(outcome, theirs.step(actions))
        ended += outcome[2].sum()
    assert ended


def test_shaping_credits_each_draw_of_a_trial_and_takes_it_back_if_the_trial_fails():
    env = PotentialShaping(make(stop="certified", target=1.0), gamma=1.0)
    env.reset(seed=0)
    assert [env.step(0)[1] for _ in range(30)] == [0] * 30
    assert env.step(2)[1] < -30
