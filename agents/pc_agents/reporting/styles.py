"""How agents look in figures. A built-in one looks the same in all of them."""

from collections.abc import Iterable
from itertools import cycle, product
from typing import Any

from matplotlib.ticker import LogLocator, NullFormatter

from pc_gym.trees.names import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more. Grey is kept
# for lines of reference.
BLUE, SKY, GREEN, ORANGE, RED = "#0072b2", "#56b4e9", "#009e73", "#e69f00", "#d55e00"
PINK, PURPLE, BROWN = "#cc79a7", "#6a3d9a", "#8c6d31"
COLOURS = BLUE, ORANGE, GREEN, PINK, RED, SKY, PURPLE, BROWN
DASHES = "-", "--", "-.", (0, (1, 1))

# Related agents share a colour.
USUAL = {
    "consistent": (BLUE, "-"),
    "consistent-central": (BLUE, "--"),
    "stick-with-it": (SKY, "-"),
    "sqbc": (ORANGE, "-"),
    "sqbc-64": (ORANGE, "--"),
    "tree-variance": (PINK, "-"),
    "tree-variance-64": (PINK, "--"),
    "interleaved": (PINK, "-."),
    "info-gain-64": (GREEN, "--"),
    "margin": (BROWN, "-"),
    "least-confidence": (BROWN, "--"),
    "query-by-committee": (BROWN, "-."),
    "info-gain": (GREEN, "-"),
    "designer": (RED, "-"),
    "ppo": (PURPLE, "-"),
    "ppo-designed": (PURPLE, "--"),
}


def styles(agents: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Keywords for each agent's lines. No two of the first 32 are alike."""
    names = list(agents)
    taken = [USUAL[name] for name in names if name in USUAL]
    free = cycle(pair[::-1] for pair in product(DASHES, COLOURS) if pair[::-1] not in taken)
    pairs = {name: USUAL.get(name) or next(free) for name in names}
    return {name: {"color": colour, "linestyle": dash} for name, (colour, dash) in pairs.items()}


def label(name: str) -> str:
    """A user's text as Matplotlib will show it. It hides a label that starts with _."""
    return " " + printable(name).replace("$", r"\$")


def plain_numbers(axis: Any) -> None:
    """On a log scale, write 1, 2, 5, 10 and not powers. Call it once the limits are set."""
    low, high = axis.get_view_interval()
    steps = (1,) if high > 300 * low else (1, 2, 5) if high > 5 * low else (1, 1.5, 2, 3, 4, 5, 7)
    axis.set(major_locator=LogLocator(subs=steps), minor_formatter=NullFormatter())
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
