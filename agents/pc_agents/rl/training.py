"""`train`: its options, its folder, and its final evaluation."""

import math
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import configure

from pc_agents.evaluation import roster
from pc_agents.evaluation.comparison import compare
from pc_agents.evaluation.fingerprints import fingerprint
from pc_agents.evaluation.task import MAX_SEED, Task
from pc_agents.policy_files import ALGORITHMS, SavedPolicy
from pc_agents.reporting.terminal import progress_bar
from pc_agents.rl import verdict
from pc_agents.rl.folder import (
    CURVE,
    checked_outputs,
    earlier_work,
    is_finished,
    refuse_other_training,
)
from pc_agents.rl.recipes import network_for
from pc_agents.rl.trained import TrainedAgent, one_thread
from pc_agents.rl.trainer import Trainer
from pc_gym.checks import number, one_of, whole
from pc_gym.domains import registry
from pc_gym.files.writing import claim
from pc_gym.round.options import MAX_ROUNDS

MINUTES = 8.5  # the usual limit, which leaves room within ten for starting and compiling
MOST_EVALUATED = 10_000


def train(
    algo: str | None = None,
    *,
    out: str | Path | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    shaping: bool = True,
    warm_start: bool = True,
    evaluate: bool = True,
    resume: bool = False,
    progress: bool = False,
    **options: Any,
) -> SavedPolicy:
    """Train on the task that `options` describe, and judge the policy beside the best rule.

    It stops after `steps` in all, or in time to end within `minutes`. With `out`, the policy, its
    learning curve and TensorBoard logs are kept there, also after Ctrl-C.
    """
    task = Task(**({"proposals": "agent"} if algo == "sac" else {}) | options)
    algo = algo or (
        "sac" if task.settings.composes and roster.fits("sac", task.settings) else "ppo"
    )
    one_of("algo", algo, ALGORITHMS)
    network, seed = network_for(algo, task.settings), whole("seed", seed, 0, MAX_SEED)
    steps = None if steps is None else whole("steps", steps, 1, MAX_ROUNDS)
    if minutes is None:
        minutes = math.inf if steps else MINUTES
    seconds = 60 * number("minutes", minutes, lambda given: given > 0, "above 0")
    with ExitStack() as stack:
        stack.enter_context(one_thread())
        folder = None if out is None else Path(out)
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(claim(folder / "policy.json"))
        earlier = earlier_work(folder, resume)
        if not earlier or earlier.description["network"] != "linear":
            task = _with_usual_options(task, algo)
        given = {"algorithm": algo, "task": task.describe(), "inputs": fingerprint(task.options)}
        given |= {"seed": seed, "shaping": shaping}
        if earlier and folder:
            refuse_other_training(earlier, given, task, folder)
            network = earlier.description["network"]
            warm_start = earlier.description.get("warm_start", False)
        is_warm = bool(warm_start) and not task.settings.composes
        trainer = Trainer(
            task, given | {"network": network, "warm_start": is_warm}, earlier, seconds
        )
        if earlier and is_finished(earlier, steps, trainer.plan.steps):
            return earlier
        outputs = checked_outputs(folder, resumed=bool(earlier)) if folder else None
        advance = stack.enter_context(progress_bar(f"training {algo}", 100, progress))
        trainer.size_up_rival(steps)
        trainer.build_model()
        if is_warm and not earlier:
            trainer.start_warm()
        if folder:
            trainer.model.set_logger(configure(str(folder / "tensorboard"), ["tensorboard"]))
            stack.callback(trainer.model.logger.close)

        def save(**more: Any) -> SavedPolicy:
            policy = trainer.snapshot()
            policy.description |= more
            if folder:
                policy.save(folder, outputs)
            return policy

        try:
            trainer.learn(steps or trainer.plan.steps, lambda share: advance(100 * share), save)
        except BaseException:
            save()
            raise
        policy = save(finished=True)
        if folder and outputs:
            outputs.write(
                folder / CURVE, verdict.learning_curve(policy.description, trainer.returns)
            )
        return save(finished=True, evaluation=_evaluate(trainer, policy)) if evaluate else policy


def _with_usual_options(task: Task, algo: str) -> Task:
    """Details where they matter, and the committee that a comparison would give the policy."""
    settings, usual = task.settings, dict[str, Any]()
    needs_details = settings.stop == "declared" or algo == "recurrent-ppo"
    if needs_details or registry.training(settings.domain.facts()).observes_details:
        usual["observe_details"] = True
    least = roster.defaults(settings).least_committee
    if (
        settings.stop in ("certified", "declared")
        and settings.candidates
        and least > settings.committee_size
    ):
        usual["committee_size"] = least
    return task.with_options({name: usual[name] for name in usual if name not in task.options})


def _evaluate(trainer: Trainer, policy: SavedPolicy) -> dict[str, Any]:
    agents = {
        trainer.rival_name: trainer.rival,
        verdict.POLICY: partial(TrainedAgent, policy=policy),
    }
    options = {**trainer.options, "committee_size": trainer.task.settings.committee_size}
    if trainer.task.settings.composes:
        del options["candidates"]  # the rival has some
    episodes = min(len(trainer.seeds), MOST_EVALUATED)
    comparison = compare(agents, episodes=episodes, seed=trainer.seed, **options)
    return verdict.judge(comparison, trainer.rival_name)
