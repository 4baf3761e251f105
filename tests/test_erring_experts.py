"""The simulated expert errs as its options say."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import DOMAINS, answers_of, make, random_steps
from scipy import stats

import pc_gym

NOISY = {"miss": 0.2, "slip": 0.1}


def replies(env, count, actions=(0,), seed=0):
    """Each round, with the target's answers."""
    env = env.unwrapped
    for _ in random_steps(env, seed, count, list(actions)):
        last = env.last_round
        yield last, answers_of(env.settings.domain, env.target, last.query)


def is_near(count, total, chance):
    return stats.binomtest(int(count), int(total), chance).pvalue > 0.001


def corrections_in_a_batch(rounds, episodes=4000, seed=0, reset=None, **options):
    """[round, episode] whether a blind draw was corrected, while the hypothesis stays at 1."""
    envs = gym.make_vec("PartialCorrection-v0", episodes, stop="never", candidates=0, **options)
    envs.reset(seed=seed, options=reset)
    return np.array([~envs.step(np.zeros(episodes, int))[4]["accepted"] for _ in range(rounds)])


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_reply_is_marked_wrong_exactly_when_the_target_disagrees(domain):
    env, kinds = make(domain, candidates=0, **NOISY), set()
    for last, truth in replies(env, 400, (0, 1)):
        components = list(env.unwrapped.settings.domain.components_of(last.query))
        if last.component is None:
            assert last.is_wrong == (truth != last.shown).any()
        else:
            j = components.index(last.component)
            assert last.answer != last.shown[j] and last.is_wrong == (last.answer != truth[j])
        kinds.add((last.component is None, last.is_wrong))
    assert len(kinds) == 4


@pytest.mark.parametrize("noise", ["even", "close"])
def test_the_rates_are_as_given(noise):
    slips = corrections_in_a_batch(300, 200, target=1.0, noise=noise, **NOISY)
    assert slips.mean() == pytest.approx(0.1, abs=0.005)
    catches = corrections_in_a_batch(300, 200, target=0.0, noise=noise, miss=0.2)
    assert catches.mean() == pytest.approx(0.8, abs=0.008)


def test_a_slip_is_any_other_answer_on_any_component():
    env = make("taxonomy", slip=1, candidates=0, query_size=4, stop="never")
    counts = np.zeros((4, 4), int)
    for last, _ in replies(env, 1500):
        j = list(env.unwrapped.settings.domain.components_of(last.query)).index(last.component)
        counts[j, (last.answer - last.shown[j]) % 4] += 1
    assert not counts[:, 0].any() and stats.chisquare(counts[:, 1:].ravel()).pvalue > 0.001


def test_close_noise_gathers_near_the_threshold():
    def distances(noise):
        env = make(target=1.0, slip=0.2, noise=noise, stop="never", candidates=0)
        return [1 - last.query[last.component] for last, _ in replies(env, 2000) if last.is_wrong]

    assert np.mean(distances("close")) < 0.6 * np.mean(distances("even"))


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("corrections", [2, "all"])
def test_several_corrections_are_true_and_as_many_as_allowed(domain, corrections):
    env, most = make(domain, corrections=corrections), 0
    for last, truth in replies(env, 150, (0, 1, 5)):
        components = list(env.unwrapped.settings.domain.components_of(last.query))
        wrong = (truth != last.shown).sum()
        assert len(last.corrections) == (wrong if corrections == "all" else min(wrong, 2))
        assert all(truth[components.index(c)] == answer for c, answer in last.corrections)
        most = max(most, len(last.corrections))
    assert most >= 2


def test_the_glaring_expert_corrects_the_farthest_points():
    for last, truth in replies(make(target=0.2, corrections=2, stop="never"), 100):
        farthest = np.argsort(-last.query)[: min(truth.sum(), 2)]
        assert {component for component, _ in last.corrections} == set(farthest.tolist())


def test_a_range_gives_each_episode_its_own_rate():
    rates = corrections_in_a_batch(400, 500, target=1.0, slip=(0.1, 0.5)).mean(axis=0)
    assert rates.mean() == pytest.approx(0.3, abs=0.02)
    assert rates.std() == pytest.approx(0.4 / 12**0.5, abs=0.015)


