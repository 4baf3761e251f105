"""A round as text or as an image. Matplotlib loads only when an image is asked for."""

from typing import Any

import numpy as np

from pc_gym.palette import ACCEPTED, CORRECTED, FAINT, INK, WRONG
from pc_gym.protocol import Array, Round
from pc_gym.round.game import Game


def _no_round(game: Game, e: int) -> str:
    if not game.learner.counters.declared[e]:
        return "No query has been asked yet."
    return "The error is within ε." if game.referee.success[e] else "The error is over ε."


def render(game: Game, e: int, mode: str | None) -> Any:
    """Episode `e`'s latest round in a Gymnasium render mode."""
    if mode is None:
        return None
    last = game.last_round(e)
    if mode == "rgb_array":
        return _image(game, e, last)
    body = game.settings.domain.describe(last) if last else _no_round(game, e)
    text = f"{headline(game, e, last)}\n{body}\n"
    if mode == "ansi":
        return text
    print(text)
    return None


def headline(game: Game, e: int, last: Round | None) -> str:
    verdict = "start" if last is None else "accepted" if last.component is None else "corrected"
    rounds, error = game.learner.counters.rounds[e], game.referee.error[e]
    verdict, mistake = "declared" if game.learner.counters.declared[e] else verdict, ""
    if last and last.is_wrong:
        mistake = " WRONGLY, by a miss" if last.component is None else " WRONGLY, by a slip"
    return f"Round {rounds}: {verdict}{mistake} (error now {error:.3f})"


def _image(game: Game, e: int, last: Round | None) -> Array:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.2, 4), dpi=100)
    colour = INK if last is None else ACCEPTED if last.component is None else CORRECTED
    if last and last.is_wrong:
        colour = WRONG
        figure.patch.set(edgecolor=WRONG, linewidth=8)
    figure.suptitle(headline(game, e, last), color=colour, weight="bold", y=0.96)
    if last is None:
        figure.text(0.5, 0.5, _no_round(game, e), ha="center", color=FAINT)
    else:
        game.settings.domain.draw(last, game.learner.beliefs.hypothesis(e), figure)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
