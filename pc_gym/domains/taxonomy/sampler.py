"""Keeps a committee of trees distributed like the target, given the replies.

A move prunes a subtree, draws its new spot from the prior among those the triplets allow, and
keeps the result by the Metropolis rule on how well it explains the expert's choices.
"""

import numpy as np

from pc_gym import streams
from pc_gym.compiled import Part, i64, kernel
from pc_gym.domains.panel import Panel, priority
from pc_gym.domains.taxonomy.feedback import END, Feedback
from pc_gym.domains.taxonomy.forest import Forest, Shape
from pc_gym.domains.taxonomy.prior import Prior
from pc_gym.domains.taxonomy.scaffold import Scaffold
from pc_gym.protocol import Array
from pc_gym.tune import T

MOST_CORRECTIONS = 32  # that one move is checked against


class Sampler(Part):
    tree: Scaffold
    prior: Prior
    feedback: Feedback
    shape: Shape
    stream: Array
    focus_share: float
    use_habit: int
    reached: Array  # the nodes that the pruned subtree can reach
    carried: Array  # [reached] the cost of passing through the nodes above it
    weights: Array  # [reached, joins] flattened
    affected: Array  # the corrections that a move bears on
    visited: Array
    met: Array
    panel: Panel

    def __init__(
        self, tree: Scaffold, prior: Prior, feedback: Feedback, shape: Shape, stream: Array
    ) -> None:
        self.tree, self.prior, self.feedback = tree, prior, feedback
        self.shape, self.stream = shape, stream
        self.focus_share, self.use_habit = T("focus", 0.5), T("habit", 1)
        self.reached = np.zeros(2 * tree.items, np.int64)
        self.carried, self.weights = np.zeros(2 * tree.items), np.zeros(4 * tree.items)
        self.affected, self.visited = np.zeros((2, MOST_CORRECTIONS), np.int64)
        self.met = np.zeros((len(shape.pairs), MOST_CORRECTIONS), np.int32)
        self.panel = Panel(len(shape.triplets), 4, MOST_CORRECTIONS)

    @kernel
    def stir(self, committee: Forest, focus: Array, moves: int, habit: int, slip: float) -> None:
        """Move every member, often around the items of `focus`, which a reply has just upset."""
        tree, prior = self.tree, self.prior
        trust = np.exp(prior.log_trust[0]) if prior.has_features() else 0.0
        for member in range(len(committee.order)):
            nodes = tree.load(committee, member)
            for node in tree.finished[: nodes if trust else 0]:
                if node >= tree.items:
                    prior.gather(tree, i64(node))
            for _ in range(moves):
                focused = streams.uniform(self.stream) < self.focus_share
                subtree = tree.pick(focus if focused else focus[:0], self.stream)
                if subtree != END:
                    self.move(subtree, trust, habit, slip)
            tree.store(committee, member)

    @kernel
    def move(self, subtree: int, trust: float, habit: int, slip: float) -> None:
        tree, prior = self.tree, self.prior
        old, old_joins = tree.prune(subtree)
        if trust:
            prior.shift(tree, old if old_joins else i64(tree.parent[old]), subtree, -1.0)
        top, beside = tree.confine(subtree, self.feedback.triplets)
        new, joins = self.draw_spot(subtree, top, beside, trust)
        affected = (
            self.find_affected(subtree, old, new)
            if self.use_habit and (new, joins) != (old, old_joins)
            else 0
        )
        if affected:
            before = self.likelihood(subtree, old, old_joins, affected, habit, slip)
            after = self.likelihood(subtree, new, joins, affected, habit, slip)
            if after < before * streams.uniform(self.stream):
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
        total = 0.0
        for spot in range(2 * reached):
            excess = self.weights[spot] - least
            total += np.exp(-excess) if excess < 16 else 0.0
            self.weights[spot] = total
        chosen, joins = divmod(
            streams.weighted(self.weights[: 2 * reached], streams.uniform(self.stream)), 2
        )
        return self.reached[chosen], joins == 1

    @kernel
    def find_affected(self, subtree: int, old: int, new: int) -> int:
        """List the corrections with an item in the subtree and another in the clade it crosses."""
        tree, corrections = self.tree, self.feedback.corrections
        while old != new:
            if tree.size[old] < tree.size[new]:
                old = i64(tree.parent[old])
            else:
                new = i64(tree.parent[new])
        found = 0
        for x in tree.leaves[: tree.size[subtree]]:
            row = corrections.head[x]
            while row != END and found < MOST_CORRECTIONS:
                crossed, first = False, True
                for item in corrections.items[row]:
                    node = i64(item)
                    if tree.pruned[node] == tree.move[0]:
                        first &= item >= x  # so that a correction is listed once
                    elif not crossed:
                        while tree.size[node] < tree.size[new]:
                            node = i64(tree.parent[node])
                        crossed = node == new
                self.affected[found] = row
                found += crossed and first
                row = corrections.next[row, corrections.place_of(row, x)]
        return found

    @kernel
    def likelihood(
        self, subtree: int, node: int, joins: bool, affected: int, habit: int, slip: float
    ) -> float:
        """The chance of the affected corrections, were the target this tree with that graft."""
        tree, panel, pairs, corrections = (
            self.tree,
            self.panel,
            self.shape.pairs,
            self.feedback.corrections,
        )
        tree.graft(subtree, node, joins)
        for m in range(affected):
            query = corrections.items[self.affected[m]]
            for p in range(len(pairs)):
                side, _ = tree.fork(query[pairs[p, 0]], query[pairs[p, 1]])
                self.met[p, m] = tree.size[tree.parent[side]]
        tree.prune(subtree)
        self.shape.fill(self.met, affected, panel)
        components = len(panel.answers)
        for m in range(affected):
            shown = corrections.notes[self.affected[m]]
            for j in range(components):
                panel.priority[j, m] = priority(
                    panel.answers[j, m], shown[j], panel.glare[j, m], habit
                )
        panel.choose(affected)
        chance = 1.0
        for m in range(affected):
            chance *= panel.chance(i64(corrections.notes[self.affected[m], components]), m, slip)
        return chance
