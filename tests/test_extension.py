"""Users' own domains, learners, proposals and experts."""

import json
import runpy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import DOMAINS, ROOT, agrees, answers_of, make, random_steps, run, same

import pc_agents
import pc_gym

Ranking = runpy.run_path(ROOT / "docs" / "ranking.py")["Ranking"]


class Plain(Ranking):
    """Only the four methods that a domain must have."""

    for _name in ("repair", "central", "glare", "encode_hypothesis", "encode_query"):
        locals()[_name] = getattr(pc_gym.Domain, _name)


@pytest.mark.parametrize("domain", [Ranking(6, 3), Plain(6, 3)])
def test_a_numpy_domain_gets_everything(domain):
    pc_gym.check_domain(domain)
    options = {"domain": domain, "epsilon": 0.2}
    check_env(gym.make("PartialCorrection-v0", observe_committee=True, **options).unwrapped)
    results = pc_agents.compare(
        "consistent,stick-with-it,designer", stop="certified", episodes=4, **options
    )
    assert all(result.mean_rounds for result in results.agents.values())
    assert results.agents["designer"].values("final_error").max() <= 0.2


def test_the_ranking_example_from_the_command_line():
    arguments = "compare --domain ranking:Ranking --agents consistent,designer --episodes 3 --json"
    agents = json.loads(run(*arguments.split(), cwd=ROOT / "docs").stdout)["agents"]
    assert agents["designer"]["mean_rounds"] < agents["consistent"]["mean_rounds"] / 1.5


def shuffle_in_place(self, hypothesis, facts, rng):
    hypothesis[:] = self.nearest(-hypothesis, facts)
    return hypothesis


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (
            {"sample": lambda self, facts, rng: rng.permutation(12)},
            "sample must agree with every fact",
        ),
        ({"central": lambda self, committee, facts, rng: np.arange(12)}, "central must agree"),
        ({"repair": shuffle_in_place}, "repair must not change its arguments"),
        (
            {"draw_query": lambda self, rng: np.random.default_rng().permutation(12)[:4]},
            "randomness from rng",
        ),
        ({"draw_hypothesis": lambda self, rng: {"a": 1}}, "must return a number or an array"),
        (
            {"answer": lambda self, h, q: np.full(6, 2)},
            "whole numbers from 0 to answer_count - 1 = 1",
        ),
        ({"answer": lambda self, h, q: np.zeros(5, int)}, "components=6 whole numbers"),
        ({"answer": lambda self, h, q: h[99]}, "answer raised IndexError"),
        (
            {"encode_query": lambda self, q: q},
            r"encode_query must always return 4 numbers in \[0, 1\]",
        ),
        ({"glare": lambda self, h, q: 0}, "one number for each component"),
        ({"answer_count": 1}, "answer_count=1"),
    ],
)
def test_check_domain_names_the_broken_contract(broken, message):
    with pytest.raises(pc_gym.DomainError, match=message):
        pc_gym.check_domain(type("Broken", (Ranking,), broken)())


TRUTH = np.array([3, 1, 4, 0, 5, 2])


class Real(Ranking):
    def draw_target(self, rng):
        return TRUTH


@pytest.mark.parametrize(
    "options", [{"domain": Real(6, 3)}, {"domain": Ranking(6, 3), "target": TRUTH}]
)
def test_a_domain_may_have_a_real_target(options):
    pc_gym.check_domain(options["domain"], target=options.get("target"))
    env = gym.make("PartialCorrection-v0", **options).unwrapped
    assert np.mean([env.reset(seed=seed)[1]["error"] for seed in range(20)]) > 0.5
    assert same(env.target, TRUTH)
    assert (
        pc_agents.compare("consistent", episodes=10, **options).agents["consistent"].mean_rounds > 3
    )


@pytest.mark.parametrize("base", [Ranking, Real])
def test_a_domain_that_gives_the_learner_its_target_is_refused(base):
    leaky = type("Leaky", (base,), {"draw_hypothesis": lambda self, rng: TRUTH})(6, 3)
    with pytest.raises(pc_gym.DomainError, match="draw_hypothesis gives the learner the target"):
        pc_gym.check_domain(leaky)
    with pytest.raises(ValueError, match="draw_target or target="):
        pc_agents.compare("consistent", domain=leaky)


