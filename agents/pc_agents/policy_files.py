"""A saved policy: a folder with `policy.json` and plain arrays in `policy.npz`. Never a pickle."""

import dataclasses
import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from pc_gym.files.outputs import Outputs
from pc_gym.files.writing import write_whole
from pc_gym.protocol import Array

FORMAT = 1
ALGORITHMS = ("ppo", "dqn", "a2c")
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
        if task["candidates"] == 0:
            return {"candidates": 0}
        return {"proposals": "designed"} if task["proposals"] == "designed" else {}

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
    def load(cls, path: str | Path) -> "SavedPolicy":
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
            if (found := description.pop("format")) != FORMAT:
                raise ValueError(f"it has format {found!r}, and this version reads {FORMAT}")
            with np.load(folder / "policy.npz", allow_pickle=False) as archive:
                if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
                    raise ValueError(f"its arrays are over the limit of {MAX_BYTES:,} bytes")
                policy = cls(description, dict(archive))
            if not all(np.isfinite(array).all() for array in policy.arrays.values()):
                raise ValueError("some of its numbers are not finite")
            _ = policy.options, description["algorithm"], description["task"]["stop"]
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
