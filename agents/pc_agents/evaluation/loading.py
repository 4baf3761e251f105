"""Opens the results that one `compare` stored, whichever version wrote them."""

import json
from pathlib import Path
from typing import Any

from pc_agents.evaluation.episodes import Episode
from pc_agents.evaluation.journal import Batch, read_journal
from pc_agents.evaluation.results import Comparison, Result


def load_comparison(folder: Path) -> Comparison:
    settings, finished = read_journal(folder)
    access, notes, results = _access(folder, settings), list(settings.get("notes", [])), {}
    for name in settings["agents"]:
        runs = _runs(finished, name)
        played = len(runs[0]) if runs else 0
        if played:
            results[name] = Result(access.get(name, "not recorded"), runs)
        if played < settings["episodes"]:
            notes.append(f"{name} was stopped after {played} of {settings['episodes']} episodes.")
    if not results:
        raise ValueError(f"the comparison in {folder} has no finished episode")
    return Comparison(settings["task"], results, notes)


def _runs(finished: dict[Batch, list[Episode]], agent: str) -> list[list[Episode]]:
    """Each training seed's episodes. A seed that was cut short is dropped if another is whole."""
    runs: dict[int, list[Episode]] = {}
    for name, replica, first in sorted(finished):
        if name == agent:
            runs.setdefault(replica, []).extend(finished[name, replica, first])
    longest = max(map(len, runs.values()), default=0)
    return [run for run in runs.values() if len(run) == longest]


def _access(folder: Path, settings: dict[str, Any]) -> dict[str, str]:
    """Release 0.1.0 recorded each agent's access only among the final results."""
    if "access" in settings or not (folder / "results.json").is_file():
        return dict(settings.get("access", {}))
    agents = json.loads((folder / "results.json").read_bytes())["agents"]
    return {name: agent["access"] for name, agent in agents.items()}
