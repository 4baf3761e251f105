"""95% intervals for means over training seeds and paired episodes."""

import numpy as np
from scipy import stats

from pc_gym.protocol import Array


def half_width(*tables: Array) -> float | None:
    """Of the interval for the sum of the tables' means. None with a single episode.

    Each table is [training seed, episode]. They share their episodes but not their seeds. Each
    source of noise is scaled by its own Student quantile (Banerjee, 1961), which keeps the
    coverage with as few as two seeds. With one seed this is Student's interval.
    """
    episodes = tables[0].shape[1]
    if episodes < 2:
        return None
    by_episode = np.sum([table.mean(axis=0) for table in tables], axis=0)
    episode_variance, squared = by_episode.var(ddof=1) / episodes, 0.0
    for table in tables:
        seeds, by_seed = len(table), table.mean(axis=1)
        if seeds > 1:
            squared += stats.t.ppf(0.975, seeds - 1) ** 2 * by_seed.var(ddof=1) / seeds
            # Noise that is particular to a seed on an episode shows in both kinds of mean.
            residuals = table - by_seed[:, None] - table.mean(axis=0) + table.mean()
            episode_variance -= (residuals**2).sum() / ((seeds - 1) * (episodes - 1) * table.size)
    squared += stats.t.ppf(0.975, episodes - 1) ** 2 * max(episode_variance, 0.0)
    return float(np.sqrt(squared))


def mean_interval(table: Array) -> list[float] | None:
    half, mean = half_width(table), float(table.mean())
    return None if half is None else [mean - half, mean + half]


def ratio_interval(above: Array, below: Array) -> tuple[float, float] | None:
    """For the ratio of two positive means, from the interval for its logarithm."""
    half = half_width(above / above.mean(), -below / below.mean())
    ratio = above.mean() / below.mean()
    return None if half is None else (float(ratio / np.exp(half)), float(ratio * np.exp(half)))
