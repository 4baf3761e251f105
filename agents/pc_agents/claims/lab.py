"""What the experiments share: verdicts, and episodes of the real environment."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pc_agents.evaluation.episodes import Episode, play, rounds_of
from pc_agents.evaluation.roster import Factory
from pc_agents.evaluation.task import Task, evaluation_seed
from pc_agents.reporting.pages import Section
from pc_gym.protocol import Array
from pc_gym.round.game import Game

ROUNDING = 1e-9
SIGMAS = 4.5  # a true claim misses by this many standard errors once in 150,000 runs


@dataclasses.dataclass
class Claim:
    name: str
    predicted: float
    measured: float
    holds: bool
    relation: str  # of the measurement to the prediction


def equal(name: str, predicted: float, measured: float, standard_error: float = 0.0) -> Claim:
    holds = abs(measured - predicted) <= SIGMAS * standard_error + ROUNDING
    return Claim(
        name, float(predicted), float(measured), bool(holds), "≈" if standard_error else "="
    )


def at_most(name: str, bound: float, measured: float) -> Claim:
    return Claim(name, float(bound), float(measured), bool(measured <= bound + ROUNDING), "≤")


def at_least(name: str, bound: float, measured: float) -> Claim:
    return Claim(name, float(bound), float(measured), bool(measured >= bound - ROUNDING), "≥")


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 9) + 0.0:.4g}"


@dataclasses.dataclass
class Finding:
    heading: str
    text: list[str]
    figure: Figure
    claims: list[Claim]

    @property
    def holds(self) -> bool:
        return all(claim.holds for claim in self.claims)

    def section(self) -> Section:
        rows = [
            [
                c.name,
                f"{c.relation} {_figure(c.predicted)}",
                _figure(c.measured),
                "holds" if c.holds else "FAILS",
            ]
            for c in self.claims
        ]
        columns = "claim", "predicted", "measured", "verdict"
        return Section(self.heading, self.text, self.figure, columns, rows, self.holds)


@dataclasses.dataclass
class Lab:
    """Hands out fresh seeds, so that no two measurements share an episode."""

    seed: int = 0
    effort: float = 1.0  # scales the numbers of episodes
    used: int = 0

    def seeds(self, count: int) -> list[int]:
        first, self.used = self.used, self.used + max(round(count * self.effort), 2)
        return [evaluation_seed(self.seed, episode) for episode in range(first, self.used)]

    def episodes(self, agent: Factory, count: int, **options: Any) -> list[Episode]:
        """Play under the paper's protocol, to the end."""
        return play(agent, Task(**options).shared({"candidates": 0}), self.seeds(count))

    def watch(self, agent: Factory, count: int, **options: Any) -> Iterator[tuple[Game, Any]]:
        """The same, yielding the game and the agent's state before each round and at the end."""
        env, seeds = Task(**options).env({"candidates": 0}), self.seeds(count)
        game = Game(env.setup, len(seeds))
        return ((game, state) for state in rounds_of(agent(env), game, seeds))


def column(episodes: list[Episode], field: str) -> Array:
    return np.array([getattr(episode, field) for episode in episodes])
