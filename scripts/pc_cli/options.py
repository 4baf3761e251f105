"""What the subcommands share: the environment's options, and where output goes."""

import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

FOLDER = click.Path(file_okay=False, path_type=Path)

_TASK = {
    "--domain": (str, "threshold, taxonomy, finite or module:object.  [default: by the options]"),
    "--tree": (str, "The target taxonomy: a file, or `animals`. Repeat it to draw from several."),
    "--features": (str, "A table of the items' features, or `animals`."),
    "--items": (int, "Leaves of a random target tree.  [default: 32]"),
    "--query-size": (int, "Items in a taxonomy query.  [default: 6]"),
    "--answers": (str, "A finite class as a .npy array of hypotheses x queries x components."),
    "--components": (int, "Points in a threshold query.  [default: 4]"),
    "--mu": (str, "Thresholds: uniform, grid or two-point. A finite class: a .npy of weights."),
    "--target": (str, "A fixed threshold, or a row of the finite class.  [default: random]"),
    "--epsilon": (float, "The error to reach.  [default: 0.01 for thresholds, else 0.05]"),
    "--delta": (float, "The chance of failure allowed.  [default: 0.05]"),
    "--error": (str, "Which error epsilon bounds: query or component.  [default: query]"),
    "--expert": (
        str,
        "glaring, subtle, random, a domain's own, or module:object.  [default: glaring]",
    ),
    "--stop": (str, "oracle, certified or never.  [default: oracle]"),
    "--max-rounds": (str, "A number, or `theorem`."),
    "--candidates": (int, "Queries an agent may choose among.  [default: 8]"),
    "--proposals": (str, "random, designed or module:object.  [default: random]"),
    "--committee-size": (int, "Hypotheses behind the scores and the central update."),
}


def task_options(command: F) -> F:
    for flag, (kind, text) in reversed(_TASK.items()):
        command = click.option(flag, type=kind, help=text, multiple=flag == "--tree")(command)
    return command


def read_task(given: dict[str, Any]) -> dict[str, Any]:
    """The options of `gym.make`, from those of the command line."""
    from pc_agents.evaluation.roster import load_object

    options = {name: value for name, value in given.items() if value not in (None, ())}
    if "tree" in options:
        options["tree"] = list(options["tree"]) if options["tree"][1:] else options["tree"][0]
    for name in options.keys() & {"max_rounds", "target"}:
        options[name] = _number_if_possible(options[name])
    for name in options.keys() & {"domain", "expert", "proposals"}:
        if ":" in options[name]:
            loaded = load_object(options[name])
            options[name] = loaded() if name == "domain" and callable(loaded) else loaded
    return options


def _number_if_possible(text: str) -> int | float | str:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def fresh_folder(purpose: str) -> Path:
    """A new folder's name, which runs begun in the same second do not share."""
    return Path("runs", f"{purpose}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}")


def announce_compiling() -> None:
    """Say so, once, if a kernel has to be compiled."""
    from pc_gym.jit import cache

    message = "Compiling kernels. This takes up to half a minute, once."
    cache.before_first_compile.append(lambda: click.echo(message, err=True))
