"""One run of training: size up the rival, start warm, learn, and keep the best checkpoint."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecMonitor

import pc_gym
from pc_agents.evaluation import costs, roster
from pc_agents.evaluation.task import MAX_SEED, Task
from pc_agents.evaluation.tuning import tune_on
from pc_agents.policy_files import SavedPolicy
from pc_agents.rl import checkpoints, warm_start
from pc_agents.rl.networks import READ
from pc_agents.rl.recipes import recipe
from pc_agents.rl.trained import TrainedAgent
from pc_agents.rl.validation import Selection, size_up
from pc_agents.rl.vec_env import NativeVecEnv
from pc_gym.domains import registry
from pc_gym.env import PartialCorrectionEnv

CHECKPOINT_SECONDS = 10
CHECKS = 4  # of a policy on the validation episodes, in a run of the usual length
# Shares of the time limit: for one validation, for watching the teacher, and for learning.
VALIDATING, WATCHING, LEARNING = 0.045, 0.06, 0.55
CURVE_POINTS = 40
TUNING_SHARE = 4  # a rival is tuned on one in this many validation episodes
FEWEST_TO_TUNE = 80  # episodes; on fewer, tuning would follow luck
WATCHED_ENVS = 8  # batches of the size that a comparison plays, at most


def rival_of(task: Task) -> str:
    """The best hand-written agent that has the policy's access, or the nearest to it."""
    if task.settings.proposals in ("designed", "agent"):
        return "designer"
    if task.settings.candidates:
        return "info-gain"
    # The central hypothesis keeps changing, which would fail every trial.
    return "consistent" if task.settings.stop in ("certified", "declared") else "consistent-central"


class Trainer:
    def __init__(
        self, task: Task, description: dict[str, Any], earlier: SavedPolicy | None, seconds: float
    ) -> None:
        """`seconds` limits the whole run, and may be infinite."""
        self.task, self.description, self.earlier, self.seconds = (
            task,
            description,
            earlier,
            seconds,
        )
        self.seed, self.selection = description["seed"], Selection(task.settings.penalty)
        self.plan = recipe(description["algorithm"], description["network"], task.settings)
        self.usual = registry.training(task.settings.domain.facts())
        self.returns: list[tuple[int, float]] = []

    def size_up_rival(self, steps: int | None) -> None:
        """Sets the validation episodes, the cap on their rounds, and the steps to take."""
        self.rival_name = rival_of(self.task)
        self.rival = roster.BUILT_IN[self.rival_name]
        needs = {"proposals": "designed"} if self.task.settings.composes else {}
        options, rounds = self.task.shared(needs), self.usual.validation
        if steps:
            rounds = min(rounds, math.ceil(rounds * steps / self.plan.steps))
        found, seconds_a_round = size_up(
            self.rival, options, self.seed, rounds, VALIDATING * self.seconds
        )
        before = self.earlier.description.get("validation", {}) if self.earlier else {}
        self.seeds = costs.training_seeds(self.seed, before.get("episodes", len(found.costs)))
        self.options = costs.with_patience(self.task.shared({}), found)
        tunes = self.usual.tunes_rival and len(self.seeds) >= TUNING_SHARE * FEWEST_TO_TUNE
        if tunes:
            self.rival = tune_on(self.rival, options, self.seeds[::TUNING_SHARE])
        if tunes or len(self.seeds) != len(found.costs):
            found = costs.measure(self.rival, options, self.seeds)
        self.rival_costs, self.seconds_a_round = found, seconds_a_round

    def build_model(self) -> None:
        plan, settings = self.plan, self.task.settings
        # The potential is not discounted, so that ending sooner always earns more.
        shaping = (1.0, plan.shaping) if self.description["shaping"] and plan.shaping else None
        keys = None if settings.composes else READ
        env = VecMonitor(NativeVecEnv(plan.envs, shaping=shaping, keys=keys, **self.options))
        done = int(self.earlier.arrays["steps"]) if self.earlier else 0
        # Runs with neighbouring seeds, and a resumed run, must not share episodes.
        scattered = int(np.random.default_rng([self.seed, done, 0, 1]).integers(MAX_SEED))
        self.model = plan.algorithm(plan.policy, env, seed=scattered, **plan.hyperparameters)
        if self.earlier:
            self._resume(self.earlier)

    def _resume(self, earlier: SavedPolicy) -> None:
        checkpoints.restore(self.model, earlier.arrays)
        selection, validation = self.selection, earlier.description.get("validation", {})
        selection.weights = {
            k: v for k, v in earlier.arrays.items() if k.startswith(checkpoints.WEIGHTS)
        }
        selection.history = list(validation.get("history", []))
        selection.kept_steps = validation.get("kept_steps", 0)
        selection.start = earlier.arrays.get("warm_start_costs")
        if not selection.history:
            self.check()

    def start_warm(self) -> None:
        """Watch the rival for long enough to see whole episodes, and imitate it."""
        episode = int(np.quantile(self.rival_costs.rounds, 0.75)) + 2
        affordable = min(
            self.rival_costs.rounds.sum(), WATCHING * self.seconds / self.seconds_a_round
        )
        most = WATCHED_ENVS * self.task.settings.domain.episodes_a_batch
        envs = int(min(max(affordable / episode, 1), most))
        teacher: Any = self.rival(PartialCorrectionEnv(**self.options))
        rounds, seconds = int(max(affordable, envs * episode)), 3 * WATCHING * self.seconds
        seen = warm_start.watch_teacher(teacher, self.options, envs, rounds, seconds, self.seed)
        warm_start.imitate(checkpoints.network_of(self.model), teacher, seen, self.seed)
        checkpoints.copy_to_target(self.model)
        self.selection.start = self.check()

    def check(self) -> Any:
        """Play the present weights on the validation episodes, and keep them if they are best."""
        weights = checkpoints.weights_of(self.model, checkpoints.WEIGHTS)
        agent = partial(TrainedAgent, policy=SavedPolicy(self.description, weights))
        found = costs.measure(agent, self.options, self.seeds).costs
        self.selection.consider(self.model.num_timesteps, weights, found)
        return found

    def learn(
        self, steps: int, advance: Callable[[float], None], save: Callable[[], object]
    ) -> None:
        """Until that many steps have been taken in all, or the time for learning is used up."""
        model = self.model
        watcher = _Watcher(self, steps - model.num_timesteps, advance, save)
        is_off_policy = hasattr(model, "replay_buffer")
        model.learn(watcher.steps, watcher, 100 if is_off_policy else 1, reset_num_timesteps=False)
        self.check()

    def snapshot(self) -> SavedPolicy:
        selection = self.selection
        validation = {
            "rival": self.rival_name,
            "rival_cost": float(self.rival_costs.costs.mean()),
            "episodes": len(self.seeds),
            "history": selection.history,
            "kept_steps": selection.kept_steps,
        }
        facts = {"steps": self.model.num_timesteps, "version": pc_gym.__version__}
        weights = selection.weights or checkpoints.weights_of(self.model, checkpoints.WEIGHTS)
        start = {} if selection.start is None else {"warm_start_costs": selection.start}
        arrays = {**weights, **checkpoints.progress_of(self.model), **start}
        return SavedPolicy({**self.description, **facts, "validation": validation}, arrays)


