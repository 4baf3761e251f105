"""The reply model, and what is computed from it, against the definitions."""

import math
from collections import Counter

import numpy as np
import pytest
from helpers import make
from scipy import stats

from pc_gym.domains.scores import CommitteeVotes
from pc_gym.experts import habit as habits
from pc_gym.experts.exchange import correction


def replies(answers, glare, shown, habit):
    """The chance of each (component, answer), or of None for an acceptance."""
    wrong = [j for j in range(len(shown)) if answers[j] != shown[j]]
    best = [j for j in wrong if habit * glare[j] == max(habit * glare[wrong])]
    return {(j, answers[j]): 1 / len(best) for j in best} or {None: 1.0}


def random_votes(rng, habit, components=4, members=30):
    votes, shown = CommitteeVotes(components, 4, members), rng.integers(4, size=components)
    differs = rng.random((components, members)) < 0.4
    votes.model.answers[:] = np.where(differs, rng.integers(4, size=differs.shape), shown[:, None])
    votes.model.glare[:] = rng.integers(3, size=differs.shape)
    votes.habit.evidence[:] = np.arange(-1, 2) == habit
    return votes, shown.astype(np.int32)


def each_member(votes, shown, habit):
    columns = zip(votes.model.answers.T, votes.model.glare.T, strict=True)
    return [replies(answers, glare, shown, habit) for answers, glare in columns]


@pytest.mark.parametrize("habit", [-1, 0, 1])
def test_the_scores_are_their_definitions(habit):
    rng, scores = np.random.default_rng(0), np.zeros(4, np.float32)
    for _ in range(40):
        votes, shown = random_votes(rng, habit)
        votes.score(shown, scores)
        given_target = each_member(votes, shown, habit)
        overall = sum(map(Counter, given_target), Counter())
        noise = np.mean([stats.entropy(list(chances.values())) for chances in given_target])
        information = stats.entropy(list(overall.values())) - noise
        answers = votes.model.answers
        disagreement = (answers[:, None] != answers[:, :, None]).mean(axis=(1, 2))
        expected = (
            disagreement.mean(),
            disagreement.max(),
            information / math.log(13),
            1 - overall[None] / 30,
        )
        assert scores == pytest.approx(expected, abs=1e-5)


def test_a_habit_is_weighed_by_bayes_rule():
    rng = np.random.default_rng(1)
    for _ in range(40):
        votes, shown = random_votes(rng, 0)
        reply = 2, (shown[2] + 1) % 4
        support = {
            h: sum(c.get(reply, 0) for c in each_member(votes, shown, h)) for h in (-1, 0, 1)
        }
        stray = habits.JUDGING_STRAY
        likelihood = [
            habits.UNFORESEEN + (1 - stray) * support[h] + stray * support[0] for h in support
        ]
        expected = votes.habit.evidence + np.log(likelihood)
        votes.habit.learn(votes.model, shown, correction(4, *reply))
        assert votes.habit.evidence == pytest.approx(expected - expected.max(), abs=1e-5)


@pytest.mark.parametrize(("expert", "habit"), [("glaring", 1), ("subtle", -1), ("random", 0)])
def test_the_habit_is_found_when_the_target_is_known(expert, habit):
    rng, estimate = np.random.default_rng(2), habits.HabitEstimate()
    for _ in range(200):
        votes, shown = random_votes(rng, habit, components=8, members=1)
        (chances,) = each_member(votes, shown, habit)
        if reply := list(chances)[rng.integers(len(chances))]:
            estimate.learn(votes.model, shown, correction(8, *reply))
    assert estimate.likeliest() == habit and max(estimate.chances()) > 0.95


def test_calibration_rests_where_forecasts_are_right():
    """Over replies that the members would give, foresight averages 1 and surprise 0."""
    env = make("taxonomy", items=6, query_size=4).unwrapped
    env.reset(seed=0)
    belief, query = env.game.learner.beliefs.each[0], np.arange(4, dtype=np.int16)
    votes, shown = belief.votes, belief.answer(query)
    belief.vote(query)
    votes.model.answers[:, :9] = 3
    forecast, found = sum(map(Counter, each_member(votes, shown, 1)), Counter()), []
    for reply in forecast:
        revealed = correction(4, *reply) if reply else shown
        foresight = votes.foresight(shown, revealed)
        found.append(
            [foresight, belief.committee.calibration.surprise_at_unresolved(shown, revealed)]
        )
    assert np.ptp(found, axis=0).min() > 0.5
    assert np.average(found, axis=0, weights=list(forecast.values())) == pytest.approx(
        [1, 0], abs=1e-5
    )


def test_a_long_episode_learns_how_far_the_members_overstate_the_error():
    """They expect twice the true mistakes, so an acceptance has the root of its forecast chance."""
    env = make("taxonomy", tree="animals", features="animals", committee_size=32).unwrapped
    env.reset(seed=0)
    belief, rng = env.game.learner.beliefs.each[0], np.random.default_rng(0)
    calibration, shown = belief.committee.calibration, np.zeros(20, np.int32)
    belief.votes.model.answers[:] = 0
    belief.votes.model.answers[0, 2:] = 1
    estimates = []
    for is_accepted in rng.random(1500) < (2 / 32) ** 0.5:
        calibration.learn(shown, shown if is_accepted else correction(20, 0, 1))
        estimates.append(calibration.honest(0.75))
    assert np.mean(estimates[300:]) == pytest.approx(0.5, abs=0.05)
