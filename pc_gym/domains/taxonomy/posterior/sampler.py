"""Keeps trees distributed like the target, given the replies.

A move prunes a subtree, draws its new spot from the prior among those the triplets allow, and
keeps the result by the Metropolis rule on how well it explains the expert's choices. A tolerant
learner instead draws among all spots, by the prior times the likelihood of every reply.
"""

from pc_gym import streams
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.constraints.allowed import AllowedSpots
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.linked_tree import NO_NODE, LinkedTree
from pc_gym.domains.taxonomy.posterior.likelihood import ChoiceLikelihood, FlatLikelihood
from pc_gym.domains.taxonomy.posterior.prior import Prior
from pc_gym.domains.taxonomy.posterior.reply_costs import ReplyCosts
from pc_gym.domains.taxonomy.posterior.spots import SpotCosts
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import Array

# The time that a move takes, in visits to a node without features.
WORK_WITH_FEATURES = 3
WORK_A_PRUNED_LEAF = 10


class Sampler(Part):
    tree: LinkedTree
    prior: Prior
    allowed: AllowedSpots | ReplyCosts
    spots: SpotCosts
    likelihood: ChoiceLikelihood | FlatLikelihood
    stream: Array

    def __init__(
        self,
        prior: Prior,
        allowed: AllowedSpots | ReplyCosts,
        stream: Array,
        likelihood: ChoiceLikelihood | None = None,
    ) -> None:
        self.tree, self.prior, self.allowed, self.stream = allowed.tree, prior, allowed, stream
        self.spots, self.likelihood = SpotCosts(allowed, prior), likelihood or FlatLikelihood()

    @kernel
    def gibbs_sweep(self, trees: Forest, focus: Array, moves: int) -> None:
        """Move every tree, mostly around the items of `focus`, which a reply has just upset."""
        tree, trust = self.tree, self.prior.trust()
        for t in range(len(trees.order)):
            self.prior.features.load(tree, tree.load(trees, t))
            work = 0
            for _ in range(moves):
                is_focused = streams.uniform(self.stream) < tuning.FOCUS_SHARE
                near = focus if is_focused else focus[:0]
                subtree = tree.pick(near, tuning.CLIMB_CHANCE, self.stream)
                if subtree != NO_NODE and work < tuning.WORK_A_MOVE * moves:
                    work += self.move(subtree, trust)
            tree.store(trees, t)

    @kernel
    def move(self, subtree: int, trust: float) -> int:
        """Prune and regraft one subtree. Returns the work that it took."""
        tree, features = self.tree, self.prior.features
        old = tree.prune(subtree)
        features.after_prune(tree, subtree, old)

        top, beside_top = self.allowed.find(subtree)
        reached = self.spots.list_costs(subtree, top, beside_top, trust)
        new = self.spots.draw(reached, self.stream)
        if new != old and not self.likelihood.accepts(subtree, old, new, self.stream):
            new = old

        tree.graft(subtree, new[0], new[1])
        features.after_graft(tree, subtree)
        leaves: int = i64(tree.size[subtree])
        return reached * (WORK_WITH_FEATURES if trust else 1) + WORK_A_PRUNED_LEAF * leaves