def test_a_list_gives_each_episode_one_expert():
    env = make(target=0.0, expert=["largest", "smallest"], stop="never").unwrapped
    largest = []
    for seed in range(100):
        env.reset(seed=seed)
        picks = set()
        for _ in range(4):
            env.step(0)
            picks.add(
                int(np.argsort(env.last_round.query).tolist().index(env.last_round.component))
            )
        assert picks in ({0}, {3})
        largest.append(picks == {3})
    assert is_near(sum(largest), 100, 0.5)


def test_reset_sets_the_expert_for_one_episode():
    env = make(target=1.0, tolerant=True, stop="never")
    for options, accepted in [({"slip": 1}, False), (None, True)]:
        env.reset(seed=0, options=options)
        assert {bool(env.step(0)[4]["accepted"]) for _ in range(20)} == {accepted}
    assert corrections_in_a_batch(3, 8, reset={"slip": 1}, target=1.0, tolerant=True).all()
    env = make(target=0.0, stop="never").unwrapped
    env.reset(seed=0, options={"expert": "smallest"}), env.step(0)
    assert env.last_round.component == env.last_round.query.argmin()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slip": 0.1, "tolerant": False}, "tolerant"),
        ({"miss": 1.5}, "miss=1.5"),
        ({"miss": float("nan")}, "miss=nan"),
        ({"slip": (0.3, 0.1)}, "range"),
        ({"slip": "often"}, "slip="),
        ({"noise": "loud"}, "noise="),
        ({"corrections": 0}, "corrections=0"),
        ({"expert": ["glaring", "lazy"]}, "lazy"),
        ({"expert": []}, "expert="),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        make(**options)


def test_a_learner_that_obeys_cannot_be_reset_to_an_expert_who_errs():
    with pytest.raises(ValueError, match="tolerant=True"):
        make().reset(seed=0, options={"miss": 0.1})


def test_a_users_expert_may_accept_or_say_anything():
    script = iter([None, (2, 1), 0])
    env = make(target=0.0, expert=lambda view, rng: next(script), tolerant=True, stop="never")
    said = [(last.component, last.answer, last.is_wrong) for last, _ in replies(env, 3)]
    assert said == [(None, None, True), (2, 1, False), (0, 1, False)]
    with pytest.raises(ValueError, match="tolerant=True"):
        next(replies(make(target=0.0, expert=lambda view, rng: None), 1))


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_batch_matches_single_environments(domain):
    options = {"slip": (0, 0.2), "miss": 0.1, "expert": ["glaring", "subtle"], "max_rounds": 12}
    options |= {"taxonomy": {"items": 8}, "labels": {"data": ["iris", "wine"]}}.get(domain, {})
    batches = [
        gym.make_vec(pc_gym.IDS[domain], 3, mode, **options)
        for mode in ("vector_entry_point", "sync")
    ]
    for batch in batches:
        batch.reset(seed=5)
    for actions in np.random.default_rng(0).integers(27, size=(40, 3)):
        ours, theirs = (batch.step(actions) for batch in batches)
        assert all((ours[0][key] == theirs[0][key]).all() for key in ours[0])
        assert (ours[2] == theirs[2]).all()


@pytest.mark.parametrize("domain", DOMAINS)
def test_renderings_mark_a_wrong_reply(domain):
    text, image = (make(domain, render_mode=mode, **NOISY) for mode in ("ansi", "rgb_array"))
    frames = {}
    for _ in zip(random_steps(text, 0, 60), random_steps(image, 0, 60), strict=True):
        is_wrong = text.unwrapped.last_round.is_wrong
        assert ("WRONGLY" in text.render()) == is_wrong
        if is_wrong not in frames:
            frames[is_wrong] = image.render()
    assert (frames[False][0, 0] == 255).all() and (frames[True][0, 0] != 255).any()


@pytest.mark.parametrize("domain", DOMAINS)
def test_renderings_list_every_correction(domain):
    env = make(domain, render_mode="ansi", corrections="all", stop="never")
    for last, _ in replies(env, 20):
        text = env.unwrapped.render()
        assert text.count("<-") + text.count("Correction:") == len(last.corrections)
