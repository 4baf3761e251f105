"""Agents that choose among the candidates. All share the committee and the central update."""

from abc import abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from pc_agents.agent import Agent, Observations, progress, scores
from pc_agents.switches import draw_blind_if_better, meet_stop_rule, tuned_switches
from pc_gym.domains.registry import Switches
from pc_gym.protocol import UPDATES, Array, Update
from pc_gym.round.counters import HALFWAY_ROUND
from pc_gym.trees.triplets import edge_counts


class QueryChooser(Agent):
    """Asks the candidate that `choose` picks, and meets the stop rule by its `switches`."""

    def __init__(self, env: Any, switches: Switches | None = None) -> None:
        super().__init__(env)
        if not self.settings.candidates:
            raise ValueError(f"{type(self).__name__} needs candidates of at least 1, not 0")
        self.switches = switches or tuned_switches(self.settings)
        if self.settings.stop == "declared":
            self.options = {**self.options, "observe_details": True}

    @abstractmethod
    def choose(self, observations: Observations) -> Array:
        """For each row, a candidate's number from 0."""

    def act(self, observations: Observations, counters: Array) -> Array:
        actions: Array = UPDATES * (np.asarray(self.choose(observations)) + 1) + Update.CENTRAL
        # Under the certificate, a blind draw would use up a trial.
        if self.switches.blind and self.settings.stop != "certified":
            actions = draw_blind_if_better(observations, actions, self.switches)
        return meet_stop_rule(observations, actions, self.settings, self.switches)


class InfoGain(QueryChooser):
    """Asks the candidate whose reply is expected to tell most."""

    def choose(self, observations: Observations) -> Array:
        return np.asarray(scores(observations, "information").argmax(axis=1))


class Designer(InfoGain):
    """Information gain on candidates that the learner has searched for."""

    options: Mapping[str, Any] = MappingProxyType({"proposals": "designed"})

    def __init__(self, env: Any, switches: Switches | None = None) -> None:
        super().__init__(env, switches)
        if self.settings.proposals != "designed":
            raise ValueError("Designer needs an environment made with proposals='designed'")


class SQBC(QueryChooser):
    """Structural query-by-committee (Tosh and Dasgupta, 2018).

    Picks in proportion to the chance that two members disagree on a random component.
    """

    def choose(self, observations: Observations) -> Array:
        totals = (scores(observations, "mean_disagreement") + 1e-30).cumsum(axis=1, dtype=float)
        return np.asarray((totals < _coin(observations)[:, None] * totals[:, -1:]).sum(axis=1))


class PublishedSQBC(SQBC):
    """The same with its published update, which weighs a hypothesis by exp(−β·loss).

    The loss is the number of revealed answers that the hypothesis gets wrong.
    """

    options: Mapping[str, Any] = MappingProxyType({"tolerant": True, "beta": "tuned"})


def _coin(observations: Observations) -> Array:
    """A uniform number hashed from each observation, so that batching changes no episode.

    The last bits of a score depend on the processor, so scores are left out where possible.
    """
    if "queries" in observations:
        candidates = observations["queries"]
    else:
        candidates = observations["scores"].round(2)
    parts = candidates, progress(observations, "round")[:, None]
    words = np.concatenate(parts, axis=1, dtype=np.float32).view(np.uint32).astype(np.uint64)
    multipliers = np.random.default_rng(0).integers(2**64, size=words.shape[1], dtype=np.uint64)
    return np.asarray((words @ multipliers) / 2.0**64)


class TreeVariance(QueryChooser):
    """Tree-distance variance (Vikram and Dasgupta, 2016).

    Asks the candidate with the pair of items whose distance in edges varies most over the
    committee. Other domains have no such distance, and take the component that varies most,
    which is our adaptation.
    """

    options: Mapping[str, Any] = MappingProxyType({"observe_committee": True})

    def __init__(self, env: Any, switches: Switches | None = None) -> None:
        super().__init__(env, switches)
        self.on_trees = self.settings.domain.components_are_triplets
        if self.on_trees and not self.settings.observe_committee:
            raise ValueError("TreeVariance needs an environment made with observe_committee=True")

    def choose(self, observations: Observations) -> Array:
        if not self.on_trees:
            return np.asarray(scores(observations, "largest_disagreement").argmax(axis=1))
        settings = self.settings
        shape = -1, settings.candidates, settings.committee_size, settings.domain.components
        answers = (observations["committee"].reshape(shape) * 3 + 0.5).astype(np.int8)
        edges = edge_counts(np.moveaxis(answers, -1, 0).copy(), settings.domain.query_size)
        return np.asarray(edges.var(axis=-1, dtype=np.float32).max(axis=0).argmax(axis=1))


class Interleaved(TreeVariance):
    """Vikram and Dasgupta's headline method: a random query and one by variance, in turn."""

    def choose(self, observations: Observations) -> Array:
        share = progress(observations, "round").astype(float)
        rounds = np.rint(HALFWAY_ROUND * share / np.maximum(1 - share, 1e-9))
        # The first candidate is as random as a blind draw, and does not use up a trial.
        return np.where(rounds % 2 == 0, 0, super().choose(observations))
