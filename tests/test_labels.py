"""The label learner, against enumeration, scikit-learn and SciPy."""

import copy
import itertools
import json
import math

import gymnasium as gym
import numpy as np
import pytest
from helpers import make, random_steps, run
from scipy import sparse, special, stats
from sklearn import datasets
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from test_no_leak import reachable

import pc_agents
from pc_gym.domains.labels import algebra, graph, tuning
from pc_gym.domains.labels.evidence import Evidence
from pc_gym.domains.labels.independent import IndependentRows
from pc_gym.domains.labels.logistic import Logistic
from pc_gym.domains.labels.scores import RowVotes
from pc_gym.domains.weighted_scores import WeightedVotes
from pc_gym.experts.estimate import Rates
from pc_gym.experts.exchange import correction
from pc_gym.experts.reply_model import ReplyModel

NOISY = {"miss": 0.1, "slip": 0.05}
IRIS = datasets.load_iris(return_X_y=True)


def rounds(agent="designer", episodes=10, **options):
    result = pc_agents.compare([agent], episodes=episodes, seed=3, **options).agents[agent]
    assert result.mean_rounds
    return result.mean_rounds


def every_target(chances):
    """A reply model with a column for each labelling of the rows, and the chance of each."""
    rows, classes = chances.shape
    labellings = np.array(list(itertools.product(range(classes), repeat=rows)))
    model = ReplyModel(rows, len(labellings))
    model.answers[:], model.glare[:] = labellings.T, -np.arange(rows)[:, None]
    return model, chances[np.arange(rows), labellings].prod(axis=1)


def test_the_error_is_that_of_counting_every_query():
    features = np.random.default_rng(0).normal(size=(9, 2))
    env = make("labels", data=(features, np.arange(9) % 3), components=3, stop="never").unwrapped
    for *_, info in random_steps(env, 0, 8):
        wrong = env.hypothesis != env.target
        queries = [wrong[list(rows)].any() for rows in itertools.combinations(range(9), 3)]
        assert (info["error"], info["component_error"]) == pytest.approx(
            (np.mean(queries), wrong.mean())
        )


def test_blind_draws_are_different_rows_and_uniform():
    env = make("labels", candidates=0, stop="never").unwrapped
    queries = np.array([env.last_round.query for _ in random_steps(env, 0, 1000, [0])])
    assert all(len(set(query)) == 8 for query in queries)
    assert stats.chisquare(np.bincount(queries.ravel(), minlength=150)).pvalue > 0.001


@pytest.mark.parametrize(("expert", "place"), [("glaring", 0), ("subtle", -1)])
def test_the_expert_reads_from_the_top_or_the_bottom(expert, place):
    env = make("labels", expert=expert, stop="never").unwrapped
    for _ in random_steps(env, 0, 20, [0]):
        last = env.last_round
        assert last.component == np.flatnonzero(last.shown != env.target[last.query])[place]


@pytest.mark.parametrize(
    "revealed", [(0, 1, 2, 0, 1), (-1, -1, 0, -1, -1), (-1, 2, -1, 1, -1), (0, 2, 2, 0, 1)]
)
def test_the_mean_fit_is_the_reply_models_over_every_target(revealed):
    chances = np.random.default_rng(0).dirichlet([2, 2, 2], 5)
    shown, revealed = np.array([0, 1, 2, 0, 1], np.int32), np.array(revealed, np.int32)
    model, weights = every_target(chances)
    expected = weights @ [model.fit(m, shown, revealed)[2:] for m in range(len(weights))]
    agrees = chances[np.arange(5), np.where(revealed < 0, shown, revealed)]
    assert IndependentRows(5).mean_fit(agrees, shown, revealed)[2:] == pytest.approx(expected)


@pytest.mark.parametrize("habit", np.eye(3).tolist())
@pytest.mark.parametrize("errors", [(0.0, 0.0), (0.1, 0.2)])
def test_the_scores_are_those_of_a_committee_of_every_target(habit, errors):
    settings = make("labels", components=4, tolerant=True).unwrapped.settings
    chances = np.random.default_rng(1).dirichlet([3, 1, 1], 4)
    shown, scores = np.array([0, 0, 1, 0], np.int32), np.zeros((2, 4), np.float32)
    committee, ours = WeightedVotes(settings, 81, 3), RowVotes(settings, 3, 0)
    committee.model, committee.weights = every_target(chances)
    ours.load(np.ascontiguousarray(chances.T, np.float32), np.arange(4))
    for votes, out in zip((committee, ours), scores, strict=True):
        votes.expect(Rates(*errors, *habit))
        votes.score(shown, out)
    assert scores[1] == pytest.approx(scores[0], abs=1e-4) and scores.min() > 0.05


