"""The proof's weights, computed exactly along a real episode of a finite class."""

from typing import Any, NamedTuple

import numpy as np

from pc_gym.experts.reply_model import ReplyModel
from pc_gym.protocol import BLIND, TOLERANCE, UPDATES, Array, Update
from pc_gym.theory import bounds


def lemma3_weights(before: Array, mu: Array, t: int) -> Array:
    """w_t on queries that the hypothesis gets right, from W_{t−1}[query, component].

    Each query's μ goes to its least weighted components, none of which passes t·μ(q)/c.
    """
    mu = np.asarray(mu)[..., None]
    rising = np.argsort(before, axis=-1, kind="stable")
    room = np.maximum(t * mu / before.shape[-1] - np.take_along_axis(before, rising, -1), 0)
    weights = np.empty(before.shape)
    np.put_along_axis(weights, rising, np.clip(mu - (room.cumsum(-1) - room), 0, room), -1)
    return weights


class Entry(NamedTuple):
    """Round t. Arrays are [query, component]."""

    t: int
    hypothesis: int  # h_t, the one shown
    error: float  # err(h_t)
    wrong: Array  # B̄(h_t)
    w: Array  # w_t
    W: Array  # W_t = w_1 + … + w_t
    L: Array  # L_t: where W_t ≤ τ·μ(q)
    L_prime: Array  # L′_t: where W_t ≤ (ℓ/ε′)·μ(q)
    W_hat: Array  # Ŵ_t = min(W_t, τ·μ(q))


class Ledger:
    """Steps a `PartialCorrectionFinite-v0` that has just been reset, and keeps the books.

    `k` is stick-with-it's block length; the consistent learner's is 1. The ledger reads the
    target, as the proof does.
    """

    def __init__(self, env: Any, k: int = 1) -> None:
        self.env, self._game = env, env.unwrapped.game
        settings = self._game.settings
        self._expert, table = (
            self._game.expert.draws.expert(0),
            getattr(settings.domain, "table", None),
        )
        if settings.tolerant or settings.corrections > 1:
            raise ValueError("the proof covers a learner that obeys, and one correction a reply")
        if table is None or not settings.epsilon or callable(self._expert):
            raise ValueError("a ledger needs the finite domain, epsilon > 0 and a named expert")
        components = settings.domain.components
        self.mu, self.ell, self.half = table.mu.copy(), settings.ell, settings.epsilon / 2
        self.N = bounds.phase_length(components, self.ell, settings.epsilon, k)
        self.tau = self.N / components
        self.mistakes = table.answers != table.answers[env.unwrapped.target]  # B̄(h) for each h
        self.t, self.W = 0, np.zeros(table.answers.shape[1:])
        self.outcome: Any = None  # what `env.step` last returned

    def mass(self, weights: Array, hypotheses: Array | slice = slice(None)) -> Array:
        """The weight on B̄(h), for each h."""
        return np.asarray(np.einsum("hqj,qj->h", self.mistakes[hypotheses], weights))

    def _correction_chances(self, queries: Array) -> Array:
        """The paper's γ as [query, component], for queries that the hypothesis gets wrong."""
        game, components = self._game, self.W.shape[1]
        target, belief = game.targets.each[0], game.learner.beliefs.each[0]
        model, shown = (
            ReplyModel(components, len(queries)),
            np.zeros((components, len(queries)), "i4"),
        )
        for m, query in enumerate(queries.tolist()):
            model.answers[:, m], model.glare[:, m] = target.answer(query, belief, self._expert)
            shown[:, m] = belief.answer(query)
        model.compare_each(shown, np.full(len(queries), game.expert.draws.habit[0]))
        chosen = (model.priority == model.highest).T
        return np.asarray(chosen / chosen.sum(axis=1, keepdims=True))

    def step(self, action: int = Update.REPAIR) -> Entry:
        """Play one round on a blind draw."""
        if action // UPDATES != BLIND or self._game.learner.counters.rounds[0] != self.t:
            raise ValueError(
                "the proof covers blind draws, all played through the ledger from reset"
            )
        self.t += 1
        hypothesis = self.env.unwrapped.hypothesis
        wrong, mu = self.mistakes[hypothesis].copy(), self.mu[:, None]
        w, bad = lemma3_weights(self.W, self.mu, self.t), wrong.any(axis=1)
        w[bad] = mu[bad] * self._correction_chances(np.flatnonzero(bad))
        self.outcome = self.env.step(action)
        total = self.W + w
        self.W = total.copy()
        light, lighter = (total <= cap * mu * TOLERANCE for cap in (self.tau, self.ell / self.half))
        capped = np.minimum(total, self.tau * mu)
        return Entry(
            self.t, hypothesis, float(self.mu[bad].sum()), wrong, w, total, light, lighter, capped
        )
