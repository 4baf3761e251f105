"""The labels domain beside scikit-activeml's margin sampling."""

import time
import warnings
from collections.abc import Iterator
from typing import Any

import click
import gymnasium as gym
import numpy as np

import pc_agents
import pc_gym
from benchmarks.cases import SEED
from pc_agents.evaluation.intervals import half_width
from pc_agents.reporting.terminal import table_text

EPISODES = {"digits": 10, "breast_cancer": 40, "wine": 40, "iris": 40}
WRONG_SHARE = 1 - 0.95 ** (1 / 8)  # the same goal as ε = 0.05 with eight rows a query
# Logistic regression, or a Parzen window of some narrowness, on features scaled in three ways.
MODELS = "Parzen 5", "logistic", "Parzen 25", "Parzen 100", "Parzen 1"
PEERS = [(model, scale) for model in MODELS for scale in ("range", "deviation", "unscaled")]
TRIALS = 3
MARKS = {"8 rows": 2.4, "1 row": 1.0}  # the least geometric mean of the peer's rounds over ours
NOISY_MARK = 1.7


def _pool(data: str) -> tuple[Any, Any]:
    from sklearn import datasets

    if data == "large":
        return tuple(
            datasets.make_classification(
                100_000, 50, n_informative=10, n_classes=5, class_sep=3, random_state=SEED
            )
        )
    return tuple(getattr(datasets, f"load_{data}")(return_X_y=True))


def _peer_rounds(data: str, model: str, scale: str, seed: int) -> Iterator[tuple[float, float]]:
    """For each round, the seconds of its query and refit, and the share of rows still wrong."""
    from skactiveml.classifier import ParzenWindowClassifier, SklearnClassifier
    from skactiveml.pool import UncertaintySampling
    from sklearn import linear_model, preprocessing

    features, labels = _pool(data)
    scalers = {"deviation": preprocessing.scale, "range": preprocessing.minmax_scale}
    features, known = scalers.get(scale, np.asarray)(features), np.full(len(labels), np.nan)
    options = {"classes": np.unique(labels), "random_state": seed}
    if model == "logistic":
        classifier = SklearnClassifier(linear_model.LogisticRegression(max_iter=500), **options)
    else:
        gamma = float(model.split()[1]) / features.var(axis=0).sum()
        classifier = ParzenWindowClassifier(metric_dict={"gamma": gamma}, **options)
    strategy = UncertaintySampling("margin_sampling", random_state=seed)
    warnings.simplefilter("ignore")  # it warns until it has seen two classes
    classifier.fit(features, known)
    while True:
        start = time.perf_counter()
        row = strategy.query(features, known, classifier, fit_clf=False)
        known[row] = labels[row]
        classifier.fit(features, known)
        seconds = time.perf_counter() - start
        yield seconds, float(((classifier.predict(features) != labels) & np.isnan(known)).mean())


def peer_round(data: str, rounds: int) -> float:
    """Seconds for a query and a refit, with the faster of the peer's two classifiers."""
    means = []
    for model in ["logistic"] if data == "large" else ["logistic", "Parzen 5"]:  # it needs n²
        steps = _peer_rounds(data, model, "deviation", SEED)
        means.append(np.mean([next(steps)[0] for _ in range(rounds)]))
    return float(min(means))


def our_round(data: str, rounds: int, summary: Any = np.mean, **options: Any) -> float:
    """Seconds for the designer's choice and the environment's step."""
    options |= {"data": _pool(data), "proposals": "designed", "stop": "never"}
    env = gym.make(pc_gym.IDS["labels"], **options)
    agent, times = pc_agents.Designer(env), list[float]()
    for length in (3, rounds):  # the first episode loads the kernels
        observation, times = env.reset(seed=SEED)[0], []
        for _ in range(length):
            start = time.perf_counter()
            observation = env.step(agent.predict(observation)[0])[0]
            times.append(time.perf_counter() - start)
    return float(summary(times))


def _peer_episode(data: str, model: str, scale: str, seed: int, most: float = np.inf) -> int:
    steps = enumerate(_peer_rounds(data, model, scale, seed), 1)
    return next(rounds for rounds, (_, wrong) in steps if wrong <= WRONG_SHARE or rounds >= most)


def _best_peer(data: str) -> tuple[str, Any]:
    """Each variant plays a few episodes, and the best of them plays new ones."""
    totals: dict[tuple[str, str], int] = {}
    for peer in PEERS:
        hopeless = 1.3 * min(totals.values(), default=np.inf) / TRIALS
        totals[peer] = sum(_peer_episode(data, *peer, seed, hopeless) for seed in range(TRIALS))
    best = min(totals, key=totals.__getitem__)
    rounds = [_peer_episode(data, *best, TRIALS + seed) for seed in range(EPISODES[data])]
    return ", ".join(best), np.array([rounds])


def _ours(data: str, **options: Any) -> Any:
    results = pc_agents.compare("designer", data=data, episodes=EPISODES[data], **options)
    designer = results.agents["designer"]
    return np.where(designer.values("solved"), designer.values("rounds"), np.inf)


def _cell(rounds: Any, rows_a_round: int) -> str:
    return f"{rounds.mean():.1f} ± {half_width(rounds):.1f} ({rows_a_round * rounds.mean():.0f})"


def compare_rounds() -> bool:
    """Print rounds, with rows shown in brackets. Returns whether every mark is met."""
    table, means = [], []
    for data in EPISODES:
        name, peer = _best_peer(data)
        ours = [
            _ours(data),
            _ours(data, components=1, epsilon=WRONG_SHARE),
            _ours(data, miss=0.1, slip=0.05),
        ]
        table.append([data, name, *map(_cell, [peer, *ours], [1, 8, 1, 8], strict=True)])
        means.append([rounds.mean() for rounds in (peer, *ours)])
    click.echo(table_text(["data", "best peer", "peer", *MARKS, "noisy"], table))
    peer, eight, one, noisy = np.exp(np.log(means).mean(axis=0))
    ratios = dict(zip(MARKS, [peer / eight, peer / one], strict=True))
    for name, ratio in ratios.items():
        click.echo(f"{name}: {ratio:.2f} times fewer rounds than the peer (mark {MARKS[name]})")
    click.echo(f"noisy: {noisy / eight:.2f} times the rounds (mark {NOISY_MARK})\n")
    return bool(noisy / eight <= NOISY_MARK and all(ratios[k] >= MARKS[k] for k in MARKS))