def test_replies_that_share_one_row_give_the_exact_posterior():
    """Belief propagation is exact where the replies and rows form no loop."""
    settings = make("labels", components=3, tolerant=True).unwrapped.settings
    evidence, prior = Evidence(settings, 5, 3), np.random.default_rng(2).dirichlet([2, 2, 2], 5)
    shown = np.array([0, 1, 0], np.int32)
    replies = [([0, 1, 2], correction(3, 2, 1)), ([3, 4, 2], shown)]
    for rows, revealed in replies:
        evidence.record(np.array(rows), shown, revealed)
    opinions = np.ascontiguousarray(prior.T, np.float32)
    for _ in range(20):
        evidence.weigh(opinions, 0)
    ours = prior * evidence.by_class().T

    (model, weights), small = every_target(prior), ReplyModel(3, 1)
    small.glare[:, 0], mistaken = [0, -1, -2], np.zeros((2, len(weights)), bool)
    for m, (r, (rows, revealed)) in itertools.product(range(len(weights)), enumerate(replies)):
        small.answers[:, 0] = model.answers[rows, m]
        fit = small.fit(0, shown, revealed)
        weights[m] *= evidence.estimates.likelihood(evidence.rates(), fit)
        mistaken[r, m] = fit.disagreements
    weights /= weights.sum()
    exact = np.array([np.bincount(labels, weights) for labels in model.answers])
    assert ours / ours.sum(axis=1, keepdims=True) == pytest.approx(exact, abs=1e-4)
    doubts = [evidence.mistake_chance(r, opinions) for r in range(2)]
    assert doubts == pytest.approx(mistaken @ weights, abs=1e-4)


def test_updates_reach_scikit_learns_logistic_regression():
    features, labels = StandardScaler().fit_transform(IRIS[0]).astype(np.float32), IRIS[1]
    ours, likelihood = Logistic(features, 3), np.eye(3, dtype=np.float32)[:, labels].copy()
    left_out = np.empty_like(likelihood)
    for _ in range(10):
        ours.update(np.arange(150), likelihood, left_out)

    def fitted(rows):
        return LogisticRegression(fit_intercept=False, tol=1e-7).fit(features[rows], labels[rows])

    assert ours.weights == pytest.approx(fitted(slice(None)).coef_, abs=0.1)
    true = np.arange(150), labels
    exact = np.array(
        [fitted(np.arange(150) != i).decision_function(features)[i] for i in range(150)]
    )
    inside = features @ ours.weights.T
    assert np.corrcoef((inside - exact)[true], (inside - left_out.T)[true])[0, 1] > 0.8


def test_the_quick_softmax_is_scipys():
    logits = np.random.default_rng(0).normal(0, 8, (7, 500)).astype(np.float32)
    assert algebra.softmax(logits.copy()) == pytest.approx(
        special.softmax(logits, 0), rel=2e-5, abs=1e-25
    )


def test_each_separate_cluster_has_an_eigenvector():
    rng = np.random.default_rng(0)
    edges = sparse.block_diag(
        [sparse.random_array((40, 40), density=0.15, rng=rng) for _ in range(12)]
    )
    edges = edges + edges.T
    scale = sparse.diags_array(edges.sum(axis=1) ** -0.5)
    matrix = scale @ edges @ scale
    values = graph._top_eigenvectors(matrix, 32)[0]
    assert values[-16:] == pytest.approx(np.linalg.eigvalsh(matrix.toarray())[-16:], abs=0.01)


def test_the_order_of_the_rows_tells_nothing():
    def start(features, labels):
        env = make("labels", data=(features, labels), proposals="designed").unwrapped
        observation, _ = env.reset(seed=0)
        return env.target, np.concatenate([env.hypothesis, *observation.values()])

    order = np.random.default_rng(0).permutation(150)
    (target, seen), (shuffled, again) = start(*IRIS), start(IRIS[0][order], IRIS[1][order])
    assert (target == shuffled).all() and (seen == again).all()
    assert abs(np.corrcoef(target, np.arange(150))[0, 1]) < 0.3
    assert (start(IRIS[0], IRIS[1][order])[1] == seen).all()


