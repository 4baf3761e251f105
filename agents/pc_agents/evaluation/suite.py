"""A frozen set of tasks, so that figures from different people can be compared."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pc_agents.evaluation import roster
from pc_agents.evaluation.comparison import RUNNING, compare
from pc_agents.evaluation.results import FORMAT, frame_of
from pc_agents.evaluation.summary import Summary
from pc_agents.evaluation.task import Task
from pc_gym.checks import refuse_unknown
from pc_gym.files.outputs import Outputs
from pc_gym.trees.tree import Tree

VERSION = 2  # raise it with any change to TASKS
TITLE = f"Suite {VERSION}"
AGENTS = "consistent", "sqbc", "tree-variance", "interleaved", "margin", "info-gain", "designer"


def _bushy() -> Tree:
    """64 items, in which no node has fewer than three children."""
    sizes = (3, 4, 5), (6, 3, 3, 4), (8, 5, 3), (3, 3, 4, 3, 3, 4)
    names = (f"item{i * 37 % 64:02}" for i in range(64))  # names that do not follow the tree
    return Tree.from_nested([[[next(names) for _ in range(n)] for n in group] for group in sizes])


MIXED = {"expert": ["glaring", "subtle", "random"], "miss": (0, 0.2), "slip": (0, 0.1)}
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
    "tree-16-mixed": {"episodes": 40, "items": 16, **MIXED},
    "threshold-declared": {"episodes": 2000, "stop": "declared", **MIXED},
    "tree-16-declared": {"episodes": 40, "items": 16, "stop": "declared", **MIXED},
    "labels-digits": {"episodes": 10, "data": "digits"},
    "labels-breast-cancer": {"episodes": 40, "data": "breast_cancer"},
    "labels-wine": {"episodes": 40, "data": "wine"},
    "labels-iris": {"episodes": 40, "data": "iris"},
    "labels-synthetic": {"episodes": 40, "data": "synthetic"},
    "labels-digits-noisy": {"episodes": 10, "data": "digits", "miss": 0.1, "slip": 0.05},
}


class Suite(Summary):
    """Each task's comparison. Print it for the table."""

    def to_json(self) -> dict[str, Any]:
        tasks = {name: task.to_json() for name, task in self.tasks.items()}
        return {"format": FORMAT, "suite": VERSION, "tasks": tasks}

    def to_frame(self) -> Any:
        """Every task's `to_frame`, with its name in the column `task`."""
        return frame_of(self.tasks.values(), task=self.tasks)

    def __str__(self) -> str:
        return self.text(TITLE)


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
    refuse_unknown(running, RUNNING, "The suite, whose tasks are frozen,")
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
        content = page("The partial-correction suite", suite.lead(TITLE), [table])
        Outputs.in_folder(Path(out)).write(Path(out, "report.html"), content)
    return suite
