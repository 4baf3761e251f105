"""Keeps a committee of trees distributed like the target, given the replies.

A move prunes a subtree, draws its new spot from the prior among those the triplets allow, and
keeps the result by the Metropolis rule on how well it explains the expert's choices.
"""

import numpy as np

from pc_gym import streams
from pc_gym.jit import Part, i64, kernel
from pc_gym.domains.taxonomy.choices import Choices
from pc_gym.domains.taxonomy.feedback import END, Feedback, Records
from pc_gym.domains.taxonomy.forest import Forest, Shape
from pc_gym.domains.taxonomy.prior import Prior
from pc_gym.domains.taxonomy.scaffold import Scaffold
from pc_gym.protocol import Array

WORK_A_MOVE = 1000  # nodes; a large tree with little feedback gets fewer moves, not a long wait
ANY_CHOICE = 2  # in place of a habit: leave the expert's choices unweighed, which is 3x as fast


class Sampler(Part):
    tree: Scaffold
    prior: Prior
    triplets: Records
    choices: Choices
    stream: Array
    reached: Array  # the nodes that the pruned subtree can reach
    carried: Array  # [reached] the cost of passing through the nodes above it
    weights: Array  # two for each of those nodes: beside it, and joining it
    work: Array

    def __init__(self, prior: Prior, feedback: Feedback, shape: Shape, stream: Array) -> None:
        items = len(feedback.triplets.head)
        self.tree, self.prior, self.stream = Scaffold(items), prior, stream
        self.triplets = feedback.triplets
        self.choices = Choices(self.tree, feedback.corrections, shape)
        self.reached, self.work = np.zeros(2 * items, np.int64), np.zeros(1, np.int64)
        self.carried, self.weights = np.zeros(2 * items), np.zeros(4 * items)

    @kernel
    def stir(self, trees: Forest, focus: Array, moves: int, habit: int, slip: float) -> None:
        """Move every tree, mostly around the items of `focus`, which a reply has just upset."""
        tree, prior = self.tree, self.prior
        trust = np.exp(prior.log_trust[0]) if prior.has_features() else 0.0
        for t in range(len(trees.order)):
            nodes = tree.load(trees, t)
            for node in tree.finished[: nodes if trust else 0]:
                if node >= tree.items:
                    prior.gather(tree, i64(node))
            self.work[0] = 0
            for _ in range(moves):
                focused = streams.uniform(self.stream) < 0.65
                subtree = tree.pick(focus if focused else focus[:0], 0.5, self.stream)
                if subtree != END and self.work[0] < WORK_A_MOVE * moves:
                    self.move(subtree, trust, habit, slip)
            tree.store(trees, t)

    @kernel
    def move(self, subtree: int, trust: float, habit: int, slip: float) -> None:
        tree, prior = self.tree, self.prior
        old, old_joins = tree.prune(subtree)
        if trust:
            prior.shift(tree, old if old_joins else i64(tree.parent[old]), subtree, -1.0)
        top, beside = tree.confine(subtree, self.triplets)
        new, joins = self.draw_spot(subtree, top, beside, trust)
        if habit != ANY_CHOICE and (new, joins) != (old, old_joins):
            affected = self.choices.find_affected(subtree, old, new)
            self.choices.compare(affected, (old, old_joins), (new, joins))
            if affected and self.choices.odds(affected, habit, slip) < streams.uniform(self.stream):
                new, joins = old, old_joins
        tree.graft(subtree, new, joins)
        if trust:
            parent = i64(tree.parent[subtree])
            prior.gather(tree, parent)
            prior.shift(tree, i64(tree.parent[parent]), subtree, 1.0)

    @kernel
    def draw_spot(self, subtree: int, top: int, beside: bool, trust: float) -> tuple[int, bool]:
        """Draw from the prior among the spots at and under `top`."""
        tree, prior, cross = self.tree, self.prior, self.prior.cross
        moving = i64(tree.size[subtree])
        self.reached[0], self.carried[0] = top, 0.0
        if trust:
            cross[top] = prior.distances(subtree, moving, top, i64(tree.size[top]))
        done, reached, least = 0, 1, np.inf
        while done < reached:
            node, carried = self.reached[done], self.carried[done]
            size, splits = i64(tree.size[node]), tree.degree[node] - 1
            as_sibling = as_child = np.inf
            if beside or done:
                as_sibling = carried + prior.cost(
                    size + moving, cross[node], moving * size * 1.0, trust
                )
            if tree.is_open(node):
                between, pairs, child = prior.within[node], size * size / 2, tree.child[node]
                while trust and child != END:
                    between -= prior.within[child]
                    pairs -= tree.size[child] * (tree.size[child] / 2)
                    child = tree.sibling[child]
                carried -= splits * prior.cost(size, between, pairs, trust)
                between, pairs = between + cross[node], pairs + moving * size
                as_child = carried + (splits + 1) * prior.cost(size + moving, between, pairs, trust)
                as_child -= prior.log_fan[0] + prior.log[splits]
                child = tree.child[node]
                while child != END:
                    if tree.barred[child] != tree.move[0]:
                        below = i64(tree.size[child])
                        if trust:
                            cross[child] = prior.distances(subtree, moving, i64(child), below)
                        cost = prior.cost(
                            size + moving, between - cross[child], pairs - moving * below, trust
                        )
                        self.reached[reached], self.carried[reached] = (
                            child,
                            carried + splits * cost,
                        )
                        reached += 1
                    child = tree.sibling[child]
            self.weights[2 * done], self.weights[2 * done + 1] = as_sibling, as_child
            least = min(least, as_sibling, as_child)
            done += 1
        self.work[0] += reached * (3 if trust else 1) + 10 * moving
        total = 0.0
        for spot in range(2 * reached):
            excess = self.weights[spot] - least
            total += np.exp(-excess) if excess < 16 else 0.0
            self.weights[spot] = total
        chosen, joins = divmod(
            streams.weighted(self.weights[: 2 * reached], streams.uniform(self.stream)), 2
        )
        return self.reached[chosen], joins == 1
