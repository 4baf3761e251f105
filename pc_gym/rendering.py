"""A round as text or as an image. Matplotlib loads only when an image is asked for."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pc_gym.protocol import Array, Round

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pc_gym.game import Game

INK, FAINT, SHOWN, CORRECTED, ACCEPTED = "#222222", "#8a8a8a", "#0072b2", "#d55e00", "#00795a"
_WAITING = "No query has been asked yet."


def printable(text: object) -> str:
    """A user's text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(
        repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" or c in "\u2028\u2029\u202d\u202e" else c
        for c in str(text)
    )


def render(game: "Game", e: int, mode: str | None) -> Any:
    """Episode `e`'s latest round in a Gymnasium render mode."""
    if mode is None:
        return None
    last = game.last_round(e)
    if mode == "rgb_array":
        return _image(game, e, last)
    text = (
        f"{_headline(game, e, last)}\n{game.settings.domain.describe(last) if last else _WAITING}\n"
    )
    if mode == "ansi":
        return text
    print(text)
    return None


def _headline(game: "Game", e: int, last: Round | None) -> str:
    verdict = "start" if last is None else "accepted" if last.component is None else "corrected"
    return (
        f"Round {game.learner.tally.rounds[e]}: {verdict} (error now {game.referee.error[e]:.3f})"
    )


def _image(game: "Game", e: int, last: Round | None) -> Array:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.2, 4), dpi=100)
    colour = INK if last is None else ACCEPTED if last.component is None else CORRECTED
    figure.suptitle(_headline(game, e, last), color=colour, weight="bold")
    if last is None:
        figure.text(0.5, 0.5, _WAITING, ha="center", color=FAINT)
    else:
        game.settings.domain.draw(last, game.learner.spaces.hypothesis(e), figure)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()


def draw_answers(last: Round, figure: "Figure") -> None:
    """A row of the answers shown, with the correction under its component."""
    axes = figure.add_axes((0.05, 0.1, 0.9, 0.7), xlim=(-0.6, len(last.shown) - 0.4), ylim=(0, 1))
    axes.set_axis_off()
    axes.set_title(f"The hypothesis's answers on query {printable(last.query)}", parse_math=False)
    size = min(20, 260 / len(last.shown))
    for j, answer in enumerate(last.shown):
        colour = CORRECTED if j == last.component else SHOWN
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": colour}
        axes.text(j, 0.85, str(j), ha="center", color=FAINT, size=size / 2)
        style: dict[str, Any] = {"ha": "center", "color": colour, "parse_math": False}
        axes.text(j, 0.65, printable(answer), size=size, bbox=box, **style)
        if j == last.component:
            arrow = {"arrowstyle": "->", "color": colour}
            label = f"should be {printable(last.answer)}"
            axes.annotate(label, (j, 0.57), (j, 0.25), arrowprops=arrow, **style)
