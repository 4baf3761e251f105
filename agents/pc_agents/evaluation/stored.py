"""Opens whichever kind of results a folder holds."""

from pathlib import Path

from pc_agents.evaluation.loading import load_comparison
from pc_agents.evaluation.results import Comparison
from pc_agents.evaluation.suite import TASKS, Suite
from pc_agents.evaluation.sweeps import INDEX, Sweep, load_sweep


def load(folder: str | Path) -> Comparison | Sweep | Suite:
    """What `compare`, `sweep` or `run_suite` returned when it wrote there. Nothing is played."""
    folder = Path(folder)
    if (folder / "settings.json").is_file():
        return load_comparison(folder)
    if (folder / INDEX).is_file():
        return load_sweep(folder)
    tasks = [name for name in TASKS if (folder / name / "results.json").is_file()]
    if not tasks:
        raise ValueError(f"{folder} holds no comparison: there is no settings.json")
    return Suite({name: load_comparison(folder / name) for name in tasks})
