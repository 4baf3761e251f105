"""An episode as a GIF."""

import io
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from pc_agents.watching.episode import Moment
from pc_agents.watching.text import candidate_table
from pc_gym.files.writing import write_whole
from pc_gym.palette import INK, SHOWN
from pc_gym.round.rendering import render

WIDTH, TABLE_HEIGHT, ROUND_HEIGHT, WHOLE_WIDTH = 720, 220, 400, 560  # in pixels
MOST_FRAMES = 500  # each is held in memory until the end
LAST_FRAME = 3  # times as long as the others


def check_path(path: Path, frames: int) -> None:
    if os.path.lexists(path):
        raise ValueError(f"{path} exists; move it, or choose another name")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {path.parent}")
    if frames > MOST_FRAMES:
        raise ValueError(f"{frames:,} rounds are over a GIF's limit of {MOST_FRAMES}")


def write_gif(moments: Iterable[Moment], path: Path, seconds: float) -> int:
    """Returns the number of frames."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        frames = [_frame(moment) for moment in moments]
    durations = [max(round(1000 * seconds), 20)] * len(frames)
    durations[-1] *= LAST_FRAME
    content = io.BytesIO()
    frames[0].save(
        content, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    check_path(path, 0)
    write_whole(path, content.getvalue())
    return len(frames)


def _frame(moment: Moment) -> Image.Image:
    """The candidates above the round, and the whole hypothesis beside them."""
    whole = _figure(WHOLE_WIDTH, TABLE_HEIGHT + ROUND_HEIGHT)
    if moment.last:
        moment.game.settings.domain.draw_whole(moment.last, *moment.structures, whole)
    left = np.vstack([_pixels(_table(moment)), render(moment.game, 0, "rgb_array")])
    image = Image.fromarray(np.hstack([left, _pixels(whole)]))
    return image.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


def _table(moment: Moment) -> Figure:
    figure = _figure(WIDTH, TABLE_HEIGHT)
    for i, line in enumerate([*candidate_table(moment), moment.choice, moment.ending]):
        style: dict[str, Any] = (
            {"color": SHOWN, "weight": "bold"} if line[:1] == ">" else {"color": INK}
        )
        figure.text(
            0.03, 0.92 - 0.088 * i, line, family="monospace", size=10, parse_math=False, **style
        )
    return figure


def _figure(width: int, height: int) -> Figure:
    return Figure(figsize=(width / 100 + 1e-6, height / 100 + 1e-6), dpi=100)


def _pixels(figure: Figure) -> Any:
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
