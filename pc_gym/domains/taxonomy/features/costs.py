"""The features' terms in the prior."""

from pc_gym.domains.taxonomy.features.branches import BranchCosts
from pc_gym.domains.taxonomy.features.clock import ClockCosts
from pc_gym.domains.taxonomy.features.columns import ColumnWeights
from pc_gym.domains.taxonomy.features.embedding import Embedding
from pc_gym.domains.taxonomy.linked_tree import LinkedTree, Spot
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import Array

CLOCK, BRANCHES, NEIGHBOURHOODS = range(3)


class FeatureCosts(Part):
    """Follows one linked tree as it is loaded, pruned and grafted."""

    clock: ClockCosts
    branches: BranchCosts
    neighbourhoods: BranchCosts
    columns: ColumnWeights

    def __init__(self, embedding: Embedding) -> None:
        self.clock, self.branches = ClockCosts(embedding.points), BranchCosts(embedding.points)
        self.neighbourhoods = BranchCosts(embedding.neighbourhoods)
        self.columns = ColumnWeights(self.branches, embedding.points)

    @kernel
    def weigh_columns(self, tree: LinkedTree) -> None:
        self.columns.learn(tree)

    @kernel
    def load(self, tree: LinkedTree, nodes: int) -> None:
        for node in tree.postorder[:nodes]:
            if node >= tree.items:
                self.clock.gather(tree, i64(node))
                self.branches.gather(tree, i64(node))
                self.neighbourhoods.gather(tree, i64(node))

    @kernel
    def after_prune(self, tree: LinkedTree, subtree: int, old: Spot) -> None:
        node, joined = old
        self.clock.after_prune(tree, subtree, old)
        self.update_means(tree, node if joined else i64(tree.parent[node]))

    @kernel
    def after_graft(self, tree: LinkedTree, subtree: int) -> None:
        self.clock.after_graft(tree, subtree)
        self.update_means(tree, i64(tree.parent[subtree]))

    @kernel
    def update_means(self, tree: LinkedTree, node: int) -> None:
        self.branches.update_upwards(tree, node)
        self.neighbourhoods.update_upwards(tree, node)

    @kernel
    def add_costs(
        self, tree: LinkedTree, subtree: int, nodes: Array, trust: Array, cost: Array
    ) -> None:
        if trust[CLOCK]:
            self.clock.add_costs(tree, subtree, nodes, trust[CLOCK], cost)
        if trust[BRANCHES]:
            self.branches.add_costs(tree, subtree, nodes, trust[BRANCHES], cost)
        if trust[NEIGHBOURHOODS]:
            self.neighbourhoods.add_costs(tree, subtree, nodes, trust[NEIGHBOURHOODS], cost)


class NoFeatures(Part):
    """The same for items without features, so that their kernels are small and quick."""

    @kernel
    def weigh_columns(self, tree: LinkedTree) -> None:
        pass

    @kernel
    def load(self, tree: LinkedTree, nodes: int) -> None:
        pass

    @kernel
    def after_prune(self, tree: LinkedTree, subtree: int, old: Spot) -> None:
        pass

    @kernel
    def after_graft(self, tree: LinkedTree, subtree: int) -> None:
        pass

    @kernel
    def add_costs(
        self, tree: LinkedTree, subtree: int, nodes: Array, trust: Array, cost: Array
    ) -> None:
        pass
