"""Plays an agent through a batch of seeded episodes."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from threading import Event
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding

from pc_agents.evaluation.roster import Factory
from pc_gym.domains.interface import Settings
from pc_gym.env import PartialCorrectionEnv
from pc_gym.protocol import Array
from pc_gym.round.game import Game
from pc_gym.wrappers import scores_only


@dataclasses.dataclass
class Episode:
    seed: int
    rounds: int
    solved: bool  # it met its stop rule; under stop="never", it ended within ε
    hypothesis_changes: int
    final_error: float
    verified_at: int  # by the agent's own test; 0 if never
    curve: list[float]  # the error at each of `checkpoints`, up to its end
    penalty: float = 0.0  # for ending with err > ε, under stop="declared"

    @property
    def cost(self) -> float:
        return self.rounds + self.penalty


def checkpoints() -> Iterator[int]:
    """The rounds at which errors are kept: each of the first 50, then steps of 4%."""
    rounds = 0
    while True:
        yield rounds
        rounds += max(rounds // 25, 1)


def access(settings: Settings) -> str:
    """How an agent comes by its queries."""
    if settings.composes:
        return "composed"
    if not settings.candidates:
        return "blind"
    return f"one of {settings.candidates}" if settings.proposals == "random" else "designed"


def _as_agent_expects(agent: Any, observations: dict[str, Array]) -> Any:
    space = getattr(agent, "observation_space", None)
    seen: Any = observations
    if isinstance(space, gymnasium.spaces.Box):
        seen = scores_only(observations)
    elif isinstance(space, gymnasium.spaces.Dict):
        seen = {name: observations[name] for name in space.spaces}
    normaliser = agent.get_vec_normalize_env() if hasattr(agent, "get_vec_normalize_env") else None
    return seen if normaliser is None else normaliser.normalize_obs(seen)


def rounds_of(agent: Any, game: Game, seeds: Sequence[int]) -> Iterator[Any]:
    """Yield the agent's state before each round and after the last. Ended episodes sit still."""
    for e, seed in enumerate(seeds):
        game.referee.seed(e, seeding.np_random(seed)[0])
    columns, starts, state = game.layout.columns(len(seeds)), np.ones(len(seeds), bool), None
    game.reset(starts, None, columns)
    while True:
        observations = _as_agent_expects(agent, game.layout.split(columns))
        if starts.any() or not getattr(agent, "skips_ended_episodes", False):
            actions, state = agent.predict(
                observations, state=state, episode_start=starts, deterministic=True
            )
        elif len(rows := game.referee.playing.nonzero()[0]):
            actions[rows] = agent.predict({key: x[rows] for key, x in observations.items()})[0]
        yield state
        if not game.referee.playing.any():
            return
        columns, starts = game.layout.columns(len(seeds)), np.zeros(len(seeds), bool)
        game.step(game.checked(actions), columns)


def is_solved(game: Game) -> Array:
    """Whether each episode met its stop rule; under stop="never", whether it ended within ε."""
    referee = game.referee
    met = {"certified": referee.certificate.certified, "declared": referee.counters.declared}
    return met.get(game.settings.stop, referee.success)


def penalties(game: Game) -> Array:
    return np.asarray(game.settings.penalty * ~game.referee.success)


def play(
    factory: Factory, options: Mapping[str, Any], seeds: Sequence[int], stop: Event | None = None
) -> list[Episode]:
    """Once `stop` is set, the episodes are left unfinished."""
    env = PartialCorrectionEnv(**options)
    agent = factory(env)
    if getattr(agent, "wrappers", None):
        return [_play_wrapped(agent, options, seed) for seed in seeds]
    game = Game(env.setup, len(seeds))
    states = takewhile(lambda _: not (stop and stop.is_set()), rounds_of(agent, game, seeds))
    return _record(agent, game, seeds, states)


def _play_wrapped(agent: Any, options: Mapping[str, Any], seed: int) -> Episode:
    """Wrappers are made for single environments, so each episode gets one."""
    env = PartialCorrectionEnv(**options)
    return _record(agent, env.game, [seed], wrapped_rounds_of(agent, env, seed))[0]


def wrapped_rounds_of(agent: Any, base: PartialCorrectionEnv, seed: int) -> Iterator[Any]:
    """Like `rounds_of`, for one episode that is seen through the agent's wrappers."""
    env: Any = base
    for wrap in getattr(agent, "wrappers", ()):
        env = wrap(env)
    observation, state, is_first, is_over = env.reset(seed=seed)[0], None, True, False
    while True:
        action, state = agent.predict(
            observation, state=state, episode_start=np.array([is_first]), deterministic=True
        )
        yield state
        if is_over:
            return
        observation, _, terminated, truncated, _ = env.step(action)
        is_first, is_over = False, terminated or truncated


def _record(agent: Any, game: Game, seeds: Sequence[int], states: Iterator[Any]) -> list[Episode]:
    referee, counters = game.referee, game.learner.counters
    errors, marks, verified = [], checkpoints(), np.zeros(len(seeds), np.int64)
    kept, mark = np.zeros(len(seeds), np.int64), next(marks)
    for t, state in enumerate(states):
        if hasattr(agent, "verified"):
            np.copyto(verified, agent.verified(state), where=referee.moved)
        if t == mark:
            errors.append(referee.bounded.copy())
            kept, mark = kept + (counters.rounds == t), next(marks)
    solved, lost, curves = is_solved(game), penalties(game), np.transpose(errors).round(6)
    return [
        Episode(
            seed,
            int(counters.rounds[e]),
            bool(solved[e]),
            int(counters.changes[e]),
            float(referee.bounded[e]),
            int(verified[e]),
            curves[e, : kept[e]].tolist(),
            float(lost[e]),
        )
        for e, seed in enumerate(seeds)
    ]
