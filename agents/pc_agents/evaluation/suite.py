"""A frozen set of tasks, so that figures from different people can be compared."""

import dataclasses
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pc_agents.evaluation import roster
from pc_agents.evaluation.comparison import compare
from pc_agents.evaluation.results import FORMAT, Comparison
from pc_agents.evaluation.task import Task
from pc_agents.reporting.terminal import table_text
from pc_gym.checks import refuse_unknown
from pc_gym.files.outputs import Outputs
from pc_gym.trees.names import printable
from pc_gym.trees.tree import Tree

VERSION = 2  # raise it with any change to TASKS
AGENTS = "consistent", "sqbc", "tree-variance", "margin", "info-gain", "designer"


def _bushy() -> Tree:
    """64 items, in which no node has fewer than three children."""
    sizes = (3, 4, 5), (6, 3, 3, 4), (8, 5, 3), (3, 3, 4, 3, 3, 4)
    names = (f"item{i * 37 % 64:02}" for i in range(64))  # names that do not follow the tree
    return Tree.from_nested([[[next(names) for _ in range(n)] for n in group] for group in sizes])


TASKS: dict[str, dict[str, Any]] = {
    "threshold": {"episodes": 2000},
    "threshold-subtle": {"episodes": 2000, "expert": "subtle"},
    "threshold-random": {"episodes": 2000, "expert": "random"},
    "threshold-certified": {"episodes": 1000, "stop": "certified"},
    "tree-32": {"episodes": 40, "items": 32},
    "tree-32-subtle": {"episodes": 20, "items": 32, "expert": "subtle"},
    "tree-32-random": {"episodes": 20, "items": 32, "expert": "random"},
    "tree-32-certified": {"episodes": 20, "items": 32, "stop": "certified"},
    "tree-128": {"episodes": 5, "items": 128},
    "unresolved-64": {"episodes": 10, "tree": _bushy()},
    "animals": {"episodes": 20, "tree": "animals", "features": "animals"},
    "threshold-noisy": {"episodes": 2000, "miss": 0.1, "slip": 0.05},
    "tree-32-noisy": {"episodes": 20, "items": 32, "miss": 0.1, "slip": 0.05},
    "tree-16-mixed": {
        "episodes": 40,
        "items": 16,
        "expert": ["glaring", "subtle", "random"],
        "miss": (0, 0.2),
        "slip": (0, 0.1),
    },
    "labels-digits": {"episodes": 10, "data": "digits"},
    "labels-breast-cancer": {"episodes": 40, "data": "breast_cancer"},
    "labels-wine": {"episodes": 40, "data": "wine"},
    "labels-iris": {"episodes": 40, "data": "iris"},
    "labels-synthetic": {"episodes": 40, "data": "synthetic"},
    "labels-digits-noisy": {"episodes": 10, "data": "digits", "miss": 0.1, "slip": 0.05},
}


def _cell(task: Comparison, name: str) -> str:
    if not (result := task.agents.get(name)):
        return ""
    rounds, rows = result.values("rounds").mean(), task.rows_shown(name)
    shown = "" if rows is None else f" ({rows.mean():,.0f})"
    if result.mean_rounds is None:
        return f"> {rounds:,.0f}{shown}"
    margin = f" ± {result.ci95[1] - rounds:,.1f}" if result.ci95 else ""
    return f"{rounds:,.1f}{margin}{shown}"


@dataclasses.dataclass
class Suite:
    """Each task's comparison. Print it for the table."""

    tasks: dict[str, Comparison]

    @property
    def accesses(self) -> dict[str, str]:
        """Of every agent that played any task."""
        results = (pair for task in self.tasks.values() for pair in task.agents.items())
        return {name: result.access for name, result in results}

    @property
    def columns(self) -> list[str]:
        return ["task", *(f"{name} ({access})" for name, access in self.accesses.items())]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for task in self.tasks.values() for note in task.notes))

    def rows(self) -> list[list[str]]:
        return [
            [name, *(_cell(task, agent) for agent in self.accesses)]
            for name, task in self.tasks.items()
        ]

    def to_json(self) -> dict[str, Any]:
        tasks = {name: task.to_json() for name, task in self.tasks.items()}
        return {"format": FORMAT, "suite": VERSION, "tasks": tasks}

    def __str__(self) -> str:
        return "\n".join(
            [LEAD, table_text(self.columns, self.rows(), words=1), *map(printable, self.notes)]
        )


LEAD = (
    f"Suite {VERSION}: mean rounds with 95% intervals, and for labels the rows shown in brackets;"
    " > marks a task with unsolved episodes."
)


def _those_that_fit(agents: Iterable[str] | Mapping[str, Any], task: dict[str, Any]) -> Any:
    settings = Task(**{name: task[name] for name in task.keys() - {"episodes"}}).settings
    if isinstance(agents, Mapping):
        return {name: spec for name, spec in agents.items() if roster.fits(spec, settings)}
    return [name for name in agents if roster.fits(name.split("=")[-1].strip(), settings)]


def run_suite(
    agents: str | Iterable[str] | Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    **running: Any,
) -> Suite:
    """`compare` on every task, each in its own folder under `out`."""
    allowed = "episodes", "seed", "jobs", "cluster", "resume", "train", "progress"
    refuse_unknown(running, allowed, "The suite, whose tasks are frozen,")
    if out and not running.get("resume") and Path(out, "report.html").exists():
        raise ValueError(f"{out} already holds results; use --resume, or choose another folder")
    if out:
        Outputs.in_folder(Path(out)).check(Path(out, "report.html"))
    agents = agents.split(",") if isinstance(agents, str) else agents or AGENTS
    agents, suite = agents if isinstance(agents, Mapping) else list(agents), Suite({})
    for name, task in TASKS.items():
        folder = Path(out, name) if out else None
        if fitting := _those_that_fit(agents, task):
            suite.tasks[name] = compare(fitting, out=folder, **(task | running))
    if out:
        from pc_agents.reporting.pages import Section, page

        text = ["Each task's folder holds its own report."]
        table = Section("Rounds", text, columns=suite.columns, rows=suite.rows())
        content = page("The partial-correction suite", LEAD, [table])
        Outputs.in_folder(Path(out)).write(Path(out, "report.html"), content)
    return suite
