"""Runs agents on the same episodes of one task."""

import tempfile
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import joblib

from pc_agents import roster
from pc_agents.episodes import Episode, access, batch_size, play
from pc_agents.journal import Batch, Journal, open_journal
from pc_agents.paper import StickWithIt
from pc_agents.results import Comparison, Result
from pc_agents.roster import Entrant
from pc_agents.task import MAX_EPISODES, MAX_SEED, Task, evaluation_seed, fingerprint
from pc_agents.terminal import progress_bar
from pc_agents.workers import Workers, workers
from pc_gym.settings import make_settings, whole


def compare(
    agents: str | Iterable[str] | Mapping[str, Any] | None = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    cluster: str | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    train: bool | None = None,
    progress: bool = False,
    **options: Any,
) -> Comparison:
    """Play every agent on the same seeded episodes. `options` are those of `gym.make`.

    `agents` is a list of names, or a dict from names to agent factories, ready-made models or
    names. `train` trains `ppo`, `dqn` and `a2c` here even if a shipped policy fits the task.
    """
    task, notes = Task(**options), list[str]()
    seed = whole("seed", seed, 0, MAX_SEED)
    jobs = whole("jobs", jobs, 1, 4096)
    if agents is None:
        agents, notes = roster.default_names(task.settings)
        train = task.settings.domain.name == "threshold" if train is None else train
    agents = agents.split(",") if isinstance(agents, str) else agents
    entrants, given = roster.enrol(agents, task.settings), task
    episodes = roster.default_episodes(task.settings, entrants) if episodes is None else episodes
    episodes = whole("episodes", episodes, 1, MAX_EPISODES)
    if options.get("max_rounds") is None and task.settings.epsilon:
        task = _with_room_to_stick(task, [entrant for entrant in entrants if entrant.factories])
    # Whatever is wrong with an agent shows now, before anything is written or trained.
    envs = {entrant.name: _options_for(entrant, task) for entrant in entrants if entrant.factories}
    with open_journal(out, resume) as journal:
        for i, entrant in enumerate(entrants):
            if entrant.algorithm:
                entrants[i] = _obtain_policy(
                    entrant, given, seed, bool(train), journal.folder, progress
                )
                envs[entrant.name] = _options_for(entrants[i], task)
        if journal.folder:
            policies = {entrant.name: fingerprint(entrant.factories) for entrant in entrants}
            settings = {"task": task.describe(), "episodes": episodes, "seed": seed}
            journal.begin({**settings, "inputs": fingerprint(task.options), "agents": policies})
        seeds = [evaluation_seed(seed, episode) for episode in range(episodes)]
        with workers(jobs, cluster) as parallel:
            results = {
                entrant.name: _run(
                    entrant, task, envs[entrant.name], seeds, journal, parallel, progress
                )
                for entrant in entrants
            }
        notes += [
            f"{entrant.name} used {entrant.origin}." for entrant in entrants if entrant.origin
        ]
        comparison = Comparison(task.describe(), results, notes)
        if journal.folder:
            import_module("pc_agents.report").write(comparison, journal.folder)
    return comparison


def _obtain_policy(
    entrant: Entrant, task: Task, seed: int, retrain: bool, out: Path | None, progress: bool
) -> Entrant:
    if task.settings.candidates and not retrain:
        entrant = roster.with_shipped_policy(entrant, task.settings.domain.name)
    if entrant.factories:
        return entrant
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(out or scratch) / "policies" / entrant.algorithm
        import_module("pc_agents.rl.training").train(
            entrant.algorithm, out=folder, seed=seed, resume=True, progress=progress, **task.options
        )
        return roster.saved_entrant(entrant.name, [folder], "a policy trained for this comparison")


def _with_room_to_stick(task: Task, entrants: list[Entrant]) -> Task:
    """The task under the theorem's cap, if stick-with-it takes part."""
    roomy = task.with_max_rounds(task.settings.theorem_rounds)
    sticks = any(isinstance(_build(entrant, roomy)[0], StickWithIt) for entrant in entrants)
    return roomy if sticks else task


def _build(entrant: Entrant, task: Task) -> tuple[Any, dict[str, Any]]:
    """An agent and what it needs. A class says that beforehand, a function's agent afterwards."""
    needs = roster.needs_of(entrant)
    agent = entrant.factories[0](task.env(needs))
    if not hasattr(agent, "predict"):
        raise ValueError(f"the agent {entrant.name!r} has no predict method")
    return agent, {**getattr(agent, "options", {}), **needs}


def _options_for(entrant: Entrant, task: Task) -> dict[str, Any]:
    needs = _build(entrant, task)[1]
    # These define the task, so an agent that set them would be playing an easier game.
    if fixed := sorted(
        needs.keys() & {"domain", "epsilon", "delta", "error", "stop", "max_rounds", "expert"}
    ):
        raise ValueError(
            f"the agent {entrant.name!r} may not set {', '.join(fixed)}: all share one task"
        )
    options = task.shared(needs)
    settings = make_settings(**options)
    if settings.candidates and "committee_size" not in options:
        options["committee_size"] = max(settings.committee_size, settings.domain.compared_committee)
    return options


def _play(batch: Batch, *arguments: Any) -> tuple[Batch, list[Episode]]:
    return batch, play(*arguments)


def _run(
    entrant: Entrant,
    task: Task,
    options: dict[str, Any],
    seeds: list[int],
    journal: Journal,
    parallel: Workers,
    progress: bool,
) -> Result:
    size, replicas = batch_size(task.settings), range(len(entrant.factories))
    runs = [[(entrant.name, r, first) for first in range(0, len(seeds), size)] for r in replicas]
    batches = [batch for run in runs for batch in run]
    with progress_bar(entrant.name, len(seeds) * len(replicas), progress) as advance:
        advance(sum(len(journal.finished.get(batch, ())) for batch in batches))
        for batch, episodes in parallel(
            joblib.delayed(_play)(
                (name, r, first), entrant.factories[r], options, seeds[first : first + size]
            )
            for name, r, first in batches
            if (name, r, first) not in journal.finished
        ):
            journal.add(batch, episodes)
            advance(len(episodes))
    played = [[episode for batch in run for episode in journal.finished[batch]] for run in runs]
    return Result(access(task.env(options).settings), played)
