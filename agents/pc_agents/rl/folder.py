"""The folder of a training run: what may be resumed there, and what may be written."""

from pathlib import Path
from typing import Any

import pc_gym
from pc_agents.evaluation.journal import refuse_changes
from pc_agents.evaluation.task import Task
from pc_agents.policy_files import FILES, SavedPolicy
from pc_gym.files.outputs import Outputs

CURVE = "learning_curve.png"


def earlier_work(folder: Path | None, resume: bool) -> SavedPolicy | None:
    if folder is None and resume:
        raise ValueError("resume needs out, the folder of the training to continue")
    if folder is None or not (folder / "policy.json").exists():
        return None
    if not resume:
        raise ValueError(
            f"{folder} already holds a policy; continue it with --resume, or choose another folder"
        )
    return SavedPolicy.load(folder)


def refuse_other_training(
    earlier: SavedPolicy, description: dict[str, Any], task: Task, folder: Path
) -> None:
    saved = {key: earlier.description.get(key) for key in description}
    if earlier.description.get("version") != pc_gym.__version__:
        # The hash of a function or an array is particular to a version; that of a file is not.
        plain = str, Path, int, float, list
        objects = [name for name, value in task.options.items() if not isinstance(value, plain)]
        saved["inputs"] = {
            **(saved["inputs"] or {}),
            **{k: description["inputs"][k] for k in objects},
        }
    refuse_changes(saved, description, folder)


def checked_outputs(folder: Path, resumed: bool) -> Outputs:
    outputs = Outputs.in_folder(folder)
    for name in (*FILES, CURVE):
        if resumed and not outputs.record.exists():  # the policy was copied here to be continued
            outputs.adopt(folder / name)
        outputs.check(folder / name)
    return outputs


def is_finished(earlier: SavedPolicy, steps: int | None, usual_steps: int) -> bool:
    if steps is None and earlier.description.get("finished"):
        return True
    return int(earlier.arrays["steps"]) >= (steps or usual_steps)
