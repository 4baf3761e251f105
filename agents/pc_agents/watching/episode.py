"""Plays one episode of a comparison, and notes what there is to see in each step."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pc_agents.evaluation import roster
from pc_agents.evaluation.conditions import conditions_for
from pc_agents.evaluation.episodes import rounds_of, wrapped_rounds_of
from pc_agents.evaluation.task import MAX_SEED, Task, evaluation_seed
from pc_gym.checks import whole
from pc_gym.env import PartialCorrectionEnv
from pc_gym.protocol import SCORES, Array, Round, Update
from pc_gym.round.game import Game
from pc_gym.round.rendering import headline


class Moment(NamedTuple):
    """One step. `game` is as the step left it, until the next is asked for."""

    game: Game
    candidates: list[str]
    scores: Array  # [candidate, score] as the agent saw them
    slot: int  # 0 unless a candidate was asked
    choice: str
    last: Round | None  # the latest round, which a declaration leaves as it was
    ending: str  # empty until the last step

    @property
    def headline(self) -> str:
        return headline(self.game, 0, self.game.last_round(0))

    @property
    def structures(self) -> tuple[Any, Any]:
        """The hypothesis and the target."""
        return self.game.learner.beliefs.hypothesis(0), self.game.targets.target(0)


def moments(agent: Any, seed: int, most: int, **options: Any) -> Iterator[Moment]:
    task, entrant = Task(**options), roster.entrant_for(str(agent), agent)
    if entrant.algorithm:
        entrant = roster.with_shipped_policy(entrant, task.with_options(entrant.options).settings)
    if not entrant.factories:
        raise ValueError(
            f"no shipped policy of {agent} suits this task; train one, and name its folder"
        )
    env = PartialCorrectionEnv(**conditions_for(entrant, task).options)
    player, game = entrant.factories[0](env), env.game
    first = evaluation_seed(whole("seed", seed, 0, MAX_SEED), 0)
    is_wrapped = getattr(player, "wrappers", None)
    steps = (
        wrapped_rounds_of(player, env, first) if is_wrapped else rounds_of(player, game, [first])
    )
    next(steps)
    last = None
    for shown in range(1, most + 1):
        candidates, scores = _candidates(game)
        next(steps)
        last, counters = game.last_round(0) or last, game.learner.counters
        slot = 0 if game.settings.composes else counters.slot.item()
        ending = _ending(game) or "Stopped here; --rounds shows more." * (shown == most)
        yield Moment(game, candidates, scores, slot, _choice(game), last, ending)
        if ending:
            return


def _candidates(game: Game) -> tuple[list[str], Array]:
    beliefs, rows, count = game.learner.beliefs, game.layout, game.settings.candidates
    if not count:
        return [], np.zeros((0, len(SCORES)))
    out = rows.columns(1)
    beliefs.write_candidates(
        out[rows.queries], out[rows.answers], out[rows.scores], out[rows.committee]
    )
    names = [game.settings.domain.describe_query(beliefs.candidate(0, k)) for k in range(count)]
    return names, out[rows.scores].reshape(count, -1)


def _choice(game: Game) -> str:
    counters = game.learner.counters
    if counters.declared[0]:
        return "The agent declares."
    query = "its own query" if game.settings.composes else f"candidate {counters.slot[0]}"
    update = Update(counters.update[0]).name.lower()
    query = "a blind draw" if counters.blind[0] else query
    return f"The agent asks {query}, with the update {update}."


def _ending(game: Game) -> str:
    referee, rounds = game.referee, game.learner.counters.rounds.item()
    if not (referee.terminated[0] or referee.truncated[0]):
        return ""
    rows = game.settings.domain.facts().get("rows_a_round")
    length = f"{rounds:,} rounds" + (f" ({rows * rounds:,} rows shown)" if rows else "")
    how = "Ended" if referee.terminated[0] else "Cut off"
    return f"{how} after {length}, with the error {'within' if referee.success[0] else 'over'} ε."