def test_a_sample_that_returns_the_target_is_caught():
    leaky = type("Leaky", (Ranking,), {"sample": lambda self, facts, rng: TRUTH})(6, 3)
    with pytest.raises(pc_gym.DomainError, match="sample gives the learner the target"):
        pc_gym.check_domain(leaky, target=TRUTH)


def sample(learner, rng):
    space = learner.version_space
    if isinstance(learner.hypothesis, float):
        return rng.uniform(*space)
    return rng.choice(space) if isinstance(space, np.ndarray) else space.sample(rng)


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize(("option", "update"), [("repair", 1), ("central", 2)])
def test_a_users_learner(domain, option, update):
    chosen = []

    def learner(view, rng):
        chosen.append(sample(view, rng))
        assert chosen[-1] in view.version_space
        assert all(agrees(env.settings.domain, chosen[-1], last) for last in view.history)
        with pytest.raises(AttributeError):
            view.hypothesis = None
        return chosen[-1]

    env = make(domain, stop="never", **{option: learner}).unwrapped
    corrections = 0
    for *_, info in random_steps(env, 0, 25, [update]):
        corrections += not info["accepted"]
        assert not chosen or same(env.hypothesis, chosen[-1])
    assert len(chosen) == (corrections if option == "repair" else 25) > 0


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_users_proposals_and_the_committees_answers(domain):
    queries = {
        "threshold": [[0.25, 0.5, 0.625, 0.75], [0.125] * 4],
        "taxonomy": [[f"item{i:02}" for i in range(first, first + 6)] for first in (0, 5)],
        "finite": [7, 150],
        "labels": [list(range(8)), list(range(20, 12, -1))],
    }[domain]
    env = make(
        domain, candidates=2, proposals=lambda learner, rng: queries, observe_committee=True
    ).unwrapped
    for observation, *_ in random_steps(env, 0, 3, [8]):
        assert np.array_equal(env.last_round.query, queries[1])
        answers = observation["committee"].reshape(2, env.settings.committee_size, -1)
        disagreement = (answers[:, None] != answers[:, :, None]).mean(axis=(1, 2, 3))
        assert observation["scores"][::4] == pytest.approx(
            disagreement, abs=0.05 if domain == "labels" else 0.01
        )
    with pytest.raises(ValueError, match="must return 8 queries"):
        make(domain, proposals=lambda learner, rng: queries).reset()
    with pytest.raises(ValueError, match="proposal|query must be"):
        make(domain, candidates=1, proposals=lambda learner, rng: [[-1]]).reset()


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize(
    "expert",
    [
        lambda view, rng: view.wrong[-1],
        lambda view, rng: view.wrong == view.wrong[-1],
        lambda view, rng: np.arange(len(view.shown)) == view.wrong[-1],
    ],
)
def test_a_users_expert(domain, expert):
    env = make(domain, expert=expert, stop="never").unwrapped
    for _ in random_steps(env, 1, 20, [0]):
        query, shown, component, _ = last = env.last_round
        wrong = np.flatnonzero(shown != answers_of(env.settings.domain, env.target, query))
        assert component == (
            env.settings.domain.components_of(query)[wrong[-1]] if len(wrong) else None
        )
        assert agrees(env.settings.domain, env.target, last)


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize(
    "expert",
    [
        lambda view, rng: min(set(range(len(view.shown) + 1)) - set(view.wrong)),
        lambda view, rng: np.full(len(view.shown), 1 / len(view.shown)),
        lambda view, rng: None,
    ],
)
def test_an_expert_that_corrects_a_right_component_is_refused(domain, expert):
    with pytest.raises(ValueError, match="may only correct a wrong component"):
        list(random_steps(make(domain, expert=expert), 1, 100))


@pytest.mark.parametrize("indices", [[0, 1], [1, 0]])
def test_a_list_of_components_is_not_read_as_probabilities(indices):
    env = make(components=2, target=0.0, expert=lambda view, rng: indices)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="may correct only one component"):
        env.step(0)


def test_a_domains_answers_stay_text():
    class Labelled(Ranking):
        def label(self, answers):
            return np.array(["$$", "\x1b"])[answers]

    env = gym.make("PartialCorrection-v0", domain=Labelled(), render_mode="ansi").unwrapped
    env.reset(seed=0)
    env.step(0)
    assert "$$" in env.render() and "\x1b" not in env.render()
    env.render_mode = "rgb_array"
    assert np.ptp(env.render()) > 0
