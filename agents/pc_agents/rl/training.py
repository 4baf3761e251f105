"""Trains a `CandidatePolicy`, with checkpoints that survive an interruption."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecMonitor

import pc_gym
from pc_agents.evaluation.fingerprints import fingerprint
from pc_agents.evaluation.journal import refuse_changes
from pc_agents.evaluation.task import MAX_SEED, Task
from pc_agents.policy_files import ALGORITHMS, FILES, SavedPolicy
from pc_agents.reporting.terminal import progress_bar
from pc_agents.rl.policy import CandidatePolicy
from pc_agents.rl.recipes import recipe
from pc_agents.rl.trained import WEIGHTS, load_weights, one_thread
from pc_agents.rl.vec_env import NativeVecEnv
from pc_gym.checks import one_of, whole
from pc_gym.files.outputs import Outputs
from pc_gym.files.writing import claim
from pc_gym.round.options import MAX_ROUNDS

CHECKPOINT_SECONDS = 10
OPTIMISER = "optimiser/"


def train(
    algo: str = "ppo",
    *,
    out: str | Path | None = None,
    steps: int | None = None,
    seed: int = 0,
    shaping: bool = True,
    resume: bool = False,
    progress: bool = False,
    **options: Any,
) -> SavedPolicy:
    """Train on the task that `options` describe until `steps` have been taken in all.

    With `out`, the policy and TensorBoard logs are kept there, also after Ctrl-C.
    """
    one_of("algo", algo, ALGORITHMS)
    task, seed = Task(**options), whole("seed", seed, 0, MAX_SEED)
    plan = recipe(algo, task.settings)
    steps = whole("steps", plan.steps if steps is None else steps, 1, MAX_ROUNDS)
    description = {
        "algorithm": algo,
        "task": task.describe(),
        "inputs": fingerprint(task.options),
        "seed": seed,
        "shaping": shaping,
    }
    with ExitStack() as stack:
        stack.enter_context(one_thread())
        folder = None if out is None else Path(out)
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(claim(folder / "policy.json"))
        earlier = _earlier_work(folder, resume, description, task)
        done = int(earlier.arrays["steps"]) if earlier else 0
        if earlier and done >= steps:
            return earlier
        outputs = _outputs(folder, resumed=bool(earlier)) if folder else None
        shape = (plan.hyperparameters["gamma"], plan.shaping) if shaping else None
        env = VecMonitor(NativeVecEnv(plan.envs, True, shape, **task.shared({})))
        # Runs with neighbouring seeds, and a resumed run, must not share episodes.
        scattered = int(np.random.default_rng([seed, done]).integers(MAX_SEED))
        model = plan.algorithm(CandidatePolicy, env, seed=scattered, **plan.hyperparameters)
        if earlier:
            _restore(model, earlier)
        if folder:
            model.set_logger(configure(str(folder / "tensorboard"), ["tensorboard"]))
            stack.callback(model.logger.close)

        def snapshot() -> SavedPolicy:
            facts = {"steps": model.num_timesteps, "version": pc_gym.__version__}
            policy = SavedPolicy({**description, **facts}, _arrays(model))
            if folder:
                policy.save(folder, outputs)
            return policy

        advance = stack.enter_context(progress_bar(f"training {algo}", steps, progress))
        advance(done)
        try:
            watcher = _Watcher(advance, snapshot)
            model.learn(
                steps - done, watcher, 100 if algo == "dqn" else 1, reset_num_timesteps=False
            )
        finally:
            policy = snapshot()
    return policy


def _earlier_work(
    folder: Path | None, resume: bool, description: dict[str, Any], task: Task
) -> SavedPolicy | None:
    if folder is None and resume:
        raise ValueError("resume needs out, the folder of the training to continue")
    if folder is None or not (folder / "policy.json").exists():
        return None
    if not resume:
        raise ValueError(
            f"{folder} already holds a policy; continue it with --resume, or choose another folder"
        )
    earlier = SavedPolicy.load(folder)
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
    return earlier


def _outputs(folder: Path, resumed: bool) -> Outputs:
    outputs = Outputs.in_folder(folder)
    for name in FILES:
        if resumed and not outputs.record.exists():  # the policy was copied here to be continued
            outputs.adopt(folder / name)
        outputs.check(folder / name)
    return outputs


def _arrays(model: Any) -> dict[str, Any]:
    tensors = {WEIGHTS + name: value for name, value in model.policy.scorer.state_dict().items()}
    for parameter, moments in model.policy.optimizer.state_dict()["state"].items():
        tensors |= {f"{OPTIMISER}{parameter}/{name}": value for name, value in moments.items()}
    arrays = {name: tensor.numpy().copy() for name, tensor in tensors.items()}
    return {**arrays, "steps": np.array(model.num_timesteps)}


def _restore(model: Any, saved: SavedPolicy) -> None:
    load_weights(model.policy.scorer, saved)
    if hasattr(model, "q_net_target"):
        load_weights(model.q_net_target.q_net, saved)
        model.learning_starts += int(saved.arrays["steps"])  # its replay buffer starts empty
    state = model.policy.optimizer.state_dict()
    for key, array in saved.arrays.items():
        if key.startswith(OPTIMISER):
            _, parameter, name = key.split("/")
            state["state"].setdefault(int(parameter), {})[name] = torch.from_numpy(array)
    model.policy.optimizer.load_state_dict(state)
    model.num_timesteps = int(saved.arrays["steps"])


class _Watcher(BaseCallback):
    def __init__(self, advance: Callable[[int], None], checkpoint: Callable[[], object]) -> None:
        super().__init__()
        self.advance, self.checkpoint, self.saved_at = advance, checkpoint, time.monotonic()

    def _on_step(self) -> bool:
        self.advance(self.training_env.num_envs)
        if time.monotonic() - self.saved_at > CHECKPOINT_SECONDS:
            self.checkpoint()
            self.saved_at = time.monotonic()
        return True
