"""Finite classes against plain NumPy."""

import numpy as np
import pytest
from helpers import agrees, make, random_steps

import pc_agents


def random_class(seed, size=130, values=(-1, 1, 7)):
    rng = np.random.default_rng(seed)
    return {"answers": rng.choice(values, (size, 6, 3)), "mu": rng.random(6)}


@pytest.mark.parametrize("size", [1, 64, 130])
def test_survivors_errors_and_repairs_match_brute_force(size):
    options, learners = random_class(size, size), []
    answers, mu = options["answers"], options["mu"] / options["mu"].sum()

    def propose(learner, rng):
        learners.append(learner)
        return [0]

    env = make("finite", proposals=propose, candidates=1, stop="never", **options).unwrapped
    for seed in range(10):
        env.reset(seed=seed)
        alive = range(size)
        for action in [0, 1, 1, 0, 4, 1]:
            before, info = env.hypothesis, env.step(action)[4]
            alive = [h for h in alive if agrees(env.settings.domain, h, env.last_round)]
            assert learners[-1].version_space.tolist() == alive and env.target in alive
            wrong = answers[env.hypothesis] != answers[env.target]
            assert info["error"] == pytest.approx(mu @ wrong.any(axis=1))
            assert info["component_error"] == pytest.approx(mu @ wrong.mean(axis=1))
            distance = (answers != answers[before]).mean(axis=2) @ mu
            assert not action or distance[env.hypothesis] == pytest.approx(distance[alive].min())


@pytest.mark.parametrize("expert", ["glaring", "subtle", "adversarial"])
def test_experts_follow_their_habit(expert):
    options = random_class(0, 900)
    env = make("finite", expert=expert, stop="never", **options).unwrapped
    for seed in range(20):
        env.reset(seed=seed)
        alive = np.arange(900)
        for _ in range(5):
            env.step(1)
            query, shown, component, _ = env.last_round
            truth = options["answers"][env.target, query]
            voters = alive if expert == "adversarial" else slice(None)
            agreeing = (options["answers"][voters, query] == truth).sum(axis=0)
            merit = -agreeing if expert == "subtle" else agreeing
            assert component is None or merit[component] == merit[shown != truth].max()
            revealed = slice(None) if component is None else [component]
            alive = alive[(options["answers"][alive, query] == truth)[:, revealed].all(axis=1)]


def test_queries_follow_mu():
    env = make(
        "finite", answers=np.zeros((2, 3, 1), bool), mu=[1, 0, 3], stop="never", candidates=0
    )
    counts = np.bincount([env.unwrapped.last_round.query for _ in random_steps(env, 0, 2000)])
    assert counts[1] == 0 and counts[0] == pytest.approx(500, abs=80)


def test_a_hundred_thousand_hypotheses_from_a_file(tmp_path):
    np.save(
        tmp_path / "H.npy",
        np.random.default_rng(0).integers(2, size=(100_000, 20, 4), dtype=np.int8),
    )
    results = pc_agents.compare(
        "consistent,designer", answers=tmp_path / "H.npy", epsilon=0, episodes=5
    )
    assert all(result.mean_rounds < 40 for result in results.agents.values())


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        (np.zeros((3, 3)), r"shape \(3, 3\)"),
        (np.zeros((0, 3, 3)), "shape"),
        (np.full((2, 2, 2), 0.5), "whole numbers"),
        (np.full((2, 2, 2), np.nan), "whole numbers"),
        (np.arange(300).reshape(300, 1, 1), "at most 256 distinct"),
        (np.full((2, 2, 2), "a"), "type <U1"),
        (np.full((2, 2, 2), None), "not a whole .npy array"),  # a pickle, which is never opened
    ],
)
def test_bad_classes(answers, message, tmp_path):
    np.save(tmp_path / "H.npy", answers)
    with pytest.raises(ValueError, match=message):
        make("finite", answers=tmp_path / "H.npy")


def test_damaged_and_oversized_classes(tmp_path):
    np.save(tmp_path / "H.npy", np.zeros((9, 9, 9)))
    for content in [(tmp_path / "H.npy").read_bytes()[:500], b"", b"1,2,3\n4,5,6\n"]:
        (tmp_path / "H.npy").write_bytes(content)
        with pytest.raises(ValueError, match="not a whole .npy array"):
            make("finite", answers=tmp_path / "H.npy")
    with pytest.raises(ValueError, match="over the limit"):
        make("finite", answers=np.broadcast_to(0, (10**6, 10**4, 4)))


def test_any_damage_to_a_header_gets_a_clear_error(tmp_path):
    np.save(tmp_path / "H.npy", np.zeros((2, 2, 2), int))
    content, refused = (tmp_path / "H.npy").read_bytes(), 0
    for place in range(80):
        for byte in b"('-9\0":
            (tmp_path / "H.npy").write_bytes(content[:place] + bytes([byte]) + content[place + 1 :])
            try:
                make("finite", answers=tmp_path / "H.npy")
            except ValueError as error:
                assert str(error).startswith("answers")
                refused += 1
    assert refused > 300
