"""Coverage of the 95% intervals, by simulation."""

import numpy as np
import pytest

from pc_agents.evaluation.episodes import Episode
from pc_agents.evaluation.results import Comparison, Result


def result(table):
    return Result("blind", [[Episode(0, x, True, 0, 0.0, 0, []) for x in run] for run in table])


@pytest.mark.parametrize("seeds", [2, 3])
@pytest.mark.parametrize("noise", [(0, 3, 0), (0.3, 3, 1), (2, 1, 1), (0, 0, 3)])
def test_coverage(seeds, noise):
    """The noise of the training seed, of the episode, and of each seed on each episode."""
    rng, trials, covered = np.random.default_rng(seeds), 500, np.zeros(2)
    for _ in range(trials):
        by_seed, by_episode, own = (
            rng.normal(0, spread, shape)
            for spread, shape in zip(noise, [(seeds, 1), 20, (seeds, 20)], strict=True)
        )
        agents = {
            "mine": result(30 + by_seed + by_episode + own),
            "consistent": result([60 + by_episode + rng.normal(0, 1, 20)]),
        }
        low, high = agents["mine"].ci95
        least, most = Comparison({"stop": "oracle"}, agents, []).ratio_interval("mine")
        covered += low <= 30 <= high, least <= 2 <= most
    assert (covered / trials > 0.925).all() and covered[0] < trials


def test_identical_seeds_give_the_interval_of_one():
    rounds = [3, 9, 4, 8, 6]
    assert result([rounds] * 3).ci95 == pytest.approx(result([rounds]).ci95)
