"""A comparison's folder: its settings, and each batch of episodes as soon as it ends."""

import dataclasses
import hashlib
import json
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import pc_gym
from pc_agents.evaluation.episodes import Episode
from pc_agents.evaluation.results import FORMAT
from pc_gym.files.outputs import Outputs
from pc_gym.files.writing import append_line, claim, whole_lines, write_whole

Batch = tuple[str, int, int]  # agent, training seed, first episode

REPORTS = (
    "results.json",
    "episodes.csv",
    "curves.csv",
    "report.html",
    "curves.pdf",
    "curves.png",
    "rounds.pdf",
    "ratios.pdf",
)
OUTPUTS = ("settings.json", "journal.jsonl", *REPORTS, "policies", "sweep.json")
LIBRARIES = ("gymnasium", "numba", "numpy", "scipy", "stable_baselines3", "torch")


def versions() -> dict[str, str]:
    """Of this package, down to its source, and of the libraries that results depend on."""
    source = hashlib.sha256()
    for package in (Path(pc_gym.__file__).parent, Path(__file__).parent.parent):
        for path in sorted(package.rglob("*.py")):
            source.update(path.read_bytes())
    libraries = {name: d.version for name in LIBRARIES for d in metadata.distributions(name=name)}
    ours = f"{pc_gym.__version__}+{source.hexdigest()[:12]}"
    return {"partial-correction-gym": ours, "python": platform.python_version(), **libraries}


def refuse_changes(saved: dict[str, Any], now: dict[str, Any], folder: Path) -> None:
    """Refuse to resume work whose settings differ from those saved."""
    changed = list(_differences(saved, json.loads(json.dumps(now)), ""))
    if changed:
        raise ValueError(
            f"cannot resume in {folder}: {', '.join(changed)} changed since it began."
            " Restore that, or choose another folder"
        )


def _differences(old: Any, new: Any, name: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
    elif old != new:
        yield name


def read_journal(folder: Path) -> tuple[dict[str, Any], dict[Batch, list[Episode]]]:
    """A comparison's settings and its finished batches."""
    try:
        settings, finished = json.loads((folder / "settings.json").read_bytes()), {}
        if (found := settings["format"]) == FORMAT:
            for line in map(json.loads, whole_lines(folder / "journal.jsonl")):
                name, replica, first = line["batch"]
                finished[name, replica, first] = [Episode(**e) for e in line["episodes"]]
            _ = settings["task"]["stop"], settings["versions"]["partial-correction-gym"]
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(
            f"settings.json or journal.jsonl in {folder} is damaged ({error})"
        ) from error
    if found != FORMAT:
        raise ValueError(f"{folder} has format {found!r}, and this version reads {FORMAT}")
    return settings, finished


class Journal:
    """With no folder it keeps nothing."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.finished: dict[Batch, list[Episode]] = {}
        self.settings: dict[str, Any] = {}

    def begin(self, settings: dict[str, Any], notes: list[str]) -> int:
        """Check the settings against any that are there, and read the finished batches.

        A run may add agents and episodes to earlier ones. Returns the episodes that each now needs.
        """
        assert self.folder
        self.settings = {"format": FORMAT, **settings, "versions": versions(), "notes": notes}
        if not (self.folder / "settings.json").exists():
            return int(settings["episodes"])
        saved, self.finished = read_journal(self.folder)
        if saved["versions"]["partial-correction-gym"] != versions()["partial-correction-gym"]:
            raise ValueError(
                f"cannot resume in {self.folder}: another version of this package played its"
                " episodes. pc_agents.load still opens them; choose another folder for new ones"
            )
        for key in ("agents", "access"):
            self.settings[key], saved[key] = saved[key] | settings[key], settings[key] | saved[key]
        self.settings["episodes"] = saved["episodes"] = max(saved["episodes"], settings["episodes"])
        self.settings["notes"] = saved["notes"] = list(dict.fromkeys(saved["notes"] + notes))
        refuse_changes(json.loads(json.dumps(saved)), self.settings, self.folder)
        for name in REPORTS:
            Outputs.in_folder(self.folder).check(self.folder / name)
        return int(saved["episodes"])

    def write_settings(self) -> None:
        assert self.folder
        write_whole(self.folder / "settings.json", json.dumps(self.settings, indent=2) + "\n")

    def episodes(self, agent: str, replica: int) -> dict[int, Episode]:
        """Those that are finished, by number and in order."""
        batches = sorted(batch for batch in self.finished if batch[:2] == (agent, replica))
        return {b[2] + i: episode for b in batches for i, episode in enumerate(self.finished[b])}

    def add(self, batch: Batch, episodes: list[Episode]) -> None:
        self.finished[batch] = episodes
        if self.folder:
            line = {"batch": batch, "episodes": [dataclasses.asdict(e) for e in episodes]}
            append_line(self.folder / "journal.jsonl", json.dumps(line))


@contextmanager
def open_journal(out: str | Path | None, resume: bool) -> Iterator[Journal]:
    """Hold a folder for one comparison. Earlier results are touched only under `resume`."""
    if out is None:
        if resume:
            raise ValueError("resume needs out, the folder of the comparison to continue")
        yield Journal()
        return
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    with claim(folder / "journal.jsonl"):
        earlier = [name for name in OUTPUTS if os.path.lexists(folder / name)]
        if earlier and not (resume and earlier[0] in ("settings.json", "policies")):
            raise ValueError(
                f"{folder} already holds {earlier[0]}; continue or extend it with --resume,"
                " or choose another folder"
            )
        yield Journal(folder)