@pytest.mark.parametrize("data", ["iris", "synthetic", lambda rng: IRIS])
def test_nothing_that_a_learner_or_agent_holds_is_the_labels(data):
    views = []

    def propose(learner, rng):
        views.append(learner)
        return [range(8)]

    env = make("labels", data=data, proposals=propose, candidates=1).unwrapped
    env.reset(seed=0), env.step(5)

    def holds_labels(root):
        arrays = [x for x in reachable(root) if isinstance(x, np.ndarray)]
        return any(np.array_equal(x, env.target) for x in arrays)

    assert not holds_labels([views[-1], env.settings, env.last_round]) and holds_labels(env)


def test_the_designer_is_far_ahead_of_one_label_a_round_and_of_the_published_rules():
    assert rounds(data="breast_cancer") < 66 / 2.4 and rounds(data="digits", episodes=3) < 189 / 2.4
    assert rounds(data="wine", components=1, epsilon=0.0064) < 22
    results = pc_agents.compare("margin,designer", data="synthetic", episodes=20, seed=3)
    assert results.best_published == "margin" and results.ratio("designer", "margin") > 1.05


@pytest.mark.parametrize("options", [NOISY, {"noise": "close", **NOISY}, {"expert": "subtle"}])
def test_other_experts_cost_little(options):
    task = {"data": ["breast_cancer", "iris"], "episodes": 40}
    assert rounds(**task, **options) < 1.7 * rounds(**task)


@pytest.mark.parametrize("expert", ["glaring", "subtle", "random"])
def test_the_habit_is_learned(expert):
    options = {"expert": expert, "tolerant": True, "proposals": "designed"}
    env, chances = make("labels", data="digits", **options).unwrapped, []
    for seed in range(6):
        env.reset(seed=seed)
        while not env.step(5)[2]:
            pass
        chances.append(getattr(env.expert_estimate(), expert))
    assert np.mean(chances) > 0.7


def test_the_estimated_error_follows_the_true_one():
    env = make("labels", data="synthetic", proposals="designed")
    pairs = [
        (seen["progress"][-1], info["error"]) for seen, *_, info in random_steps(env, 0, 600, [5])
    ]
    estimated, true = np.transpose(pairs)
    assert abs(estimated.mean() - true.mean()) < 0.1 and np.corrcoef(estimated, true)[0, 1] > 0.7


@pytest.mark.parametrize(
    ("agent", "doubt"),
    [
        (pc_agents.LeastConfidence, lambda ranked: 1 - ranked[:, -1]),
        (pc_agents.Margin, lambda ranked: ranked[:, -2] - ranked[:, -1]),
    ],
)
def test_a_published_rule_asks_the_most_uncertain_rows_of_the_whole_pool(agent, doubt):
    env = make("labels", data="digits", **agent.options).unwrapped
    list(random_steps(env, 0, 5, [5]))
    values = doubt(np.sort(env.game.learner.beliefs.version_space(0).chances, axis=1))
    env.step(5)
    assert values[env.last_round.query] == pytest.approx(np.sort(values)[-8:])


def test_the_published_rules_need_labels_and_beat_blind_draws():
    names = ["consistent", "least-confidence", "margin", "query-by-committee"]
    results = pc_agents.compare(names, data="breast_cancer", episodes=4)
    assert all(results.ratio(name) > 3 for name in names[1:])
    with pytest.raises(ValueError, match="needs the labels domain"):
        pc_agents.compare("margin")


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), LogisticRegression()),
        KNeighborsClassifier(7),
        SVC(),
        GaussianNB(),
        MultinomialNB(),
        QuadraticDiscriminantAnalysis(),
        RandomForestClassifier(5),
        CalibratedClassifierCV(GaussianNB(), cv=3),
        OutputCodeClassifier(GaussianNB(), code_size=3),
    ],
    ids=lambda model: type(model).__name__,
)
def test_any_classifier_learns_and_is_repeatable(model):
    before, options = copy.deepcopy(vars(model)), {"data": "iris", "model": model, "episodes": 2}
    assert rounds(**options) == rounds(**options) < 60
    assert vars(model).keys() == before.keys() and rounds(**options, **NOISY) < 120


