"""Self-contained HTML pages of figures and tables. Every value is escaped."""

import base64
import dataclasses
import io
import warnings
from collections.abc import Sequence
from typing import Any, Literal

import jinja2
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pc_agents.reporting.styles import GREEN, ORANGE, PINK, RED, SKY
from pc_gym.palette import FAINT, INK

COLOURS = INK, SKY, FAINT, ORANGE, PINK, GREEN, RED  # for lines that are not agents


@dataclasses.dataclass
class Section:
    heading: str
    text: Sequence[str] = ()
    figure: Figure | None = None
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    holds: bool | None = None  # a verdict beside the heading


def new_figure(panels: int = 1, height: float = 3.8) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(9, height), layout="constrained")
    axes = list(figure.subplots(1, panels, squeeze=False)[0])
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
        one.set_prop_cycle(color=COLOURS)
    return figure, axes


def encode(figure: Figure, kind: Literal["svg", "pdf", "png"]) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format=kind, dpi=150)
    return content.getvalue()


def _data_url(figure: Any) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(encode(figure, "svg")).decode()


def page(title: str, lead: str, sections: Sequence[Section]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("pc_agents", "reporting"), autoescape=True
    )
    templates.filters["data_url"] = _data_url
    return templates.get_template("page.html").render(
        title=title, lead=lead.replace("\n", ", "), sections=sections
    )
