"""Runs agents on the same episodes of one task."""

import tempfile
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from pc_agents.evaluation import roster
from pc_agents.evaluation.conditions import conditions_for
from pc_agents.evaluation.episodes import access, play
from pc_agents.evaluation.fingerprints import fingerprint
from pc_agents.evaluation.journal import Journal, open_journal
from pc_agents.evaluation.loading import load_comparison
from pc_agents.evaluation.results import Comparison, Result
from pc_agents.evaluation.roster import Entrant
from pc_agents.evaluation.schedule import Schedule
from pc_agents.evaluation.task import MAX_EPISODES, MAX_SEED, Task, evaluation_seed
from pc_agents.paper import StickWithIt
from pc_gym.checks import refuse_unknown, whole
from pc_gym.domains.interface import Settings
from pc_gym.round.options import make_setup

# The arguments of `compare` that are not options of the task.
RUNNING = (
    "episodes",
    "seed",
    "jobs",
    "cluster",
    "resume",
    "train",
    "progress",
    "wrappers",
    "threads",
)

# Before resuming, each agent replays saved batches until it has passed either of these.
REPLAYED_EPISODES = 10
REPLAYED_ROUNDS = 1000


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
    wrappers: Mapping[str, Any] | None = None,
    **options: Any,
) -> Comparison:
    """Play every agent on the same seeded episodes. `options` are those of `gym.make`.

    `agents` is a list of names, or a dict from names to agent factories, ready-made models or
    names. `train` trains `ppo`, `dqn` and `a2c` here even if a shipped policy fits the task.
    `wrappers` maps an agent's name to a list of functions that each wrap its environment.
    """
    if cluster and options.get("threads") is None:  # Ray gives each batch one core
        options["threads"] = 1
    task, notes = Task(**options), list[str]()
    seed = whole("seed", seed, 0, MAX_SEED)
    jobs = whole("jobs", jobs, 1, 4096)
    if agents is None:
        agents, notes = roster.default_names(task.settings)
        train = roster.defaults(task.settings).trains if train is None else train
    agents = agents.split(",") if isinstance(agents, str) else agents
    entrants, given = roster.enrol(agents, task.settings), task
    refuse_unknown(wrappers or {}, [e.name for e in entrants if e.factories], "wrappers")
    for i, entrant in enumerate(entrants):
        if wrappers and entrant.name in wrappers:
            entrants[i] = roster.behind_wrappers(entrant, wrappers[entrant.name])
    episodes = roster.default_episodes(task.settings, entrants) if episodes is None else episodes
    episodes = whole("episodes", episodes, 1, MAX_EPISODES)
    if options.get("max_rounds") is None and task.settings.epsilon:
        task = _with_room_to_stick(task, [entrant for entrant in entrants if entrant.factories])
    # Whatever is wrong with an agent shows now, before anything is written or trained.
    conditions = {
        entrant.name: conditions_for(entrant, task) for entrant in entrants if entrant.factories
    }
    with open_journal(out, resume) as journal:
        for i, entrant in enumerate(entrants):
            if entrant.algorithm:
                entrants[i] = _obtain_policy(
                    entrant, given, seed, bool(train), journal.folder, progress
                )
                conditions[entrant.name] = conditions_for(entrants[i], task)
        envs = {name: own.options for name, own in conditions.items()}
        for entrant in entrants:
            if entrant.origin:
                notes.append(f"{entrant.name} used {entrant.origin}.")
            notes += conditions[entrant.name].notes
        if journal.folder:
            run = {"task": task.describe(), "episodes": episodes, "seed": seed}
            episodes = journal.begin({**run, **_identities(task, entrants, envs)}, notes)
            for entrant in entrants:
                _replay(entrant, envs[entrant.name], journal)
            journal.write_settings()
        seeds = [evaluation_seed(seed, episode) for episode in range(episodes)]
        Schedule(task, envs, seeds, journal, progress).play(entrants, jobs, cluster)
        results = {e.name: _result(e, task.env(envs[e.name]).settings, journal) for e in entrants}
        comparison = Comparison(task.describe(), results, notes)
        if journal.folder:
            comparison = load_comparison(journal.folder)  # with any agents of earlier runs
            import_module("pc_agents.reporting.report").write(comparison, journal.folder)
    return comparison


def _obtain_policy(
    entrant: Entrant, task: Task, seed: int, retrain: bool, out: Path | None, progress: bool
) -> Entrant:
    task = task.with_options(entrant.options)
    if not retrain and (task.settings.candidates or task.settings.composes):
        entrant = roster.with_shipped_policy(entrant, task.settings)
    if entrant.factories:
        return entrant
    with tempfile.TemporaryDirectory() as scratch:
        folder = (
            Path(out or scratch)
            / "policies"
            / "-".join([entrant.algorithm, *entrant.options.values()])
        )
        import_module("pc_agents.rl.training").train(
            entrant.algorithm,
            out=folder,
            seed=seed,
            resume=True,
            progress=progress,
            evaluate=False,
            **task.options,
            **task.threads,
        )
        return roster.saved_entrant(entrant.name, [folder], "a policy trained for this comparison")


def _with_room_to_stick(task: Task, entrants: list[Entrant]) -> Task:
    """The task under the theorem's cap, if stick-with-it takes part."""
    roomy = task.with_max_rounds(task.settings.theorem_rounds)
    agents = (entrant.factories[0](roomy.env(roster.needs_of(entrant))) for entrant in entrants)
    return roomy if any(isinstance(agent, StickWithIt) for agent in agents) else task


def _identities(
    task: Task, entrants: list[Entrant], envs: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    """What must be the same for two runs to be parts of one comparison."""
    agents, accesses = {}, {}
    for entrant in entrants:
        options = {
            name: value
            for name, value in envs[entrant.name].items()
            if name not in ("domain", "threads")
        }
        agents[entrant.name] = fingerprint([entrant.factories, sorted(options.items())])
        accesses[entrant.name] = access(make_setup(**envs[entrant.name]).settings)
    return {"inputs": fingerprint(task.options), "agents": agents, "access": accesses}


def _replay(entrant: Entrant, options: dict[str, Any], journal: Journal) -> None:
    """Refuse to resume if an agent no longer plays its saved episodes as it did."""
    for replica, factory in enumerate(entrant.factories):
        episodes = rounds = 0
        for batch, saved in sorted(journal.finished.items()):
            is_enough = episodes >= REPLAYED_EPISODES or rounds >= REPLAYED_ROUNDS
            if is_enough or batch[:2] != (entrant.name, replica):
                continue
            if play(factory, options, [episode.seed for episode in saved]) != saved:
                raise ValueError(
                    f"cannot resume in {journal.folder}: {entrant.name!r} now plays its saved"
                    " episodes differently. It or the task has changed, or it draws random numbers"
                    " without a seed. Restore it, or choose another folder"
                )
            episodes += len(saved)
            rounds += sum(episode.rounds for episode in saved)


def _result(entrant: Entrant, settings: Settings, journal: Journal) -> Result:
    replicas = range(len(entrant.factories))
    return Result(
        access(settings), [list(journal.episodes(entrant.name, r).values()) for r in replicas]
    )
