"""An agent that plays a saved policy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pc_agents.agent import Agent, Observations
from pc_agents.policy_files import SavedPolicy, find_shipped
from pc_agents.rl.checkpoints import load_weights
from pc_agents.rl.composing import composing_policy
from pc_agents.rl.networks import MEMORY, READ, make_network
from pc_agents.switches import declare_after_a_run, meet_stop_rule, tuned_switches
from pc_gym.env import TaskDescription
from pc_gym.protocol import UPDATES, Array


@contextmanager
def one_thread() -> Iterator[None]:
    """The network is so small that threads only slow it, and results would depend on them."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class TrainedAgent(Agent):
    """Takes the best action of a saved policy; by default, of a shipped PPO policy."""

    counter_type = np.float32  # for a recurrent policy's memory

    def __init__(self, env: Any, policy: SavedPolicy | str | Path | None = None) -> None:
        super().__init__(env)
        policy = policy or find_shipped("ppo", self.settings)
        if policy is None:
            raise ValueError("no shipped policy suits this task; train one with `pc-gym train`")
        if not isinstance(policy, SavedPolicy):
            policy = SavedPolicy.load(policy)
        description, stop = policy.description, self.settings.stop
        self.options, self.trained_with = policy.options, dict(description["task"])
        self.kind, trained_stop = description["network"], description["task"]["stop"]
        if (self.kind == "composing") != self.settings.composes:
            raise ValueError(f"this policy needs proposals={description['task']['proposals']!r}")
        with torch.random.fork_rng():  # building a network must not move the caller's seed
            self.network = self._build(description["algorithm"], stop == trained_stop == "declared")
        load_weights(self.network, policy.arrays)
        self.counters = 2 * MEMORY * (self.kind == "recurrent")
        self.skips_ended_episodes = not self.counters  # most of a batch ends long before the last
        self.needs_rule = stop in ("certified", "declared") and stop != trained_stop
        self.switches = tuned_switches(self.settings)

    def _build(self, algorithm: str, declares: bool) -> Any:
        if self.kind != "composing":
            return make_network(self.kind, declares)
        task = TaskDescription(self.settings)
        policy, keywords = composing_policy(algorithm, task.action_space)
        return policy(task.observation_space, task.action_space, lambda _: 0.0, **keywords)

    def act(self, observations: Observations, counters: Array) -> Array:
        if self.options.get("observe_details") and "beliefs" not in observations:
            raise ValueError("this policy needs an environment made with observe_details=True")
        with torch.inference_mode(), one_thread():
            if self.kind == "composing":
                return self._compose(observations)
            values = self._values(observations, counters)
        if not self.needs_rule:
            return np.asarray(values.argmax(axis=1))
        # The policy has not learned when to stop, so the rule alone says when to draw blind.
        first = UPDATES if self.settings.candidates else 0
        rule = meet_stop_rule if self.settings.candidates else declare_after_a_run
        actions = first + values[:, first:].argmax(axis=1)
        return rule(observations, actions, self.settings, self.switches)

    def _seen(self, observations: Observations, keys: Iterable[str]) -> dict[str, torch.Tensor]:
        """Without any details that it did not have in training."""
        unseen = () if self.options.get("observe_details") else ("details", "beliefs")
        kept = [key for key in keys if key in observations and key not in unseen]
        return {key: torch.tensor(np.ascontiguousarray(observations[key])) for key in kept}

    def _compose(self, observations: Observations) -> Array:
        actions = self.network._predict(self._seen(observations, observations), True).numpy()
        if self.network.squash_output:
            actions = self.network.unscale_action(actions)
        return np.asarray(actions.clip(0, 1) if actions.dtype.kind == "f" else actions)

    def _values(self, observations: Observations, memory: Array) -> Array:
        features = self.network.read(self._seen(observations, READ))
        if self.counters:
            before = torch.split(torch.from_numpy(memory)[None], MEMORY, 2)
            situation = self.network.situation(features)[0]
            output, after = self.network.lstm(
                situation[None], tuple(x.contiguous() for x in before)
            )
            features, memory[:] = (
                torch.cat([features, output[0]], 1),
                torch.cat(after, 2)[0].numpy(),
            )
        return np.asarray(self.network(features)[0].numpy())
