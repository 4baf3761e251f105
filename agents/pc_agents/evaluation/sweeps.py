"""A comparison at each of several settings."""

import dataclasses
import itertools
import json
import os
import re
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from pc_agents.evaluation.comparison import RUNNING, compare
from pc_agents.evaluation.journal import OUTPUTS
from pc_agents.evaluation.loading import load_comparison
from pc_agents.evaluation.results import FORMAT, Comparison, frame_of
from pc_agents.evaluation.summary import Summary
from pc_agents.evaluation.task import Task, describe_value
from pc_gym.files.outputs import Outputs
from pc_gym.files.writing import claim, write_whole
from pc_gym.theory import bounds

INDEX = "sweep.json"
REPORTS = "report.html", "scaling.pdf", "scaling.png"
MOST_SETTINGS = 1000


@dataclasses.dataclass
class Sweep:
    """Three lists, with an entry for each setting. Print it for the table."""

    settings: list[dict[str, Any]]  # the values of the swept options
    comparisons: list[Comparison]
    bounds: list[int | None]  # the paper's 2N for the consistent learner, where it applies

    def summary(self) -> Summary:
        names = [", ".join(f"{k}={v}" for k, v in setting.items()) for setting in self.settings]
        return Summary(dict(zip(names, self.comparisons, strict=True)))

    @property
    def notes(self) -> list[str]:
        return self.summary().notes

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "sweep": [comparison.to_json() for comparison in self.comparisons],
        }

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each episode, and a column for each option."""
        return frame_of(self.comparisons)

    def __str__(self) -> str:
        return self.summary().text("Sweep")


def sweep(
    over: Mapping[str, Iterable[Any]], agents: Any = None, *, out: Any = None, **options: Any
) -> Sweep:
    """`compare` for every combination of the values in `over`, such as {"epsilon": [0.1, 0.01]}.

    Other arguments are those of `compare`. Each setting gets a folder under `out`.
    """
    settings = _combinations(over, options)
    of_the_task = {name: value for name, value in options.items() if name not in RUNNING}
    # A bad value is refused now, before any work.
    limits = [_bound(Task(**of_the_task | setting)) for setting in settings]
    described = [{k: describe_value(v) for k, v in setting.items()} for setting in settings]
    if len(set(map(json.dumps, described))) < len(described):
        raise ValueError("two settings of the sweep look alike; give each value once")
    agents = agents if isinstance(agents, str | Mapping | None) else list(agents)
    if out is None:
        played = [compare(agents, **options | setting) for setting in settings]
        return Sweep(described, played, limits)
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    with claim(folder / INDEX):
        folders = _extend_index(folder, described, limits, bool(options.get("resume")))
        for setting, name in zip(settings, folders, strict=True):
            compare(agents, out=folder / name, **options | setting)
        result = load_sweep(folder)
        import_module("pc_agents.reporting.scaling").write(result, folder)
    return result


def _combinations(over: Any, options: Mapping[str, Any]) -> list[dict[str, Any]]:
    if not isinstance(over, Mapping) or not over:
        raise ValueError(
            f"sweep takes options and their values first, as {{'items': [8, 16]}}, not {over!r}"
        )
    values, count = {}, 1
    for name, given in over.items():
        if name in RUNNING or options.get(name) is not None:
            raise ValueError(
                f"{name} cannot be swept: it is given a value too, or is not the task's"
            )
        values[name] = (
            [] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
        )
        count *= len(values[name])
        if not 0 < count <= MOST_SETTINGS:
            raise ValueError(
                f"{name} needs a list of values, for {MOST_SETTINGS:,} settings at most"
            )
    return [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]


def _bound(task: Task) -> int | None:
    settings = task.settings
    if settings.stop != "oracle" or not settings.epsilon:
        return None
    return bounds.budget(settings.domain.components, settings.ell, settings.epsilon)


def _extend_index(
    folder: Path, settings: list[dict[str, Any]], limits: list[int | None], resume: bool
) -> list[str]:
    """List the settings that are new, after any earlier ones. Returns each setting's folder."""
    entries = _read_index(folder) if resume and (folder / INDEX).exists() else []
    if not entries and any(os.path.lexists(folder / name) for name in (INDEX, *OUTPUTS)):
        raise ValueError(f"{folder} already holds results; use --resume, or choose another folder")
    if entries and entries[0]["setting"].keys() != settings[0].keys():
        raise ValueError(f"{folder} holds a sweep over {', '.join(entries[0]['setting'])}")
    for name in REPORTS:
        Outputs.in_folder(folder).check(folder / name)
    folders = []
    for setting, limit in zip(settings, limits, strict=True):
        entry = next((entry for entry in entries if entry["setting"] == setting), None)
        if entry is None:
            words = re.sub(r"[^\w.=-]+", "_", "_".join(f"{k}={v}" for k, v in setting.items()))
            entry = {
                "setting": setting,
                "folder": f"{len(entries) + 1}_{words[:60]}".rstrip("."),
                "bound": limit,
            }
            entries.append(entry)
        folders.append(entry["folder"])
    write_whole(
        folder / INDEX, json.dumps({"format": FORMAT, "settings": entries}, indent=2) + "\n"
    )
    return folders


def _read_index(folder: Path) -> list[dict[str, Any]]:
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if index["format"] != FORMAT:
            raise ValueError(f"it has format {index['format']!r}, and this version reads {FORMAT}")
        return [
            {"setting": dict(e["setting"]), "folder": Path(e["folder"]).name, "bound": e["bound"]}
            for e in index["settings"]
        ]
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"cannot read {folder / INDEX}: {error}") from error


def load_sweep(folder: Path) -> Sweep:
    """The settings that have been finished."""
    entries = [e for e in _read_index(folder) if (folder / e["folder"] / "results.json").is_file()]
    if not entries:
        raise ValueError(f"the sweep in {folder} has no finished setting")
    comparisons = [load_comparison(folder / entry["folder"]) for entry in entries]
    return Sweep([e["setting"] for e in entries], comparisons, [e["bound"] for e in entries])
