"""Keeps trees distributed like the target, given the replies.

A move prunes a subtree, draws its new spot from the prior among those the triplets allow, and
keeps the result by the Metropolis rule on how well it explains the expert's choices. A tolerant
learner instead draws among all spots, by the prior times the likelihood of every reply. Between
such moves come those of `EdgeMoves`.
"""

from pc_gym import streams
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.constraints.rows import ItemRows
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.linked_tree import NO_NODE, LinkedTree, Spot
from pc_gym.domains.taxonomy.posterior.edges import EdgeMoves
from pc_gym.domains.taxonomy.posterior.likelihood import ChoiceLikelihood, FlatLikelihood
from pc_gym.domains.taxonomy.posterior.prior import SHAPE_TERMS, Prior
from pc_gym.domains.taxonomy.posterior.reply_costs import ReplyCosts
from pc_gym.domains.taxonomy.posterior.spots import Spots
from pc_gym.jit import Part, i64, kernel, long_kernel
from pc_gym.protocol import Array

# The time that a move takes, in visits to a node without features.
WORK_WITH_FEATURES = 3
WORK_A_PRUNED_LEAF = 10


class Sampler(Part):
    tree: LinkedTree
    prior: Prior
    spots: Spots
    edges: EdgeMoves
    likelihood: ChoiceLikelihood | FlatLikelihood
    weighs_choices: bool  # leaving them unweighed makes a move twice as fast
    stream: Array

    def __init__(
        self,
        prior: Prior,
        replies: AllowedSpots | ReplyCosts,
        likelihood: ChoiceLikelihood | FlatLikelihood,
        triplets: ItemRows,
        stream: Array,
        weighs_choices: bool = True,
    ) -> None:
        self.tree, self.prior, self.spots, self.stream = replies.tree, prior, Spots(replies), stream
        self.likelihood, self.weighs_choices = likelihood, weighs_choices
        self.edges = EdgeMoves(prior, replies, likelihood, triplets, stream)

    @long_kernel
    def gibbs_sweep(self, trees: Forest, focus: Array, moves: int) -> None:
        """Move every tree, mostly around the items of `focus`, which a reply has just upset."""
        for t in range(len(trees.order)):
            self.prior.load(self.tree, trees, t)
            work = 0
            for _ in range(moves):
                subtree = self.pick(focus)
                if subtree != NO_NODE and work < tuning.WORK_A_MOVE * moves:
                    work += self.move(subtree)
                if streams.uniform(self.stream) < tuning.EDGE_SHARE:
                    self.edges.move(self.weighs_choices)
            self.tree.store(trees, t)

    @kernel
    def pick(self, focus: Array) -> int:
        is_focused = streams.uniform(self.stream) < tuning.FOCUS_SHARE
        return self.tree.pick(focus if is_focused else focus[:0], self.stream)

    @kernel
    def move(self, subtree: int) -> int:
        """Prune and regraft one subtree. Returns the work that it took."""
        prior, old = self.prior, self.prior.prune(self.tree, subtree)
        nodes = self.spots.list_allowed(subtree)
        new = old
        if len(nodes) > 1 or nodes[0] >= self.tree.items:  # else there is only the old spot
            prior.add_costs(self.tree, subtree, nodes, prior.weights, self.spots.cost)
            new = self.spots.draw(nodes, self.stream)
        if self.weighs_choices and not self.accepts(subtree, old, new):
            new = old
        prior.graft(self.tree, subtree, new)
        work_a_node = WORK_WITH_FEATURES if len(prior.weights) > SHAPE_TERMS else 1
        return int(len(nodes) * work_a_node + WORK_A_PRUNED_LEAF * i64(self.tree.size[subtree]))

    @kernel
    def accepts(self, subtree: int, old: Spot, new: Spot) -> bool:
        return new == old or self.likelihood.accepts(subtree, old, new, self.stream)
