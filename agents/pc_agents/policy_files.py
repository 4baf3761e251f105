"""A saved policy: a folder with `policy.json` and plain arrays in `policy.npz`. Never a pickle."""

import dataclasses
import glob
import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.files.outputs import Outputs
from pc_gym.files.writing import write_whole
from pc_gym.protocol import Array

FORMAT = 2
ALGORITHMS = ("ppo", "dqn", "a2c", "sac", "recurrent-ppo")
FILES = ("policy.json", "policy.npz")
SHIPPED = Path(__file__).parent / "policies"
MAX_BYTES = 2**26


@dataclasses.dataclass
class SavedPolicy:
    description: dict[str, Any]
    arrays: dict[str, Array]

    @property
    def options(self) -> dict[str, Any]:
        """What the policy needs of an environment to act as it was trained to."""
        task = self.description["task"]
        options: dict[str, Any] = {"observe_details": True} if task.get("observe_details") else {}
        if task["proposals"] in ("designed", "agent"):
            options["proposals"] = task["proposals"]
        return options | {"candidates": 0} if task["candidates"] == 0 else options

    def save(self, folder: Path, outputs: Outputs | None = None) -> None:
        """With `outputs`, only files that it knows may be replaced."""
        write = outputs.write if outputs else write_whole
        folder.mkdir(parents=True, exist_ok=True)
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, **self.arrays)
        write(folder / "policy.npz", archive.getvalue())
        description = {"format": FORMAT, **self.description}
        write(folder / "policy.json", json.dumps(description, indent=2) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> SavedPolicy:
        """From the folder, or from either file in it."""
        path = Path(path)
        folder = path.parent if path.name in FILES else path
        if not (folder / "policy.json").is_file():
            raise ValueError(
                f"{path} is not a policy saved by `pc-gym train`: there is no policy.json."
                " Stable-Baselines3's .zip files are pickles, and are never opened"
            )
        try:
            description = json.loads((folder / "policy.json").read_bytes())
            if (found := description.pop("format")) not in (1, FORMAT):
                raise ValueError(f"it has format {found!r}, and this version reads 1 and {FORMAT}")
            if found == 1:  # which had only one network
                description["network"] = "linear"
            with np.load(folder / "policy.npz", allow_pickle=False) as archive:
                if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
                    raise ValueError(f"its arrays are over the limit of {MAX_BYTES:,} bytes")
                policy = cls(description, dict(archive))
            if not all(np.isfinite(array).all() for array in policy.arrays.values()):
                raise ValueError("some of its numbers are not finite")
            _ = (
                policy.options,
                description["algorithm"],
                description["task"]["stop"],
                description["network"],
            )
        except (
            OSError,
            EOFError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            zipfile.BadZipFile,
        ) as error:
            raise ValueError(f"cannot read the policy in {folder}: {error!s}") from error
        return policy


def find_shipped(algorithm: str, settings: Settings) -> Path | None:
    """The shipped policy that was trained most like a task, among those that can play it."""
    ranks = {}
    for path in sorted(SHIPPED.glob(f"{glob.escape(settings.domain.name)}-*/policy.json")):
        description = json.loads(path.read_bytes())
        if description["algorithm"] == algorithm and (rank := _fit(description["task"], settings)):
            ranks[path.parent] = rank
    return max(ranks, key=ranks.__getitem__, default=None)


def _fit(task: dict[str, Any], settings: Settings) -> tuple[bool, ...]:
    """Empty if a policy trained on that task will not do; otherwise higher is better."""
    if settings.composes:
        is_same = task["proposals"] == "agent" and task["components"] == settings.domain.components
        return (True,) * bool(is_same and task["stop"] == settings.stop)
    # When to stop was learned for one goal, and for experts who err or for those who do not.
    tolerant = bool(task.get("tolerant", task.get("slip") or task.get("miss")))
    goal = task["stop"], task["epsilon"], task.get("penalty", 0), tolerant
    has_goal = goal == (settings.stop, settings.epsilon, settings.penalty, settings.tolerant)
    has_access = task["proposals"] == settings.proposals
    if not (task["stop"] == "oracle" or (has_goal and has_access)):
        return ()
    if task["proposals"] != "random" and not has_access:
        return ()
    return has_access, task["stop"] == settings.stop, tolerant == settings.tolerant