class _Watcher(BaseCallback):
    """Shows progress, saves, validates, and lowers the learning rate towards the end."""

    def __init__(
        self,
        trainer: Trainer,
        steps: int,
        advance: Callable[[float], None],
        save: Callable[[], object],
    ) -> None:
        super().__init__()
        self.trainer, self.steps, self.advance, self.save = trainer, steps, advance, save
        self.first_step, self.share, self.checks = trainer.model.num_timesteps, 0.0, 0
        self.total_checks = CHECKS * math.ceil(steps / (2 * trainer.plan.steps))
        self.began = self.saved_at = time.monotonic()
        rate = trainer.plan.hyperparameters["learning_rate"]
        trainer.model.lr_schedule = lambda _: rate * max(1 - self.share, 0.05)

    def _on_step(self) -> bool:
        now, before = time.monotonic(), self.share
        of_time = (now - self.began) / (LEARNING * self.trainer.seconds)
        self.share = min(max((self.num_timesteps - self.first_step) / self.steps, of_time), 1)
        self.advance(self.share - before)
        if self.checks + 1 <= self.share * self.total_checks < self.total_checks:
            self.trainer.check()
            self.checks, self.began = self.checks + 1, self.began + time.monotonic() - now
        if now - self.saved_at > CHECKPOINT_SECONDS:
            self.save()
            self.saved_at = time.monotonic()
        if (
            int(CURVE_POINTS * self.share) > int(CURVE_POINTS * before)
            and self.model.ep_info_buffer
        ):
            lengths = [episode["l"] for episode in self.model.ep_info_buffer]
            self.trainer.returns.append((self.num_timesteps, float(np.mean(lengths))))
        return of_time < 1
