"""Learns the weights of the prior's terms from the replies, by online expectation-maximisation.

A subtree of a member is pruned. Each term then has one mean over the spots by the prior alone, and
another by the posterior. If the replies keep sending subtrees to spots where a term is lower than
the prior expects, its weight should rise. The difference of the means is the gradient of the
log-likelihood, the terms' covariance is its curvature, and each round takes one Newton step.
"""

import numpy as np

from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.linked_tree import BESIDE, JOINING, NO_NODE
from pc_gym.domains.taxonomy.posterior.sampler import Sampler
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import Array

SOLVING_PASSES = 12
NEGLIGIBLE_ODDS = 1e-5


class WeightFit(Part):
    sampler: Sampler
    trials: int  # subtrees that are pruned in each round
    fitted: Array  # [term] the weights that explain the replies best
    spread: Array  # [term] how far one may well lie from the first guess
    least: Array
    most: Array
    curvature: Array  # [term, term] summed over the rounds, of which old ones count less
    gradient: Array  # of this round
    turn: Array  # the member that was consulted last

    # Working space.
    terms: Array  # [term, node, BESIDE or JOINING]
    prior_cost: Array
    unit: Array
    means: Array
    step: Array

    def __init__(self, sampler: Sampler, trials: int) -> None:
        terms, nodes = len(sampler.prior.weights), 2 * sampler.tree.items
        self.sampler, self.trials, self.turn = sampler, trials, np.zeros(1, np.int64)
        self.fitted = sampler.prior.weights.copy()
        self.spread, self.least, self.most = np.array(tuning.WEIGHT_RANGES[:terms]).T.copy()
        self.curvature = np.zeros((terms, terms))
        self.gradient, self.unit, self.means, self.step = np.zeros((4, terms))
        self.terms, self.prior_cost = np.zeros((terms, nodes, 2)), np.zeros((nodes, 2))

    @kernel
    def learn(self, members: Forest, focus: Array) -> None:
        """The members have just been moved to fit a reply about `focus`."""
        sampler, terms = self.sampler, len(self.gradient)
        for a in range(terms):
            self.gradient[a] = 0
            for b in range(terms):
                self.curvature[a, b] *= tuning.CURVATURE_MEMORY
        self.load_next(members)
        sampler.prior.features.weigh_columns(sampler.tree)
        for _ in range(self.trials):
            self.load_next(members)
            subtree = sampler.pick(focus)
            if subtree != NO_NODE:
                self.compare_means(subtree)
        self.take_step()

    @kernel
    def load_next(self, members: Forest) -> None:
        self.turn[0] = (self.turn[0] + 1) % len(members.order)
        self.sampler.prior.load(self.sampler.tree, members, self.turn[0])

    @kernel
    def shift(self, term: int, change: float) -> None:
        self.fitted[term] = min(max(self.fitted[term] + change, self.least[term]), self.most[term])

    @kernel
    def compare_means(self, subtree: int) -> None:
        sampler, share = self.sampler, 1 / self.trials
        spots, prior = sampler.spots, sampler.prior
        old = prior.prune(sampler.tree, subtree)
        nodes = spots.list_all()
        self.list_terms(subtree, nodes)
        odds = spots.weigh(nodes, self.prior_cost)
        self.add_moments(nodes, odds, share, True)

        nodes = spots.list_allowed(subtree)
        prior.add_costs(sampler.tree, subtree, nodes, self.fitted, spots.cost)
        self.add_moments(nodes, spots.weigh(nodes, spots.cost), -share, False)

        # The expert's choices are weighed by a trial move. If it is refused, the old spot stands.
        new = spots.draw(nodes, sampler.stream)
        if not sampler.accepts(subtree, old, new):
            for a, term in enumerate(self.terms):
                self.gradient[a] += share * (term[new[0], i64(new[1])] - term[old[0], i64(old[1])])

    @kernel
    def list_terms(self, subtree: int, nodes: Array) -> None:
        """Each term at every spot, and their weighted sum."""
        tree, prior, total = self.sampler.tree, self.sampler.prior, self.prior_cost
        for node in nodes:
            total[node, BESIDE] = total[node, JOINING] = 0
        for a, term in enumerate(self.terms):
            for node in nodes:
                term[node, BESIDE], term[node, JOINING] = 0, 0 if node >= tree.items else np.inf
            self.unit[a] = 1
            prior.add_costs(tree, subtree, nodes, self.unit, term)
            self.unit[a] = 0
            for node in nodes:
                total[node, BESIDE] += self.fitted[a] * term[node, BESIDE]
                if node >= tree.items:
                    total[node, JOINING] += self.fitted[a] * term[node, JOINING]
                else:
                    total[node, JOINING] = np.inf

    @kernel
    def add_moments(self, nodes: Array, odds: Array, share: float, curves: bool) -> None:
        """Add a share of the terms' means to the gradient, and perhaps of their covariance."""
        terms, means, total = self.terms, self.means, 0.0
        for a in range(len(means)):
            means[a] = 0
        for i in range(len(odds)):
            if odds[i] > NEGLIGIBLE_ODDS:
                total += odds[i]
                for a in range(len(means)):
                    means[a] += odds[i] * terms[a, nodes[i // 2], i % 2]
        for a in range(len(means)):
            means[a] /= total
            self.gradient[a] += share * means[a]
        if not curves:
            return
        for i in range(len(odds)):
            if odds[i] > NEGLIGIBLE_ODDS:
                node, kind, weight = nodes[i // 2], i % 2, share * odds[i] / total
                for a in range(len(means)):
                    from_mean = weight * (terms[a, node, kind] - means[a])
                    for b in range(len(means)):
                        self.curvature[a, b] += from_mean * (terms[b, node, kind] - means[b])

    @kernel
    def take_step(self) -> None:
        """Solve for Newton's step one term at a time, which lets each keep to its bounds."""
        weights, step, spread = self.fitted, self.step, self.spread
        for a in range(len(step)):
            step[a] = 0
        for _ in range(SOLVING_PASSES):
            for a in range(len(step)):
                slope, step[a] = tuning.LEARNING_GAIN * self.gradient[a], 0
                for b in range(len(step)):
                    slope -= self.curvature[a, b] * step[b]
                free = slope / (self.curvature[a, a] + spread[a] ** -2)
                lowest = max(self.least[a] - weights[a], -spread[a])
                step[a] = min(max(free, lowest), self.most[a] - weights[a], spread[a])
        for a in range(len(step)):
            weights[a] += step[a]