def test_the_hypothesis_is_the_models_own():
    model = KNeighborsClassifier(1)
    env = make("labels", model=model, corrections="all", stop="never").unwrapped
    asked = [row for _ in random_steps(env, 0, 4, [2]) for row in env.last_round.query]
    features = env.last_round.query.pool.features
    assert (model.fit(features[asked], env.target[asked]).predict(features) == env.hypothesis).all()


@pytest.mark.parametrize(
    "model", [LinearRegression(), LogisticRegression, "svm", LogisticRegression(C=-1)]
)
def test_a_model_that_cannot_work_is_refused(model):
    with pytest.raises(ValueError, match="must be a scikit-learn classifier|cannot be fitted"):
        make("labels", model=model)


def test_resuming_notices_another_model(tmp_path):
    options = {"data": "iris", "episodes": 1, "out": tmp_path}
    pc_agents.compare("designer", model=KNeighborsClassifier(3), **options)
    with pytest.raises(ValueError, match="model"):
        pc_agents.compare("designer", model=KNeighborsClassifier(4), resume=True, **options)


def test_slips_stay_within_the_episodes_classes():
    env = make(
        "labels", data=["breast_cancer", "digits"], slip=1, max_rounds=20, candidates=0
    ).unwrapped
    answers = {2: set(), 10: set()}
    for _ in random_steps(env, 0, 300, [0]):
        answers[len(set(env.target))].add(env.last_round.answer)
    assert answers == {2: {0, 1}, 10: set(range(10))}


def test_classes_keep_their_names():
    names = np.array(["$a$", "b\x1b[2J", "c"])

    def expert(view, rng):
        return int(view.wrong[0]), view.target[view.query[view.wrong[0]]]

    options = {"expert": expert, "tolerant": True, "render_mode": "ansi"}
    env = make("labels", data=(IRIS[0], names[IRIS[1]]), **options).unwrapped
    env.reset(seed=0), env.step(2)
    last = env.last_round
    assert (
        set(env.hypothesis) <= set(names) and last.answer == env.target[last.query][last.component]
    )
    assert "\x1b" not in env.render()
    env.render_mode = "rgb_array"
    assert np.ptp(env.render()) > 0


def test_a_large_pool_is_learned_from_its_least_sure_rows():
    data = datasets.make_blobs(3 * tuning.LARGE_POOL, 6, centers=5, cluster_std=2.6, random_state=1)
    env = gym.make("PartialCorrectionLabels-v0", data=data, proposals="designed", stop="never")
    *_, (*_, info) = random_steps(env, 0, 60, [5])
    best = 1 - GaussianNB().fit(*data).score(*data)
    assert 0 < info["component_error"] < 1.3 * best + 0.001


@pytest.mark.parametrize("seed", range(12))
def test_awkward_pools_are_solved(seed):
    """Tiny pools, twin rows with different labels, constant columns and wild scales."""
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([2, 3, 9, 40]), rng.choice([1, 2, 300])
    features = rng.integers(rng.choice([2, 50]), size=(rows, columns)) * 10.0 ** rng.integers(
        -140, 140, columns
    )
    features[0, 0] = -abs(features).max() - 1
    labels = np.r_[0, 1, rng.integers(rng.choice([2, 30]), size=rows - 2)]
    options = {"components": int(min(rows, 8)), "epsilon": 0, "tolerant": bool(seed % 2)}
    with np.errstate(invalid="raise", divide="raise", over="raise"):
        assert rounds(data=(features, labels), episodes=2, **options) <= 4 * rows


def test_rows_shown_stand_beside_rounds(tmp_path):
    done = run(
        "compare",
        "--data",
        "wine",
        "--components",
        5,
        "--agents",
        "designer",
        "--episodes",
        3,
        "--out",
        tmp_path,
    )
    result = json.loads((tmp_path / "results.json").read_bytes())["agents"]["designer"]
    assert result["rows_shown"] == [5 * count for count in result["rounds"]]
    assert math.isclose(result["mean_rows_shown"], 5 * result["mean_rounds"])
    assert "rows_shown" in (tmp_path / "episodes.csv").read_text("utf-8-sig")
    assert "rows shown" in (tmp_path / "report.html").read_text("utf-8") and "shown" in done.stdout
    assert str(pc_agents.load(tmp_path)) in done.stdout
