"""Claim 5: the steps of the proof, checked in every round of real episodes."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from scipy import stats

from pc_agents.claims.bounds import DELTA, EPSILON, finite_classes
from pc_agents.claims.lab import SIGMAS, Finding, Lab, at_least, at_most
from pc_agents.evaluation.task import Task
from pc_agents.paper import ConsistentLearner, StickWithIt
from pc_agents.reporting.pages import new_figure
from pc_gym.theory import Ledger

Readings = dict[str, list[float]]


def _audit(agent: Any, env: Any, seed: int) -> Readings:
    """One episode's readings of each quantity that the proof bounds."""
    observation, _ = env.reset(seed=seed)
    k, state, beliefs = getattr(agent, "k", 1), None, env.game.learner.beliefs
    ledger, read = Ledger(env, k), defaultdict[str, list[float]](list)
    mu, components = ledger.mu[:, None], ledger.W.shape[1]
    at_block, lighter, capped = ledger.W, np.ones(ledger.W.shape, bool), 0.0
    while ledger.t < 2 * ledger.N:
        action, state = agent.predict(observation, state)
        before, entry = beliefs.version_space(0), ledger.step(int(action))
        observation, survivors = ledger.outcome[0], beliefs.version_space(0)
        given = (entry.w > 1e-12) & ~entry.wrong.any(axis=1, keepdims=True)
        read["spent"].append(
            max(abs(entry.W.sum(axis=1) - entry.t * ledger.mu).max(), -entry.w.min())
        )
        read["excess"].append(((entry.W - entry.t * mu / components) * given).max())
        chances = ledger.mass(entry.w, before)
        read["error"].append(entry.error)
        read["chance"].append(chances.max())
        read["eliminated"].append(before[chances.argmax()] not in survivors)
        read["survived"].append(ledger.mass(entry.W, survivors).max() / ledger.ell)
        if at_block[entry.wrong].sum() < ledger.ell and entry.error > 0:
            read["lemma 5"].append(entry.w[entry.wrong & lighter].sum() - entry.error)
        if entry.t <= ledger.N:
            read["lemma 6"].append(entry.w[entry.L].sum())
        if entry.error >= EPSILON:
            read["gain"].append(entry.W_hat.sum() - capped)
        capped = entry.W_hat.sum()
        read["capped"].append(capped / ledger.N)
        if entry.t == math.floor(ledger.N):
            read["corollary"].append(capped / entry.t)
        if entry.t % k == 0:
            at_block, lighter = entry.W, entry.L_prime
    return read


def lemmas(lab: Lab) -> Finding:
    figure, (left, right) = new_figure(2)
    audits = []
    for name, domain in finite_classes().items():
        for agent, expert in [
            (ConsistentLearner, "random"),
            (ConsistentLearner, "adversarial"),
            (StickWithIt, "adversarial"),
        ]:
            env = Task(domain=domain, epsilon=EPSILON, expert=expert, stop="never").env(
                {"candidates": 0}
            )
            audits += [_audit(agent(env), env, seed) for seed in lab.seeds(2)]
            if expert == "adversarial":
                label, read = (
                    f"{name}, {'stick-with-it' if agent is StickWithIt else 'consistent'}",
                    audits[-1],
                )
                rounds = np.arange(1, len(read["capped"]) + 1)
                left.plot(rounds, read["survived"], label=label)
                right.plot(2 * rounds / len(rounds), read["capped"])
    sound = [read for read in audits if max(read["survived"]) < 1]  # Lemma 4's event

    def all_of(key: str, reads: list[Readings] = audits) -> Any:
        return np.concatenate([read[key] for read in reads])

    def least(key: str, reads: list[Readings]) -> float:
        return min((value for read in reads for value in read[key]), default=-1.0)

    chances, half = all_of("chance"), EPSILON / 2
    expected = chances.sum() - SIGMAS * math.sqrt(chances.sum())
    allowed = stats.binom.isf(1e-4, len(audits), DELTA)
    claims = [
        at_most("Lemma 3: largest gap between W_t(q, ·) and t·μ(q)", 0, all_of("spent").max()),
        at_most(
            "Lemma 3: largest excess over t·μ(q)/c where weight was given",
            0,
            all_of("excess").max(),
        ),
        at_least(
            "Lemma 4: eliminations of each round's most exposed survivor",
            expected,
            all_of("eliminated").sum(),
        ),
        at_most(
            f"Lemma 4: episodes, of {len(audits)}, in which an h survived weight ℓ",
            allowed,
            len(audits) - len(sound),
        ),
        at_least(
            "Lemma 5: least w_t(B̄ ∩ L′) − err(h_t), against −ε′", -half, least("lemma 5", audits)
        ),
        at_least(
            "Lemma 6: least w_t(L_t) for t ≤ N, against 1 − ε′", 1 - half, least("lemma 6", sound)
        ),
        at_least(
            "Corollary: least Ŵ / ⌊N⌋ at round ⌊N⌋, against 1 − ε′",
            1 - half,
            least("corollary", sound),
        ),
        at_least(
            f"Second phase: least rise of Ŵ in the {len(all_of('gain')):,} rounds with err ≥ ε",
            half,
            least("gain", sound),
        ),
        at_most(
            "Conclusion: the largest, over episodes, of the least error held within 2N rounds",
            EPSILON,
            max((min(read["error"]) for read in sound), default=1.0),
        ),
    ]
    left.axhline(1, color="grey", linestyle=":")
    left.set(xscale="log", xlabel="round t", ylabel="largest W_t(B̄(h)) / ℓ among survivors")
    right.plot([0, 1, 2], [0, 1 - half, 1 - half], ":", color="grey")
    right.set(xlabel="t / N", ylabel="Ŵ_t / N (dotted: the corollary's floor)")
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    text = (
        "A ledger follows both algorithms for 2N rounds on both finite classes. Lemma 6 and what"
        " follows it are checked in the episodes where Lemma 4's event holds. The two counts for"
        " Lemma 4 are bounded with room for chance. Ŵ ≤ N holds by definition, and is not checked."
    )
    return Finding("5. The lemmas, round by round", [text], figure, claims)
