"""Plays the episodes that a comparison's journal lacks, in batches that keep every core busy."""

import dataclasses
from collections import Counter
from collections.abc import Container, Mapping
from typing import Any

import joblib

from pc_agents.evaluation.episodes import Episode, play
from pc_agents.evaluation.journal import Batch, Journal
from pc_agents.evaluation.roster import BUILT_IN, Entrant
from pc_agents.evaluation.task import Task
from pc_agents.evaluation.workers import Workers, in_threads, workers
from pc_agents.reporting.terminal import progress_bar
from pc_gym.jit.threads import free_cores
from pc_gym.round.memory import batches_that_fit
from pc_gym.round.options import make_setup

FEW_EPISODES = 4  # a batch of no more than this shares out badly among threads


@dataclasses.dataclass
class Schedule:
    task: Task
    envs: Mapping[str, Mapping[str, Any]]  # each entrant's options
    seeds: list[int]
    journal: Journal
    progress: bool

    def play(self, entrants: list[Entrant], jobs: int, cluster: str | None) -> None:
        if jobs == 1 and not cluster:
            self._play_side_by_side([e for e in entrants if self._suits_threads(e)])
            entrants = [e for e in entrants if not self._suits_threads(e)]
        with workers(jobs, cluster) as parallel:
            self._play(entrants, parallel, {})

    def _suits_threads(self, entrant: Entrant) -> bool:
        """Users' functions and PyTorch stay in the calling thread."""
        domain, options = self.task.settings.domain, list(self.task.options.values())
        options += [x for value in options if isinstance(value, list | tuple) for x in value]
        return (
            domain.runs_in_threads
            and domain.episodes_a_batch <= FEW_EPISODES
            and all(factory in BUILT_IN.values() for factory in entrant.factories)
            and not any(map(callable, options))
        )

    def _play_side_by_side(self, entrants: list[Entrant]) -> None:
        threads, size = self.task.settings.threads or free_cores(), self._batch_size
        batches = len(entrants) * -(-len(self.seeds) // size)
        fitting = [
            batches_that_fit(make_setup(**self.envs[e.name]).settings, size) for e in entrants
        ]
        at_once = max(min([threads, batches, *fitting]), 1)
        with in_threads(at_once) as parallel:
            self._play(entrants, parallel, {"threads": threads // at_once})

    @property
    def _batch_size(self) -> int:
        return self.task.settings.domain.episodes_a_batch

    def _play(self, entrants: list[Entrant], parallel: Workers, more: Mapping[str, Any]) -> None:
        """All agents share one queue, so that no worker waits for another to finish an agent."""
        calls, missing = [], Counter[str]()
        for entrant in entrants:
            name, options = entrant.name, {**self.envs[entrant.name], **more}
            for replica, factory in enumerate(entrant.factories):
                played = self.journal.episodes(name, replica)
                for batch in _batches(played, len(self.seeds), self._batch_size):
                    key, seeds = (name, replica, batch[0]), [self.seeds[i] for i in batch]
                    calls.append(joblib.delayed(_play_batch)(key, factory, options, seeds))
                    missing[name] += len(batch)
        finished = parallel(iter(calls))
        for entrant in entrants:
            total = len(self.seeds) * len(entrant.factories)
            with progress_bar(entrant.name, total, self.progress) as advance:
                advance(total - missing[entrant.name])
                while missing[entrant.name]:
                    key, episodes = next(finished)
                    self.journal.add(key, episodes)
                    missing[key[0]] -= len(episodes)
                    advance(len(episodes) * (key[0] == entrant.name))
        next(finished, None)  # joblib warns of a generator that is left unfinished


def _play_batch(batch: Batch, *arguments: Any, **named: Any) -> tuple[Batch, list[Episode]]:
    return batch, play(*arguments, **named)


def _batches(played: Container[int], episodes: int, size: int) -> list[list[int]]:
    """The numbers of the episodes that are still to be played, in runs of at most that size."""
    batches: list[list[int]] = []
    for i in range(episodes):
        if i not in played:
            if not batches or len(batches[-1]) == size or batches[-1][-1] < i - 1:
                batches.append([])
            batches[-1].append(i)
    return batches
