"""Each case returns seconds for one unit of work. Seeds differ from those used in development."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import pc_gym

SEED = 90_210
COMMAND = str(Path(sys.executable).with_name("pc-gym"))


def _elapsed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _per_step(step: Callable[[Any], object], actions: Any) -> float:
    """The median of five timings of about 0.3 s each, after a warm-up."""

    def run(count: int) -> float:
        batch = [actions[i % len(actions)] for i in range(count)]
        start = time.perf_counter()
        for action in batch:
            step(action)
        return (time.perf_counter() - start) / count

    run(3)
    count = max(int(0.3 / run(30)), 1)
    return float(np.median([run(count) for _ in range(5)]))


def _actions(count: int, update: int | None, shape: tuple[int, ...]) -> Any:
    actions = np.random.default_rng(SEED).integers(count, size=shape)
    return actions if update is None else actions // 3 * 3 + update


def single(env_id: str, update: int | None = None, **options: Any) -> float:
    env: Any = gym.make(env_id, **options)
    env.reset(seed=SEED)

    def step(action: int) -> None:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()

    return _per_step(step, _actions(env.action_space.n, update, (9973,)).tolist())


def vector(env_id: str, envs: int, update: int | None = None, **options: Any) -> float:
    env: Any = gym.make_vec(env_id, envs, **options)
    env.reset(seed=SEED)
    return _per_step(env.step, _actions(env.single_action_space.n, update, (499, envs))) / envs


def sb3(env_id: str, envs: int, **options: Any) -> float:
    from stable_baselines3.common.env_util import make_vec_env

    import pc_agents

    make: Any = pc_agents.make_vec_env if env_id in pc_gym.IDS.values() else make_vec_env
    env = make(env_id, envs, SEED, **options)
    env.reset()
    return _per_step(env.step, _actions(env.action_space.n, None, (499, envs))) / envs


def envpool_cartpole(envs: int) -> float:
    import envpool

    env = envpool.make_gymnasium("CartPole-v1", num_envs=envs, seed=SEED)
    env.reset()
    return _per_step(env.step, _actions(2, None, (499, envs)).astype(np.int32)) / envs


def gymnax_cartpole(envs: int, steps_a_call: int) -> float:
    """With more than one step a call, the loop itself is compiled, and no Python agent can act."""
    import gymnax
    import jax

    env, parameters = gymnax.make("CartPole-v1")
    key = jax.random.key(SEED)
    _, state = jax.vmap(env.reset, (0, None))(jax.random.split(key, envs), parameters)

    def one(carry: Any, actions: Any) -> Any:
        keys = jax.random.split(carry[0], envs + 1)
        seen, state, *rest = jax.vmap(env.step, (0, 0, 0, None))(
            keys[1:], carry[1], actions, parameters
        )
        return (keys[0], state), (seen, rest)

    many, carry = jax.jit(lambda carry, actions: jax.lax.scan(one, carry, actions)), [(key, state)]

    def step(actions: Any) -> None:
        carry[0], _ = jax.block_until_ready(many(carry[0], actions))

    return (
        _per_step(step, _actions(2, None, (7, steps_a_call, envs)).astype(np.int32))
        / envs
        / steps_a_call
    )


def agent_round(agent: str, rounds: int, **options: Any) -> float:
    """An agent's whole round through `compare`, over the first rounds."""
    import pc_agents

    def play(cap: int) -> int:
        results = pc_agents.compare([agent], seed=SEED, max_rounds=cap, stop="never", **options)
        return int(results.agents[agent].values("rounds").sum())

    played = [play(rounds if agent == "stick-with-it" else 2)]
    return _elapsed(lambda: played.append(play(rounds))) / played[1]


def slowest_design(rounds: int, **options: Any) -> float:
    """The slowest of the designer's rounds, the first query included."""
    import pc_agents

    single(pc_gym.IDS["taxonomy"], 2, proposals="designed", **options)  # loads the kernels
    env = gym.make(pc_gym.IDS["taxonomy"], proposals="designed", **options)
    agent, seen = pc_agents.Designer(env), list[Any]()
    times = [_elapsed(lambda: seen.append(env.reset(seed=SEED)))]
    for _ in range(rounds):
        times.append(_elapsed(lambda: seen.append(env.step(agent.predict(seen.pop()[0])[0]))))
    return max(times)


def whole_episode(tree: str | None = None, items: int | None = None, caterpillar: int = 0) -> float:
    import pc_agents

    if caterpillar:
        tree = (
            "(" * (caterpillar - 1) + "0," + ",".join(f"{i})" for i in range(1, caterpillar)) + ";"
        )
    start = time.perf_counter()
    results = pc_agents.compare(["consistent"], tree=tree, items=items, episodes=1, seed=SEED)
    return time.perf_counter() - start if results.agents["consistent"].mean_rounds else np.inf


def repair(tree: str, rounds: int, with_tralda: bool) -> float:
    """Our whole round with a repair, or one BUILD from the resolved triplets so far."""
    env: Any = gym.make(pc_gym.IDS["taxonomy"], tree=tree, candidates=0, stop="never").unwrapped
    env.reset(seed=SEED)
    for _ in range(rounds):
        env.step(1)
    if with_tralda:
        from tralda.supertree import Build

        known = env.game.learner.beliefs.version_space(0)
        triplets = [triplet for triplet, answer in known.triplets if answer == 0]
        return min(_elapsed(Build(triplets, known.items).build_tree) for _ in range(3))
    times = [(_elapsed(lambda: env.step(1)), env.last_round.component) for _ in range(500)]
    return float(np.mean([seconds for seconds, component in times if component]))


def reading(suffix: str, items: int) -> float:
    """A hierarchy of four levels, in a process that has read nothing yet."""
    paths = [
        [f"Group {i // size}" for size in (1000, 100, 10)] + [f"Item {i}"] for i in range(items)
    ]
    with tempfile.TemporaryDirectory() as folder:
        source, path = Path(folder, "source.txt"), Path(folder, "tree" + suffix)
        source.write_text("\n".join(map(" > ".join, paths)), "utf-8")
        code = "import pc_gym, sys; pc_gym.write_tree(pc_gym.read_tree(sys.argv[1]), sys.argv[2])"
        subprocess.run([sys.executable, "-c", code, source, path], check=True)
        return _elapsed(lambda: pc_gym.read_tree(path))


def command(*arguments: str, cold: bool = False) -> float:
    """A whole process: `pc-gym`, or Python if the first argument is -c."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "NUMBA_CACHE_DIR": folder} if cold else None
        program = [sys.executable if arguments[0] == "-c" else COMMAND, *arguments]

        def run() -> None:
            subprocess.run(program, cwd=folder, env=environment, check=True, capture_output=True)

        return min(_elapsed(run) for _ in range(1 if cold else 2))


def with_peak_memory(case: Any) -> tuple[float, float]:
    seconds = case()
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)
