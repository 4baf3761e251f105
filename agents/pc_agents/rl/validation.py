"""Judges checkpoints on training seeds that no gradient has seen, and keeps the best."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from pc_agents.evaluation.costs import Costs, measure, training_seeds
from pc_agents.evaluation.roster import Factory
from pc_gym.protocol import Array

FEWEST_EPISODES = 4
CLEAR_GAIN = 1.0  # standard errors by which training must beat the warm start to replace it


def size_up(
    rival: Factory, options: Mapping[str, Any], seed: int, rounds: int, seconds: float
) -> tuple[Costs, float]:
    """The rival's costs on as many episodes as fit both limits, and the seconds a round takes."""
    parts, episodes, played, seconds_a_round = list[Costs](), 0, 0, 0.0
    more = FEWEST_EPISODES
    while more > episodes // 4:
        start = time.monotonic()
        parts.append(measure(rival, options, training_seeds(seed, episodes + more)[episodes:]))
        steps = int(parts[-1].rounds.sum()) + more
        episodes, played, seconds_a_round = (
            episodes + more,
            played + steps,
            (time.monotonic() - start) / steps,
        )
        room = min(rounds, seconds / seconds_a_round) / played
        # The first time may include compiling, so it is never the last.
        more = max(int(episodes * min(room - 1, 7)), FEWEST_EPISODES * (len(parts) == 1))
    return Costs(*map(np.concatenate, zip(*parts, strict=True))), seconds_a_round


class Selection:
    def __init__(self, penalty: float) -> None:
        self.penalty = penalty
        self.start: Array | None = None  # the warm start's cost on each episode, if there was one
        self.weights: dict[str, Array] = {}
        self.history: list[dict[str, Any]] = []
        self.kept_steps = 0

    def consider(self, steps: int, weights: dict[str, Array], costs: Array) -> None:
        kept = [entry["cost"] for entry in self.history if entry["steps"] == self.kept_steps]
        self.history.append({"steps": steps, "cost": float(costs.mean())})
        if kept and costs.mean() >= kept[-1]:
            return
        if self.start is not None and steps:
            # A few episodes may miss a rare disaster, so one is made up.
            gains = np.append(self.start - costs, -max(self.penalty, self.start.mean()))
            if gains.mean() < CLEAR_GAIN * gains.std(ddof=1) / len(gains) ** 0.5:
                return
        self.weights, self.kept_steps = weights, steps
